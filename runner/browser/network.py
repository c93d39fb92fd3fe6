"""The requests of one browser context, and which of them are still worth waiting for."""

from __future__ import annotations

import asyncio
import contextlib
import re
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from runner.browser.addresses import Addresses, route_of

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Request, Response

_ENDLESS_KINDS = ("eventsource", "websocket", "media", "ping")
_PAGE_KINDS = ("document", "script", "stylesheet")
_SURELY_POLLS = re.compile(r"long[-_]?poll|transport=polling|sockjs|_hmr|livereload|message-bus|\bpoll\b", re.I)
_MAYBE_POLLS = re.compile(r"poll|stream|events|updates|changes|subscri|listen|watch|wait|notif|\b(live|sse|comet)\b")
_POLL_SECONDS = 1.0
_STREAM_SECONDS = 0.5
_THIRD_PARTY_SECONDS = 2.0


@dataclass(eq=False)
class Exchange:
    request: Request
    provoked: bool
    """It followed something that the Check did to the page, rather than its loading."""
    began: float = field(default_factory=time.monotonic)
    status: int | None = None
    reason: str = ""
    answered_after: float = 0
    has_length: bool = False
    streams: bool = False
    failure: str = ""

    @property
    def url(self) -> str:
        return self.request.url

    @property
    def writes(self) -> bool:
        return self.request.method not in ("GET", "HEAD", "OPTIONS")

    @property
    def age(self) -> float:
        return time.monotonic() - self.began

    @property
    def is_page(self) -> bool:
        """It loads a tab's own document."""
        try:
            return self.request.is_navigation_request() and self.request.frame.parent_frame is None
        except Exception:  # Playwright knows no frame yet for the first request of a new tab
            return True


class Traffic:
    def __init__(self, context: BrowserContext, addresses: Addresses, long_polls: set[str]) -> None:
        self.exchanges: list[Exchange] = []
        self.provoked = False
        self._addresses = addresses
        self._timeouts = addresses.site.config.timeouts
        self._long_polls = long_polls
        self._open: dict[Request, Exchange] = {}
        self._changed = asyncio.Event()
        context.on("request", self._begin)
        context.on("response", self._answer)
        context.on("requestfinished", self._end)
        context.on("requestfailed", self._end)

    def label(self, exchange: Exchange) -> str:
        return f"{exchange.request.method} {self._addresses.short(exchange.url)}"

    async def ends(self, thorough: bool, within: float) -> bool:
        """Whether every request that is worth waiting for ends in this many seconds."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(within):
                while self._awaited(thorough):
                    self._changed.clear()
                    await self._changed.wait()
        return not self._awaited(thorough)

    def is_loading(self, thorough: bool) -> bool:
        """Something is under way that deserves `timeouts.navigation`: the page's own code, or a write."""
        awaited = self._awaited(thorough)
        return any(self._patience(exchange, thorough) >= self._timeouts.navigation for exchange in awaited)

    def unanswered(self) -> list[Exchange]:
        """The app's requests that were waited for in vain, long polls aside."""
        return [
            exchange
            for exchange in self._open.values()
            if exchange.status is None
            and exchange.request.resource_type in ("fetch", "xhr", *_PAGE_KINDS)
            and exchange.age >= self._patience(exchange, thorough=True)
            and not self._addresses.is_third_party(exchange.url)
            and not self._may_poll(exchange)
        ]

    def _awaited(self, thorough: bool) -> list[Exchange]:
        for exchange in self._open.values():
            if exchange.age > self._timeouts.expect and self._may_poll(exchange):
                self._long_polls.add(route_of(exchange.url))
        return [exchange for exchange in self._open.values() if exchange.age < self._patience(exchange, thorough)]

    def _patience(self, exchange: Exchange, thorough: bool) -> float:
        kind, expect = exchange.request.resource_type, self._timeouts.expect
        if exchange.streams or kind in _ENDLESS_KINDS or not exchange.url.startswith("http"):
            return 0
        if self._addresses.is_third_party(exchange.url):
            return expect if kind in ("fetch", "xhr") else min(expect, _THIRD_PARTY_SECONDS)
        if kind in _PAGE_KINDS:
            return self._timeouts.navigation
        if kind == "fetch" and exchange.status:
            # A body that the page does not read never ends. The page itself waits for one that it reads whole.
            return exchange.answered_after + (_STREAM_SECONDS if thorough and not exchange.has_length else 0)
        if _SURELY_POLLS.search(exchange.url) or route_of(exchange.url) in self._long_polls:
            return min(expect, _POLL_SECONDS)
        if not thorough or exchange.status is not None or self._may_poll(exchange):
            return expect
        return self._timeouts.navigation if exchange.writes else 2 * expect

    def _may_poll(self, exchange: Exchange) -> bool:
        named = _SURELY_POLLS.search(exchange.url) or (
            _MAYBE_POLLS.search(route_of(exchange.url)) and not exchange.writes
        )
        return bool(named) and exchange.request.resource_type not in _PAGE_KINDS

    def _begin(self, request: Request) -> None:
        self._open[request] = Exchange(request, self.provoked)
        self.exchanges.append(self._open[request])

    def _answer(self, response: Response) -> None:
        if not (exchange := self._open.get(response.request)):
            return
        exchange.status, exchange.reason = response.status, response.status_text
        exchange.answered_after, exchange.has_length = exchange.age, "content-length" in response.headers
        exchange.streams = "event-stream" in response.headers.get("content-type", "")
        if exchange.is_page and not 300 <= response.status < 400:
            # The end of a request is never reported once its document has been replaced.
            self._open = {request: other for request, other in self._open.items() if other.began >= exchange.began}
        self._changed.set()

    def _end(self, request: Request) -> None:
        if exchange := self._open.pop(request, None):
            exchange.failure = request.failure or ""
        self._changed.set()
