from typing import Literal

from runner.checks.readers import Page
from runner.checks.reading import Reading
from runner.checks.source import Source


class Title(Source):
    """The page's title."""

    of: Literal["title"] = "title"

    async def read(self, page: Page) -> Reading:
        return Reading(await page.evaluate("() => document.title"), prose=True)

    def describe(self) -> str:
        return "the title"
