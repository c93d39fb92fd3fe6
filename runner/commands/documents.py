"""Commits and pushes the documents that `change run` updated on a pull request."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace

from runner.commands.job import Job
from runner.commands.pull import Head
from runner.openspec.folder import Change
from runner.repair.commits import BOT_IDENTITY
from runner.system.evidence import Evidence
from runner.system.git import Git
from runner.system.remote import PushRejected
from runner.system.worktree import WorkTree


@dataclass(frozen=True)
class Documents:
    job: Job
    head: Head
    change: Change
    untracked: frozenset[str]
    """Documents that were there before the run, and that git does not know. They are never committed."""

    @classmethod
    @contextlib.asynccontextmanager
    async def watched(cls, job: Job, head: Head, change: Change, evidence: Evidence) -> AsyncIterator["Documents"]:
        """On exit, what changed is saved as a patch. At a desk it is undone too, to get back to the branch."""
        tree = await WorkTree.open(job.processes, job.root, head.git)
        untracked = await Git(job.processes, job.root).paths("ls-files", "--others", "--", *change.documents)
        documents = [str((job.root / name).relative_to(tree.root)) for name in change.documents]
        before = await tree.snapshot()
        try:
            yield cls(job, head, change, frozenset(untracked))
        finally:
            if (after := await tree.snapshot()) != before:
                evidence.save("changes.patch", await tree.patch(before, after, documents))
            if head.pushed or not job.settings.in_actions:
                await tree.restore(before)
            if head.pushed:
                await head.git("-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--detach", head.pushed)

    async def push(self, updated: Sequence[str], interruption: str) -> str:
        """Says why the documents were not pushed, if they were not."""
        settings, paths = self.job.settings, [path for path in updated if path not in self.untracked]
        if not paths:
            return ""
        why = interruption or ("this is a dry run" if settings.dry_run else "")
        why = why or (f"`fix` is {settings.fix}" if settings.fix != "push" else "")
        try:
            if not why:
                if obstacle := self.head.pull.push_obstacle:
                    raise PushRejected(obstacle)
                await self.head.push(await self._commit(paths))
                return ""
        except PushRejected as rejection:
            why = f"push rejected: {rejection}"
        return f"The documents were not pushed ({why}). Their patch is evidence/changes.patch in the results."

    async def _commit(self, paths: Sequence[str]) -> str:
        """With an index of its own and no hooks, so that it holds these files and nothing else."""
        tested, processes = self.head.pull.head_sha, self.job.processes
        git = Git(processes, self.job.root, {"GIT_INDEX_FILE": str(processes.scratch_folder() / "index")})
        await git("read-tree", tested)
        await git("add", "--force", "--", *(f":(literal){path}" for path in paths))
        if self.job.settings.in_actions or not await git.optional("config", "user.email"):
            git = replace(git, env={**git.env, **BOT_IDENTITY})
        message = f"test: record the results of {self.change.name} at {tested[:7]}"
        return await git("commit-tree", "-p", tested, "-m", message, await git("write-tree"))
