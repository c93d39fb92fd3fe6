"""Waits until a page has nothing left to do: requests, timers, animations and answers over sockets."""

import asyncio
import time
from collections.abc import AsyncIterator

from runner.browser.addresses import route_of
from runner.browser.context import PageContext
from runner.browser.record import ActionRecord

# The longest timers that are waited for. An action must not outwait a toast; a verdict must outwait a late error.
BRIEF_SECONDS, THOROUGH_SECONDS = 0.5, 2.5
_SLICE_SECONDS = 0.1


def horizon(context: PageContext, *, thorough: bool) -> float:
    return min(THOROUGH_SECONDS if thorough else BRIEF_SECONDS, context.timeouts.expect)


async def is_idle(context: PageContext, *, thorough: bool = False) -> bool:
    """Waits a moment for it to become so."""
    traffic, longest = context.traffic, horizon(context, thorough=thorough)
    if not await traffic.ends(thorough, _SLICE_SECONDS):
        return False
    requests = len(traffic.exchanges)
    own = [
        frame
        for tab in context.playwright.pages
        for frame in tab.frames
        if frame != context.page.main_frame and (context.addresses.is_own(frame.url) or "srcdoc" in frame.url)
    ]
    for frame in (None, *own):
        if not await context.call("quiet", longest * 1000, _SLICE_SECONDS * 1000, frame=frame):
            return False
    is_awaited = context.events.awaits_tab(longest) or (thorough and traffic.sockets.await_answer(longest))
    return requests == len(traffic.exchanges) and not is_awaited


async def until_idle(context: PageContext, *, thorough: bool = False) -> AsyncIterator[None]:
    """Yields each time that the page is found still at work, until it is idle or has had its time."""
    began = time.monotonic()
    allowed = context.timeouts.expect * (2.1 if thorough else 1)
    deadline = began + allowed
    while not await is_idle(context, thorough=thorough):
        now = time.monotonic()
        if context.traffic.is_loading(thorough):
            deadline = min(now, max(began, context.traffic.code_came_at) + context.timeouts.navigation) + allowed
        if now > deadline:
            return
        yield


async def settle(context: PageContext, *, thorough: bool = False) -> None:
    async for _ in until_idle(context, thorough=thorough):
        pass


async def unfinished_work(context: PageContext, action: ActionRecord) -> str:
    """What the action set going and the page still follows, as it does a job by a poll or a stream. Empty if nothing.

    The feeds of a page that the action led to are no answer to it, nor is one that it only switched on.
    """
    since = action.events_since
    exchanges = [one for one in context.traffic.exchanges if one.began >= since]
    if not action.provokes or route_of(context.url) != route_of(action.url) or any(one.is_page for one in exchanges):
        return ""
    has_written = any(one.writes and one.is_data and context.addresses.is_own(one.url) for one in exchanges)
    for stream in context.traffic.streams_since(since):
        if has_written or stream.is_data:
            return f"reading the answer to {context.quote(context.traffic.label(stream))}"
    is_polling = has_written and await context.call("hasNewPoll", 1000 * (time.monotonic() - since))
    return "polling for what the action began" if is_polling else ""


async def await_poll(context: PageContext, action: ActionRecord, *, shows_input: bool) -> bool:
    """A page may draw a change before the server has it, and lose it to its next poll. Whether one came meanwhile."""
    exchanges, since = context.traffic.exchanges, action.events_since
    reads = [one for one in exchanges if one.is_data and not one.writes]
    writes = [one for one in exchanges if one.is_data and one.writes and one.began >= since]
    changed = max((one.began + one.answered_after for one in writes), default=since)
    known = {route_of(one.url) for one in reads if one.began < since}
    was_confirmed = any(one.began >= changed and route_of(one.url) in known for one in reads)
    has_left = any(one.is_page and one.began >= since for one in exchanges)
    if not (known and (writes or shows_input)) or was_confirmed or has_left:
        return False
    count = len(exchanges)
    await await_redraw(context, since)
    return any(one.is_data for one in exchanges[count:])


async def await_redraw(context: PageContext, changed_at: float | None) -> None:
    """What has gone may come back with the next poll after `changed_at`, or in the place of a skeleton."""
    data = [one for one in context.traffic.exchanges if one.is_data]
    age_ms = None
    if changed_at is not None:
        writes = (one.began + one.answered_after for one in data if one.writes and one.began >= changed_at)
        age_ms = 1000 * (time.monotonic() - next(writes, changed_at))
    has_fetched = any(not one.writes for one in data) or len(data) > 1
    if left_ms := await context.call("nextRedraw", 1000 * context.timeouts.expect, age_ms, has_fetched):
        await asyncio.sleep(left_ms / 1000 + _SLICE_SECONDS)
    if left_ms or not await context.traffic.ends(True, 0):  # A round may have begun since the page was idle.
        await settle(context, thorough=True)
