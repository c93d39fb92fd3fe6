"""A Check: an item's claims, and the ordered steps that test them."""

from typing import Annotated, Literal

from pydantic import Field

from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks import conditions
from runner.checks.assertion import Assertion
from runner.checks.data import Data
from runner.checks.step import BaseStep, Medium
from runner.checks.values import Expect, Read

SCHEMA = 2
"""Of a stored Check. `runner.rules.migration` opens those of schema 1."""

FRESH = "{{fresh}}"
"""Stands for a value that is new at each execution, so that data left by an earlier one proves nothing."""

LOGIN_EMAIL = "login_email"
"""In braces, it stands for the default test user's address, which may be a secret. `_NAME` after it names a user."""

Step = Annotated[
    act.Run
    | act.Probe
    | act.Request
    | act.Open
    | act.Navigate
    | act.Emulate
    | act.Click
    | act.Fill
    | act.Type
    | act.Select
    | act.SetChecked
    | act.Press
    | act.Drag
    | act.Upload
    | act.AnswerDialogs
    | conditions.Stub
    | conditions.FailRequests
    | conditions.Hold
    | conditions.Release
    | conditions.Offline
    | conditions.AdvanceClock
    | conditions.Wait
    | Read
    | Expect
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
ClaimKind = Literal["state", "change", "kept"]


class Claim(Data):
    """`state` is true once things settle; `change` is false before the action and true after; `kept` is true both."""

    text: str
    kind: ClaimKind = "state"


class Actor(Data):
    """Someone with a browser of their own."""

    user: str = ""
    """A name from `login.users`; empty for the Check's user."""
    signed_out: bool = False
    device: Literal["phone", "tablet", ""] = ""
    locale: str = ""
    """Such as de-DE."""
    timezone: str = ""
    """Such as Asia/Tokyo."""
    clock: str = ""
    """The time at which the browser's clock starts, such as 2030-01-31T23:59:00Z."""

    def __str__(self) -> str:
        traits = [
            f"as {self.user}" if self.user else "",
            "signed out" if self.signed_out else "",
            f"on a {self.device}" if self.device else "",
            f"with the locale {self.locale}" if self.locale else "",
            f"in the time zone {self.timezone}" if self.timezone else "",
            f"at {self.clock}" if self.clock else "",
        ]
        return ", ".join(filter(None, traits))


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
    signed_in: bool = False
    """Sign in first, even where no login wall asks for it."""
    actors: dict[str, Actor] = {}
    """By name. A step that names no actor is the first one's."""
    service: str = ""
    """The service that its routes belong to. Empty for the one that owns each."""
    allow_status: tuple[int, ...] = ()
    """The 4xx statuses with which the app is expected to refuse an action. Any other one fails the item."""
    error_pages: tuple[int, ...] = ()
    """The 4xx statuses that the page itself is expected to have."""
    unrelated_errors: tuple[str, ...] = ()
    """A page error that contains one of these, such as `PATCH /api/prefs`, is a remark: no claim depends on it."""
    literal: bool = False
    """The item itself named the page and the elements, so one that is missing is a failure."""
    on_base: Literal["", "fails", "no_new_failures", "other_files"] = ""
    """`fails`: it must also fail on the merge base. `no_new_failures`: what fails there too is tolerated.
    `other_files`: likewise, but not in a file that the pull request changes."""

    def uses(self, medium: Medium) -> bool:
        return any(step.medium == medium for step in self.steps)

    @property
    def classification(self) -> Classification:
        return "browser" if self.uses("browser") else "ci" if self.uses("ci") else "cli"

    @property
    def is_timed(self) -> bool:
        """Then nothing else may take the processor from it."""
        return any(isinstance(step, Assertion) and (step.within_seconds or step.for_seconds) for step in self.steps)

    @property
    def needs_app(self) -> bool:
        asks = (isinstance(step, act.Request) or getattr(step, "needs_server", False) for step in self.steps)
        return self.uses("browser") or self.uses("app") or any(asks)

    @property
    def actor(self) -> Actor:
        """The first actor."""
        return next(iter(self.actors.values()), Actor())

    def actor_of(self, step: BaseStep) -> str:
        return step.actor or next(iter(self.actors), "")

    def for_actor(self, name: str) -> "Check":
        """The part of the Check that one actor's browser needs to know."""
        if not (self.actors or any(step.actor for step in self.steps)):
            return self
        actor = self.actors.get(name, Actor())
        return self.replace(
            steps=tuple(step for step in self.steps if step.medium != "browser" or self.actor_of(step) == name),
            prelude=tuple(step for step in self.prelude if self.actor_of(step) == name),
            actors={name: actor},
            user="" if actor.signed_out else actor.user or self.user,
            signed_out=actor.signed_out or (self.signed_out and not actor.user),
        )

    def kind_of(self, step: Assertion) -> ClaimKind:
        """A precondition is a state."""
        is_bound = step.claim is not None and 0 <= step.claim < len(self.claims)
        return self.claims[step.claim or 0].kind if is_bound else "state"

    @property
    def setting(self) -> list[str]:
        """In words, all besides the steps that bears on the verdict."""
        who = f"as {self.user}" if self.user else "signed out" if self.signed_out else "signed in" * self.signed_in
        lines = [
            who,
            f"on the service {self.service}" if self.service else "",
            *(
                f"{name}: a browser of their own{f', {actor}' if str(actor) else ''}"
                for name, actor in self.actors.items()
            ),
            f"a refusal is expected ({', '.join(map(str, self.allow_status))})" if self.allow_status else "",
            f"an error page is expected ({', '.join(map(str, self.error_pages))})" if self.error_pages else "",
            *(f"an error with `{part}` is taken to be unrelated" for part in self.unrelated_errors),
        ]
        return [line for line in lines if line]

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
