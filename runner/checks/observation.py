"""What performing one step showed."""

from typing import Literal

from pydantic import Field

from runner.checks.check import Step
from runner.checks.data import Data
from runner.checks.outcome import Outcome
from runner.checks.target import Target

Before = Literal["unknown", "true", "false", "became true"]


class Observation(Data):
    step: Step
    """As it was performed: refs replaced by durable targets."""
    outcome: Outcome = "ok"
    detail: str = ""
    """What was seen. Unless the outcome is ok, this becomes the item's reason."""
    before: Before = "unknown"
    """The assertion as sampled before the actions that precede it. `became true` was false first, and then true."""
    note: str = ""
    """Worth telling even though the step held."""
    advice: str = ""
    """How to mend the environment. It raises the banner."""
    missing_tool: bool = False
    """The fault of the environment is that a program is not installed."""
    output: str = ""
    """A command's bounded, redacted output; or the console, network and snapshot of a page that failed."""
    never_started: bool = Field(default=False, exclude=True)
    """The command, or its task, is not there to be run."""
    whole_output: str | None = Field(default=None, exclude=True, repr=False)
    """Of a command that ran to its end: redacted, and without the checkout's path. For the base; never stored."""
    evidence: tuple[str, ...] = ()
    matched: Target | None = None
    """The `role` and accessible `name` of the element that the step's `target` came to, if that was just one.

    Where it was chosen from several, `within` is its dialog, and `nth` its place among the visible matches there.
    """
    passing: Literal["", "message", "dialog"] = ""
    """What proved it need not have stayed: a toast or the like, or the browser's own box."""
    signed_in: bool = False
    """The runner signed in during this step, or began it with a session that it had kept."""

    @property
    def ok(self) -> bool:
        return self.outcome == "ok"
