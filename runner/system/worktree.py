"""Snapshots of a folder's files, ignored ones aside: to see what something changed, and to undo it without loss."""

import contextlib
import glob
import os
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from runner.system.backup import back_up_files, back_up_head, back_up_tree
from runner.system.git import NO_FILE, NO_HOOKS, PATHS_PER_CALL, SUBMODULE, Git, GitError, listed
from runner.system.processes import Processes

# Made by tools, and too large to copy in a project that forgot to ignore them.
_NEVER_SOURCE = ("node_modules", ".venv", "__pycache__", ".wicked-testing")
_without = ":(exclude,glob)**/{}/**".format
_SOURCE = ("--", ".", *map(_without, _NEVER_SOURCE))
_STATUS = ("status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=normal")


@dataclass(frozen=True)
class Change:
    path: str
    added: int
    removed: int
    old_mode: str
    """Git's file mode."""
    new_mode: str
    old_blob: str
    new_blob: str
    is_binary: bool

    @property
    def is_new(self) -> bool:
        return self.old_mode == NO_FILE


@dataclass(frozen=True)
class Checkpoint:
    """The checkout at one moment: its files, HEAD and index."""

    files: str
    """A snapshot."""
    head: str = ""
    branch: str = ""
    staged: str = ""
    """The tree of the index, where it differs from HEAD's."""
    submodules: tuple["Checkpoint", ...] = ()


