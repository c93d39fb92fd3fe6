"""What an item does to the checkout: noticed, saved as a patch, and undone."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from runner.system.git import Git
from runner.system.worktree import Change
from runner.workspace import Workspace

_LARGEST_PATCH = 20_000_000
_STATUS = ("status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=normal")


@dataclass(frozen=True)
class Mark:
    """The checkout at one moment."""

    files: str
    """A git tree, or the commit that the files equal."""
    head: str = ""
    branch: str = ""
    staged: str = ""
    """The tree of the index, where it differs from the head's."""


class Changes:
    def __init__(self, site: Workspace, label: str) -> None:
        self._site, self._label = site, label
        self._first: Mark | None = None

    async def mark(self) -> Mark:
        """The first mark is the state to go back to."""
        now = await self._look()
        self._first = self._first or now
        return now

    async def since(self, mark: Mark) -> list[Change]:
        """Without the files that earlier steps of the item made: those are its own test data."""
        tree = self._site.tree
        changes = await tree.changes(mark.files, (await self._look()).files)
        earlier = await tree.changes(self._first.files, mark.files) if changes and self._first else []
        own = {change.path for change in earlier if change.is_new}
        return [change for change in changes if change.path not in own]

    async def settle(self) -> tuple[list[str], str]:
        """The evidence that it saved, and a note for the report."""
        first, self._first = self._first, None
        if first is None or (now := await self._look()) == first:
            return [], ""
        changes = await self._site.tree.changes(first.files, now.files)
        evidence = [await self._save(first, now, changes)] if changes else []
        moved = (first.head, first.branch) != (now.head, now.branch)
        done = [f"changed {listed(changes)}" if changes else "", "moved HEAD" if moved else ""]
        if not moved and first.staged != now.staged:
            done.append("staged changes")
        if self._site.undo:
            await self._undo(first, now)
        what = " and ".join(filter(None, done))
        return evidence, what and f"it {what}{' (undone)' if self._site.undo else ''}"

    async def _look(self) -> Mark:
        """In a clean checkout, which is the usual case, this costs one git process."""
        repository = self._site.tree.repository
        if repository is None:
            return Mark(await self._site.tree.snapshot())
        lines = (await repository("--no-optional-locks", *_STATUS)).splitlines()
        about = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# "))
        head = about["branch.oid"].replace("(initial)", "")
        is_clean = head and len(about) == len(lines)
        is_staged = any(line.startswith("1 ") and line[2] != "." for line in lines)
        return Mark(
            files=head if is_clean else await self._site.tree.snapshot(),
            head=head,
            branch=about["branch.head"].replace("(detached)", ""),
            staged=await repository.optional("write-tree") or "" if is_staged else "",
        )

    async def _save(self, first: Mark, now: Mark, changes: Sequence[Change]) -> str:
        size = 0
        for change in changes:
            with contextlib.suppress(OSError):
                size += (self._site.tree.root / change.path).lstat().st_size
        if size > _LARGEST_PATCH:
            paths = "".join(f"{change.path}\n" for change in changes)
            return self._site.evidence.save(f"{self._label}-changes.txt", f"Too large for a patch:\n{paths}")
        return self._site.evidence.save(f"{self._label}.patch", await self._site.tree.patch(first.files, now.files))

    async def _undo(self, first: Mark, now: Mark) -> None:
        await self._site.tree.restore(first.files)
        repository = self._site.tree.repository
        if repository and first.head and (first.head, first.branch, first.staged) != (now.head, now.branch, now.staged):
            await _move_back(repository, first)


async def _move_back(repository: Git, mark: Mark) -> None:
    if mark.branch:
        await repository("symbolic-ref", "HEAD", f"refs/heads/{mark.branch}")
    else:
        await repository("update-ref", "--no-deref", "HEAD", mark.head)
    await repository("reset", "--quiet", mark.head, "--")
    if mark.staged:
        await repository("read-tree", mark.staged)


def listed(changes: Sequence[Change]) -> str:
    more = f" and {len(changes) - 5} more" if len(changes) > 5 else ""
    return ", ".join(change.path for change in changes[:5]) + more
