"""What holds after a click that the page did not answer says little of the button. js/press.js reports one."""

import asyncio
import time
from collections.abc import Sequence

from runner.browser.assertions import is_about_sight, look
from runner.browser.context import PageContext
from runner.browser.locators import POLL_SECONDS, usable
from runner.browser.page_reader import PageReader
from runner.browser.record import ActionRecord
from runner.browser.settling import settle
from runner.browser.sightings import sighted
from runner.checks import actions as act
from runner.checks.assertion import Assertion
from runner.checks.outcome import StepFailed


async def require_answered_click(context: PageContext, actions: Sequence[ActionRecord], step: Assertion) -> None:
    """For a change that held after the last of the `actions`."""
    action, events = actions[-1], context.events
    if not (is_about_sight(step) and events.idle_click_at >= action.events_since):
        return
    if cause := await _other_cause(context, actions, step):
        raise StepFailed("unproven", f"{step}, but {cause}: the click itself did nothing")


async def require_handled_click(context: PageContext, action: ActionRecord, step: Assertion) -> None:
    """For what held on, or stayed away. A button may decline to act, as on an empty form, but some code must run."""
    if context.events.idle_click_at >= action.events_since and action.provokes and await context.call("wasUnhandled"):
        raise StepFailed("unproven", f"{step}, but the click did nothing, and no code of the page handles it")


async def _other_cause(context: PageContext, actions: Sequence[ActionRecord], step: Assertion) -> str:
    action, events = actions[-1], context.events
    if action.typed and events.idle_click_left_field:
        return "that came of leaving the field"
    lines = [] if step.is_absence else sighted(context, action, step, action.began)
    if any(line.found.holds and line.ended <= events.idle_click_at for line in lines):
        return "that came with the pointer"
    # The click may have set a flag for a timer to act on, or used a part of the browser that is not watched.
    has_timer = await context.call("hasEarlierTimerFired")
    match actions[-2:]:
        case [ActionRecord(step=act.Open()) as opened, ActionRecord(step=act.Click() as click)]:
            seconds = time.monotonic() - opened.began if has_timer else 0
            if (comes := await _comes_without_click(context, opened, click, step, seconds)) is not None:
                return "that also comes if the pointer only rests there" if comes else ""
    return "that may have come of an earlier timer" if has_timer else ""


async def _comes_without_click(
    context: PageContext, opened: ActionRecord, click: act.Click, step: Assertion, seconds: float
) -> bool | None:
    """The control: the page is opened afresh, and hovered over for so long. None if it is no longer as it was."""
    other = await PageContext.open(context.settings, await context.storage(), context.profile)
    try:
        await other.goto(opened.url)
        await settle(other, thorough=True)
        reader = PageReader(other, opened)
        if (await look(reader, step)).holds:
            return None
        await (await usable(other, click.target, "use")).locator.hover()
        deadline = time.monotonic() + seconds
        await settle(other, thorough=True)
        while not (holds := (await look(reader, step)).holds) and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
        return holds
    except StepFailed:
        return None
    finally:
        await other.close()
