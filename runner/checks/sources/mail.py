from typing import ClassVar, Literal

from runner.checks.matcher import as_text
from runner.checks.matching import has_phrase
from runner.checks.readers import App, Since
from runner.checks.reading import Reading
from runner.checks.source import Source
from runner.checks.step import Medium


class Mail(Source):
    """The mail that the app sent, to the address `to` or to any: a list of `from`, `to`, `subject`, `text`, `links`."""

    medium: ClassVar[Medium] = "app"
    lasting = False
    of: Literal["mail"] = "mail"
    to: str = ""
    since: Since = "action"

    async def read(self, app: App) -> Reading:
        sent = await app.mail(self.since)
        return Reading(
            [one for one in sent if not self.to or has_phrase(as_text(one["to"]), self.to, ignore_case=True)]
        )

    def describe(self) -> str:
        return f"the mail{f' to {self.to}' if self.to else ''} since the {self.since}"
