"""Finds the elements that a Target names, in whichever frame they are. The page's side is js/find.js."""

from __future__ import annotations

import asyncio
import contextlib
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from runner.browser import scripts
from runner.browser.context import PageContext
from runner.browser.failures import gist, playwright_error
from runner.browser.scrolling import scroll_until
from runner.browser.settling import settle
from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks.data import Data
from runner.checks.outcome import StepFailed
from runner.checks.sources.value import Value
from runner.checks.target import Target
from runner.checks.values import Expect

if TYPE_CHECKING:
    from playwright.async_api import Frame, Locator

Purpose = Literal["", "use", "fill", "select", "check", "upload", "value", "scope"]
"""What a step wants of an element. Of several that bear the name, the one that suits it is meant."""
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Matches:
    frame: Frame
    facts: list[Any] = field(default_factory=list)
    """The fact that was asked for, of each visible match."""
    sketches: list[dict[str, str]] = field(default_factory=list)
    """The `role` and `name` of the first few, and the text `beside` them."""
    choice: dict[str, Any] = field(default_factory=dict)
    """If one of several was chosen: the role of the dialog that it is `within`, and which `nth` it is there."""
    concealed: bool = False
    """A match is in the page, but cannot be seen."""
    loose: bool = False
    """The name is only a part of theirs."""
    reworded: bool = False
    """The words that they show beside the name may give it another meaning."""
    unscoped: bool = False
    """The container that should hold them is not there."""

    @property
    def only(self) -> Target | None:
        """The role and the whole name of the match, if there is just one."""
        if len(self.facts) != 1:
            return None
        sketch, dialog = self.sketches[0], self.choice.get("within")
        return Target(
            role=sketch["role"] if sketch["hasRole"] else "",
            name=sketch["name"],
            within=Target(role=dialog) if dialog else None,
            nth=self.choice.get("nth"),
        )


@dataclass(frozen=True)
class Control:
    """The one element that an action is about."""

    locator: Locator
    """Where to point: the element, or the label or widget that stands in for it."""
    matched: Target | None
    tag: str
    role: str
    type: str
    disabled: bool
    readonly: bool
    has_picker: bool
    behind_dialog: bool
    out_of_reach: bool
    awaits_view: bool
    may_be_veiled: bool
    takes_keys: bool
    is_empty: bool
    has_stand_in: bool
    checked: bool | None
    options: list[list[str]]
    """The label and the value of each."""

    async def is_obscured(self) -> bool:
        """By a banner or a dialog, rather than by a fault of the layout."""
        return bool(await self.locator.evaluate(scripts.CALL_ON_ELEMENT, ["exposureOf"]) == "obscured")


def purpose_of(step: Data) -> Purpose:
    match step:
        case act.Fill():
            return "fill"
        case act.Select():
            return "select"
        case act.Upload():
            return "upload"
        case act.SetChecked() | expect.ExpectElement(state="checked" | "unchecked"):
            return "check"
        case expect.ExpectProperty(of="value") | expect.ExpectElement(state="invalid") | Expect(value=Value()):
            return "value"
        case act.Drag():
            return ""
        case act.Action() | expect.ExpectElement(state="enabled" | "disabled" | "focused"):
            return "use"
    return "scope" if isinstance(step, expect.ExpectText) else ""


async def find(
    context: PageContext, target: Target, purpose: Purpose = "", fact: str = "none", **options: object
) -> Matches:
    """The matches in the first frame that has any, or only loose ones if no frame has better."""
    if target.has_ref or not (target.name or target.role or target.css or target.containing or target.near):
        raise StepFailed("stuck", "the step does not say which element it means")
    answers = []
    for frame in await _frames(context, target):
        await _compute_roles(context, target, frame)
        try:
            answer = await context.call("read", as_json(target), purpose, fact, options, frame=frame)
        except playwright_error() as error:
            if "valid selector" in gist(error):
                raise StepFailed("stuck", f"{target} has a selector that is not valid CSS") from None
            raise
        answers.append(Matches(frame, **answer))
        if answer["facts"] and not answer["loose"]:
            break
    nowhere = Matches(context.page.main_frame, unscoped=True)
    return min(answers, key=lambda one: (not one.facts, one.loose, one.unscoped), default=nowhere)


async def locate(context: PageContext, target: Target, purpose: Purpose = "") -> Locator:
    """The visible matches, without waiting."""
    found = await find(context, target, purpose)
    return found.frame.locator(scripts.selector("matches", as_json(target), purpose))


