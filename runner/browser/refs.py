"""Replaces the refs of a snapshot by descriptions that a later run can follow. The page's side is js/describe.js."""

from typing import TypeVar

from runner.browser import scripts
from runner.browser.context import PageContext
from runner.browser.failures import playwright_error
from runner.browser.locators import Purpose, purpose_of
from runner.checks import assertions as expect
from runner.checks.outcome import StepFailed
from runner.checks.sources.count import Count
from runner.checks.step import BaseStep
from runner.checks.target import Target
from runner.checks.values import Expect, Read

AnyStep = TypeVar("AnyStep", bound=BaseStep)


class Refs:
    """Each is described once, so that it still means its element after an action has changed that."""

    def __init__(self, context: PageContext) -> None:
        self._context = context
        self._described: dict[tuple[str, Purpose, bool], Target] = {}

    def forget(self) -> None:
        self._described.clear()

    async def durable(self, step: AnyStep) -> AnyStep:
        if not any(target.has_ref for target in step.targets()):
            return step
        source = step.value if isinstance(step, Expect | Read) else None
        is_about_many = isinstance(step, expect.ExpectCount | expect.ExpectOrder) or isinstance(source, Count)
        if is_about_many and any(target.ref for target in step.targets()):
            raise StepFailed("stuck", "a ref is one element: name what to count or order by role or selector")
        reads = source is not None or isinstance(step, expect.ExpectText | expect.ExpectProperty)
        return step.with_targets([await self._without_refs(one, purpose_of(step), reads) for one in step.targets()])

    async def _without_refs(self, target: Target, purpose: Purpose, text_varies: bool) -> Target:
        if not target.ref:
            within = target.within and await self._without_refs(target.within, "scope", text_varies)
            return target.replace(within=within)
        key = (target.ref, purpose, text_varies)
        if key not in self._described:
            self._described[key] = await _describe(self._context, *key)
        return self._described[key]


async def _describe(context: PageContext, ref: str, purpose: Purpose, text_varies: bool) -> Target:
    stale = StepFailed("stuck", f"the ref {ref} is not in the page any more: name the element instead")
    try:
        async with context.responsive():
            handles = await context.page.get_by_ref(ref).element_handles()
            frame = await handles[0].owner_frame() if handles else None
            if not frame:
                raise stale
            described = await handles[0].evaluate(scripts.CALL_ON_ELEMENT, ["describe", purpose, text_varies])
            if frame.parent_frame == context.page.main_frame:
                holder = await frame.frame_element()
                described["frame"] = await holder.evaluate(scripts.CALL_ON_ELEMENT, ["pathTo"])
            target = Target.model_validate(described)
            if target.map_text(context.redact) != target:
                target = Target(css=await handles[0].evaluate(scripts.CALL_ON_ELEMENT, ["pathTo"]))
    except playwright_error():
        raise stale from None
    return target
