"""What passes between the runner and a model, free of any library's types."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from runner.checks.results import Usage


class ModelUnavailable(Exception):
    """No usable answer can be had. The message names the cause, and reads well after "unproven: "."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    call: Callable[[Any], Awaitable[str]] | None = None
    """It gets an instance of `arguments`. The tool that carries the answer has none."""


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: str
    """JSON, if the model behaved."""


@dataclass(frozen=True)
class Reply:
    text: str
    calls: tuple[Call, ...]
    usage: Usage
    cut_short: bool = False


def clip(text: str, limit: int) -> str:
    """Redact first: a secret that is cut in two is no longer recognised."""
    return text if len(text) <= limit else f"{text[: max(limit, 0)]}\n[{len(text) - limit} more characters not shown]"
