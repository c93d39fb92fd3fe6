"""A correction may change the way to an expectation, and never the expectation."""

from collections.abc import Sequence
from typing import Any

from runner.checks import assertions as expect
from runner.checks.assertion import Assertion
from runner.checks.check import Step
from runner.checks.observation import Observation
from runner.checks.target import Target


class AssertionChanged(ValueError):
    """A correction drops or alters a frozen assertion."""


def keep_frozen(old: Sequence[Step], new: Sequence[Step], seen: Sequence[Observation]) -> tuple[Step, ...]:
    """`new`, if it holds each claim-bound assertion of `old` in order. `seen` is what became of the first of `old`."""
    stuck = seen[-1]
    kept, at = list(new), 0
    for position, step in enumerate(old):
        if not isinstance(step, Assertion) or step.claim is None:
            continue
        outcome = seen[position].outcome if position < len(seen) else None
        places = (n for n in range(at, len(new)) if _may_stand_for(step, new[n], outcome, stuck.step))
        if (place := next(places, None)) is None:
            raise AssertionChanged(f"this assertion is frozen and must be kept: {step}")
        if outcome is not None or not step.guessed:
            kept[place] = new[place].replace(guessed=step.guessed)
        at = place + 1
    return tuple(kept)


def _may_stand_for(old: Step, new: Step, outcome: str | None, stuck_at: Step) -> bool:
    if not (isinstance(old, Assertion) and isinstance(new, Assertion)) or old.claim != new.claim:
        return False
    if outcome is None and old.guessed:  # It could never have failed the item, and nothing has been learnt from it.
        return old.is_absence == new.is_absence
    if old.do != new.do or _expectation(old) != _expectation(new):
        return False
    before, after = _locator(old), _locator(new)
    if before == after:
        return True
    if outcome == "missing":  # The container in which something was to be absent is itself not there.
        return _without_container(old) == _without_container(new)
    if before is None or after is None:
        return False
    if outcome is not None:
        return outcome == "stuck" and _narrows(before, after)
    # Which element is there, or how many, is all that these two expect.
    is_the_expectation = isinstance(old, expect.ExpectElement | expect.ExpectCount)
    return not is_the_expectation or before == _locator(stuck_at)


def _locator(step: Step) -> Target | None:
    return next((value for _, value in step if isinstance(value, Target)), None)


def _without_container(step: Step) -> dict[str, Any]:
    return step.model_dump(exclude={"within": True, "guessed": True, "target": {"within"}})


def _expectation(step: Step) -> dict[str, Any]:
    return step.model_dump(exclude={"target", "within", "guessed"})


def _narrows(old: Target, new: Target) -> bool:
    for name, value in old.model_dump(exclude_defaults=True, exclude={"within"}).items():
        if getattr(new, name) != value:
            return False
    if new.frame != old.frame:
        return False
    return old.within is None or (new.within is not None and _narrows(old.within, new.within))
