"""The change whose plan is being run."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass


async def _no_diff() -> Mapping[str, str]:
    return {}


@dataclass(frozen=True)
class ChangeInfo:
    number: int | None = None
    title: str = ""
    description: str = ""
    diff: Callable[[], Awaitable[Mapping[str, str]]] = _no_diff
    """Each changed path with its patch. It may cost an API call."""
