from typing import Literal

from runner.checks.readers import Page, Since
from runner.checks.reading import Reading
from runner.checks.source import Source


class Console(Source):
    """The lines that the page logged, as a list of texts."""

    lasting = False
    of: Literal["console"] = "console"
    level: Literal["", "error", "warning", "info", "log", "debug"] = ""
    since: Since = "action"

    async def read(self, page: Page) -> Reading:
        return Reading([line["text"] for line in await page.console(self.since) if self.level in ("", line["level"])])

    def describe(self) -> str:
        return f"the console's {self.level or 'line'}s since the {self.since}"
