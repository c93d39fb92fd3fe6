from dataclasses import replace
from typing import ClassVar, Literal

from runner.checks.readers import Shell
from runner.checks.reading import Reading
from runner.checks.source import Source
from runner.checks.step import Medium


class Response(Source):
    """The body, the status or the headers (an object, in lower case) of the answer to the last `request` or `curl`."""

    medium: ClassVar[Medium] = "command"
    lasting = False
    of: Literal["response"] = "response"
    part: Literal["body", "status", "headers"] = "body"

    async def read(self, shell: Shell) -> Reading:
        response = await shell.response()
        assert isinstance(response.value, dict)
        value = response.value[self.part]
        return replace(response, value=value) if self.part == "body" else Reading(value)

    def describe(self) -> str:
        return f"the response's {self.part}"
