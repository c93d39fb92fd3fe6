"""Copies into the repository what the runner is about to undo.

A person may go on working during a run, and nothing tells their edits from a test's. No run deletes these copies.
"""

import logging
import os
from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime

from runner.system.git import NO_HOOKS, Git, file_mode, listed

log = logging.getLogger(__name__)

_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "pr-test-runner"), ("EMAIL", "pr-test-runner@localhost"))
}


async def back_up_files(repository: Git, paths: Collection[str], cause: str) -> None:
    """Commits what is on disk at these paths, or that nothing is, on top of HEAD."""
    root = repository.root
    git = replace(repository, env={"GIT_INDEX_FILE": str(repository.processes.scratch_folder() / "index")})
    links = [path for path in paths if (root / path).is_symlink()]
    files = [path for path in paths if (root / path).is_file() and not (root / path).is_symlink()]
    deleted = set(paths) - {*links, *files}
    await git("read-tree", "HEAD")
    if deleted:
        await git("update-index", "--force-remove", "-z", "--stdin", stdin=b"\0".join(map(os.fsencode, deleted)))
    if links:
        await git("update-index", "--add", "--replace", "-z", "--stdin", stdin=b"\0".join(map(os.fsencode, links)))
    # `git add` would convert line endings and run filters, and so would not keep every byte.
    blobs = await git.hash_files(files, "-w", "--no-filters")
    await git.set_entries({path: (file_mode(root / path), blob) for path, blob in blobs.items()})
    await back_up_tree(repository, await git("write-tree", "--missing-ok"), f"{listed(paths)}, changed during {cause}")


async def back_up_tree(repository: Git, tree: str, what: str) -> None:
    if tree == await repository("rev-parse", "HEAD^{tree}"):
        return
    commit = await replace(repository, env=_IDENTITY)("commit-tree", "-p", "HEAD", "-m", f"Undone: {what}", tree)
    ref = f"refs/pr-test-runner-undone/{datetime.now(UTC):%Y%m%d-%H%M%S}-{commit[:7]}"
    await repository(*NO_HOOKS, "update-ref", ref, commit)
    log.info("Undoing %s. To get it back after the run: git cherry-pick --no-commit %s", what, ref)


async def back_up_head(repository: Git, known: Collection[str]) -> None:
    """Call it before HEAD moves. Gives a branch to commits that only HEAD holds, unless they are `known`."""
    if stray := await repository("rev-list", "-1", "HEAD", "--not", "--branches", *known, "--"):
        branch = f"pr-test-runner-kept-{stray[:7]}"
        await repository(*NO_HOOKS, "update-ref", f"refs/heads/{branch}", stray)
        log.warning("Commit %s was made during the run, on no branch. It is now on the branch %s.", stray[:7], branch)
