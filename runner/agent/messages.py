"""What passes between the runner and a model, free of any library's types."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError


class ModelUnavailable(Exception):
    """No usable answer can be had. The message names the cause, and reads well after "unproven: "."""


@dataclass(frozen=True)
class Shown:
    """What a tool gives back."""

    text: str
    picture: bytes | None = None
    """A PNG in which secrets are covered."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    call: Callable[[Any], Awaitable[Shown]]
    """It gets an instance of `arguments`."""


def clip(text: str, limit: int) -> str:
    """Redact first: a secret that is cut in two is no longer recognised."""
    return text if len(text) <= limit else f"{text[: max(limit, 0)]}\n[{len(text) - limit} more characters not shown]"


def describe_errors(error: ValueError) -> str:
    """Says what is wrong without quoting the input, which may be long or hostile."""
    if not isinstance(error, ValidationError):
        return str(error)
    problems = (f"{'.'.join(map(str, found['loc']))[:80]}: {found['msg'][:160]}" for found in error.errors()[:4])
    return "; ".join(problem.removeprefix(": ") for problem in problems)
