"""How a step ends early."""

import re

from runner.checks.observation import Outcome


class StepFailed(Exception):
    """The step did not hold. `BrowserSession` turns this into its Observation."""

    def __init__(self, outcome: Outcome, detail: str, advice: str = "") -> None:
        super().__init__(detail)
        self.outcome: Outcome = outcome
        self.detail = detail
        self.advice = advice


def playwright_error() -> type[Exception]:
    """For `except` clauses, which evaluate it late: a run without browser items never imports Playwright."""
    from playwright.async_api import Error

    return Error


def gist(error: Exception) -> str:
    """A Playwright error without the name of the call, and without the call log, which repeats what was typed."""
    return re.sub(r"^(\w+\.\w+: )?(Error: )?", "", str(error).partition("\n")[0])
