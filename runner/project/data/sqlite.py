"""The SQLite files of a checkout: which were there before the run, and which it made."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from runner.system.links import read_unlinked, rewrite_unlinked
from runner.system.processes import Processes

_ENDINGS = (".db", ".sqlite", ".sqlite3", ".db3")
_DEEPEST = 5
_SKIPPED = ("node_modules", "venv", "__pycache__", "target", "vendor")
_HIDDEN_DATA = (".data", ".wrangler")
# SQLite's backup API writes through the locks, so the app's open connections see the result.
# It runs as a child, since the runner must not open the checkout's files with its own rights.
_COPY = """
import sqlite3, sys
for source, target in zip(sys.argv[1::2], sys.argv[2::2]):
    sqlite3.connect(source).backup(sqlite3.connect(target))
"""


class SqliteFiles:
    def __init__(self, root: Path, processes: Processes) -> None:
        self._root, self._processes = root, processes
        self._unmarked: set[Path] = set()
        self.foreign: set[Path] = set()
        """They held someone's data before the run."""
        self.provided: Path | None = None
        """One outside the checkout, for a project that leaves the choice of a database open."""
        self._to_discard: dict[Path, bool] = {}
        self._copies: dict[Path, Path] = {}

    def note_foreign(self, unmarked: Iterable[str]) -> None:
        """To be called before any of the project's code has run. `unmarked` are paths without a usual ending."""
        self._unmarked = {self._root / path for path in unmarked}
        self.foreign = set(filter(_has_tables, self._find()))

    def own(self) -> set[Path]:
        return self._find() - self.foreign | {path for path in [self.provided] if path and path.exists()}

    def provide(self) -> Path:
        self.provided = self.provided or self._processes.scratch_folder() / "app.sqlite3"
        return self.provided

    def filled(self) -> set[Path]:
        return set(filter(_has_tables, self.own()))

    @contextlib.contextmanager
    def made_for_app(self) -> Iterator[None]:
        """Those that are made or filled meanwhile are for `discard`. What an item makes is the item's."""
        before = self.own()
        filled = set(filter(_has_tables, before))
        try:
            yield
        finally:
            for path in self.own() - filled:
                self._to_discard.setdefault(path, path in before)

    def discard(self) -> None:
        """Left behind, they would be someone's data to the next run. One that was there, empty, is emptied again."""
        for path in self._to_discard and self._find().intersection(self._to_discard):
            if was_there := self._to_discard[path]:
                rewrite_unlinked(path.resolve(), b"")
            for ending in ("-wal", "-shm", "-journal", *([] if was_there else [""])):
                with contextlib.suppress(OSError):
                    path.with_name(path.name + ending).unlink()

    async def save(self) -> bool:
        own = self.own()
        folder = self._processes.scratch_folder() if own else Path()
        self._copies = {path: folder / str(number) for number, path in enumerate(own)}
        return await self._copy([file for pair in self._copies.items() for file in pair])

    async def restore(self) -> bool:
        """False if one has appeared since `save`."""
        pairs = [file for path, copy in self._copies.items() for file in (copy, path)]
        return await self._copy(pairs) and self.own() == set(self._copies)

    async def _copy(self, pairs: list[Path]) -> bool:
        command = [sys.executable, "-I", "-S", "-c", _COPY, *map(str, pairs)]
        return not pairs or (await self._processes.run(command, cwd=self._root, timeout=30)).ok

    def _find(self) -> set[Path]:
        found = set()
        for folder, inner, files in os.walk(self._root):
            is_deep = len(Path(folder).relative_to(self._root).parts) >= _DEEPEST and ".wrangler" not in folder
            kept = (name for name in inner if name in _HIDDEN_DATA or not (name in _SKIPPED or name.startswith(".")))
            inner[:] = [] if is_deep else kept
            found |= {Path(folder, name) for name in files if name.endswith(_ENDINGS)}
            found |= {path for path in self._unmarked if str(path.parent) == folder and path.name in files}
        return {path for path in found if not path.is_symlink()}


def _has_tables(path: Path) -> bool:
    """A database without any is at most one page long. In WAL mode they may all still be in the log."""
    header = read_unlinked(path.resolve(), 100) or b""
    is_empty = not header or (header.startswith(b"SQLite format 3") and int.from_bytes(header[28:32]) <= 1)
    return not is_empty or bool(read_unlinked(path.resolve().with_name(f"{path.name}-wal"), 1))
