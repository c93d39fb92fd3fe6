"""Commits and pushes the documents that `change run` updated on a pull request."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from runner.commands.job import Job
from runner.commands.pull import Head
from runner.openspec.folder import Change
from runner.repair.commits import BOT_IDENTITY, CommitRefused, commit
from runner.system.evidence import Evidence
from runner.system.git import Git, GitError
from runner.system.remote import PushRejected
from runner.system.worktree import WorkTree

_CAUSE = "the change's tests"


@dataclass(frozen=True)
class Documents:
    job: Job
    head: Head
    change: Change
    tree: WorkTree
    untracked: frozenset[str]
    """Documents that were there before the run, and that git does not know. They are never committed."""

    @classmethod
    @contextlib.asynccontextmanager
    async def watched(cls, job: Job, head: Head, change: Change, evidence: Evidence) -> AsyncIterator["Documents"]:
        """On exit, their changes are saved as a patch. On a person's machine, or once pushed, all is undone."""
        tree = await WorkTree.open(job.processes, job.root, head.git)
        untracked = await Git(job.processes, job.root).paths("ls-files", "--others", "--", *change.documents)
        documents = cls(job, head, change, tree, frozenset(untracked))
        before = await tree.checkpoint()
        try:
            yield documents
        finally:
            if patch := await tree.patch(before.files, await tree.snapshot(), documents._from_top(change.documents)):
                evidence.save("changes.patch", patch)
            if head.pushed or not job.settings.in_actions:
                await tree.go_back(before, _CAUSE)

    async def push(self, updated: Sequence[str], interruption: str, env: dict[str, str]) -> str:
        """Says why the documents were not pushed, if they were not. `env` lets hooks find the project's tools."""
        settings, paths = self.job.settings, [path for path in updated if path not in self.untracked]
        if not paths:
            return ""
        why = interruption or ("this is a dry run" if settings.dry_run else "")
        why = why or (f"`fix` is {settings.fix}" if settings.fix != "push" else "")
        try:
            if not why:
                if obstacle := self.head.push_obstacle:
                    raise PushRejected(obstacle)
                await self.head.push(await self._commit(self._from_top(paths), env))
                return ""
        except PushRejected as rejection:
            why = f"push rejected: {rejection}"
        except (CommitRefused, GitError) as refusal:
            why = " ".join(str(refusal).split())
        return f"The documents were not pushed ({why}). Their patch is evidence/changes.patch in the results."

    def _from_top(self, paths: Sequence[str]) -> list[str]:
        return [(self.job.root.resolve() / path).relative_to(self.tree.root.resolve()).as_posix() for path in paths]

    async def _commit(self, paths: Sequence[str], env: dict[str, str]) -> str:
        """Through the repository's hooks and on a detached head, so that no branch moves."""
        tested, git = self.head.pull.head_sha, self.head.git
        await self.tree.move_head(tested, _CAUSE)
        try:
            message = f"test: record the results of {self.change.name[:50]} at {tested[:7]}"
            made = await commit(git, paths, message, env | (BOT_IDENTITY if self.job.settings.in_actions else {}))
            self.tree.own_commits.add(made)
            committed = await git.paths("diff-tree", "-r", "--name-only", tested, made)
            if not set(committed) <= set(paths) or await git("rev-parse", f"{made}^") != tested:
                raise CommitRefused("a hook put more than the documents into the commit")
            return made
        finally:
            await self.tree.move_head(tested, _CAUSE)
