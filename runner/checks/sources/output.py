from typing import ClassVar, Literal

from runner.checks.readers import Shell
from runner.checks.reading import Reading
from runner.checks.source import Source
from runner.checks.step import Medium


class Output(Source):
    """What the last command printed."""

    medium: ClassVar[Medium] = "command"
    lasting = False
    of: Literal["output"] = "output"
    stream: Literal["output", "stdout", "stderr"] = "stdout"

    async def read(self, shell: Shell) -> Reading:
        return await shell.output(self.stream)

    def describe(self) -> str:
        return f"its {self.stream}"