async def usable(context: PageContext, target: Target, purpose: Purpose, *, enabled: bool = True) -> Control:
    """Waits until exactly one element is there to act on. It hovers or scrolls where a person would have to."""

    async def is_there() -> bool:
        return bool((await find(context, target, purpose)).facts)

    deadline = time.monotonic() + context.timeouts.expect
    hovered, scrolled, viewed, focused = bool(context.profile.device), False, False, False
    while True:
        found = await find(context, target, purpose, "control")
        if len(found.facts) > 1:
            raise StepFailed("stuck", several(context, target, found))
        why = ""
        if found.facts:
            handle = found.frame.locator(scripts.selector("handles", as_json(target), purpose))
            control = Control(handle, found.only, **found.facts[0])
            if control.awaits_view and enabled and not (viewed or control.out_of_reach):
                viewed = True
                await _bring_into_view(context, control)
                continue
            if not (why := _obstacle(control, purpose) if enabled else ""):
                if not control.out_of_reach or await _wheel_to(context, control):
                    return control
                if time.monotonic() > deadline:
                    raise StepFailed("unproven", f"{target} is below the screen, and {context.where} does not scroll")
                continue
            if control.readonly and not (focused or control.disabled or control.behind_dialog):
                focused = True
                await handle.focus()  # To keep autofill out, a field may be read-only until then.
                continue
        if found.concealed and not hovered:
            hovered = True
            await _hover_near(context, target, purpose, found.frame)
        if time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
        elif why or scrolled or await scroll_until(context, is_there, stay=True) != "found":
            raise StepFailed(
                "missing", f"{target} {why}" if why else await why_missing(context, target, purpose, found)
            )
        else:
            scrolled = True


def several(context: PageContext, target: Target, found: Matches) -> str:
    return f'{target} could be any of {len(found.facts)}: {listed(context, found.sketches)}. Name one with "next to …"'


def listed(context: PageContext, sketches: list[dict[str, str]]) -> str:
    return ", ".join(
        f"{one['role']} {context.quote(one['name'], 40)}"
        + (f" in {context.quote(one['beside'], 40)}" if one.get("beside") else "")
        for one in sketches
    )


async def why_missing(context: PageContext, target: Target, purpose: Purpose, found: Matches) -> str:
    if found.unscoped:
        return f"{target.within or f'the frame `{target.frame}`'} is not on {context.where}"
    if found.concealed:
        return f"{target} is in the page at {context.where}, but cannot be seen"
    others = await context.call("similar", as_json(target), purpose, frame=found.frame)
    return f"{target} is not on {context.where}" + (f", which has {listed(context, others)}" if others else "")


def as_json(target: Target) -> dict[str, Any]:
    plain = target.model_dump(exclude_defaults=True, exclude={"within"})
    plain |= {"role": target.role.lower()} if target.role else {}
    return plain | ({"within": as_json(target.within)} if target.within else {})


def _obstacle(control: Control, purpose: Purpose) -> str:
    if control.disabled:
        return "is disabled"
    if control.behind_dialog and purpose != "upload":
        return "is behind a dialog"
    is_locked = control.readonly and not (control.has_picker or control.has_stand_in)
    return "is read-only" if is_locked and purpose == "fill" else ""


async def _bring_into_view(context: PageContext, control: Control) -> None:
    """A part of the page may load its code only then, and would lose a click that came at once."""
    async with context.responsive():
        await control.locator.evaluate_all("([one]) => one?.scrollIntoView({block: 'center', behavior: 'instant'})")
    await settle(context)  # An observer is told only after a frame.
    await settle(context, thorough=True)


async def _wheel_to(context: PageContext, control: Control) -> bool:
    """A page that has switched scrolling off may move its content itself. Says whether it did."""
    async with context.responsive():
        before = await control.locator.bounding_box()
        await context.page.mouse.wheel(0, context.profile.viewport["height"])
        await settle(context)
        return await control.locator.bounding_box() != before


async def _compute_roles(context: PageContext, target: Target, frame: Frame) -> None:
    """Tells the page what Playwright finds, since a model knows elements by Playwright's snapshot."""
    if target.within:
        await _compute_roles(context, target.within, frame)
    if not (target.role.isascii() and target.role.isalpha()):
        return
    role: Any = target.role.lower()
    found = frame.get_by_role(role, name=target.name or None, exact=True, include_hidden=not target.name)
    with contextlib.suppress(playwright_error()):  # The document is being replaced, and the fallback will do.
        async with context.responsive():
            await found.evaluate_all(scripts.CALL_ON_ELEMENT, ["noteComputed", as_json(target)])


async def _frames(context: PageContext, target: Target) -> list[Frame]:
    selector = target.frame or (target.within.frame if target.within else "")
    if not selector:
        return await context.frames()
    async with context.responsive():
        holders = await context.page.locator(f"css={selector}").element_handles()
        inside = [await holder.content_frame() for holder in holders]
    return [frame for frame in await context.frames() if frame in inside]


async def _hover_near(context: PageContext, target: Target, purpose: Purpose, frame: Frame) -> None:
    """A row's buttons often appear only under the pointer."""
    row = frame.locator(scripts.selector("revealers", as_json(target), purpose))
    with contextlib.suppress(playwright_error()):
        async with context.responsive():
            if await row.count():
                await row.hover()
