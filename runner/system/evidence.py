"""A run's files, kept out of reach of the code under test until the run has ended."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path, PurePosixPath

from runner.system.files import write_atomically
from runner.system.processes import Processes
from runner.system.results_folder import write_results


class Evidence:
    def __init__(self, processes: Processes) -> None:
        self._folder = processes.private_folder()
        self._redact = processes.redactor
        self._worker = ThreadPoolExecutor(1)
        self._pending: list[Future[None]] = []
        self._paths: set[str] = set()

    @property
    def folder(self) -> Path:
        """With every file written."""
        while self._pending:
            self._pending.pop().result()
        return self._folder

    def save(self, name: str, content: str | bytes) -> str:
        """Stores redacted text, or bytes known to hold no secret. Returns its path relative to the results folder."""
        path = self._reserve(name)
        write_atomically(self._folder / path, self._redact(content) if isinstance(content, str) else content)
        return path

    def save_later(self, name: str, make: Callable[[], bytes]) -> str:
        """As `save`, for bytes that are slow to make. The run goes on meanwhile."""
        path = self._reserve(name)
        self._pending.append(self._worker.submit(lambda: write_atomically(self._folder / path, make())))
        return path

    async def written(self) -> None:
        await asyncio.gather(*(asyncio.shield(asyncio.wrap_future(one)) for one in self._pending))

    def deliver(self, out: Path, reports: dict[str, str] | None = None) -> None:
        """Writes the evidence and `reports`, which are already redacted, to a folder that ignores itself in git."""
        files = {path.relative_to(self.folder).as_posix(): path for path in self.folder.rglob("*") if path.is_file()}
        write_results(out, {**files, **(reports or {})})

    def _reserve(self, name: str) -> str:
        """In memory, not by an empty file: ext4 flushes a file that is written over, and is then slow to delete it."""
        wanted = PurePosixPath("evidence", name)
        path, copy = wanted, 1
        while str(path).casefold() in self._paths:
            copy += 1
            path = wanted.with_stem(f"{wanted.stem}-{copy}")
        self._paths.add(str(path).casefold())
        return str(path)
