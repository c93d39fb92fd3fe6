"""A plan is a program written by the PR's author. This decides whether it runs."""

import hashlib
from urllib.parse import quote

from runner.errors import RunnerError
from runner.github.api import Api, ApiError
from runner.github.event import Event
from runner.github.pulls import Pull
from runner.settings import Settings

# The logins under which the apps of coding agents open pull requests.
AGENTS = {
    "claude": "claude[bot]",
    "codex": "chatgpt-codex-connector[bot]",
    "copilot": "Copilot",
    "cursor": "cursor[bot]",
    "devin": "devin-ai-integration[bot]",
    "jules": "google-labs-jules[bot]",
}


def approval_digest(pull: Pull, plan_digest: str) -> str:
    return hashlib.sha256(f"{pull.head_sha}\n{plan_digest}".encode()).hexdigest()[:32]


def is_secretless_fork_job(pull: Pull, event: Event) -> bool:
    """Only the fork's own event counts: another PR's job has secrets."""
    return pull.from_fork and event.name == "pull_request" and event.pull_number == pull.number


async def require_trust(
    api: Api, pull: Pull, event: Event, settings: Settings, plan_digest: str = "", plan_text: str = ""
) -> None:
    digest = approval_digest(pull, plan_digest)
    if is_secretless_fork_job(pull, event) or settings.approve == digest:
        return
    owns_branch = not pull.from_fork or (pull.head_repo or "").partition("/")[0].lower() == pull.author.lower()
    is_listed = pull.author.lower() in map(str.lower, settings.trusted_authors)
    if owns_branch and (is_listed or await _can_write(api, pull.author)):
        return
    why = f"{pull.author} has no write permission" if owns_branch else "its branch is in someone else's fork"
    lines = [
        f"PR #{pull.number} was not run: {why}, and its code would run beside your credentials.",
        *(["The approval that was given is for another commit or another plan."] if settings.approve else []),
        *(["", plan_text, ""] if plan_text else []),
        f"Review the PR at commit {pull.head_sha[:7]}. To run exactly that, pass this input, or --approve:",
        f"  approve: {digest}",
    ]
    if pull.author_is_bot and owns_branch:
        lines += ["To admit every PR of this bot:", f"  trusted-authors: {pull.author}"]
    raise RunnerError("\n".join(lines))


async def _can_write(api: Api, login: str) -> bool:
    try:
        answer = await api.get(f"collaborators/{quote(login)}/permission")
    except ApiError as error:
        if error.status == 404 or error.forbidden:
            return False
        raise
    return answer["permission"] in ("admin", "write")
