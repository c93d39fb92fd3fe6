"""Does to a page what a person would. Each action returns as soon as it is done, before the page has answered it."""

import asyncio
import re
import time
from dataclasses import replace
from typing import assert_never

from runner.browser import fields, pointer
from runner.browser.context import PageContext
from runner.browser.event_log import Line
from runner.browser.failures import gist, playwright_error
from runner.browser.locators import POLL_SECONDS, Control, purpose_of, usable
from runner.browser.record import ActionRecord
from runner.checks import actions as act
from runner.checks import conditions
from runner.checks.outcome import StepFailed
from runner.checks.target import Target

Setting = act.AnswerDialogs | conditions.Stub | conditions.FailRequests | conditions.Hold
"""It only bears on what comes later, so the page has nothing to answer."""
_OnElement = act.Click | act.Fill | act.Select | act.SetChecked | act.Drag | act.Upload
_OnPage = (
    act.Open
    | act.Navigate
    | act.Emulate
    | act.Press
    | act.Type
    | conditions.Release
    | conditions.Offline
    | conditions.AdvanceClock
    | conditions.Wait
)
_CLOCK_STEP_SECONDS = 60
_LONGEST_COUNTDOWN_SECONDS = 7200

_KEYS = {
    "ctrl": "Control",
    "cmd": "ControlOrMeta",
    "command": "ControlOrMeta",
    "⌘": "ControlOrMeta",
    "option": "Alt",
    "esc": "Escape",
    "return": "Enter",
    "del": "Delete",
    "spacebar": "Space",
    "controlormeta": "ControlOrMeta",
    **{f"page{way}": f"Page{way.title()}" for way in ("up", "down")},
    **{
        spelling: f"Arrow{way.title()}"
        for way in ("up", "down", "left", "right")
        for spelling in (way, f"arrow{way}", f"{way}arrow")
    },
}


async def arrange(context: PageContext, step: Setting) -> None:
    if isinstance(step, act.AnswerDialogs):
        context.events.answer = step
    else:
        await context.faults.add(step)


async def perform(context: PageContext, step: act.Action, last: ActionRecord) -> ActionRecord:
    control = await _control_of(context, step)
    url = await context.addresses.resolve(step.url) if isinstance(step, act.Open) else context.url
    if isinstance(step, act.Open) and step.new_tab and context.url:
        context.page = await context.playwright.new_page()
        await context.use(context.profile)
    start = last.pointer if isinstance(step, act.Click) and step.how == "click" else None
    if control and start and not await pointer.travel(context, start, control):
        raise StepFailed("unproven", f"{next(step.targets())} goes away while the pointer moves to it")
    record = last.followed_by(step, url, context.page, control.matched if control else None)
    try:
        if control and isinstance(step, _OnElement):
            await _on_element(context, step, control)
        elif control and isinstance(step, act.Press):
            await control.locator.press(key_name(step.key))
        elif isinstance(step, _OnPage):
            await _on_page(context, step, url, last)
        else:
            raise StepFailed("unproven", f"the browser cannot {step}")
    except playwright_error() as error:
        # Only the navigation that it caused is slow, and settling waits for that; or it closed its own popup.
        is_done = "action done" in str(error) or "Download is starting" in str(error)
        if not (is_done or (control and context.leave_closed_tab())):
            if not (failed := _explained(context, step, error)):
                raise
            await context.call("widths")  # A page that hangs is the better explanation.
            if control and "intercepts pointer events" in str(error) and await control.is_obscured():
                raise StepFailed("stuck", f"{failed.detail}, which a person might dismiss first") from None
            raise failed from None
    return replace(record, pointer=await pointer.centre_of(control)) if control and record.hovers else record


async def _control_of(context: PageContext, step: act.Action) -> Control | None:
    if not (target := next(step.targets(), None)):
        return None
    if isinstance(step, act.Select) and target == Target():
        target = Target(role="combobox")
    only_points = isinstance(step, act.Click) and not step.how.endswith("click")
    return await usable(context, target, purpose_of(step), enabled=not only_points)


async def _on_element(context: PageContext, step: _OnElement, control: Control) -> None:
    match step:
        case act.Click():
            await _point(context, step, control)
        case act.Fill():
            await fields.fill(context, control, step)
        case act.Select():
            await fields.select(context, control, step.target, step.option)
        case act.SetChecked():
            await fields.set_checked(context, control, step)
        case act.Upload():
            await fields.upload(context, control, step)
        case act.Drag():
            destination = await usable(context, step.onto, "", enabled=False)
            await control.locator.drag_to(destination.locator, steps=8)
        case _:
            assert_never(step)


async def _point(context: PageContext, step: act.Click, control: Control) -> None:
    match step.how:
        case "click":
            await fields.click(context, control)
        case "double-click":
            await control.locator.dblclick()
        case "right-click":
            await control.locator.click(button="right")
        case "hover" if context.profile.device:
            raise StepFailed("unproven", f"nobody can hover on a {context.profile.device}")
        case "hover":
            await control.locator.hover()
        case "focus":
            await control.locator.focus()
        case "scroll to":
            await control.locator.scroll_into_view_if_needed()
        case _:
            assert_never(step.how)


