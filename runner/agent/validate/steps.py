"""Questions about steps that several guards ask."""

import re
from collections.abc import Iterator

from pydantic import JsonValue

from runner.checks.actions import Action, Emulate
from runner.checks.assertion import Assertion
from runner.checks.assertions import Comparison
from runner.checks.check import LOGIN_EMAIL, Check, Step
from runner.checks.conditions import FailRequests, Hold, Offline, Stub
from runner.checks.source import Source
from runner.checks.step import BaseStep
from runner.checks.target import Target
from runner.checks.values import Expect, Read

_EXPECTED = {"text", "texts", "sorted", "count", "how", "state", "status", "expected", "offset", "content", "outcome"}
_UNSAID = {"", "null", "0.0", "0", "exactly", "visible", "hidden"}
_KEPT_NAME = re.compile(rf"\{{\{{(?!fresh\b|{LOGIN_EMAIL})\w+\}}\}}")


def comparisons_of(step: Step | Assertion) -> list[Comparison]:
    return [value for _, value in step if isinstance(value, Comparison)]


def targets_of(step: Step | Assertion) -> Iterator[Target]:
    """With their containers."""
    pending = list(step.targets())
    for target in pending:
        yield target
        pending += [target.within] if target.within else []


def source_of(step: Step | Assertion) -> Source | None:
    return step.value if isinstance(step, Read | Expect) else None


def expected_by(step: Assertion) -> set[str]:
    """The values that an assertion expects, apart from where it looks and how it reads."""
    fields = step.model_dump(mode="json", include=_EXPECTED)
    values = {value for part in fields.values() for value in _leaves(part, isinstance(step, Expect))}
    values |= {step.matcher} & {"less", "greater", "differs"} if isinstance(step, Expect) else set()
    # Neither a field that is not set, nor the name that the Check happens to keep a value under.
    return {value for value in values - _UNSAID if not _KEPT_NAME.fullmatch(value)}


def values_in(step: BaseStep) -> list[str]:
    """All that the step was given, as text."""
    return [*_leaves(step.model_dump(mode="json", exclude_defaults=True, exclude={"claim", "guessed"}))]


def _leaves(value: JsonValue, is_json: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from [key] if is_json else []
            yield from _leaves(part, is_json or key in ("json_subset", "headers", "expected"))
    elif isinstance(value, list):
        for part in value:
            yield from _leaves(part, is_json)
    else:
        yield "null" if value is None else str(value)


def is_use(step: Step) -> bool:
    """It does what a user does with a page, rather than arranging which page it is."""
    return isinstance(step, Action) and step.medium == "browser" and not (step.arranges or isinstance(step, Emulate))


def injects_fault(step: Step) -> bool:
    """Nothing can be stored then, whatever the item says of saving."""
    return isinstance(step, FailRequests | Hold | Offline) or (isinstance(step, Stub) and step.status >= 400)


def first_use(check: Check) -> int:
    """Its position, or the number of steps if there is none."""
    return next((at for at, step in enumerate(check.steps) if is_use(step)), len(check.steps))


def proofs_of(check: Check, claim: int | None = None) -> dict[int, Assertion]:
    """By position, the assertions of one claim or of any."""
    assertions = {at: step for at, step in enumerate(check.steps) if isinstance(step, Assertion)}
    return {at: step for at, step in assertions.items() if step.claim is not None and claim in (None, step.claim)}
