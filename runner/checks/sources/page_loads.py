from typing import Literal

from runner.checks.readers import Page, Since
from runner.checks.reading import Reading
from runner.checks.source import Source


class PageLoads(Source):
    """The URLs that were loaded as whole pages. It equals [] where something is done "without a reload"."""

    lasting = False
    of: Literal["page_loads"] = "page_loads"
    since: Since = "action"

    async def read(self, page: Page) -> Reading:
        return Reading([one["url"] for one in await page.requests(self.since) if one["loads_page"]])

    def describe(self) -> str:
        return f"the full page loads since the {self.since}"
