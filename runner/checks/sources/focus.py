from typing import Literal

from runner.checks.readers import Page
from runner.checks.reading import Reading
from runner.checks.source import Source

FOCUSED = """() => {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  if (!element || element === document.body) return "";
  const labels = element.ariaLabelledByElements?.length ? element.ariaLabelledByElements : element.labels ?? [];
  const labelled = [...labels].map(label => label.innerText).join(" ");
  return (element.ariaLabel || labelled || element.innerText || element.placeholder || element.title || "").trim();
}"""


class Focus(Source):
    """The label or text of the element that has the keyboard's focus; empty if none has."""

    of: Literal["focus"] = "focus"

    async def read(self, page: Page) -> Reading:
        return Reading(await page.evaluate(FOCUSED), prose=True)

    def describe(self) -> str:
        return "the name of the focused element"
