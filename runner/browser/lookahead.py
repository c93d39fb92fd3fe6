"""What is known of a Check at one of its steps. A toast that a later step expects must be seen before it goes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from runner.checks import actions as act
from runner.checks.assertion import Assertion
from runner.checks.check import Check, Step

_SCROLL_KEYS = ("end", "pagedown", "home", "pageup")


@dataclass(frozen=True)
class Lookahead:
    check: Check
    later: tuple[Step, ...] = ()
    added: tuple[Step, ...] = ()
    """Steps that the Check lacks in this form: an exploring model's, and those with a kept value filled in."""
    has_switched_tabs: bool = False

    def at(self, step: Step, later: Sequence[Step]) -> "Lookahead":
        known = self.steps
        added = (*self.added, *(s for s in (step, *later) if s not in known))
        has_switched = self.has_switched_tabs or bool(_tab_turns([step]))
        return replace(self, later=tuple(later), added=added, has_switched_tabs=has_switched)

    @property
    def steps(self) -> tuple[Step, ...]:
        return (*self.check.prelude, *self.check.steps, *self.added)

    @property
    def first_url(self) -> str:
        return next((step.url for step in self.steps if isinstance(step, act.Open)), "/")

    @property
    def next_step(self) -> Step | None:
        return next((step for step in self.later if not isinstance(step, act.Emulate)), None)

    @property
    def next_assertions(self) -> list[Assertion]:
        """Those about the page that come before the next action."""
        leading = takewhile(lambda step: isinstance(step, Assertion), self.later)
        return [step for step in leading if isinstance(step, Assertion) and step.medium == "browser"]

    @property
    def acts_again(self) -> bool:
        return any(isinstance(step, act.Action) and step.medium == "browser" for step in self.later)

    @property
    def scrolls_later(self) -> bool:
        """Then the Check tells apart what is there before scrolling and after."""
        return any(
            (isinstance(step, act.Click) and step.how == "scroll to")
            or (isinstance(step, act.Press) and step.key.lower().replace(" ", "").endswith(_SCROLL_KEYS))
            for step in self.later
        )

    @property
    def switches_tabs(self) -> bool:
        """Then it says itself which tab each step is about. To turn back to the first, it must have been led away."""
        has_switched = self.has_switched_tabs or bool(_tab_turns(self.check.prelude))
        return has_switched or _tab_turns(self.later)[:1] == ["next_tab"]


def _tab_turns(steps: Sequence[Step]) -> list[str]:
    return [step.to for step in steps if isinstance(step, act.Navigate) and step.to.endswith("_tab")]
