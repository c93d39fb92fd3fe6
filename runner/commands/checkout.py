"""Gets the checkout to hold a pull request's commit, no more and no less, and afterwards gives it back."""

import contextlib
import logging
import os
import re
import sys
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from pathlib import Path

from runner.commands.job import Job
from runner.commands.pull import Head, merge_commit, remote_of
from runner.commands.pull_config import committed_config
from runner.errors import RunnerError
from runner.github.api import Api
from runner.github.pulls import Pull
from runner.system.backup import back_up_head
from runner.system.git import NO_HOOKS, Git, GitError, listed
from runner.system.lfs_filter import VERSION_LINE
from runner.system.links import read_unlinked
from runner.system.untracked import is_content, is_dependency, put_back_after_crash, set_aside, untracked

log = logging.getLogger(__name__)

_MANIFEST = re.compile(
    r"(^|/)(package\.json|pyproject\.toml|requirements[^/]*\.txt|Gemfile|Pipfile|composer\.json|go\.mod)$"
    r"|[.-]lock(b|\.json|\.yaml)?$"
)
_CHECK_OUT_THE_HEAD = "To test the head itself, give actions/checkout the PR's head commit as `ref`."


@contextlib.asynccontextmanager
async def on_head(job: Job, api: Api, pull: Pull) -> AsyncIterator[Head]:
    """Call it only for a trusted PR. No branch is reset: another commit is checked out detached."""
    git = await job.checkout()
    if changed := await git.tracked_changes():
        raise RunnerError(
            f"The working tree has uncommitted changes ({listed(changed)}). Commit or stash them, or use --plan."
        )
    head = Head(api, pull, git, remote_of(git, api))
    config_text = await committed_config(job, api, pull)
    async with (_in_a_job if job.settings.in_actions else _on_a_persons_machine)(job, head):
        head.config = await job.config(config_text)
        yield head


@contextlib.asynccontextmanager
async def _in_a_job(job: Job, head: Head) -> AsyncIterator[None]:
    """Earlier steps built and fetched for the commit that the job began on, usually the PR's merge commit.

    The head's sources beside that build would be no commit at all. So the merge commit is tested, and named; or, if
    the job began elsewhere, the build is set aside.
    """
    git, wanted = head.git, head.pull.head_sha
    start = await git.optional("rev-parse", "--verify", "--quiet", "HEAD")
    merge, differing = await merge_commit(git, head.pull), []
    if start != wanted:
        await head.remote.fetch(wanted)
        await head.remote.fetch_files(wanted)
        differing = await git.paths("diff-tree", "-r", "--name-only", start, wanted) if start else []
    made = await untracked(git, ignored_too=True, but=_own_paths(job, git)) if differing else []
    built = [path for path in made if is_content(git.root / path)]
    installed = [path for path in made if is_dependency(git.root / path)]
    outdated = built + (installed if any(map(_MANIFEST.search, differing)) else [])
    if merge and (outdated := outdated or await _in_lfs(git, differing)):
        head.stay_on(merge, f"earlier steps made {listed(outdated)} from it. {_CHECK_OUT_THE_HEAD}")
    elif outdated:
        head.left_out = [] if job.settings.base_url else built  # An app that is running may be serving them.
        if in_place := [path for path in outdated if path not in head.left_out]:
            head.notes.append(f"Earlier steps made {listed(in_place)} from another commit, `{str(start)[:7]}`.")
    async with set_aside(git, head.left_out, disposable=True):
        if start != wanted and not head.merge:
            await _move_job_to_head(head, merge, differing)
        async with _whole_tree(head):
            try:
                yield
            finally:
                if head.pushed:
                    await _switch(git, "--detach", head.pushed)


async def _move_job_to_head(head: Head, merge: str | None, differing: Sequence[str]) -> None:
    git, in_lfs = head.git, await _in_lfs(head.git, differing)
    if not await _switch(git, "--detach", head.pull.head_sha):
        if not merge:
            raise RunnerError(f"The submodules of the PR's head cannot be fetched. {_CHECK_OUT_THE_HEAD}")
        await _switch(git, "--detach", merge)
        head.stay_on(merge, f"the submodules of the head cannot be fetched. {_CHECK_OUT_THE_HEAD}")
    elif pointers := [path for path in in_lfs if read_unlinked(git.root / path, len(VERSION_LINE)) == VERSION_LINE]:
        head.notes.append(f"Git LFS had not downloaded {listed(pointers)}. {_CHECK_OUT_THE_HEAD}")


