"""Finding the pull request, getting onto its head, and pushing to it."""

import contextlib
import logging
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from runner.commands.job import Job
from runner.errors import RunnerError
from runner.github.api import Api, ApiError
from runner.github.pulls import Pull, get_pull, open_pulls_of
from runner.system.git import Git, listed
from runner.system.remote import PushRejected, Remote

log = logging.getLogger(__name__)

_URL_PATH = re.compile(r"/([\w.-]+/[\w.-]+)/pulls?/(\d{1,9})(?:[/.].*)?$")


class NoPullRequest(RunnerError):
    pass


async def find_pull(job: Job, reference: str | None) -> tuple[Api, Pull]:
    """By number or URL; else the event's; else the open PR of the current branch."""
    repo, number = _parse_reference(job, reference.strip()) if reference else (None, job.event.pull_number)
    api = await job.api(repo)
    if number is not None:
        pull = await get_pull(api, number)
    else:
        pull = await _pull_of_branch(job, api)
    job.processes.redactor.add_public(f"{pull.title}\n{pull.body}")
    return api, pull


async def _pull_of_branch(job: Job, api: Api) -> Pull:
    owner, branch = job.event.triggering_branch or (api.repo.partition("/")[0], await _current_branch(job))
    pulls = await open_pulls_of(api, owner, branch) if branch else []
    if len(pulls) > 1:
        listed = ", ".join(f"#{pull.number}" for pull in pulls)
        raise RunnerError(f"The branch {branch} has several open PRs: {listed}. Pass one (the input `pr-number`).")
    if not pulls:
        why = f"The branch {branch} has no open PR" if branch else "No PR is named, and no branch is checked out"
        raise NoPullRequest(f"{why}. Pass a PR's number or URL (the input `pr-number`), or use --plan FILE.")
    return pulls[0]


def require_open(job: Job, pull: Pull) -> None:
    if not (pull.is_open or job.settings.allow_closed):
        raise RunnerError(f"PR #{pull.number} is closed. Pass --allow-closed to run it all the same, without fixes.")


@dataclass
class Head:
    """The checkout while it is on a PR's head."""

    api: Api
    pull: Pull
    git: Git
    remote: Remote
    pushed: str | None = None

    @classmethod
    async def of(cls, job: Job, api: Api, pull: Pull) -> "Head":
        git = await job.checkout()
        return cls(api, pull, git, Remote(git, f"{api.server_url}/{api.repo}.git", api.token))

    @property
    def sha(self) -> str:
        return self.pushed or self.pull.head_sha

    async def push(self, commit: str) -> None:
        """Raises PushRejected unless the PR is still open and its branch still at the tested commit."""
        try:
            now = await get_pull(self.api, self.pull.number)
        except ApiError as error:
            raise PushRejected(str(error)) from error
        if obstacle := now.push_obstacle:
            raise PushRejected(obstacle)
        await self.remote.push(now.head_ref, self.pull.head_sha, commit)
        self.pushed = commit


@contextlib.asynccontextmanager
async def on_head(job: Job, api: Api, pull: Pull) -> AsyncIterator[Head]:
    """Call it only for a trusted PR. Branches are never reset: the head is checked out detached."""
    head = await Head.of(job, api, pull)
    git = head.git
    if changed := await git.tracked_changes():
        raise RunnerError(
            f"The working tree has uncommitted changes ({listed(changed)}). Commit or stash them, or use --plan."
        )
    was_at = await git.optional("rev-parse", "--verify", "--quiet", "HEAD")
    branch = None if job.settings.in_actions else await git.branch()
    if was_at != pull.head_sha:
        await head.remote.fetch(pull.head_sha)
        await _switch(git, "--detach", pull.head_sha)
        if branch == pull.head_ref:
            log.info("Your branch differs from the PR's head. Testing the head, %s.", pull.head_sha[:7])
    try:
        yield head
    finally:
        if was_at and not job.settings.in_actions:
            await _switch(git, *([branch] if branch else ["--detach", was_at]))
            if head.pushed and (branch, was_at) == (pull.head_ref, pull.head_sha):
                await git.attempt("merge", "--ff-only", "--quiet", head.pushed)
        elif head.pushed:
            await _switch(git, "--detach", head.pushed)


async def _switch(git: Git, *target: str) -> None:
    await git("-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--no-overwrite-ignore", *target, "--")
    if (git.root / ".gitmodules").exists() and not (await git.attempt("submodule", "update", "--recursive")).ok:
        log.warning("The submodules could not be moved to the commits that the checkout names.")


def _parse_reference(job: Job, reference: str) -> tuple[str | None, int]:
    if re.fullmatch(r"#?[0-9]{1,9}", reference):
        return None, int(reference.lstrip("#"))
    url = urlsplit(reference if "://" in reference else f"https://{reference}")
    if not (found := _URL_PATH.search(url.path)):
        raise RunnerError(f"{reference!r} is not a PR. Pass its number, such as 12 or #12, or its URL.")
    named = job.settings.repo or job.environ.get("GITHUB_REPOSITORY")
    if named and named.lower() != found[1].lower():
        raise RunnerError(f"That URL is a PR of {found[1]}, and this is {named}. Run it from that repository.")
    return found[1], int(found[2])


async def _current_branch(job: Job) -> str:
    ref = job.environ.get("GITHUB_REF", "")
    of_event = ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else ""
    return await Git(job.processes, job.root).branch() or of_event
