from typing import ClassVar, Literal

from runner.checks.readers import Shell
from runner.checks.reading import Reading
from runner.checks.source import Source
from runner.checks.step import Medium


class Output(Source):
    """What the last command printed. With `path` or `csv`, the data on stdout without the notices on stderr."""

    medium: ClassVar[Medium] = "command"
    lasting = False
    of: Literal["output"] = "output"
    stream: Literal["output", "stdout", "stderr"] = "output"

    async def read(self, shell: Shell) -> Reading:
        is_data = self.stream == "output" and (self.path or self.csv)
        return await shell.output("stdout" if is_data else self.stream)

    def describe(self) -> str:
        return f"its {self.stream}"
