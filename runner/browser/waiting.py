"""How long an assertion is waited for, and what an absence needs as its witness."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from runner.browser.intent import Intent
from runner.browser.locators import POLL_SECONDS
from runner.browser.readers import Evaluation, Eyes
from runner.checks import assertions as expect
from runner.checks.assertion import Assertion
from runner.checks.outcome import StepFailed


class Expectations:
    """The assertions that follow one action."""

    def __init__(self, eyes: Eyes, intent: Intent, guard: Callable[[], Awaitable[None]]) -> None:
        self._eyes = eyes
        self._window = eyes.window
        self._intent = intent
        self._guard = guard
        """Raises if the page has become a login wall."""
        self._glimpsed: list[Assertion] = []
        self._stale: list[Assertion] = []
        self._may_leave: list[Assertion] = []

    async def before_action(self) -> None:
        """What is there now may take its time to leave. What appears later and should not, fails at once."""
        absences = [step for step in self._intent.next_assertions if step.is_absence and step.lasting]
        self._may_leave = [step for step in absences if not await self._holds_now(step)]
        passing = filter(self._intent.is_passing, self._intent.next_assertions)
        self._stale = [step for step in passing if step.lasting and await self._holds_now(step)]

    async def glimpse(self, passing_only: bool) -> None:
        """Looks ahead for what may be gone by its turn: a spinner once the page has settled, a toast after a wait."""
        for step in self._intent.next_assertions:
            fleeting = self._intent.is_passing(step) if passing_only else not self._needs_witness(step)
            if fleeting and step not in (*self._glimpsed, *self._stale) and await self._holds_now(step):
                self._glimpsed.append(step)

    async def evaluate(self, step: Assertion) -> str:
        """Returns a note, or raises StepFailed."""
        if self._needs_witness(step):
            return await self._watch(step)
        return "" if step in self._glimpsed else await self._require(step)

    def _needs_witness(self, step: Assertion) -> bool:
        return step.is_absence or self._intent.is_kept(step) or isinstance(step, expect.ExpectLoaded)

    async def _holds_now(self, step: Assertion) -> bool:
        try:
            return (await self._eyes.look(step)).holds
        except StepFailed as halt:
            if halt.outcome == "timeout":
                raise
            return False

    async def _require(self, step: Assertion) -> str:
        if not (sight := await self.wait_for(step)).holds:
            raise StepFailed(sight.outcome, await self._eyes.explain(step, sight))
        return sight.note

    async def wait_for(self, step: Assertion) -> Evaluation:
        deadline = time.monotonic() + self._window.timeouts.expect
        pause = POLL_SECONDS
        while not (sight := await self._eyes.look(step)).holds:
            await self._guard()
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, 5 * POLL_SECONDS)
        return sight

    async def _watch(self, step: Assertion) -> str:
        """It must hold from now, or from when the thing has left, until the page has nothing more to do."""
        await self.glimpse(passing_only=False)
        lenient = not step.is_absence or step in self._may_leave or self._intent.awaits_leaving(step)
        lenient = (lenient or self._was_expected(step)) and step.lasting
        if not lenient:
            await self._insist(step)
        async for _ in self._window.stirrings(thorough=True):
            if not lenient:
                await self._insist(step)
        await self._witness(step)
        return await self._require(step)

    def _was_expected(self, step: Assertion) -> bool:
        """The Check first saw it, and now waits for it to go."""
        if isinstance(step, expect.ExpectText):
            return any(
                isinstance(one, expect.ExpectText) and one.shown and one.text == step.text for one in self._intent.steps
            )
        target = getattr(step, "target", None)
        others = (one for one in self._intent.steps if isinstance(one, Assertion) and not one.is_absence)
        return target is not None and any(getattr(one, "target", None) == target for one in others)

    async def _insist(self, step: Assertion) -> None:
        if (sight := await self._eyes.look(step)).outcome == "false" and not sight.lost:
            await self._guard()
            raise StepFailed("false", sight.detail)

    async def _witness(self, step: Assertion) -> None:
        window, loaded = self._window, isinstance(step, expect.ExpectLoaded)
        await self._guard()
        if window.status >= 400 and not self._intent.expects_error_page(window.status):
            raise StepFailed("false" if loaded else "unproven", f"{window.where} is an error page ({window.status})")
        if late := window.traffic.unanswered():
            request = window.quote(window.traffic.label(late[0]))
            raise StepFailed("unproven", f"{window.where} is still waiting for an answer to {request}")
        if not (loaded or step.is_absence):
            return
        deadline = time.monotonic() + window.timeouts.expect
        while (condition := await window.call("condition")) != "ready":
            if condition == "blank" and step in self._may_leave:
                return  # it was seen before the action, which is witness enough
            if not (await self._eyes.look(step)).holds:
                return
            if time.monotonic() > deadline:
                why = "is blank" if condition == "blank" else "is still loading"
                raise StepFailed("false" if loaded and condition == "blank" else "unproven", f"{window.where} {why}")
            await asyncio.sleep(2 * POLL_SECONDS)
            await window.settle(thorough=True)
