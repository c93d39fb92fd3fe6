"""The `Shell` through which sources read the last command or request, and the files."""

import asyncio
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import JsonValue

from runner.checks.outcome import StepFailed
from runner.checks.reading import Reading
from runner.http.responses import Response
from runner.shell.files import Files
from runner.shell.result import CommandResult

Last = CommandResult | Response | None
"""What the last command or request gave."""


def response_of(last: Last) -> Response | None:
    return next(reversed(last.responses), None) if isinstance(last, CommandResult) else last


@dataclass(frozen=True)
class ShellReader:
    last: Last
    files: Files

    async def output(self, stream: Literal["output", "stdout", "stderr"]) -> Reading:
        if isinstance(self.last, CommandResult):
            return self.last.reading(stream)
        if self.last is None or self.last.body is None or stream == "stderr":
            raise StepFailed("unproven", f"no command was run whose {stream} could be read")
        return self.last.reading

    async def response(self) -> Reading:
        response = response_of(self.last)
        if response is None or not response.is_exact:
            raise StepFailed("unproven", "there is no response to read; a `request` or `curl` gives one")
        parts: JsonValue = {"status": response.status, "headers": dict(response.headers), "body": response.body}
        return replace(response.reading, value=parts, complete=response.whole and response.body is not None)

    async def file(self, path: str) -> Reading:
        return await asyncio.to_thread(self.files.read, path)

    async def seconds(self) -> float:
        if self.last is None:
            raise StepFailed("unproven", "nothing was run that could be timed")
        return self.last.done.seconds if isinstance(self.last, CommandResult) else self.last.seconds
