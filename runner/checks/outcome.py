"""What judging something gave, before it is tied to a step."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal[
    "ok",  # the action was done, or the assertion held
    "false",  # the assertion did not hold, or the page erred
    "missing",  # the element to act on is not there, or cannot be used
    "stuck",  # the step does not say which of several elements it means
    "unproven",  # it could not have failed, could not be evaluated, or was refused
    "auth",  # signing in was needed and impossible
    "environment",  # the machine is at fault: a tool, the set-up, the server, the browser
    "timeout",
]


@dataclass(frozen=True)
class StepOutcome:
    outcome: Outcome = "ok"
    detail: str = ""
    note: str = ""


class StepFailed(Exception):
    """A step ends early. Whoever performs it turns this into its Observation."""

    def __init__(self, outcome: Outcome, detail: str, advice: str = "") -> None:
        super().__init__(detail)
        self.outcome: Outcome = outcome
        self.detail = detail
        self.advice = advice


def refuted(detail: str) -> StepOutcome:
    return StepOutcome("false", detail)


def unproven(detail: str) -> StepOutcome:
    return StepOutcome("unproven", detail)
