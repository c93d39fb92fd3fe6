"""The browsers of one execution: a session for each actor, under one time limit."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Sequence

from runner.browser.session import BrowserSession
from runner.checks.actions import Action
from runner.checks.assertions import ExpectLoaded
from runner.checks.check import Check, Step
from runner.checks.observation import Observation
from runner.checks.values import Read
from runner.engine.pages import Pages, Start
from runner.engine.samples import is_relative
from runner.errors import EnvironmentFault

_DIAGNOSIS_SECONDS = 10


class Actors:
    def __init__(self, pages: Pages, label: str, seconds: float) -> None:
        self.sessions: dict[str, BrowserSession] = {}
        self.current: BrowserSession | None = None
        """The one that was last used."""
        self._pages, self._label, self._seconds_left = pages, label, seconds

    async def enter(self, name: str, check: Check) -> Start:
        """Only the first actor goes on from an earlier item."""
        check = check.for_actor(name)
        start = await self._pages.enter(check.replace(builds_on=None) if self.sessions else check, self._label_of(name))
        self.sessions[name] = start.tab
        return start

    def continue_with(self, check: Check) -> None:
        for name, session in self.sessions.items():
            session.continue_with(check.for_actor(name), self._label_of(name))

    @contextlib.asynccontextmanager
    async def clock(self) -> AsyncIterator[None]:
        """Only time in the browser counts: not the server's start, nor the wait for a model."""
        began = time.monotonic()
        try:
            async with asyncio.timeout(self._seconds_left):
                yield
        finally:
            self._seconds_left -= time.monotonic() - began

    async def page_errors(self, *, all_held: bool) -> Observation:
        """If it is ok, its note tells of the errors that the Check calls unrelated."""
        step, notes = ExpectLoaded(claim=0), []
        for name, session in self.sessions.items():
            try:
                async with self.clock():
                    found = await session.errors(all_held=all_held)
            except TimeoutError:
                return Observation(step=step, outcome="timeout", detail="the page stopped answering")
            except EnvironmentFault as fault:
                return Observation(step=step, outcome="environment", detail=fault.reason, advice=fault.advice)
            if found.outcome != "ok":
                self.current = session
                return Observation(step=step.replace(actor=name), outcome=found.outcome, detail=found.detail)
            notes.append(found.note)
        return Observation(step=step, note="; ".join(filter(None, notes)))

    async def are_at_rest(self) -> bool:
        return bool(self.sessions) and all([await session.is_at_rest() for session in self.sessions.values()])

    async def snapshot(self) -> str:
        with contextlib.suppress(TimeoutError, EnvironmentFault):
            async with asyncio.timeout(_DIAGNOSIS_SECONDS):
                return await self.current.snapshot() if self.current else "No page is open."
        return "The page does not answer."

    async def with_evidence(self, seen: Observation) -> Observation:
        with contextlib.suppress(TimeoutError, EnvironmentFault):
            async with asyncio.timeout(_DIAGNOSIS_SECONDS):
                evidence, output = await self.current.diagnose() if self.current else ([], "")
                return seen.replace(evidence=(*seen.evidence, *evidence), output=seen.output or output)
        return seen

    async def leave(self, index: int, fresh: str, *, usable: bool) -> None:
        for position, session in enumerate(self.sessions.values()):
            await self._pages.leave(index, session, fresh, usable=usable and position == 0)

    def _label_of(self, name: str) -> str:
        """It names files, so it has the actor's number and not the name."""
        number = [*self.sessions, name].index(name)
        return f"{self._label}-actor-{number + 1}" if number else self._label


def foreseen_by(name: str, later: Sequence[Step], check: Check) -> list[Step]:
    """The later steps that an actor's session may look ahead to. What follows another's action is not yet due."""
    steps: list[Step] = []
    for step in later:
        is_own = step.medium != "browser" or check.actor_of(step) == name
        if not is_own and isinstance(step, Action):
            break
        if is_own and not (isinstance(step, Read) or is_relative(step)):
            steps.append(step)
    return steps
