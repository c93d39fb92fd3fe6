"""What sources may ask of a page, the shell and the app. Each call raises StepFailed where it has no answer."""

from collections.abc import Mapping
from typing import Literal, Protocol

from pydantic import JsonValue

from runner.checks.reading import Reading
from runner.checks.target import Target

Since = Literal["action", "start"]
"""From when the last action began, or from the start of the Check."""
Event = dict[str, JsonValue]


class Page(Protocol):
    """One look at an actor's current tab, without waiting. A container that is not there is `missing`."""

    async def evaluate(self, script: str, argument: JsonValue = None) -> JsonValue:
        """The result of the JavaScript function `(argument) => …`. Its exception is `unproven`."""

    async def on_elements(self, target: Target, script: str, argument: JsonValue = None) -> list[JsonValue]:
        """The result of `(element, argument) => …` for each visible match, run in the frame that holds it."""

    async def count(self, target: Target) -> Reading:
        """Of the visible matches."""

    async def text(self, target: Target | None) -> list[Reading]:
        """Of each visible match, or of the whole page."""

    async def property(self, target: Target, of: Literal["value", "attribute", "style"], name: str) -> list[Reading]:
        """Of each visible match. An attribute that is not set reads as None."""

    async def url(self) -> Reading:
        """Its path, query and fragment."""

    async def storage(self, area: Literal["localStorage", "sessionStorage", "cookie"]) -> Reading:
        """An object of all entries."""

    async def requests(self, since: Since) -> list[Event]:
        """`method`, `url` (from its path on, if it is the app's), `body`, `status`, `response` and `loads_page`."""

    async def console(self, since: Since) -> list[Event]:
        """`level` and `text`."""

    async def downloads(self, since: Since) -> list[Event]:
        """`name`, `content` (a text) and whether that is `complete`."""


class Shell(Protocol):
    async def output(self, stream: Literal["output", "stdout", "stderr"]) -> Reading:
        """Of the last command."""

    async def response(self) -> Reading:
        """To the last request or `curl`: an object of `status`, `headers` (in lower case) and `body` (a text).

        Its spellings, and whether it is complete, are those of the body.
        """

    async def file(self, path: str) -> Reading:
        """Its text."""

    async def seconds(self) -> float:
        """How long the last command or request took, without the set-up before it."""


class App(Protocol):
    async def log(self, service: str, since: Since) -> Reading:
        """What one service, or each, has printed."""

    async def mail(self, since: Since) -> list[Event]:
        """`from`, `to`, `subject`, `text` and `links`."""


KeptValues = Mapping[str, Reading]
