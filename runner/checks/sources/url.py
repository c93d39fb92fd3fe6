from typing import Literal

from runner.checks.readers import Page
from runner.checks.reading import Reading
from runner.checks.source import Source


class Url(Source):
    """The page's path, query and fragment."""

    of: Literal["url"] = "url"

    async def read(self, page: Page) -> Reading:
        return await page.url()

    def describe(self) -> str:
        return "the URL"
