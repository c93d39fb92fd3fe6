"""Which config applies to a pull request. It is read from git, so that nothing of an untrusted PR is checked out."""

import contextlib
import os
from pathlib import Path

from runner.commands.job import Job
from runner.commands.pull import merge_commit, remote_of
from runner.github.api import Api
from runner.github.pulls import Pull
from runner.system.files import decode_document
from runner.system.git import Git, GitError, find_repository


async def committed_config(job: Job, api: Api, pull: Pull) -> str | None:
    """Its text; None where there is none, or a file that is not under version control takes its place.

    GitHub takes the workflow from the merge commit, and the config goes with it: an open PR then gets what has been
    merged to the base since, and keeps its own edits. Without that commit it is the head's, or else the base's.
    """
    git = await find_repository(job.processes, job.root)
    top = git.root if git else Path(job.environ.get("GITHUB_WORKSPACE") or job.root).resolve()
    paths = [Path(os.path.normpath(path)) for path in job.config_paths(top)]
    names = [path.relative_to(top).as_posix() for path in paths if path.is_relative_to(top)]
    tracked = await git.paths("ls-files", "--", *names) if git and names else []
    if not names or any(path.exists() for path in set(paths) - {top / name for name in tracked}):
        return None
    remote = remote_of(git or Git(job.processes, job.root), api)
    merge = await merge_commit(git, pull) if git and job.settings.in_actions else None
    content = await remote.read(merge or pull.head_sha, names)
    if content is None and not merge:
        with contextlib.suppress(GitError):  # The base of a closed PR may be gone.
            content = await remote.read(f"refs/heads/{pull.base_ref}", names)
    return None if content is None else decode_document(content, names[0])
