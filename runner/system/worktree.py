"""Snapshots of a folder's files, ignored ones aside: to see what something changed, and to undo it."""

import glob
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from runner.system.git import Git
from runner.system.processes import Processes

# Made by tools, and too large to copy in a project that forgot to ignore them.
_NEVER_SOURCE = ("node_modules", ".venv", "__pycache__", ".wicked-testing")
_without = ":(exclude,glob)**/{}/**".format
_SOURCE = ("--", ".", *map(_without, _NEVER_SOURCE))
_PATHS_PER_CALL = 1000


@dataclass(frozen=True)
class Change:
    path: str
    added: int
    removed: int
    old_mode: str
    """Git's mode: 000000 for a new file, 120000 for a link."""
    new_mode: str

    @property
    def is_new(self) -> bool:
        return self.old_mode == "000000"


class WorkTree:
    """Works with an index and objects of its own, so that the repository is not written to.

    A snapshot is the id of a git tree. Paths are relative to `root`, the top of the repository.
    """

    def __init__(self, git: Git, repository: Git | None) -> None:
        self._git = git
        self.repository = repository
        self.root = git.root

    @classmethod
    async def open(cls, processes: Processes, folder: Path, repository: Git | None) -> "WorkTree":
        store = processes.scratch_folder()
        if repository is None:
            await Git(processes, store)("init", "--bare", "--quiet")
            return cls(Git(processes, folder, {"GIT_DIR": str(store), "GIT_WORK_TREE": str(folder)}), None)
        located = await repository("rev-parse", "--git-path", "index", "--git-path", "objects")
        index, objects = (repository.root / line for line in located.splitlines())
        if index.is_file():  # A copy spares git from reading every file again.
            await processes.run(["cp", "-p", index, store / "index"], cwd=store, timeout=60)
        env = {
            "GIT_INDEX_FILE": str(store / "index"),
            "GIT_OBJECT_DIRECTORY": str(store),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(objects),
        }
        return cls(replace(repository, env=env), repository)

    async def files(self) -> list[str]:
        return sorted(set(await self._git.paths("ls-files", "--cached", "--others", "--exclude-standard", *_SOURCE)))

    async def snapshot(self) -> str:
        # An unreadable file or an empty nested repository is left out, and is no reason to stop.
        await self._git.attempt("add", "--all", "--ignore-errors", *_SOURCE)
        return await self._git("write-tree")

    async def changes(self, before: str, after: str) -> list[Change]:
        if before == after:
            return []
        fields = await self._git.paths("diff-tree", "-r", "--raw", "--numstat", "--no-renames", before, after)
        count = len(fields) // 3
        changes = []
        for modes, counted in zip(fields[: 2 * count : 2], fields[2 * count :], strict=True):
            old_mode, new_mode = modes.lstrip(":").split()[:2]
            added, removed, path = counted.split("\t", 2)
            changes.append(Change(path, _lines(added), _lines(removed), old_mode, new_mode))
        return changes

    async def patch(self, before: str, after: str) -> str:
        return (await self._git.data("diff-tree", "-r", "--patch", "--binary", before, after)).decode(errors="replace")

    async def content(self, snapshot: str, path: str) -> str | None:
        return await self._git.optional("cat-file", "blob", f"{snapshot}:{path}")

    async def restore(self, snapshot: str) -> None:
        """Puts back what changed or vanished since the snapshot, and deletes what appeared."""
        changes = await self.changes(snapshot, await self.snapshot())
        # With other ignore rules, files that were there all along would look new. So the rules go back first.
        if rules := [change for change in changes if Path(change.path).name == ".gitignore"]:
            await self._git("read-tree", snapshot)
            if known := b"".join(os.fsencode(change.path) + b"\0" for change in rules if not change.is_new):
                await self._git("checkout-index", "--force", "-z", "--stdin", stdin=known)
            if new := [change.path for change in rules if change.is_new]:
                await self._git.processes.run(["rm", "-f", "--", *new], cwd=self.root, timeout=60)
            await self.snapshot()
        if changes:
            await self._git("read-tree", "--reset", "-u", snapshot)
            await self.drop_bytecode(change.path for change in changes)

    async def restore_paths(self, snapshot: str, paths: Sequence[str]) -> None:
        """As `restore`, for these paths alone."""
        if paths:
            await self.snapshot()
            listed = b"\0".join(map(os.fsencode, paths))
            options = (
                f"--source={snapshot}",
                "--staged",
                "--worktree",
                "--pathspec-from-file=-",
                "--pathspec-file-nul",
            )
            await self._git("--literal-pathspecs", "restore", *options, stdin=listed)
            await self.drop_bytecode(paths)

    async def drop_bytecode(self, changed: Iterable[str]) -> None:
        """Python would go on running the old code of a file that changed within a second and kept its size."""
        sources = [path for path in map(PurePosixPath, changed) if path.suffix == ".py"]
        compiled = [glob.escape(f"{path.parent}/__pycache__/{path.stem}") + ".*.pyc" for path in sources]
        await self._clean([path for pattern in compiled for path in self.root.glob(pattern)])

    async def drop_bytecode_since(self, moment: float) -> None:
        """Snapshots leave it out, so it would litter a project that does not ignore it."""
        compiled = (":(glob)**/__pycache__/*.pyc", *(_without(name) for name in _NEVER_SOURCE if name != "__pycache__"))
        untracked = await self._git.paths("ls-files", "--others", "--exclude-standard", "--", *compiled)
        await self._clean([path for path in untracked if (self.root / path).lstat().st_mtime >= moment])

    async def _clean(self, paths: Sequence[str | Path]) -> None:
        for start in range(0, len(paths), _PATHS_PER_CALL):
            await self._git.attempt(
                "--literal-pathspecs", "clean", "-fxq", "--", *paths[start : start + _PATHS_PER_CALL]
            )


def _lines(count: str) -> int:
    """Git counts no lines in a binary file."""
    return int(count) if count.isdigit() else 0
