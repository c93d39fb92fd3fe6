"""Which files hold tests, and where a test of some name is defined."""

import re
from collections.abc import Sequence

from runner.project.detect.files import Tree, parent

_TEST_FILES = {
    "python": re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$"),
    "node": re.compile(r"([._-](test|spec|cy)|(^|/)(__tests__|tests?)/.*)\.[cm]?[jt]sx?$"),
    "go": re.compile(r"_test\.go$"),
    "rust": re.compile(r"\.rs$"),
    "ruby": re.compile(r"_(spec|test)\.rb$"),
    "java": re.compile(r"(^|/)src/test/.*\.(java|kt)$"),
    "bats": re.compile(r"\.bats$"),
    "elixir": re.compile(r"_test\.exs$"),
}
_DEFINITIONS = {
    "python": r"^[ \t]*(?:(?:async )?def (?=test)|class (?=\w*Test)){name}\b",
    "node": r"""\b(?:it|test(?:[A-Z]\w*)?|describe)(?:\.\w+)*(?:\([^;]{0,2000}?\))?\(\s*(["'`]){name}\1""",
    "go": r"^func (?:\(\w+ \*?(?P<suite>\w+)\) )?(?=Test|Example|Fuzz){name}\(",
    "rust": r"#\[[\w:]*test(?:_case)?\b(?:(?!\bfn |^\s*(?:pub )?mod )[\s\S]){0,2000}\bfn {name}[(<]",
    "ruby": r"""^[ \t]*(?:(?:it|test|scenario|context|(?:RSpec\.)?describe)[ (](["']){name}\1|def (?=test_){name}\b)""",
    "bats": r"""^@test (["']){name}\1""",
    "java": r"\b(?:(?:void |fun |class (?=\w*(?:Test|IT))){name}\b|fun `{name}`)",
    "elixir": r'^[ \t]*(?:test|describe) "{name}"',
}
_GOES_ON = re.compile(r"\s*(?:[)}\]]|end\b|$)")
_AFFIX = re.compile(r"^test_|(?:[._-](?:test|spec)|Test)(?:\.\w+)?$|(?<=\w)\.py$")


def files_called(tree: Tree, name: str) -> list[str]:
    """People leave out the ending of a test file, and Cargo knows one by its stem alone."""
    folder, _, stem = (name if "/" in name else re.sub(r"\.(?=tests?[._])", "/", name)).rpartition("/")
    rust = [path for path in tree.find(f"{name}.rs") if "/tests/" in f"/{path}"]
    files = (file for file in tree.files if ("test" in file or "Test" in file or "spec" in file) and file[-3:] != ".rs")
    others = [file for file in files if _subject(file) == _subject(stem)]
    others = [file for file in others if not folder or f"/{parent(file)}".endswith(f"/{folder}")]
    return rust + [file for file in others if language_of_test(file) and _AFFIX.search(file.rpartition("/")[2])]


def _subject(file: str) -> str:
    """The same for `RateLimiter`, `test_rate_limiter.py` and `rate-limiter.spec.ts`."""
    return re.sub(r"[\W_]", "", _AFFIX.sub("", file.rpartition("/")[2])).lower()


def files_defining(tree: Tree, name: str) -> list[str]:
    return locate(tree, name)[0]


def test_source(tree: Tree, name: str) -> str:
    """The test's definition, with the comment above it."""
    files, _, bare, _ = locate(tree, name)
    sources = []
    for file in files:
        text = tree.read(file) or ""
        found = definition(text, language_of_test(file), bare)
        start = text.rfind("\n", 0, found.end() if found else 0) + 1
        lines = text[start:].splitlines()
        sources.append("\n".join([text[:start].rpartition("\n\n")[2], *lines[: block(lines, 0).stop]]))
    return "\n".join(sources)


def block(lines: Sequence[str], start: int) -> range:
    """The line, those below it that are indented further, and those that close it."""
    depth = len(lines[start]) - len(lines[start].lstrip())
    outer = (at for at in range(start + 1, len(lines)) if lines[at][: depth + 1].strip())
    return range(start, next((at for at in outer if not _GOES_ON.match(lines[at])), len(lines)))


def locate(tree: Tree, name: str) -> tuple[list[str], list[str], str, str]:
    """The files that define the test; and its scopes, its own name, and its case or subtest."""
    *scopes, last = re.split(r"::|#|\.(?=test)", name.removesuffix("()")) if " " not in name else [name]
    within = tree.find(scopes.pop(0)) if scopes and language_of_test(scopes[0]) else tree.files
    opener = "[" if last.startswith("test_") else "/" if re.fullmatch(r"Test\w+/[\w/-]+", last) else "\n"
    bare, bracket, case = last.partition(opener)
    within = [file for file in within if opener != "/" or file.endswith(".go")]
    return [file for file in within if bare and _defines(tree, file, bare, scopes)], scopes, bare, bracket + case


def language_of_test(path: str) -> str:
    return next((language for language, pattern in _TEST_FILES.items() if pattern.search(path)), "")


def _defines(tree: Tree, file: str, name: str, scopes: list[str]) -> bool:
    language = language_of_test(file)
    text = (tree.read(file) or "") if language else ""
    if name.removesuffix("*") not in text or not all(scope in text or scope in file for scope in scopes):
        return False
    return definition(text, language, name) is not None


def definition(text: str, language: str, name: str) -> re.Match[str] | None:
    is_a_prefix = name.endswith("*") and language in ("python", "go", "rust")
    pattern = re.escape(name[:-1]) + r"\w*" if is_a_prefix else re.escape(name)
    return re.search(_DEFINITIONS[language].replace("{name}", pattern), text, re.M)
