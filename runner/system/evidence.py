"""A run's files, kept out of reach of the code under test until the run has ended."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from runner.system.files import write_atomically
from runner.system.processes import Processes
from runner.system.results_folder import write_results


class Evidence:
    def __init__(self, processes: Processes) -> None:
        self._folder = processes.private_folder()
        self._redact = processes.redactor
        self._worker = ThreadPoolExecutor(1)
        self._pending: list[Future[int]] = []

    @property
    def folder(self) -> Path:
        """With every file written."""
        while self._pending:
            self._pending.pop().result()
        return self._folder

    def save(self, name: str, content: str | bytes) -> str:
        """Stores redacted text, or bytes known to hold no secret. Returns its path relative to the results folder."""
        wanted = self._folder / "evidence" / name
        path, copy = wanted, 1
        while path.exists():
            copy += 1
            path = wanted.with_stem(f"{wanted.stem}-{copy}")
        write_atomically(path, self._redact(content) if isinstance(content, str) else content)
        return path.relative_to(self._folder).as_posix()

    def save_later(self, name: str, make: Callable[[], bytes]) -> str:
        """As `save`, for bytes that are slow to make. The run goes on meanwhile."""
        path = self.save(name, b"")
        self._pending.append(self._worker.submit(lambda: (self._folder / path).write_bytes(make())))
        return path

    async def written(self) -> None:
        await asyncio.gather(*(asyncio.shield(asyncio.wrap_future(one)) for one in self._pending))

    def deliver(self, out: Path, reports: dict[str, str] | None = None) -> None:
        """Writes the evidence and `reports`, which are already redacted, to a folder that ignores itself in git."""
        files = {path.relative_to(self.folder).as_posix(): path for path in self.folder.rglob("*") if path.is_file()}
        write_results(out, {**files, **(reports or {})})