@contextlib.asynccontextmanager
async def _on_a_persons_machine(job: Job, head: Head) -> AsyncIterator[None]:
    """A file that was never added could make an item pass here and nowhere else, so it is set aside."""
    git, pull = head.git, head.pull
    await put_back_after_crash(git)
    start, branch = await git.optional("rev-parse", "--verify", "--quiet", "HEAD"), await git.branch()
    if start != pull.head_sha:
        await head.remote.fetch(pull.head_sha)
        if branch == pull.head_ref:
            log.info("Your branch differs from the PR's head. Testing the head, %s.", pull.head_sha[:7])
    never_added = await untracked(git, ignored_too=False, but=_own_paths(job, git))
    head.left_out = [path for path in never_added if is_content(git.root / path)]
    async with set_aside(git, head.left_out):
        try:
            if start != pull.head_sha and not await _switch(git, "--detach", pull.head_sha):
                raise RunnerError("The submodules of the PR's head cannot be fetched. Check your access to them.")
            remaining = await untracked(git, ignored_too=True, but=_own_paths(job, git))
            if others := [path for path in remaining if path in never_added or is_content(git.root / path)]:
                head.notes.append(f"It ran beside files that the commit does not hold: {listed(others)}.")
            if await _is_sparse(git):
                head.notes.append("It ran in a sparse checkout, which lacks some of the commit's files.")
            yield
        finally:
            if start:
                await _return_to(head, start, branch)


async def _return_to(head: Head, start: str, branch: str | None) -> None:
    git, pull = head.git, head.pull
    try:
        if branch is None or await git.branch() != branch:
            await back_up_head(git, {start, pull.head_sha, head.sha})
            await _switch(git, *([branch] if branch else ["--detach", start]))
    except GitError as error:
        log.warning("The checkout could not go back to %s. %s", branch or start[:7], error)
        return
    if head.pushed and (branch, await git.head()) == (pull.head_ref, pull.head_sha):
        await git.attempt(*NO_HOOKS, "merge", "--ff-only", "--quiet", head.pushed)


async def _switch(git: Git, *target: str) -> bool:
    """Returns whether the submodules could follow."""
    git = replace(git, env={"GIT_LFS_SKIP_DOWNLOAD_ERRORS": "1"})
    known, had_submodules = await git.submodule_paths(), bool(await git.submodules())
    # Git would refuse to overwrite the files that only look modified. Their content is in the commit that is left.
    differing = (
        await git.paths("diff-tree", "-r", "--name-only", "HEAD", target[-1], "--") if await git.has("HEAD") else []
    )
    if untouched := await git.untouched(sorted(set(differing) & set(await git.paths("ls-files", "--modified")))):
        await git.processes.run(["rm", "--", *untouched], cwd=git.root, timeout=60)
    try:
        await git(*NO_HOOKS, "checkout", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules", *target, "--")
    except GitError:
        if untouched:
            await git.attempt("checkout-index", "--", *untouched)
        raise
    if not (had_submodules and differing):
        return True
    # A submodule that the commit adds is set up too. One that was there, and was left out, stays out.
    new = [path for path in await git.submodule_paths() if path not in known]
    done = [await git.attempt(*NO_HOOKS, "submodule", "init", "--", *new)] if new else []
    done.append(await git.attempt(*NO_HOOKS, "submodule", "update", "--recursive"))
    return all(step.ok for step in done)


@contextlib.asynccontextmanager
async def _whole_tree(head: Head) -> AsyncIterator[None]:
    """In a sparse checkout, a search would find nothing in files that the commit has."""
    git = head.git
    if not await _is_sparse(git):
        yield
        return
    await head.remote.fetch_files(await git.head())
    cone = "--cone" if await git.optional("config", "--bool", "core.sparseCheckoutCone") == "true" else "--no-cone"
    await git("sparse-checkout", "disable")
    try:
        yield
    finally:
        await git.attempt("sparse-checkout", "init", cone)  # It finds the patterns where they were.


async def _is_sparse(git: Git) -> bool:
    return await git.optional("config", "--bool", "core.sparseCheckout") == "true"


async def _in_lfs(git: Git, paths: Sequence[str]) -> list[str]:
    """`lfs: true` downloads these files for the commit that it checks out, and for no other."""
    if not paths or not await git.optional("config", "--local", "--get-regexp", r"^filter\.lfs\."):
        return []
    answer = await git("check-attr", "-z", "--stdin", "filter", stdin=os.fsencode("\0".join(paths)))
    fields = answer.split("\0")
    return [path for path, value in zip(fields[::3], fields[2::3], strict=False) if value == "lfs"]


def _own_paths(job: Job, git: Git) -> set[Path]:
    paths = [job.out, job.settings.cache_dir, Path(sys.prefix), *job.config_paths(git.root)]
    return {path.resolve() for path in paths if path}
