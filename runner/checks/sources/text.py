from typing import Literal

from runner.checks.readers import Page
from runner.checks.reading import Reading
from runner.checks.source import Source, of_matches
from runner.checks.target import Target


class Text(Source):
    """The text that a person can see, of an element or of the whole page."""

    of: Literal["text"] = "text"
    target: Target | None = None
    all: bool = False
    """Give a list, with the text of each visible match."""

    async def read(self, page: Page) -> Reading:
        readings = await page.text(self.target)
        return of_matches(self.target, readings, as_list=self.all) if self.target else readings[0]

    def describe(self) -> str:
        return f"the text{'s' * self.all} of {self.target or 'the page'}"
