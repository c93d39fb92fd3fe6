"""Moves the pointer across the page. Playwright's own jumps, and so gets into menus that close on a person."""

import math
from itertools import pairwise

from runner.browser import scripts
from runner.browser.context import PageContext
from runner.browser.locators import Control
from runner.browser.settling import settle

Point = tuple[float, float]
_STRIDE = 16
"""In pixels. A hand gets across a narrower gap."""
_LONGEST_WAY = 600
_IS_IN_SIGHT = f"(all) => all.some((one) => ({scripts.CALL_ON_ELEMENT})(one, ['exposureOf']) !== 'covered')"


async def centre_of(control: Control) -> Point | None:
    box = await control.locator.bounding_box() if await control.locator.count() == 1 else None
    return (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) if box else None


async def travel(context: PageContext, start: Point, control: Control) -> bool:
    """Whether the control is still there after some way to it: down and across, across and down, or straight."""
    end, mouse = await centre_of(control), context.page.mouse
    if not end or math.dist(start, end) > _LONGEST_WAY or not 0 <= end[1] < context.profile.viewport["height"]:
        return True
    for corner in ((start[0], end[1]), (end[0], start[1]), start):
        for here, there in pairwise((start, corner, end)):
            await mouse.move(*there, steps=max(1, round(math.dist(here, there) / _STRIDE)))
        # Another menu that was passed on the way may have opened over it.
        if await control.locator.evaluate_all(_IS_IN_SIGHT):
            return True
        await mouse.move(*start)
        await settle(context)
    return False
