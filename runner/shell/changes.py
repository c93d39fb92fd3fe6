"""What an item does to the checkout: noticed, reported, and undone."""

from runner.system.git import listed
from runner.system.worktree import Change, Checkpoint, WorkTree


class Changes:
    def __init__(self, tree: WorkTree, label: str, *, undo: bool) -> None:
        self._tree, self._label, self._undo = tree, label, undo
        self._first: Checkpoint | None = None

    async def mark(self) -> Checkpoint:
        """The first mark is the state to go back to."""
        now = await self._tree.checkpoint()
        self._first = self._first or now
        return now

    async def since(self, mark: Checkpoint) -> list[Change]:
        """Without the files that earlier steps of the item made: those are its own test data."""
        changes = await self._tree.changes(mark.files, (await self._tree.checkpoint()).files)
        earlier = await self._tree.changes(self._first.files, mark.files) if changes and self._first else []
        own = {change.path for change in earlier if change.is_new}
        return [change for change in changes if change.path not in own]

    async def settle(self) -> str:
        """Ends the item. Returns a note for the report, if it changed anything."""
        first, self._first = self._first, None
        if first is None or (now := await self._tree.checkpoint()) == first:
            return ""
        changed = [change.path for change in await self._tree.changes(first.files, now.files)]
        done = [f"changed {listed(changed)}"] if changed else []
        if first.submodules != now.submodules:
            done.append("changed a submodule")
        if (first.head, first.branch) != (now.head, now.branch):
            done.append("moved HEAD")
        elif first.staged != now.staged:
            done.append("staged changes")
        if self._undo:
            await self._tree.go_back(first, self._label)
        return f"it {' and '.join(done)}{' (undone)' if self._undo else ''}"
