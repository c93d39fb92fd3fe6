from typing import Literal

from runner.checks.outcome import StepFailed
from runner.checks.readers import Page, Since
from runner.checks.reading import Reading
from runner.checks.source import Source


class Download(Source):
    """The content or the name of the last file that the page downloaded."""

    lasting = False
    of: Literal["download"] = "download"
    part: Literal["content", "name"] = "content"
    since: Since = "action"

    async def read(self, page: Page) -> Reading:
        if not (files := await page.downloads(self.since)):
            raise StepFailed("false", "nothing was downloaded")
        return Reading(files[-1][self.part], complete=self.part == "name" or bool(files[-1]["complete"]))

    def describe(self) -> str:
        return "the downloaded file" + ("'s name" if self.part == "name" else "")
