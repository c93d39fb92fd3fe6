"""What the app's services print, in one sequence, and the lines of it that explain a failure."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from runner.system.capture import plain
from runner.system.redaction import Redactor

_MOST_BYTES = 4 * 1024 * 1024
_QUOTED_LINES, _QUOTED_WIDTH = 6, 300
_ERROR = re.compile(
    r"\w(Error|Exception)\b|\b(error|exception|fatal|panic|failed|refused|denied|forbidden|invalid|missing|cannot"
    r"|unable to|could not|not (found|defined|set|allowed)|no such|does not exist|improperly\w+|disallowed\w+)\b"
    r"|\bERR_|\bE(CONN|ADDR|NOENT|ACCES|NOTFOUND)|⨯",
    re.IGNORECASE,
)
_STACK_FRAME = re.compile(r'\s+(at \S|File "|from \S+:\d|raise |throw |[\^~]+$|\d+ +\|)|Traceback \(|During handling')
# A package manager or task runner reports that its child failed, after the child has said why.
_ECHO = re.compile(r"\s*(npm (error|ERR!)|ELIFECYCLE|error Command failed|error: script|make(\[\d+\])?: \*\*\*)")
_REQUEST = re.compile(r"\b(GET|HEAD|POST|PUT|PATCH|DELETE) /\S*( HTTP/[\d.]+)?\"? (\d{3})\b")


@dataclass(frozen=True)
class Logs:
    raw: str
    """Plain text with its secrets still in. Only for evaluating assertions; never show it."""
    text: str
    """The same, redacted."""
    is_whole: bool
    """False if some of it was dropped for its size, so that it cannot show an absence."""


class ServiceLogs:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._chunks: deque[tuple[str, bytes]] = deque()
        self._dropped = self._size = 0

    @property
    def position(self) -> int:
        return self._dropped + len(self._chunks)

    def writer(self, service: str) -> Callable[[bytes], None]:
        def write(chunk: bytes) -> None:
            self._chunks.append((service, chunk))
            self._size += len(chunk)
            while self._size > _MOST_BYTES:
                self._size -= len(self._chunks.popleft()[1])
                self._dropped += 1

        return write

    def since(self, position: int, service: str = "") -> Logs:
        """One service's output, or that of each in turn."""
        streams: dict[str, bytearray] = {}
        for name, chunk in list(self._chunks)[max(0, position - self._dropped) :]:
            if service in ("", name):
                streams.setdefault(name, bytearray()).extend(chunk)
        raw = "\n".join(plain(data.decode(errors="replace")) for data in streams.values())
        return Logs(raw, self._redactor(raw), position >= self._dropped)


def explaining_lines(text: str) -> list[str]:
    """The few lines that say what went wrong, without stack frames. Empty if none looks like an error."""
    lines = [line.rstrip() for line in text.splitlines() if line.strip() and not _STACK_FRAME.match(line)]
    errors = [line for line in lines if _ERROR.search(line) and not _REQUEST.search(line) and not _ECHO.match(line)]
    # Python indents the source lines of a traceback, and those often name an exception too.
    errors = [line for line in errors if not line.startswith("    ")] or errors
    return _quoted(list(dict.fromkeys(line.strip() for line in errors)))


def _quoted(lines: Sequence[str]) -> list[str]:
    """Node names the cause first and Python last, so both ends are kept."""
    half = _QUOTED_LINES // 2
    kept = lines if len(lines) <= _QUOTED_LINES else [*lines[:half], *lines[-half:]]
    return [line if len(line) <= _QUOTED_WIDTH else f"{line[:_QUOTED_WIDTH]}…" for line in kept]
