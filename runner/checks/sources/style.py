from typing import Literal

from runner.checks.readers import Page
from runner.checks.reading import Reading
from runner.checks.source import ElementSource


class Style(ElementSource):
    """A computed CSS property of an element."""

    of: Literal["style"] = "style"
    name: str

    async def read(self, page: Page) -> Reading:
        return self.of_matches(await page.property(self.target, "style", self.name))

    def describe(self) -> str:
        return f"the {self.name} style of {self.target}"
