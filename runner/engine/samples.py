"""What was true before the actions, so that a claimed change is seen to happen and a kept thing to have been there."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from typing import Literal

from runner.checks.actions import Action
from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectCount, ExpectShift
from runner.checks.check import Check, Step


@dataclass(frozen=True)
class Sample:
    value: int | str
    """A truth value, a count, or what a shift read."""
    page: str
    before_navigation: bool


def is_relative_count(step: Step | Assertion) -> bool:
    return isinstance(step, ExpectCount) and step.how in ("more", "fewer")


def kind_of(step: Assertion, check: Check) -> str:
    return check.claims[step.claim].kind if step.claim is not None and step.claim < len(check.claims) else "state"


def to_sample(later: Sequence[Step], check: Check) -> list[Assertion]:
    """The assertions that follow this run of actions and depend on what came before it."""
    following = takewhile(_is_assertion, dropwhile(lambda step: not _is_assertion(step), later))
    return [
        step
        for step in following
        if isinstance(step, Assertion)
        and (
            is_relative_count(step)
            or isinstance(step, ExpectShift)
            or (step.lasting and kind_of(step, check) != "state")
        )
    ]


class Baseline:
    """The samples taken during one run of actions."""

    def __init__(self) -> None:
        self._samples: dict[str, list[Sample]] = {}

    def add(self, step: Assertion, value: int | str, url: str, before: Action) -> None:
        self._samples.setdefault(repr(step), []).append(Sample(value, _page(url), before.navigates))

    def was_true(self, step: Assertion) -> bool:
        return any(sample.value for sample in self._samples.get(repr(step), []))

    def before(self, step: Assertion, kind: str, url: str) -> Literal["unknown", "true", "false", "became true"]:
        samples = self._samples.get(repr(step), [])
        if kind == "change":
            samples = _before_causes(samples)
        # That a thing was not on some other page along the way says nothing.
        pages = {_page(url), *(sample.page for sample in samples[-1:])}
        values = {bool(sample.value) for sample in samples if sample.page in pages}
        if len(values) == 2:
            return "became true"
        return "unknown" if not values else "true" if True in values else "false"

    def value_before(self, step: Assertion, url: str) -> int | str | None:
        samples = self._samples.get(repr(step), [])
        here = [sample for sample in samples if sample.page == _page(url)]
        if isinstance(step, ExpectShift):  # Going to the next page may be the very change that is claimed.
            here = here or samples
        return _before_causes(here)[-1].value if here else None


def _before_causes(samples: list[Sample]) -> list[Sample]:
    return [sample for sample in samples if not sample.before_navigation] or samples


def _is_assertion(step: Step) -> bool:
    return isinstance(step, Assertion)


def _page(url: str) -> str:
    return url.partition("#")[0].partition("?")[0]