class WorkTree:
    """Takes snapshots with an index and objects of its own, so that looking writes nothing to the repository.

    A snapshot is the id of a git tree. Paths are relative to `root`, the top of the repository. Whatever undoes a
    change backs it up first, and raises GitError rather than undo what it could not back up. `cause` names, for the
    log, what was running when the change was made.
    """

    def __init__(self, git: Git, repository: Git | None, submodules: Sequence["WorkTree"] = ()) -> None:
        self._git, self._submodules = git, submodules
        self.repository = repository
        self.root = git.root
        self.own_commits: set[str] = set()
        """Those that the runner made. They need no branch to keep them."""
        self._snapshots: dict[str, str] = {}
        self._trees: dict[str, str] = {}
        self._safe: set[tuple[str, str]] = set()
        """Each path and blob that was backed up already, or that the runner itself put there."""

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
        submodules = [await cls.open(processes, git.root, git) for git in await repository.submodules()]
        return cls(replace(repository, env=env), repository, submodules)

    async def files(self) -> list[str]:
        return sorted(set(await self._git.paths("ls-files", "--cached", "--others", "--exclude-standard", *_SOURCE)))

    async def snapshot(self) -> str:
        # An unreadable file or an empty nested repository is left out, and is no reason to stop.
        await self._git.attempt("add", "--all", "--ignore-errors", *_SOURCE)
        added = await self._git("write-tree", "--missing-ok")  # A partial clone would download every missing file.
        if added not in self._snapshots:
            self._snapshots[added] = await self._without_conversions(added)
        if self._snapshots[added] != added:
            await self._git("read-tree", "--reset", self._snapshots[added])
        return self._snapshots[added]

    async def checkpoint(self) -> Checkpoint:
        """In a clean checkout, which is the usual case, this costs one git process."""
        if self.repository is None:
            return Checkpoint(await self.snapshot())
        lines = (await self.repository("--no-optional-locks", *_STATUS)).splitlines()
        about = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# "))
        head = about["branch.oid"].replace("(initial)", "")
        is_clean = head and len(about) == len(lines)
        is_staged = any(line.startswith("1 ") and line[2] != "." for line in lines)
        if is_clean and head not in self._trees:
            self._trees[head] = await self.repository("rev-parse", f"{head}^{{tree}}")
        return Checkpoint(
            files=self._trees[head] if is_clean else await self.snapshot(),
            head=head,
            branch=about["branch.head"].replace("(detached)", ""),
            staged=await self.repository.optional("write-tree", "--missing-ok") or "" if is_staged else "",
            submodules=tuple([await submodule.checkpoint() for submodule in self._submodules]),
        )

    async def changes(self, before: str, after: str) -> list[Change]:
        if before == after:
            return []
        fields = await self._git.paths("diff-tree", "-r", "--raw", "--numstat", "--no-renames", before, after)
        count = len(fields) // 3
        changes = []
        for modes, counted in zip(fields[: 2 * count : 2], fields[2 * count :], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = modes.lstrip(":").split()
            added, removed, path = counted.split("\t", 2)
            lines = (0, 0) if added == "-" else (int(added), int(removed))
            changes.append(Change(path, *lines, old_mode, new_mode, old_blob, new_blob, is_binary=added == "-"))
        return changes

    async def patch(self, before: str, after: str, paths: Sequence[str] = ()) -> str:
        """For people to read. Binary files are only named: git's encoding would hide a secret from the redactor."""
        patch = await self._git.data("--literal-pathspecs", "diff-tree", "-r", "--patch", before, after, "--", *paths)
        return patch.decode(errors="replace")

    async def content(self, snapshot: str, path: str) -> str | None:
        return await self._git.optional("cat-file", "blob", f"{snapshot}:{path}")

    async def go_back(self, checkpoint: Checkpoint, cause: str) -> None:
        """Restores the files, HEAD and the index. A branch that has moved stays there, and HEAD is left detached."""
        now = await self.checkpoint()
        if now == checkpoint:
            return
        for submodule, earlier in zip(self._submodules, checkpoint.submodules, strict=True):
            await submodule.go_back(earlier, f"{cause}, in the submodule {submodule.root.name}")
        repository = self._backups
        if now.staged not in ("", checkpoint.staged, now.files):
            await back_up_tree(repository, now.staged, f"what was staged during {cause}")
        await self.restore(checkpoint.files, cause)
        if (now.head, now.branch, now.staged) != (checkpoint.head, checkpoint.branch, checkpoint.staged):
            await self._detach(checkpoint.head)
            branch = f"refs/heads/{checkpoint.branch}"
            if checkpoint.branch and await repository.optional("rev-parse", "--verify", branch) == checkpoint.head:
                await repository(*NO_HOOKS, "symbolic-ref", "HEAD", branch)
            if checkpoint.staged:
                await repository("read-tree", checkpoint.staged)

    async def move_head(self, commit: str, cause: str) -> None:
        """Detaches HEAD at a commit, with nothing staged. No branch moves and no file changes."""
        now = await self.checkpoint()
        if now.staged not in ("", now.files):
            await back_up_tree(self._backups, now.staged, f"what was staged during {cause}")
        await self._detach(commit)

    async def restore(self, snapshot: str, cause: str = "the run") -> None:
        """Puts back what changed or vanished since the snapshot, and deletes what appeared."""
        changes = await self.changes(snapshot, await self.snapshot())
        # With other ignore rules, files that were there all along would look new. So the rules go back first.
        if rules := [change.path for change in changes if Path(change.path).name == ".gitignore"]:
            await self.restore_paths(snapshot, rules, cause)
            await self._git("read-tree", "--reset", snapshot)
            changes = await self.changes(snapshot, await self.snapshot())
        await self.restore_paths(snapshot, [change.path for change in changes], cause)

    async def restore_paths(self, snapshot: str, paths: Iterable[str], cause: str = "the run") -> None:
        """As `restore`, for these paths alone."""
        wanted = set(paths)
        changes = await self.changes(snapshot, await self.snapshot()) if wanted else []
        # A repository inside this one is never undone.
        changes = [c for c in changes if c.path in wanted and SUBMODULE not in (c.old_mode, c.new_mode)]
        if not (differing := [change.path for change in changes]):
            return
        try:
            if any((change.path, change.new_blob) not in self._safe for change in changes):
                await back_up_files(self._backups, differing, cause)
        except GitError as error:
            raise GitError(
                f"Changes to {listed(differing)} could not be backed up, and were not undone. {error}"
            ) from error
        self._safe |= {(change.path, blob) for change in changes for blob in (change.old_blob, change.new_blob)}
        # Where a file and a folder have changed places, the outer path stands for both, and git knows only that one.
        outermost = [path for path in differing if wanted.isdisjoint(map(str, PurePosixPath(path).parents))]
        options = (f"--source={snapshot}", "--staged", "--worktree", "--no-recurse-submodules")
        await self._git(
            *(*NO_HOOKS, "--literal-pathspecs", "restore", *options, "--pathspec-from-file=-", "--pathspec-file-nul"),
            stdin=b"\0".join(map(os.fsencode, outermost)),
        )
        await self.drop_bytecode(differing)

    @contextlib.asynccontextmanager
    async def tracked_files_restored(self, cause: str) -> AsyncIterator[None]:
        """Afterwards, tracked files are as they were before. New files stay."""
        before = await self.checkpoint()
        yield
        if changes := await self.changes(before.files, (await self.checkpoint()).files):
            tracked = set(await self._backups.paths("ls-files"))
            await self.restore_paths(before.files, tracked & {change.path for change in changes}, cause)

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

    @property
    def _backups(self) -> Git:
        if self.repository is None:
            raise GitError(f"Changes in {self.root} cannot be undone: it is no git repository, to back them up in.")
        return self.repository

    async def _detach(self, commit: str) -> None:
        await back_up_head(self._backups, {commit, *self.own_commits})
        await self._backups(*NO_HOOKS, "update-ref", "--no-deref", "HEAD", commit)
        await self._backups(*NO_HOOKS, "reset", "--quiet", "--no-recurse-submodules")

    async def _without_conversions(self, tree: str) -> str:
        """The tree, less the changes that `git add` itself made by converting files which nobody touched."""
        if self.repository is None:
            return tree
        modified = await self._git.attempt("diff-tree", "-z", "-r", "--name-only", "--diff-filter=M", "HEAD", tree)
        paths = [os.fsdecode(path) for path in modified.stdout.data.split(b"\0") if path]
        if not (untouched := await self._git.untouched(paths)):
            return tree
        await self._git.set_entries(untouched)
        return await self._git("write-tree", "--missing-ok")

    async def _clean(self, paths: Sequence[str | Path]) -> None:
        for start in range(0, len(paths), PATHS_PER_CALL):
            await self._git.attempt(
                "--literal-pathspecs", "clean", "-fxq", "--", *paths[start : start + PATHS_PER_CALL]
            )
