from typing import ClassVar, Literal

from runner.checks.readers import App, Since
from runner.checks.reading import Reading
from runner.checks.source import Source
from runner.checks.step import Medium


class Log(Source):
    """What the app's services, or the one that `service` names, have printed."""

    medium: ClassVar[Medium] = "app"
    lasting = False
    of: Literal["log"] = "log"
    service: str = ""
    since: Since = "action"

    async def read(self, app: App) -> Reading:
        return await app.log(self.service, self.since)

    def describe(self) -> str:
        return f"the log of {self.service or 'the app'} since the {self.since}"
