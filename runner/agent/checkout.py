"""The checkout as a model may see it: files that git does not ignore, redacted and bounded."""

import fnmatch
import hashlib
import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, partial
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, Field

from runner.agent.messages import Shown, Tool, clip
from runner.system.files import inside, read_inside, read_real
from runner.system.redaction import Redactor

LOOK_CHARACTERS = 40_000
_MAX_SOURCE_CHARACTERS = 30_000_000
_MAX_SOURCE_FILE = 1_000_000
_MAX_HITS = 40
_MAX_HITS_IN_A_FILE = 8
_MAX_REQUESTS = 30
_SECRET_FILE = re.compile(
    r"(^|/)(\.env(\.(?!example|sample|template)[^/]*)?|\.npmrc|\.netrc|\.pypirc|id_\w+sa|id_ed25519)$|\.(pem|key)$"
)
_GENERATED = re.compile(r"(\.lock|-lock\.(json|yaml)|\.lockb|go\.sum|\.map|\.min\.(js|css)|\.svg|\.snap)$")
_LINES = re.compile(r"(.+):(\d{1,9})-(\d{1,9})")


class Reads(BaseModel):
    read: list[str] = Field(default=[], description="Paths, or path:FIRST-LAST for some lines")
    search: list[str] = Field(default=[], description="Texts to find in all files, ignoring case; a|b finds either")
    files: list[str] = Field(default=[], description="Folders or globs to list")


class Checkout:
    def __init__(self, root: Path, files: Sequence[str], redactor: Redactor) -> None:
        self._root, self._redact = root, redactor
        self.files = [path for path in files if not is_secret(path)]
        self._listed = frozenset(self.files)

    @property
    def tool(self) -> Tool:
        async def look(wanted: Reads) -> Shown:
            return Shown(fit(self.serve(wanted), LOOK_CHARACTERS))

        return Tool("look", "Read, search and list files of the checkout. Ask for all you need at once.", Reads, look)

    def text(self, path: str) -> str | None:
        """Redacted. None for what is ignored, binary, or a link to either."""
        real = inside(self._root, path)
        if not real or real.relative_to(self._root.resolve()).as_posix() not in self._listed:
            return None
        text = read_inside(self._root, path)
        return None if text is None or "\0" in text else self._redact(text)

    @cached_property
    def sources(self) -> dict[str, str]:
        """The files that people wrote, as they were when this was first asked for. Not redacted."""
        sources, room = {}, _MAX_SOURCE_CHARACTERS
        real_folder = cache(partial(inside, self._root))  # To resolve a path takes longer than to read the file.
        for path in self.files:
            parent, name = posixpath.split(path)
            if room > 0 and not is_generated(path) and (folder := real_folder(parent)):
                text = read_real(folder / name) or ""
                room -= len(text)
                if text and len(text) <= _MAX_SOURCE_FILE and "\0" not in text:
                    sources[path] = text
        return sources

    @cached_property
    def digest(self) -> str:
        return digest_of(part for entry in self.sources.items() for part in entry)

    def serve(self, wanted: Reads) -> list[str]:
        return [
            *(f"## file {path}\n{self._read(path)}" for path in wanted.read[:_MAX_REQUESTS]),
            *(f"## search {text}\n{self._search(text)}" for text in wanted.search[:_MAX_REQUESTS]),
            *(f"## files {pattern}\n{self._list(pattern)}" for pattern in wanted.files[:_MAX_REQUESTS]),
        ]

    def _read(self, wanted: str) -> str:
        span = _LINES.fullmatch(wanted)
        path = span[1] if span else wanted
        if (text := self.text(path)) is None:
            name = PurePosixPath(path).name
            alike = [other for other in self.files if PurePosixPath(other).name == name and other != path]
            return "No such text file, or git ignores it." + (f" There is: {', '.join(alike[:5])}" if alike else "")
        return "\n".join(text.splitlines()[max(int(span[2]) - 1, 0) : int(span[3])]) if span else text

    def _search(self, wanted: str) -> str:
        needles = [needle for needle in wanted.lower().split("|") if needle.strip()]
        hits: list[str] = []
        for path, text in self.sources.items():
            if len(hits) > _MAX_HITS:
                return "\n".join([*hits[:_MAX_HITS], "[there may be more; search for something narrower]"])
            lowered = text.lower()
            if any(needle in lowered for needle in needles):
                lines = enumerate(self._redact(text).splitlines(), 1)
                found = (f"{path}:{n}: {near}" for n, line in lines if (near := _around(line, needles)))
                here = [*found]
                hits += here[:_MAX_HITS_IN_A_FILE]
                hits += [f"{path}: [{len(here)} matches in all]"] if len(here) > _MAX_HITS_IN_A_FILE else []
        return "\n".join(hits) or "No match."

    def _list(self, pattern: str) -> str:
        pattern = pattern.removeprefix("./").strip("/").replace("**/", "*")
        globs = ["*"] if pattern in ("", ".") else [pattern, f"{pattern}/*", f"*/{pattern}"]
        return "\n".join(path for path in self.files if any(fnmatch.fnmatch(path, g) for g in globs)) or "No match."


def is_secret(path: str) -> bool:
    return _SECRET_FILE.search(path) is not None


def is_generated(path: str) -> bool:
    return _GENERATED.search(path) is not None


def digest_of(texts: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for text in texts:
        digest.update(text.encode(errors="replace") + b"\0")
    return digest.hexdigest()[:16]


def fit(sections: Sequence[str], limit: int) -> str:
    """Joins redacted sections within `limit` characters. Short ones stay whole, and long ones share the rest."""
    share = share_of(sections, limit)
    return "\n\n".join(clip(section, share) for section in sections)


def share_of(sections: Sequence[str], limit: int) -> int:
    share, room = limit, limit
    for position, size in enumerate(sorted(map(len, sections))):
        share = room // (len(sections) - position)
        if size > share:
            break
        room -= size
    return share


def _around(line: str, needles: Sequence[str]) -> str:
    lowered = line.lower()
    at = next((lowered.index(needle) for needle in needles if needle in lowered), None)
    return "" if at is None else line[max(at - 80, 0) : at + 140].strip()
