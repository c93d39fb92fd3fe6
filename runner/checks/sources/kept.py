from typing import ClassVar, Literal

from runner.checks.outcome import StepFailed
from runner.checks.readers import KeptValues
from runner.checks.reading import Reading
from runner.checks.source import Source
from runner.checks.step import Medium


class Kept(Source):
    """A value that an earlier `read` kept."""

    medium: ClassVar[Medium] = "kept"
    of: Literal["kept"] = "kept"
    name: str

    async def read(self, kept: KeptValues) -> Reading:
        if self.name not in kept:
            raise StepFailed("unproven", f"no value was kept as `{self.name}`")
        return kept[self.name]

    def describe(self) -> str:
        return f"{{{{{self.name}}}}}"