async def _on_page(context: PageContext, step: _OnPage, url: str, last: ActionRecord) -> None:
    match step:
        case act.Open():
            await context.goto(url)
        case act.Navigate():
            await _navigate(context, step, last)
        case act.Emulate():
            if await context.use(context.profile.emulating(step)) and url:
                await context.goto(url)
        case act.Press():
            async with context.responsive():
                await context.page.keyboard.press(key_name(step.key))
        case act.Type():
            async with context.responsive():
                await context.page.keyboard.type(step.value)
        case conditions.Release():
            await context.faults.release(step.request)
        case conditions.Offline():
            await context.faults.set_offline(step.offline)
        case conditions.AdvanceClock():
            await _advance_clock(context, step.seconds)
        case conditions.Wait():
            await asyncio.sleep(step.seconds)
        case _:
            assert_never(step)


async def _navigate(context: PageContext, step: act.Navigate, last: ActionRecord) -> None:
    page = context.page
    match step.to:
        case "reload" | "back" | "forward":
            await {"reload": page.reload, "back": page.go_back, "forward": page.go_forward}[step.to](
                wait_until="commit"
            )
            if not context.url:
                raise StepFailed("missing", "there is no page to go back to")
        case "new_visitor":
            url = page.url
            async with context.responsive():
                await page.evaluate("sessionStorage.clear()")
                await page.goto("about:blank")  # Or the page would write its state back as it unloads.
                await context.playwright.set_storage_state({"cookies": [], "origins": []})
            await context.goto(url)
        case "first_tab":
            context.page = context.playwright.pages[0]
            await context.page.bring_to_front()
        case "next_tab":
            deadline = time.monotonic() + context.timeouts.expect
            # The tab may be in front already, since one that an action opens is followed.
            while (newest := context.playwright.pages[-1]) == page == last.tab or len(context.playwright.pages) < 2:
                if time.monotonic() > deadline:
                    raise StepFailed("missing", "no new tab was opened")
                await asyncio.sleep(POLL_SECONDS)
            context.page = newest
            await newest.bring_to_front()
        case _:
            assert_never(step.to)


async def _advance_clock(context: PageContext, seconds: float) -> None:
    """Every timer fires in its turn for as long as there is real time for that. Then each fires once more."""
    if not context.profile.has_fake_clock:
        raise StepFailed("unproven", "the clock can be advanced only on a page that was opened for that: open it again")
    patience = context.timeouts.navigation if seconds <= _LONGEST_COUNTDOWN_SECONDS else context.timeouts.expect
    clock, deadline = context.playwright.clock, time.monotonic() + patience
    while seconds > 0:
        has_time = time.monotonic() < deadline
        stride = min(seconds, _CLOCK_STEP_SECONDS) if has_time else seconds
        seconds -= stride
        try:
            async with context.responsive():
                await (clock.run_for if has_time else clock.fast_forward)(round(stride * 1000))
        except playwright_error() as error:  # What a timer throws comes out here, and not in the page.
            context.events.console.append(Line("uncaught", gist(error)))


def key_name(written: str) -> str:
    """Playwright's name for a key or a shortcut as people write it."""
    parts = [part.strip() for part in re.split(r"(?<=.)\+", written.strip())]
    names = [_KEYS.get(part.lower().replace(" ", ""), part) or "Space" for part in parts]
    if len(names) > 1 and len(names[-1]) == 1 and "shift" not in written.lower():
        names[-1] = names[-1].lower()  # "Ctrl+K" is written with a capital, and typed without.
    return "+".join(name.title() if len(name) > 1 and (name.islower() or name.isupper()) else name for name in names)


def _explained(context: PageContext, step: act.Action, error: Exception) -> StepFailed | None:
    message, target = gist(error), next(step.targets(), None)
    if step.navigates and message.startswith("Timeout"):
        return StepFailed("timeout", f"could not {step}: no answer in {context.timeouts.navigation:g} s")
    if message.startswith("net::ERR_CERT"):
        advice = "Serve the app on localhost, or with a certificate that is trusted."
        return StepFailed("environment", f"could not {step}: its HTTPS certificate is not trusted", advice)
    if message.startswith("net::"):
        return StepFailed("false", f"could not {step}: {message.partition(' ')[0]}")
    if covers := re.findall(r"- (<.*?>).* intercepts pointer events", str(error)):
        return StepFailed("missing", f"{target} is covered by {context.quote(covers[-1])}")
    if message.startswith("Timeout") and "filechooser" in message:
        return StepFailed("missing", f"{target} opens no file chooser")
    if message.startswith("Timeout"):
        state = re.findall(r"element is (not \w+|outside of the viewport)", str(error))
        if not state:  # Nothing was found wrong with it, so the machine may be to blame.
            return StepFailed("unproven", f"{target or 'the page'} did not take the input in time")
        return StepFailed("missing", f"{target} is {state[-1]}")
    if re.search("Unknown key|Malformed value|Cannot type text|cannot be filled|is not an? <|strict mode", message):
        return StepFailed("stuck", f"{target or 'the page'} cannot be used like that: {message}")
    return None
