"""What a Check is about, as far as that changes how its page is treated."""

import re
from collections.abc import Sequence

from runner.browser.page_text import fits
from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks.assertion import Assertion
from runner.checks.check import Check, Step
from runner.checks.data import Data

CREDENTIALS = ("$email", "$password")
SIGN_OUT = re.compile(r"\b(log|sign)[-_ ]?(out|off)\b", re.IGNORECASE)
SIGN_IN = re.compile(r"\b(log|sign)[-_ ]?in\b", re.IGNORECASE)


def signs_out(step: Data) -> bool:
    if isinstance(step, act.Open):
        return bool(SIGN_OUT.search(step.url))
    return isinstance(step, act.Click) and bool(SIGN_OUT.search(f"{step.target.name} {step.target.css}"))


class Intent:
    def __init__(self, check: Check) -> None:
        self.check = check
        self.steps = (*check.prelude, *check.steps)
        self._later: Sequence[Step] = ()

    def foresee(self, step: Step, later: Sequence[Step]) -> None:
        """An exploring model adds steps that the Check did not begin with."""
        self._later = later
        self.steps += tuple(one for one in (step, *later) if one not in self.steps)

    @property
    def first_url(self) -> str:
        return next((step.url for step in self.steps if isinstance(step, act.Open)), "/")

    @property
    def next_step(self) -> Step | None:
        return next((step for step in self._later if not isinstance(step, act.Emulate)), None)

    @property
    def next_assertions(self) -> list[Assertion]:
        """Those that come before the next action."""
        found = []
        for step in self._later:
            if not isinstance(step, Assertion):
                break
            found.append(step)
        return [step for step in found if step.medium == "browser"]

    @property
    def minds_case(self) -> bool:
        return any(isinstance(step, Assertion) and step.match_case for step in self.check.steps)

    def is_kept(self, step: Assertion) -> bool:
        return self.check.kind_of(step) == "kept"

    def awaits_leaving(self, step: Assertion) -> bool:
        """The absence is that of something which goes away, not of something that should never appear."""
        if isinstance(step, expect.ExpectFits):
            return True
        return self.check.kind_of(step) == "change" or step.transient

    def is_passing(self, step: Assertion) -> bool:
        """It is about the time while the page works, which is over once the page has settled."""
        return not step.is_absence and step.transient

    def expects_status(self, status: int, request: str) -> bool:
        return any(
            isinstance(step, expect.ExpectEvent)
            and (step.happened, step.status) == (True, status)
            and (not step.name or fits([request], step.name))
            for step in self.steps
        )

    def expects_error_page(self, status: int) -> bool:
        return status in self.check.error_pages
