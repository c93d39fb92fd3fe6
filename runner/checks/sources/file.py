from typing import ClassVar, Literal

from runner.checks.readers import Shell
from runner.checks.reading import Reading
from runner.checks.source import Source
from runner.checks.step import Medium


class File(Source):
    """The text of a file of the checkout."""

    medium: ClassVar[Medium] = "command"
    of: Literal["file"] = "file"
    file: str

    async def read(self, shell: Shell) -> Reading:
        return await shell.file(self.file)

    def describe(self) -> str:
        return self.file
