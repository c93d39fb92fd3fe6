from typing import Literal

from runner.checks.readers import Page
from runner.checks.reading import Reading
from runner.checks.source import Source
from runner.checks.target import Target


class Count(Source):
    """How many visible elements match."""

    of: Literal["count"] = "count"
    target: Target

    async def read(self, page: Page) -> Reading:
        return await page.count(self.target)

    def describe(self) -> str:
        return f"the count of {self.target}"
