"""The state that the plan's comment keeps: which boxes the runner ticked, and at which commit."""

import re
from typing import Any

from runner.github.comments import Comment

Ticks = dict[str, str]
"""An item's key, and the start of the commit at which it last passed."""


def read_ticks(comment: Comment | None) -> Ticks:
    ticks = comment.state.get("ticks") if comment else None
    if not isinstance(ticks, dict):
        return {}
    return {key: commit for key, commit in ticks.items() if re.fullmatch(r"[0-9a-f]{7,64}", str(commit))}


def is_newer(comment: Comment | None, started_at: str, head_sha: str) -> bool:
    """Whether it reports the PR's present head, and a run that began later than `started_at`."""
    state = comment.state if comment else {}
    return state.get("head") == head_sha and str(state.get("started_at", "")) > started_at


def state_of(ticks: Ticks, started_at: str, head_sha: str) -> dict[str, Any]:
    return {"started_at": started_at, "head": head_sha, "ticks": {key: commit[:12] for key, commit in ticks.items()}}
