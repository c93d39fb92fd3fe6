from typing import Literal

from runner.checks.readers import Page
from runner.checks.reading import Reading
from runner.checks.source import ElementSource


class Value(ElementSource):
    """What a field holds."""

    of: Literal["value"] = "value"

    async def read(self, page: Page) -> Reading:
        return self.of_matches(await page.property(self.target, "value", ""))

    def describe(self) -> str:
        return f"the value of {self.target}"
