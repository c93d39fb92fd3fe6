"""Finding the pull request, and pushing to it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from runner.commands.job import Job
from runner.errors import RunnerError
from runner.github.api import Api, ApiError
from runner.github.pulls import Pull, get_pull, open_pulls_of
from runner.system.git import Git
from runner.system.remote import PushRejected, Remote

if TYPE_CHECKING:
    from runner.config import Config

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
    job.processes.redactor.add_public(f"{pull.title}\n{pull.body}\n{pull.head_ref}\n{pull.head_sha}")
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


def remote_of(git: Git, api: Api) -> Remote:
    return Remote(git, f"{api.server_url}/{api.repo}.git", api.token)


async def merge_commit(git: Git, pull: Pull) -> str | None:
    """HEAD, if it merges the PR's present head into the base, as what Actions checks out for `pull_request` does."""
    header = (await git.optional("cat-file", "commit", "HEAD") or "").partition("\n\n")[0]
    parents = re.findall(r"^parent (\w+)$", header, re.MULTILINE)  # A shallow clone hides them from `rev-parse`.
    return await git.head() if parents[1:] == [pull.head_sha] else None


@dataclass
class Head:
    """The checkout while it holds a PR's commit."""

    api: Api
    pull: Pull
    git: Git
    remote: Remote
    config: "Config" = field(init=False)
    pushed: str | None = None
    merge: str | None = None
    """The PR's merge commit, where that is tested in the head's place."""
    left_out: Sequence[str] = ()
    """Files that the commit does not hold, and that are set aside."""
    notes: list[str] = field(default_factory=list)
    """For the report: how the checkout differs from the commit."""

    def stay_on(self, merge: str, why: str) -> None:
        self.merge = merge
        self.notes.append(f"It ran on the merge commit `{merge[:7]}`, since {why}")

    @property
    def push_obstacle(self) -> str | None:
        return self.pull.push_obstacle or ("the merge commit was tested, and not the head" if self.merge else None)

    @property
    def sha(self) -> str:
        return self.pushed or self.pull.head_sha

    async def push(self, commit: str) -> None:
        """Raises PushRejected unless the PR is still open and its branch still at the tested commit."""
        try:
            now = await get_pull(self.api, self.pull.number)
        except ApiError as error:
            raise PushRejected(str(error)) from error
        if obstacle := now.push_obstacle or self.push_obstacle:
            raise PushRejected(obstacle)
        await self.remote.push(now.head_ref, self.pull.head_sha, commit)
        self.pushed = commit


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
