"""How the assertions after one action are waited for, and what counts as proof of each.

A presence is proved on the settled page, or by a message that came and went. An absence is proved on everything since
the action: each look, each line that came into view, alert boxes, other tabs, and whatever scrolling reveals.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from runner.browser import tabs
from runner.browser.assertions import Evaluation, as_text_step, explain, is_about_sight, look
from runner.browser.context import PageContext
from runner.browser.disabled import require_no_answer
from runner.browser.history import History, Look
from runner.browser.locators import POLL_SECONDS
from runner.browser.lookahead import Lookahead
from runner.browser.offscreen import absence_by_scrolling, presence_by_scrolling, whole_page
from runner.browser.page_reader import PageReader
from runner.browser.record import ActionRecord
from runner.browser.settling import await_poll, await_redraw, horizon, settle, unfinished_work, until_idle
from runner.browser.sightings import sighted, watch_phrases
from runner.checks import assertions as expect
from runner.checks.assertion import Assertion
from runner.checks.conditions import Wait
from runner.checks.outcome import StepFailed

Guard = Callable[[], Awaitable[None]]
"""Raises if the page has become a login wall."""


async def look_before(
    context: PageContext, last: ActionRecord, ahead: Lookahead, samples: dict[str, Evaluation]
) -> dict[str, History]:
    """What is there before an action may take its time to leave, and is not something that the action showed."""
    await watch_phrases(context, ahead.steps)
    reader = PageReader(context, last)
    steps = [step for step in ahead.next_assertions if step.lasting and not isinstance(step, expect.ExpectLoaded)]
    if not context.url:
        return {repr(step): History() for step in steps}
    return {repr(step): History(samples.get(repr(step)) or await look(reader, step)) for step in steps}


class Expectations:
    def __init__(self, context: PageContext, action: ActionRecord, before: dict[str, History], guard: Guard) -> None:
        self._context, self._action, self._guard = context, action, guard
        self._reader = PageReader(context, action)
        self._foreseen = set(before)
        self._histories = defaultdict(History, before)
        self._since = time.monotonic() if isinstance(action.step, Wait) else action.began
        self._is_settled = False

    async def settle(self, ahead: Lookahead) -> None:
        """Gives the page its brief time to answer the action."""
        if not self._action.loads_page:
            await self._observe(ahead.next_assertions, ahead)
        async for _ in until_idle(self._context):
            await self._observe(ahead.next_assertions, ahead)
        self._is_settled = True
        if not ahead.switches_tabs:
            tabs.follow(self._context, self._action)

    async def evaluate(self, step: Assertion, ahead: Lookahead) -> Evaluation:
        """Raises StepFailed unless it holds."""
        self._is_settled = True
        is_negative = step.is_absence or isinstance(step, expect.ExpectLoaded)
        found = await (self._absence(step, ahead) if is_negative else self._presence(step, ahead))
        if found.holds and not (timing := await self._timing(step, ahead)).holds:
            found = replace(timing, detail=f"{step.describe()}: {timing.detail}")
        if found.holds:
            await require_no_answer(self._context, step)
        else:
            await self._guard()
            detail = await explain(self._reader, step, found)
            is_late = step.within_seconds and found.outcome == "false" and not self._history(step).streak
            raise StepFailed(found.outcome, f"after {step.within_seconds:g} s, {detail}" if is_late else detail)
        return found

    async def wait_for(self, step: Assertion, ahead: Lookahead) -> Evaluation:
        """Looks until it holds, or its time is over."""
        deadline = time.monotonic() + self._context.timeouts.expect
        deadline = self._action.began + step.within_seconds if step.within_seconds else deadline
        pause = POLL_SECONDS
        while True:
            is_last = time.monotonic() > deadline
            if (found := await self._look(step, ahead)).holds:
                return found
            passed = None if step.is_absence else await self._came_and_went(step)
            if passed and (passed.holds or (is_last and found.outcome != "unproven")):
                return passed
            await self._guard()
            if is_last:
                return found
            await asyncio.sleep(pause)
            pause = pause if step.within_seconds or step.for_seconds else min(pause * 1.5, 5 * POLL_SECONDS)

    def was_there(self, step: Assertion) -> bool:
        """Before the action, the page had what the step says is absent."""
        before = self._history(step).before
        return before is not None and not before.holds

    async def _presence(self, step: Assertion, ahead: Lookahead) -> Evaluation:
        kind = ahead.check.kind_of(step)
        need_not_last = step.transient or bool(step.for_seconds) or isinstance(step, expect.ExpectEvent)
        found = None
        if kind != "kept" and (need_not_last or ahead.acts_again):
            found = await self.wait_for(step, ahead)
            # The next action may need the toast, as "Undo" does.
            if any(one.found.is_message for one in self._sighted(step)):
                found = replace(found, is_message=True)
            need_not_last |= step.claim is None or found.is_message
        if found is None or (found.holds and not need_not_last):
            await self._watch(step, ahead, listen=kind == "kept")
            if kind == "kept":
                await self._require_witness(step, ahead)
            found = await self.wait_for(step, ahead)
            must_last = kind == "change" and not (need_not_last or found.is_message or step.within_seconds)
            if found.holds and must_last and not ahead.acts_again and await self._await_poll(step):
                found = await self.wait_for(step, ahead)

        if ahead.scrolls_later or step.within_seconds or step.transient:
            return found
        return await presence_by_scrolling(self._reader, step, found, kind)

    async def _absence(self, step: Assertion, ahead: Lookahead) -> Evaluation:
        history, may_linger = self._history(step), self._may_linger(step, ahead)
        was_there = self.was_there(step)
        await self._watch(step, ahead, listen=step.is_absence)
        if not may_linger and (miss := self._sure_miss(step)):
            return miss
        is_incidental = step.claim is None or (was_there and ahead.acts_again)
        if step.is_absence and step.lasting and not (is_incidental or step.transient or step.within_seconds):
            await await_redraw(self._context, self._action.began if was_there and self._action.provokes else None)
            if not was_there:
                await self._await_work(step, ahead)
        await self._require_witness(step, ahead, was_there=was_there)
        if not (found := await self.wait_for(step, ahead)).holds:
            return found

        passed = [] if was_there else [one.found for one in self._sighted(step, only_dialogs=may_linger)]
        passed += [] if may_linger else [miss.found for miss in history.misses]
        if seen := next((one for one in passed if one.outcome == "false" and one.is_message), None):
            return seen
        if seen := next((one for one in passed if not one.holds), None):
            return Evaluation("unproven", f"for a moment, {seen.detail}")

        if ahead.scrolls_later or is_incidental:
            return found
        if isinstance(step, expect.ExpectFits | expect.ExpectLoaded):
            return found if ahead.acts_again or step.within_seconds else await whole_page(self._reader, step)
        return await absence_by_scrolling(self._reader, step, was_there=was_there) or found

    async def _await_poll(self, step: Assertion) -> bool:
        action, text = self._action, as_text_step(step)
        shows_input = text is not None and action.has_typed(text.text)
        return action.provokes and await await_poll(self._context, action, shows_input=shows_input)

    async def _await_work(self, step: Assertion, ahead: Lookahead) -> None:
        """A job that is still running may yet go wrong."""
        context = self._context
        while (work := await unfinished_work(context, self._action)) and (await self._look(step, ahead)).holds:
            if time.monotonic() > self._since + 2 * context.timeouts.expect:
                raise StepFailed("unproven", f"{context.where} is still {work}")
            await asyncio.sleep(2 * POLL_SECONDS)
            await settle(context, thorough=True)

    async def _require_witness(self, step: Assertion, ahead: Lookahead, *, was_there: bool = False) -> None:
        """Nothing is missing from an error page, nor from one that has yet to load."""
        context, is_load = self._context, isinstance(step, expect.ExpectLoaded)
        await self._guard()
        if context.status >= 400 and context.status not in ahead.check.error_pages:
            raise StepFailed("false" if is_load else "unproven", f"{context.where} is an error page ({context.status})")
        late = [context.traffic.label(one) for one in context.traffic.unanswered()]
        if self._action.provokes:
            late += [f"a message on {one.url}" for one in context.traffic.sockets.unanswered(self._action.began)]
        if late:
            raise StepFailed("unproven", f"{context.where} is still waiting for an answer to {context.quote(late[0])}")
        deadline = time.monotonic() + context.timeouts.expect
        while (is_load or step.is_absence) and (condition := await context.call("condition")) != "ready":
            # That it was seen before the action is witness enough. And a page that is kept waiting should say so.
            is_as_meant = was_there if condition == "blank" else context.faults.holds_request and not is_load
            if is_as_meant or not (await look(self._reader, step)).holds:
                return
            if time.monotonic() > deadline:
                why = "is blank" if condition == "blank" else "is still loading"
                raise StepFailed("false" if is_load and condition == "blank" else "unproven", f"{context.where} {why}")
            await asyncio.sleep(2 * POLL_SECONDS)
            await settle(context, thorough=True)

    async def _timing(self, step: Assertion, ahead: Lookahead) -> Evaluation:
        history, began = self._history(step), self._action.began
        start = history.streak if step.is_absence or isinstance(step, expect.ExpectLoaded) else history.first_held
        found = Evaluation("ok")
        if step.within_seconds:
            moments = [one.ended for one in self._sighted(step) if one.found.holds and not step.is_absence]
            moments += [start.ended] if start else []
            found = history.in_time(min(moments, default=time.monotonic()), began, step.within_seconds)
        if step.for_seconds and found.holds:
            if not start:
                return Evaluation("unproven", "it had gone before it could be timed")
            while history.streak is start and history.looks[-1].began < start.ended + step.for_seconds:
                await asyncio.sleep(POLL_SECONDS)
                await self._observe([step, *ahead.next_assertions], ahead)
            found = history.lasted(start, began, step.for_seconds)
        return found

    async def _watch(self, step: Assertion, ahead: Lookahead, *, listen: bool) -> None:
        """Until the page has nothing more to do; with `listen`, nor anything to say over a socket or a stream."""
        steps = [step, *ahead.next_assertions]
        is_strict = step.is_absence and not self._may_linger(step, ahead)
        limit = time.monotonic() + self._context.timeouts.expect
        await self._observe([one for one in steps if step.is_absence or one.is_absence], ahead)
        while not (is_strict and self._sure_miss(step)):
            async for _ in until_idle(self._context, thorough=True):
                await self._observe(steps, ahead)
                if is_strict and self._sure_miss(step):
                    return
            if not listen or time.monotonic() >= min(self._listening_end(), limit):
                return
            await asyncio.sleep(2 * POLL_SECONDS)
            await self._observe(steps, ahead)

    def _listening_end(self) -> float:
        traffic, action = self._context.traffic, self._action
        if not (opened := traffic.channels()):
            return 0
        is_asked = traffic.sockets.unanswered(action.began) or (action.provokes and max(opened) > action.began)
        patience = self._context.timeouts.expect if is_asked else horizon(self._context, thorough=True)
        return max(self._since, *opened) + patience

    async def _observe(self, steps: Sequence[Assertion], ahead: Lookahead) -> None:
        """Looks at what may be over by its turn: a spinner, a toast, an error that leaves again."""
        if self._context.traffic.is_rendering_blocked and self._action.loads_page:
            return
        for step in steps:
            history = self._history(step)
            if step.within_seconds or step.for_seconds:
                is_due = True
            elif not step.lasting or isinstance(step, expect.ExpectLoaded):
                is_due = False
            elif step.is_absence:
                is_due = not self._may_linger(step, ahead) and (self._is_settled or is_about_sight(step))
            else:
                # The page watches for phrases itself, and the states that it passes through as it loads mean nothing.
                is_early = as_text_step(step) is not None or self._action.loads_page
                is_due = not (history.first_held or history.held_before)
                is_due &= step.transient or self._is_settled or not is_early
            if is_due:
                await self._look(step, ahead)

    async def _look(self, step: Assertion, ahead: Lookahead) -> Evaluation:
        history, began = self._history(step), time.monotonic()
        if ahead.switches_tabs:
            found = await look(self._reader, step)
        else:
            is_stale = history.held_before and ahead.check.kind_of(step) != "kept"
            found = await tabs.look_in_all(self._reader, step, held_before=is_stale)
        history.looks.append(Look(began, time.monotonic(), found, self._is_settled))
        return found

    def _history(self, step: Assertion) -> History:
        return self._histories[repr(step)]

    async def _came_and_went(self, step: Assertion) -> Evaluation | None:
        """A message that has gone did appear. A value that has gone is in doubt, unless the Check expects it to."""
        history = self._history(step)
        if history.held_before:
            return None
        if self._sighted(step):
            await self._context.call("inspectNow")  # The page may have yet to tell what took its place.
        seen = [one.found for one in self._sighted(step, only_dialogs=repr(step) not in self._foreseen)]
        seen += [history.first_held.found] if history.first_held else []
        may_go = step.transient or step.for_seconds
        if proof := next((one for one in seen if one.holds and (one.is_message or may_go)), None):
            return proof
        if any(one.holds for one in seen):
            return Evaluation("unproven", f"it was so for a moment, but did not stay: {step.describe()}")
        return next((one for one in seen if one.outcome == "unproven"), None)

    def _sighted(self, step: Assertion, *, only_dialogs: bool = False) -> list[Look]:
        return sighted(self._context, self._action, step, self._since, only_dialogs=only_dialogs)

    def _sure_miss(self, step: Assertion) -> Evaluation | None:
        misses = self._history(step).misses
        return next((miss.found for miss in misses if miss.is_settled and miss.found.outcome == "false"), None)

    def _may_linger(self, step: Assertion, ahead: Lookahead) -> bool:
        """The absence is that of something which goes away, not of something that should never appear."""
        is_leaving = self.was_there(step) or ahead.check.kind_of(step) == "change"
        is_passing = step.transient or bool(step.within_seconds) or isinstance(step, expect.ExpectFits)
        return step.lasting and (is_leaving or is_passing or _was_expected(step, ahead))


def _was_expected(step: Assertion, ahead: Lookahead) -> bool:
    """The Check has seen it, and now waits for it to go."""
    presences = [
        one for one in ahead.steps if isinstance(one, Assertion) and not one.is_absence and one not in ahead.later
    ]
    if text_step := as_text_step(step):
        return any((other := as_text_step(one)) and other.text == text_step.text for one in presences)
    return any(target in list(one.targets()) for target in step.targets() for one in presences)
