"""Lines of output that decide a step whose exit status is 0: `SKIP:`, and signs of an error."""

import re

from runner.system.capture import plain

_LONGEST_LINE = 4000
_MOST_LINES = 200
# The words of bash and of dash, which runs npm's scripts.
_NOT_FOUND = r": command not found$|^(?:\S*/)?(?:sh|\S+\.sh): \d+: .+: not found$"
# All lines after a heredoc whose terminator is mistyped become its text, and are never run.
_OPEN_HEREDOC = r": warning: here-document at line \d+ delimited by end-of-file"
_NEVER_RAN = re.compile(f"{_NOT_FOUND}|{_OPEN_HEREDOC}")
_MARKER = (
    r"^(?:FAIL|ERROR|Error:|fatal:|panic:|Assertion failed\b|Traceback \(most recent call last\))|^[ \t]+FAIL:"
    rf"|{_NEVER_RAN.pattern}"
)
_ERROR = re.compile(_MARKER, re.MULTILINE)
_SIGNAL = re.compile(rf"^SKIP:|{_MARKER}", re.MULTILINE)
_WORDS = b"SKIP:|FAIL|ERROR|Error:|fatal:|panic:|Assertion|Traceback|not found|here-doc".split(b"|")
_NONE_COUNTED = re.compile(
    r"\s*(FAIL|ERROR)\w*\s*[:=]\s*0([\s,;|]+((fail|error)\w*\s*[:=]\s*0|(pass|skip|total|warn)\w*\s*[:=]\s*\d+))*\s*",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"`([^`\n]+)`|\"([^\"\n]+)\"|“([^”\n]+)”|(?<!\w)'([^'\n]+)'(?!\w)")
_DENIED = re.compile(r"(\b(no|not|never|without|if|otherwise|else)\b|n't)[^,;.\n]*$", re.IGNORECASE)


class Signals:
    """Watches output as it streams by, since what is kept of a long one lacks its middle. Lines are not redacted."""

    def __init__(self) -> None:
        self._lines: dict[str, None] = {}
        self._partial = b""
        self.overflowed = False
        """There were more signs than are kept."""

    def feed(self, chunk: bytes) -> None:
        whole, _, partial = (self._partial + chunk).rpartition(b"\n")
        self._partial = partial[:_LONGEST_LINE]
        if any(word in whole for word in _WORDS):
            self.scan(plain(whole.decode(errors="replace")))

    def scan(self, text: str) -> None:
        for line in text.split("\n"):
            if _SIGNAL.search(line) and not _NONE_COUNTED.fullmatch(line):
                if len(self._lines) < _MOST_LINES:
                    self._lines[line[:_LONGEST_LINE]] = None
                self.overflowed |= line[:_LONGEST_LINE] not in self._lines

    @property
    def skip(self) -> str | None:
        return next((line for line in self._lines if line.startswith("SKIP:")), None)

    def error(self, expect: str, samples: list[str], *, only_unrun: bool = False) -> str | None:
        """The first sign of an error that the step does not say it expects. `only_unrun`: of code that never ran."""
        shown = [line.strip() for sample in samples for line in sample.splitlines()]
        quoted = [
            found[found.lastindex or 0].strip()
            for found in _QUOTED.finditer(expect)
            if not _DENIED.search(expect[: found.start()])
        ]
        said = [part for part in re.split(r"[;\n]", expect) if not _DENIED.search(part)]
        errors = filter((_NEVER_RAN if only_unrun else _ERROR).search, self._lines)
        return next((line for line in errors if not _is_expected(line.strip(), [*shown, *quoted], said)), None)


def _is_expected(line: str, quoted: list[str], said: list[str]) -> bool:
    """A quotation must show the marker or all that follows it: a mere word of the line excuses nothing."""
    message = line.partition(":")[2].strip()
    if line.startswith("Traceback"):
        return any(re.search(r"(?i)\btraceback\b", text) for text in (*quoted, *said))
    if re.search(_NOT_FOUND, line):
        words = "command not found" if line.endswith("command not found") else "not found"
        return any(words in text for text in (*quoted, *said))
    starts = (text.rstrip(".… ") for text in quoted if _ERROR.match(text))
    return (
        any(line.startswith(start) for start in starts)
        or (bool(message) and message in quoted)
        or (bool(message) and any(line in part for part in said))
    )
