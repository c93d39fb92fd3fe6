"""A program's output, bounded: its beginning and its end."""

import re
from dataclasses import dataclass

from runner.system.redaction import Redactor

DEFAULT_LIMIT = 512 * 1024

_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\x00-\x08\x0b-\x1f\x7f]")


def plain(text: str) -> str:
    """Without colours and other control codes."""
    return _TERMINAL_CODES.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


@dataclass
class Capture:
    redactor: Redactor
    limit: int = DEFAULT_LIMIT

    def __post_init__(self) -> None:
        self._head, self._tail = bytearray(), bytearray()
        self.size = 0

    def write(self, chunk: bytes) -> None:
        self.size += len(chunk)
        half = self.limit // 2
        room = half - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        del self._tail[:-half]

    @property
    def truncated(self) -> bool:
        return self.size > len(self._head) + len(self._tail)

    @property
    def data(self) -> bytes:
        """The bytes as they came. Only for parsing; never show it."""
        return bytes(self._head + self._tail)

    @property
    def raw(self) -> str:
        """Plain text with its secrets still in. Only for evaluating assertions; never show it."""
        return _decode(self._head + b"\n" + self._tail if self.truncated else self.data)

    @property
    def text(self) -> str:
        """Plain and redacted, so that it is safe to cut further."""
        if not self.truncated:
            return self.redactor(self.raw)
        head, tail = self.redactor.around_gap(_decode(self._head), _decode(self._tail))
        return f"{head}\n[… cut: {self.size:,} bytes in all …]\n{tail}"

    def last_lines(self, count: int = 10) -> str:
        lines = [line.rstrip() for line in self.text.splitlines() if line.strip()][-count:]
        return "\n".join(line if len(line) <= 300 else f"{line[:300]}…" for line in lines)


def _decode(data: bytes | bytearray) -> str:
    return plain(data.decode(errors="replace"))
