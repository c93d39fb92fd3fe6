"""Which files a model is shown before it asks: the change, what that imports, the settings, and the items' words."""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from runner.checks.paths import is_test_path

LARGEST_SOURCE = 14_000
_CODE = re.compile(r"\.(py|[cm]?[jt]sx?|vue|svelte|astro|html?|j2|jinja2?|erb|ejs|hbs|css|rb|go|rs|php|java|kt|cs|sh)$")
# They have every word of the app in them, and say nothing of how it works.
_BULK = re.compile(r"(^|/)(migrations?|migrate|locales?|i18n|l10n|translations?|langs?|vendor|third_party|dist)/")
_SETTINGS = re.compile(r"(^|/)(settings(/\w+)?|urls|routes?|router|config)\.(py|[jt]sx?|rb|php)$")
_SEED = re.compile(r"(^|/)seeds?\.\w+$")
_IMPORT = re.compile(
    r"^\s*from\s+(?P<module>[\w.]+)\s+import\s+\(?\s*(?P<names>[\w, ]+)|^\s*import\s+(?P<plain>[\w.]+)\s*$"
    r"|\b(?:from|import|require|require_relative|extends|include|render\w*)\b[\s(]*(?:\w+, )?"
    r"[\"'](?P<path>[\w@~./-]+)[\"']",
    re.MULTILINE,
)
_CHANGED, _IMPORTED, _SETTING, _BESIDE = 1000, 40, 20, 10
_LONG = 8_000


def most_relevant(sources: Mapping[str, str], changed: Collection[str], words: set[str], room: int) -> list[str]:
    """Whole files, while there is room."""
    code = [path for path in sources if _CODE.search(path) and (path in changed or not _BULK.search(path))]
    texts = {path: sources[path] for path in code if len(sources[path]) <= LARGEST_SOURCE}
    small_project = sum(map(len, texts.values())) <= 3 * room
    names = {name for path in code if path in changed for name in _imported_by(path, sources[path])}
    imported = {path for path in texts if not names.isdisjoint(_names_of(path))}
    touched = {posixpath.dirname(path) for path in changed}
    # A style sheet has the name of every part of the page, and shows the way to none.
    found = {
        path: _words_in(path if path.endswith(".css") else f"{path} {text}", words) for path, text in texts.items()
    }
    spread = Counter(word for present in found.values() for word in present)

    def relevance(path: str) -> float:
        in_name = _words_in(path, words)
        shared = sum((1 + 2 * (word in in_name)) * math.log(len(texts) / spread[word]) for word in found[path])
        # Per page of text, since a long file has most words somewhere.
        density = shared / math.sqrt(1 + len(texts[path]) / 2000)
        # A long `config.py` two folders down is more often a library's code than the project's settings.
        is_setting = bool(_SETTINGS.search(path)) and path.count("/") <= (2 if len(texts[path]) < _LONG else 1)
        is_setting = is_setting or bool(_SEED.search(path))
        standing = _IMPORTED * (path in imported) + _SETTING * is_setting
        standing += _BESIDE * (posixpath.dirname(path) in touched)
        return _CHANGED * (path in changed) + (standing + density) / (4 if is_test_path(path) else 1)

    scores = {path: relevance(path) for path in texts}
    chosen = []
    for path in sorted(texts, key=lambda path: (-scores[path], len(texts[path]))):
        if len(texts[path]) <= room and (scores[path] or small_project):
            chosen.append(path)
            room -= len(texts[path]) + len(path) + 10
    return chosen


def _imported_by(path: str, text: str) -> set[str]:
    """A name that is not relative may begin at any folder, as with `src/` or an alias such as `@/`."""
    folder, wanted = posixpath.dirname(path), set()
    for found in _IMPORT.finditer(text):
        if name := found["path"]:
            names = [re.sub(r"^[@~]/", "", name)]
        else:
            module = found["module"] or found["plain"]
            dots = len(module) - len(module.lstrip("."))
            name = ("./" + "../" * (dots - 1) if dots else "") + module[dots:].replace(".", "/")
            names = [name, *(f"{name}/{part.strip()}" for part in (found["names"] or "").split(",") if part.strip())]
        for name in names:
            is_relative = name.startswith(".")
            wanted.add("//" + posixpath.normpath(f"{folder or '.'}/{name}") if is_relative else f"/{name}")
    return {_stem(name) for name in wanted}


def _names_of(path: str) -> Iterator[str]:
    """As `_imported_by` would give them: from the root, and from each folder on."""
    stem = _stem(f"//{path}")
    return (stem[slash.start() :] for slash in re.finditer("/", stem))


def _stem(path: str) -> str:
    return re.sub(r"/(index|__init__)$", "", _CODE.sub("", path))


def _words_in(text: str, words: set[str]) -> set[str]:
    lowered = text.lower()
    return {word for word in words if word in lowered}
