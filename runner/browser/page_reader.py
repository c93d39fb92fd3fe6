"""The `Page` of `runner.checks.readers`: one look at the tab in front, without waiting."""

from typing import Literal
from urllib.parse import unquote, unquote_plus

from pydantic import JsonValue

from runner.browser import scripts
from runner.browser.events import saved
from runner.browser.failures import gist, playwright_error
from runner.browser.locators import Elements, Matches, Purpose
from runner.checks.outcome import StepFailed
from runner.checks.readers import Event, Since
from runner.checks.reading import Reading
from runner.checks.target import Target


class PageReader:
    def __init__(self, elements: Elements, action_began: float) -> None:
        self._elements = elements
        self._context = elements.window
        self._since = {"action": action_began, "start": 0.0}

    async def evaluate(self, script: str, argument: JsonValue = None) -> JsonValue:
        try:
            async with self._context.responsive():
                value: JsonValue = await self._context.page.evaluate(script, argument)
        except playwright_error() as error:
            raise StepFailed("unproven", f"the script failed: {gist(error)}") from None
        return value

    async def on_elements(self, target: Target, script: str, argument: JsonValue = None) -> list[JsonValue]:
        found = await self._matches(target, "", "none")
        locator = found.frame.locator(scripts.selector("matches", target.model_dump(exclude_defaults=True), ""))
        each = f"(elements, argument) => Promise.all(elements.map((element) => ({script})(element, argument)))"
        async with self._context.responsive():
            values: list[JsonValue] = await locator.evaluate_all(each, argument)
        return values

    async def text(self, target: Target | None) -> list[Reading]:
        if target:
            facts = (await self._matches(target, "", "text", typed=[])).facts
        else:
            texts = [
                await self._context.call("pageText", self._context.typed, frame=frame)
                for frame in await self._context.frames()
            ]
            facts = [["\n".join(version) for version in zip(*texts, strict=True)]]
        return [Reading(written, (drawn,), prose=True) for written, drawn in facts]

    async def property(self, target: Target, of: Literal["value", "attribute", "style"], name: str) -> list[Reading]:
        facts = (await self._matches(target, "value" if of == "value" else "", of, name=name)).facts
        if None in facts:
            raise StepFailed("unproven", f"`{name}` is not a CSS property")
        return [Reading(versions[0] if versions else None, tuple(versions[1:])) for versions in facts]

    async def url(self) -> Reading:
        return Reading(self._context.where, (unquote_plus(self._context.where), self._context.url))

    async def storage(self, area: Literal["localStorage", "sessionStorage", "cookie"]) -> Reading:
        entries: JsonValue
        if area == "cookie":
            entries = {cookie["name"]: unquote(cookie["value"]) for cookie in await self._context.context.cookies()}
        else:
            entries = await self.evaluate("(area) => ({...window[area]})", area)
        return Reading(entries, private=self._context.holds_secrets)

    async def requests(self, since: Since) -> list[Event]:
        return [
            {
                "method": one.request.method,
                "url": self._context.addresses.short(one.url),
                "body": (one.request.post_data_buffer or b"").decode(errors="replace"),
                "status": one.status,
                "response": "",
            }
            for one in self._context.traffic.exchanges
            if one.began >= self._since[since]
        ]

    async def console(self, since: Since) -> list[Event]:
        lines = (line for line in self._context.journal.console if line.at >= self._since[since])
        return [{"level": "error" if line.level == "uncaught" else line.level, "text": line.text} for line in lines]

    async def downloads(self, since: Since) -> list[Event]:
        started = [download for at, download in self._context.journal.downloads if at >= self._since[since]]
        async with self._context.responsive():
            files = [await saved(download) for download in started if not await download.failure()]
        return [{"name": file.name, "content": file.content} for file in files]

    async def _matches(self, target: Target, purpose: Purpose, fact: str, **options: object) -> Matches:
        found = await self._elements.read(target, purpose, fact, **options)
        if found.unscoped:
            raise StepFailed("missing", await self._elements.why_missing(target, purpose, found))
        return found
