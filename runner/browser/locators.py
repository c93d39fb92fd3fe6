"""Finds the elements that a Target names, in whichever frame they are."""

from __future__ import annotations

import asyncio
import contextlib
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from runner.browser import scripts
from runner.browser.context import PageContext
from runner.browser.failures import gist, playwright_error
from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks.data import Data
from runner.checks.outcome import StepFailed
from runner.checks.target import Target

if TYPE_CHECKING:
    from playwright.async_api import Frame, Locator

Purpose = Literal["", "use", "fill", "select", "check", "upload", "value", "scope"]
AnyStep = TypeVar("AnyStep", bound=Data)
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Matches:
    frame: Frame
    facts: list[Any] = field(default_factory=list)
    """The fact that was asked for, of each visible match."""
    sketches: list[dict[str, str]] = field(default_factory=list)
    concealed: bool = False
    """A match is in the page, but cannot be seen."""
    loose: bool = False
    """The name is only a part of theirs."""
    unscoped: bool = False
    """The container that should hold them is not there."""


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
        case expect.ExpectProperty(of="value") | expect.ExpectShift(of="value") | expect.ExpectElement(state="invalid"):
            return "value"
        case act.Action() | expect.ExpectElement(state="enabled" | "disabled" | "focused"):
            return "use"
    return "scope" if isinstance(step, expect.ExpectText) else ""


class Elements:
    def __init__(self, window: PageContext) -> None:
        self.window = window
        self._described: dict[str, Target] = {}

    async def read(self, target: Target, purpose: Purpose = "", fact: str = "none", **options: object) -> Matches:
        """The matches in the first frame that has any, or only loose ones if no frame has better."""
        if target.ref or not (target.name or target.role or target.css or target.containing or target.near):
            raise StepFailed("stuck", "the step does not say which element it means")
        answers = []
        for frame in await self._frames(target):
            try:
                answer = await self.window.call("read", _plain(target), purpose, fact, options, frame=frame)
            except playwright_error() as error:
                if "valid selector" in gist(error):
                    raise StepFailed("stuck", f"{target} has a selector that is not valid CSS") from None
                raise
            answers.append(Matches(frame, **answer))
            if answer["facts"] and not answer["loose"]:
                break
        nowhere = Matches(self.window.page.main_frame, unscoped=True)
        return min(answers, key=lambda one: (not one.facts, one.loose, one.unscoped), default=nowhere)

    async def usable(self, target: Target, purpose: Purpose, enabled: bool = True) -> tuple[Locator, dict[str, Any]]:
        """Waits until exactly one element is there to act on."""
        deadline = time.monotonic() + self.window.timeouts.expect
        hovered = False
        while True:
            found = await self.read(target, purpose, "control")
            if len(found.facts) > 1:
                raise self.several(target, found)
            if found.facts and not (enabled and found.facts[0]["disabled"]):
                return found.frame.locator(scripts.selector("handles", _plain(target), purpose)), found.facts[0]
            if time.monotonic() > deadline:
                why = f"{target} is disabled" if found.facts else await self.why_missing(target, purpose, found)
                raise StepFailed("missing", why)
            if found.concealed and not hovered:
                hovered = True
                await self._hover_near(target, purpose, found.frame)
            await asyncio.sleep(POLL_SECONDS)

    def several(self, target: Target, found: Matches) -> StepFailed:
        return StepFailed("stuck", f"{target} could be any of {len(found.facts)}: {self.listed(found.sketches)}")

    def listed(self, sketches: list[dict[str, str]]) -> str:
        quote = self.window.quote
        return ", ".join(
            f"{one['role']} {quote(one['name'], 40)}" + (f" in {quote(one['beside'], 40)}" if one.get("beside") else "")
            for one in sketches
        )

    async def why_missing(self, target: Target, purpose: Purpose, found: Matches) -> str:
        if found.unscoped:
            return f"{target.within or f'the frame `{target.frame}`'} is not on {self.window.where}"
        if found.concealed:
            return f"{target} is in the page at {self.window.where}, but cannot be seen"
        others = await self.window.call("similar", _plain(target), purpose, frame=found.frame)
        return f"{target} is not on {self.window.where}" + (f", which has {self.listed(others)}" if others else "")

    def forget_refs(self) -> None:
        self._described.clear()

    async def durable(self, step: AnyStep) -> AnyStep:
        """The step with each ref replaced by a description that a later run can follow."""
        reads = isinstance(step, expect.ExpectText | expect.ExpectProperty | expect.ExpectShift)
        targets = {name: value for name, value in step if isinstance(value, Target)}
        if isinstance(step, expect.ExpectCount | expect.ExpectOrder) and step.target.ref:
            raise StepFailed("stuck", "a ref is one element: name what to count or order by role or selector")
        return step.replace(
            **{name: await self._without_refs(target, purpose_of(step), reads) for name, target in targets.items()}
        )

    async def _without_refs(self, target: Target, purpose: Purpose, text_varies: bool) -> Target:
        if not target.ref:
            within = target.within and await self._without_refs(target.within, "scope", text_varies)
            return target.replace(within=within)
        key = f"{target.ref} {purpose} {text_varies}"
        if key not in self._described:
            self._described[key] = await self._describe(target.ref, purpose, text_varies)
        return self._described[key]

    async def _describe(self, ref: str, purpose: Purpose, text_varies: bool) -> Target:
        stale = StepFailed("stuck", f"the ref {ref} is not in the page any more: name the element instead")
        try:
            async with self.window.responsive():
                handles = await self.window.page.get_by_ref(ref).element_handles()
                frame = await handles[0].owner_frame() if handles else None
                if not frame:
                    raise stale
                described = await handles[0].evaluate(scripts.CALL_ON_ELEMENT, ["describe", purpose, text_varies])
                if frame.parent_frame == self.window.page.main_frame:
                    holder = await frame.frame_element()
                    described["frame"] = await holder.evaluate(scripts.CALL_ON_ELEMENT, ["pathTo"])
                target = Target.model_validate(described)
                if target.map_text(self.window.redact) != target:
                    target = Target(css=await handles[0].evaluate(scripts.CALL_ON_ELEMENT, ["pathTo"]))
        except playwright_error():
            raise stale from None
        return target

    async def _frames(self, target: Target) -> list[Frame]:
        selector = target.frame or (target.within.frame if target.within else "")
        if not selector:
            return await self.window.frames()
        async with self.window.responsive():
            holders = await self.window.page.locator(f"css={selector}").element_handles()
            inside = [await holder.content_frame() for holder in holders]
        return [frame for frame in await self.window.frames() if frame in inside]

    async def _hover_near(self, target: Target, purpose: Purpose, frame: Frame) -> None:
        """A row's buttons often appear only under the pointer."""
        row = frame.locator(scripts.selector("revealers", _plain(target), purpose))
        with contextlib.suppress(playwright_error()):
            async with self.window.responsive():
                if await row.count():
                    await row.hover(timeout=1000)


def _plain(target: Target) -> dict[str, Any]:
    return target.replace(role=target.role.lower()).model_dump(exclude_defaults=True)
