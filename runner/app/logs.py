"""What the app's services print, in one sequence."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from runner.system.capture import plain
from runner.system.redaction import Redactor

LOG_DELAY = 0.05
"""Seconds. A server may log an error after it has answered."""
_MOST_BYTES = 4 * 1024 * 1024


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
