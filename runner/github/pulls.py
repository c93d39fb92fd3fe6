"""A pull request, as the API has it now."""

from dataclasses import dataclass
from typing import Any

from runner.errors import RunnerError
from runner.github.api import Api, ApiError


@dataclass(frozen=True)
class Pull:
    number: int
    title: str
    body: str
    is_open: bool
    author: str
    author_is_bot: bool
    head_sha: str
    head_ref: str
    head_repo: str | None
    """None where the fork was deleted."""
    base_sha: str
    base_ref: str
    base_repo: str
    default_branch: str

    @classmethod
    def of(cls, data: dict[str, Any]) -> "Pull":
        head, base, user = data["head"], data["base"], data["user"] or {}
        return cls(
            number=data["number"],
            title=data["title"],
            body=data["body"] or "",
            is_open=data["state"] == "open",
            author=user.get("login", "ghost"),
            author_is_bot=user.get("type") == "Bot",
            head_sha=head["sha"],
            head_ref=head["ref"],
            head_repo=(head["repo"] or {}).get("full_name"),
            base_sha=base["sha"],
            base_ref=base["ref"],
            base_repo=base["repo"]["full_name"],
            default_branch=base["repo"]["default_branch"],
        )

    @property
    def from_fork(self) -> bool:
        return self.head_repo != self.base_repo

    @property
    def push_obstacle(self) -> str | None:
        """Why the runner may never push to its branch."""
        if self.from_fork:
            return "the branch is in a fork"
        if self.head_ref in (self.default_branch, "main", "master"):
            return f"the runner never pushes to `{self.head_ref}`"
        return None if self.is_open else "the pull request is closed"


async def get_pull(api: Api, number: int) -> Pull:
    try:
        return Pull.of(await api.get(f"pulls/{number}"))
    except ApiError as error:
        if error.status == 404:
            raise RunnerError(f"{api.repo} has no PR #{number} that this token can see. Check --repo.") from error
        raise


async def open_pulls_of(api: Api, owner: str, branch: str) -> list[Pull]:
    return [Pull.of(data) for data in await api.get("pulls", head=f"{owner}:{branch}", state="open")]


async def patches(api: Api, pull: Pull) -> dict[str, str]:
    """By path. The patch of a large or binary file is empty."""
    return {file["filename"]: file.get("patch", "") for file in await api.pages(f"pulls/{pull.number}/files")}


async def merge_base(api: Api, pull: Pull) -> str:
    comparison = await api.get(f"compare/{pull.base_sha}...{pull.head_sha}", per_page=1)
    return str(comparison["merge_base_commit"]["sha"])
