from typing import ClassVar, Literal

from runner.checks.readers import Shell
from runner.checks.reading import Reading
from runner.checks.source import Source
from runner.checks.step import Medium


class Duration(Source):
    """The seconds that the last command or `request` took. For a page, use `within_seconds`."""

    medium: ClassVar[Medium] = "command"
    lasting = False
    of: Literal["duration"] = "duration"

    async def read(self, shell: Shell) -> Reading:
        return Reading(round(await shell.seconds(), 3))

    def describe(self) -> str:
        return "the time that it took, in seconds,"
