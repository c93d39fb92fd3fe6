"""An action may open a tab. A person is then in that one, and can still turn to the one before."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from runner.browser.assertions import Evaluation, look
from runner.browser.context import PageContext
from runner.browser.locators import find, purpose_of
from runner.browser.page_reader import PageReader
from runner.browser.record import ActionRecord
from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks.assertion import Assertion

if TYPE_CHECKING:
    from playwright.async_api import Page


def follow(context: PageContext, action: ActionRecord) -> None:
    """Turns to a tab of the app that the action opened."""
    context.leave_closed_tab()
    opened = [tab for tab in _opened(context, action) if context.addresses.may_visit(tab.url)]
    if opened and context.page == action.tab:
        context.page = opened[-1]


async def return_if_meant(context: PageContext, action: ActionRecord, step: act.Action) -> None:
    """Turns back to the tab of the last action, if only that has the element which the next one names."""
    target = next(step.targets(), None)
    if not (target and action.tab and action.tab != context.page and not action.tab.is_closed()):
        return
    if not (await find(context, target, purpose_of(step))).facts:
        with context.turned_to(action.tab):
            is_there = bool((await find(context, target, purpose_of(step))).facts)
        context.page = action.tab if is_there else context.page


async def look_in_all(reader: PageReader, step: Assertion, *, held_before: bool) -> Evaluation:
    """A presence may be in any tab that the action had to do with. An absence must be in all of them."""
    context, action = reader.context, reader.action
    follow(context, action)
    found = await look(reader, step)
    others = [tab for tab in (action.tab, *_opened(context, action)) if tab and tab != context.page]
    is_about_url = isinstance(step, expect.ExpectPage) and step.of == "url"
    for tab in others if step.lasting and not isinstance(step, expect.ExpectLoaded) else []:
        if tab.is_closed() or (found.holds and not step.is_absence):
            continue
        with context.turned_to(tab):
            where = context.quote(context.where)
            if not (is_about_url or not context.url or context.addresses.may_visit(context.url.removeprefix("blob:"))):
                if found.outcome == ("ok" if step.is_absence else "false"):
                    found = Evaluation("unproven", f"a new tab has {where}, which is not in `allow_hosts`")
                continue
            other = await look(reader, step)
        if other.holds and not step.is_absence and not (held_before and tab == action.tab):
            return other
        if other.holds != found.holds:
            detail = f"it holds in only one of two tabs, {context.quote(context.where)} and {where}: {step}"
            return replace(found, outcome="unproven", detail=detail, lost=None)
    return found


def _opened(context: PageContext, action: ActionRecord) -> list[Page]:
    since = action.events_since
    return [tab for at, tab in context.events.tabs if at >= since and action.provokes and not tab.is_closed()]
