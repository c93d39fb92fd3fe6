"""Questions about steps that several guards ask."""

from collections.abc import Iterator

from pydantic import JsonValue

from runner.checks.actions import Action, Emulate
from runner.checks.assertion import Assertion
from runner.checks.assertions import Comparison
from runner.checks.check import Check, Step
from runner.checks.target import Target


def comparisons_of(step: Step) -> list[Comparison]:
    return [value for _, value in step if isinstance(value, Comparison)]


def targets_of(step: Step) -> Iterator[Target]:
    for _, value in step:
        while isinstance(value, Target):
            yield value
            value = value.within


def has_refs(step: Step) -> bool:
    return any(target.ref for target in targets_of(step))


def values_in(step: Step | Assertion) -> list[str]:
    """All that the step was given, as text."""
    return [*_leaves(step.model_dump(mode="json", exclude_defaults=True, exclude={"claim", "guessed"}))]


def _leaves(value: JsonValue, is_json: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from [key] if is_json else []
            yield from _leaves(part, is_json or key in ("json_subset", "headers"))
    elif isinstance(value, list):
        for part in value:
            yield from _leaves(part, is_json)
    else:
        yield "null" if value is None else str(value)


def is_use(step: Step) -> bool:
    """It does what a user does with a page, rather than arranging which page it is."""
    return isinstance(step, Action) and step.medium == "browser" and not (step.arranges or isinstance(step, Emulate))


def first_use(check: Check) -> int:
    """Its position, or the number of steps if there is none."""
    return next((at for at, step in enumerate(check.steps) if is_use(step)), len(check.steps))


def proofs_of(check: Check, claim: int | None = None) -> dict[int, Assertion]:
    """By position, the assertions of one claim or of any."""
    assertions = {at: step for at, step in enumerate(check.steps) if isinstance(step, Assertion)}
    return {at: step for at, step in assertions.items() if step.claim is not None and claim in (None, step.claim)}
