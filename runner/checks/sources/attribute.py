from typing import Literal

from runner.checks.readers import Page
from runner.checks.reading import Reading
from runner.checks.source import ElementSource


class Attribute(ElementSource):
    """An attribute of an element, or null."""

    of: Literal["attribute"] = "attribute"
    name: str

    async def read(self, page: Page) -> Reading:
        return self.of_matches(await page.property(self.target, "attribute", self.name))

    def describe(self) -> str:
        return f"the {self.name} attribute of {self.target}"
