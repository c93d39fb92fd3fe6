"""The `Page` of `runner.checks.readers`: one look at the tab in front, without waiting, in its two readings."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import unquote, unquote_plus

from pydantic import JsonValue

from runner.browser import scripts
from runner.browser.addresses import route_of
from runner.browser.context import PageContext
from runner.browser.failures import gist, playwright_error
from runner.browser.locators import Matches, Purpose, as_json, find, why_missing
from runner.browser.network import Exchange
from runner.browser.record import ActionRecord
from runner.checks.outcome import StepFailed
from runner.checks.readers import Event, Since
from runner.checks.reading import Reading
from runner.checks.target import Target
from runner.system.files import MAX_FILE_BYTES
from runner.system.links import read_unlinked

if TYPE_CHECKING:
    from playwright.async_api import Download

Text = Mapping[str, Any]
"""As `visibleText` in js/text.js gives it."""


def text_reading(text: Text, *, match_case: bool = False) -> Reading:
    """Narrow: what is painted, uncovered and not cut off. Wide: all that is painted."""
    wide = () if text["written"] == text["sure"] else (text["written"],)
    if match_case:  # Then what counts is how it is drawn.
        return Reading(text["drawn"], wide=wide, prose=True)
    return Reading(text["sure"], (text["drawn"],), wide, prose=True)


@dataclass(frozen=True)
class PageReader:
    context: PageContext
    action: ActionRecord
    expected: str = ""
    """What the value will be compared with, so that a colour or a URL can be spelt in the same notation."""

    async def evaluate(self, script: str, argument: JsonValue = None) -> JsonValue:
        try:
            async with self.context.responsive():
                value: JsonValue = await self.context.page.evaluate(script, argument)
        except playwright_error() as error:
            raise StepFailed("unproven", f"the script failed: {gist(error)}") from None
        return value

    async def on_elements(self, target: Target, script: str, argument: JsonValue = None) -> list[JsonValue]:
        found = await self._matches(target, "", "none")
        each = f"(elements, argument) => Promise.all(elements.map((element) => ({script})(element, argument)))"
        try:
            async with self.context.responsive():
                locator = found.frame.locator(scripts.selector("matches", as_json(target), ""))
                values: list[JsonValue] = await locator.evaluate_all(each, argument)
        except playwright_error() as error:
            raise StepFailed("unproven", f"{target} could not be read: {gist(error)}") from None
        return values

    async def count(self, target: Target) -> Reading:
        exposures = [fact["exposure"] for fact in (await self._matches(target, "", "exposure")).facts]
        if exposures and "shown" not in exposures:
            raise StepFailed("unproven", f"all {len(exposures)} of {target} are covered, or draw nothing")
        return Reading(len(exposures))

    async def page_text(self, phrase: str = "") -> Text:
        """Of all frames that can be seen, without what the Check typed. With a phrase, `sure` is good only for that."""
        options = {"typed": self.action.typed, "careful": True, "hovering": self.action.hovers, "for": phrase}
        texts = []
        for frame in await self.context.frames():
            text = await self.context.call("pageText", options, frame=frame)
            with contextlib.suppress(playwright_error()):
                holder = await frame.frame_element() if frame.parent_frame else None
                if holder and await holder.evaluate(scripts.CALL_ON_ELEMENT, ["exposureOf"]) != "shown":
                    text |= {"sure": "", "drawn": "", "obstacles": ["covered"]}
            texts.append(text)
        return joined(texts)

    async def text(self, target: Target | None) -> list[Reading]:
        if not target:
            return [text_reading(await self.page_text())]
        texts = (await self._matches(target, "", "text")).facts
        # Words that are left of a long title still tell it from another, but a gap is no value.
        return [
            Reading(text["sure"], (text["drawn"],), (text["written"],), complete=False, prose=True)
            if text["obstacles"] and (text["obstacles"] != ["cut off"] or not re.search(r"\w", text["sure"]))
            else text_reading(text)
            for text in texts
        ]

    async def property(self, target: Target, of: Literal["value", "attribute", "style"], name: str) -> list[Reading]:
        purpose: Purpose = "value" if of == "value" else ""
        facts = (await self._matches(target, purpose, of, name=name, expected=self.expected)).facts
        if None in facts:
            raise StepFailed("unproven", f"`{name}` is not a CSS property")
        return [Reading(versions[0] if versions else None, tuple(versions[1:])) for versions in facts]

    async def url(self) -> Reading:
        short, url = self.context.where, self.context.url
        versions = [short, unquote_plus(short), re.sub(r"^/(#!?)?(?=/)|#/?$", "", short)]
        versions += [url] if "://" in self.expected else []
        # "Leads to /login" is true of /login?next=/cart; "resets the URL to /list" is not true of /list?page=2.
        if route_of(url) != route_of(self.action.url):
            versions += [version.partition("?")[0] for version in versions]
        versions += [re.sub(r"(?<=[^/])/?(?=\?|$)", end, version, count=1) for version in versions for end in ("", "/")]
        return Reading(short, tuple(dict.fromkeys(versions[1:])))

    async def storage(self, area: Literal["localStorage", "sessionStorage", "cookie"]) -> Reading:
        entries: JsonValue
        if area == "cookie":
            entries = {cookie["name"]: unquote(cookie["value"]) for cookie in await self.context.playwright.cookies()}
        else:
            entries = await self.evaluate("(area) => ({...window[area]})", area)
        return Reading(entries, private=self.context.holds_secrets)

    async def requests(self, since: Since) -> list[Event]:
        return [
            {
                "method": one.request.method,
                "url": self.context.addresses.short(one.url),
                "body": one.body,
                "status": one.status,
                "loads_page": one.is_page,
                "response": await self._response_text(one),
            }
            for one in list(self.context.traffic.exchanges)
            if one.began >= self._time(since)
        ]

    async def console(self, since: Since) -> list[Event]:
        lines = (line for line in self.context.events.console if line.at >= self._time(since))
        return [{"level": "error" if line.level == "uncaught" else line.level, "text": line.text} for line in lines]

    async def downloads(self, since: Since) -> list[Event]:
        started = [download for at, download in self.context.events.downloads if at >= self._time(since)]
        async with self.context.responsive():
            return [await _saved(download) for download in started if not await download.failure()]

    def _time(self, since: Since) -> float:
        return self.action.events_since if since == "action" else self.action.check_began

    async def _matches(self, target: Target, purpose: Purpose, fact: str, **options: object) -> Matches:
        found = await find(self.context, target, purpose, fact, **options)
        if found.unscoped:
            raise StepFailed("missing", await why_missing(self.context, target, purpose, found))
        return found

    async def _response_text(self, exchange: Exchange) -> str | None:
        """Of a request that the page's code made, once all of it has come."""
        response = exchange.request.existing_response
        if exchange.text is None and response and exchange.has_ended and exchange.is_data:
            with contextlib.suppress(playwright_error()):  # Chromium drops it with the document that asked.
                async with self.context.responsive():
                    exchange.text = (await response.body()).decode(errors="replace")
        return exchange.text


def joined(texts: Sequence[Text]) -> Text:
    whole: dict[str, Any] = {name: "\n".join(text[name] for text in texts) for name in ("written", "sure", "drawn")}
    return whole | {
        name: list(dict.fromkeys(one for text in texts for one in text[name])) for name in ("obstacles", "errors")
    }


async def _saved(download: Download) -> Event:
    content = read_unlinked(await download.path(), MAX_FILE_BYTES) or b""  # The code under test can write there.
    text = content.decode("utf-8-sig", errors="replace")
    return {"name": download.suggested_filename, "content": text, "complete": len(content) < MAX_FILE_BYTES}
