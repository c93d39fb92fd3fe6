"""What performing one step showed."""

from typing import Literal

from runner.checks.check import Step
from runner.checks.data import Data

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


class Observation(Data):
    step: Step
    """As it was performed: refs replaced by durable targets."""
    outcome: Outcome = "ok"
    detail: str = ""
    """What was seen. Unless the outcome is ok, this becomes the item's reason."""
    before: Literal["unknown", "true", "false", "became true"] = "unknown"
    """The assertion as sampled before the actions that precede it. `became true` was false first, and then true."""
    note: str = ""
    """Worth telling even though the step held."""
    advice: str = ""
    """How to mend the environment. It raises the banner."""
    output: str = ""
    """A command's bounded, redacted output; or the console, network and snapshot of a page that failed."""
    evidence: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return self.outcome == "ok"
