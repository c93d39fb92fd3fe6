from dataclasses import replace
from typing import Literal

from runner.checks.readers import Page
from runner.checks.reading import Reading
from runner.checks.source import Source


class Storage(Source):
    """The entry or cookie that `key` names, or null. Without a key, an object of all of them."""

    of: Literal["storage"] = "storage"
    area: Literal["localStorage", "sessionStorage", "cookie"] = "localStorage"
    key: str = ""

    async def read(self, page: Page) -> Reading:
        entries = await page.storage(self.area)
        assert isinstance(entries.value, dict)
        return replace(entries, value=entries.value.get(self.key)) if self.key else entries

    def describe(self) -> str:
        return f"the {self.area} {self.key}".strip()
