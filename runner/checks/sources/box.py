from typing import Literal

from runner.checks.outcome import StepFailed
from runner.checks.readers import Page
from runner.checks.reading import Reading
from runner.checks.source import ElementSource

# A frame has its own origin of coordinates, so its boxes could not be compared with those of the page.
BOX = """element => {
  if (window !== window.top || !element.getClientRects().length) return null;
  const {left, top, right, bottom, width, height} = element.getBoundingClientRect();
  const [x, y] = [window.scrollX, window.scrollY];
  const box = {left: left + x, top: top + y, right: right + x, bottom: bottom + y, width, height};
  return Object.fromEntries(Object.entries(box).map(([name, value]) => [name, Math.round(value * 100) / 100]));
}"""


class Box(ElementSource):
    """An element's `left`, `top`, `right`, `bottom`, `width` and `height`, in CSS pixels from the page's top left.

    A is left of B if `$.right` of A is not `greater` than a kept `$.left` of B: they may touch.
    """

    of: Literal["box"] = "box"

    async def read(self, page: Page) -> Reading:
        boxes = await page.on_elements(self.target, BOX)
        if None in boxes:
            raise StepFailed("unproven", f"{self.target} is in a frame, or has no box of its own")
        return self.of_matches([Reading(box) for box in boxes])

    def describe(self) -> str:
        return f"the box of {self.target}"
