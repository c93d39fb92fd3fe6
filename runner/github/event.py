"""The event that started the workflow. It says which PR is meant; what that PR holds comes from the API."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runner.errors import RunnerError

_BOX = re.compile(r"\[[ xX]\]")


@dataclass(frozen=True)
class Event:
    name: str = ""
    payload: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, environ: Mapping[str, str]) -> "Event":
        if not (path := environ.get("GITHUB_EVENT_PATH")):
            return cls()
        try:
            return cls(environ.get("GITHUB_EVENT_NAME", ""), json.loads(Path(path).read_bytes()))
        except (OSError, ValueError) as error:
            raise RunnerError(f"Cannot read the event at GITHUB_EVENT_PATH: {error}") from error

    def at(self, *keys: str) -> Any:
        value: Any = self.payload
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    @property
    def pull_number(self) -> int | None:
        listed = self.at("workflow_run", "pull_requests") or self.at("check_suite", "pull_requests") or []
        commented = self.at("issue", "number") if self.at("issue", "pull_request") else None
        number = self.at("pull_request", "number") or commented or (listed[0]["number"] if len(listed) == 1 else None)
        return int(number) if number else None

    @property
    def triggering_branch(self) -> tuple[str, str] | None:
        """Owner and branch of the run that a `workflow_run` follows. GitHub lists no PR for a fork's run."""
        repo, branch = self.at("workflow_run", "head_repository", "full_name"), self.at("workflow_run", "head_branch")
        return (repo.partition("/")[0], branch) if repo and branch else None

    @property
    def is_for_closed_pull(self) -> bool:
        states = (self.at("pull_request", "state"), self.at("issue", "state"), self.at("action"))
        return "closed" in states

    @property
    def is_for_merge_queue(self) -> bool:
        """A queue sends `merge_group`, and `push` for its temporary branch. Neither names a PR."""
        return self.name == "merge_group" or str(self.at("ref")).startswith("refs/heads/gh-readonly-queue/")

    @property
    def is_bots_ticking(self) -> bool:
        """With an App's token, the runner's own ticks start the workflow again."""
        before, after = self.at("changes", "body", "from"), self.at("pull_request", "body")
        if self.at("action") != "edited" or self.at("sender", "type") != "Bot" or not (before and after):
            return False
        return _BOX.sub("", before) == _BOX.sub("", after) and list(self.at("changes")) == ["body"]
