"""A Check: an item's claims, and the ordered steps that test them."""

from typing import Annotated, Literal

from pydantic import Field

from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks.data import Data

FRESH = "{{fresh}}"
"""Stands for a value that is new at each execution, so that data left by an earlier one proves nothing."""

Step = Annotated[
    act.Run
    | act.Probe
    | act.Request
    | act.Open
    | act.Navigate
    | act.Emulate
    | act.Click
    | act.Fill
    | act.Select
    | act.SetChecked
    | act.Press
    | act.Drag
    | act.Upload
    | act.AnswerDialogs
    | expect.ExpectExit
    | expect.ExpectOutput
    | expect.ExpectTests
    | expect.ExpectClean
    | expect.ExpectResponse
    | expect.ExpectFile
    | expect.ExpectCi
    | expect.ExpectScenario
    | expect.ExpectText
    | expect.ExpectElement
    | expect.ExpectProperty
    | expect.ExpectShift
    | expect.ExpectCount
    | expect.ExpectOrder
    | expect.ExpectPage
    | expect.ExpectLoaded
    | expect.ExpectFits
    | expect.ExpectEvent,
    Field(discriminator="do"),
]

Classification = Literal["cli", "browser", "ci", "manual", "ambiguous"]


class Claim(Data):
    """`state` is true once things settle; `change` is false before the action and true after; `kept` is true both."""

    text: str
    kind: Literal["state", "change", "kept"] = "state"


class Check(Data):
    claims: tuple[Claim, ...] = ()
    steps: tuple[Step, ...] = ()
    unchecked: tuple[str, ...] = ()
    """Words of the item that no claim covers. With any, the item cannot pass."""
    builds_on: int | None = None
    """The index of the item whose page this one goes on from."""
    prelude: tuple[Step, ...] = ()
    """The actions that lead to that page, for when it is no longer open."""
    user: str = ""
    """A name from `login.users`; empty for the default user."""
    signed_out: bool = False
    """It is about the login page or about being signed out, so nobody is signed in for it."""
    literal: bool = False
    """The item itself named the page and the elements, so one that is missing is a failure."""
    on_base: Literal["", "fails", "no_new_failures"] = ""
    """`fails`: it must also fail on the merge base. `no_new_failures`: what fails there too is tolerated."""

    def uses(self, medium: act.Medium) -> bool:
        return any(step.medium == medium for step in self.steps)

    @property
    def classification(self) -> Classification:
        return "browser" if self.uses("browser") else "ci" if self.uses("ci") else "cli"

    @property
    def needs_app(self) -> bool:
        asks = (isinstance(step, act.Request) or getattr(step, "needs_server", False) for step in self.steps)
        return self.uses("browser") or any(asks)

    @property
    def runs(self) -> list[act.Run]:
        return [step for step in self.steps if isinstance(step, act.Run)]

    @property
    def commands(self) -> list[str]:
        return [step.command for step in self.runs]

    @property
    def actions(self) -> tuple[Step, ...]:
        """What a later item must repeat to build on this one."""
        return (*self.prelude, *(s for s in self.steps if isinstance(s, act.Action) and s.medium == "browser"))
