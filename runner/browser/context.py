"""One browser context, and the tab of it that is in front."""

from __future__ import annotations

import asyncio
import contextlib
import json
import re
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from runner.browser import scripts
from runner.browser.addresses import Addresses
from runner.browser.event_log import EventLog
from runner.browser.failures import gist, playwright_error
from runner.browser.network import Traffic
from runner.checks.outcome import StepFailed

if TYPE_CHECKING:
    from playwright.async_api import Browser, BrowserContext, Frame, Page, StorageState, ViewportSize

DESKTOP: ViewportSize = {"width": 1280, "height": 800}
# The longest timers that are waited for. An action must not outwait a toast; an absence must outwait a late error.
_BRIEF_MS, _THOROUGH_MS = 500, 2500
_SLICE = 0.1
_INTERRUPTED = re.compile(r"context was destroyed|navigation|Cannot find context|frame was detached", re.IGNORECASE)


@dataclass(frozen=True)
class Storage:
    """Cookies, localStorage and IndexedDB; and the sessionStorage of the app's origin."""

    lasting: StorageState | None = field(default=None, repr=False)
    session: dict[str, str] = field(default_factory=dict, repr=False)


class PageContext:
    def __init__(self, context: BrowserContext, addresses: Addresses, long_polls: set[str]) -> None:
        self.context = context
        self.addresses = addresses
        self.timeouts = addresses.site.config.timeouts
        self.redact = addresses.site.processes.redactor
        self.journal = EventLog(context)
        self.traffic = Traffic(context, addresses, long_polls)
        self.page: Page
        self.typed: list[str] = []
        """What the Check put into fields, which therefore does not count as shown."""
        self.tracing = False
        self.holds_secrets = bool(addresses.site.app.headers)
        self._session_storage: dict[str, str] = {}

    @classmethod
    async def open(cls, browser: Browser, addresses: Addresses, long_polls: set[str], storage: Storage) -> PageContext:
        context = await browser.new_context(
            viewport=DESKTOP,
            locale="en-US",
            storage_state=storage.lasting,
            permissions=["clipboard-read", "clipboard-write"],
            ignore_https_errors=not addresses.site.app.headers and "//localhost" in addresses.base,
        )
        window = cls(context, addresses, long_polls)
        window._session_storage = storage.session
        context.set_default_timeout(window.timeouts.expect * 1000)
        context.set_default_navigation_timeout(window.timeouts.navigation * 1000)
        await context.add_init_script(scripts.source())
        window.page = await context.new_page()
        return window

    @property
    def url(self) -> str:
        return "" if self.page.url == "about:blank" else self.page.url

    @property
    def where(self) -> str:
        return self.addresses.short(self.url)

    @property
    def status(self) -> int:
        """Of the document in front."""
        address = self.url.partition("#")[0]
        pages = [one for one in self.traffic.exchanges if one.status and one.status // 100 != 3 and one.is_page]
        same = [one for one in pages if one.url == address] or pages
        return same[-1].status or 200 if same else 200

    def quote(self, text: str, limit: int = 80) -> str:
        """The page's words, fit for a message."""
        words = " ".join(self.redact(text).split())
        return f'"{words[:limit]}…"' if len(words) > limit else f'"{words}"'

    async def goto(self, url: str) -> None:
        entries, self._session_storage = self._session_storage, {}
        async with contextlib.AsyncExitStack() as once:
            if entries:
                restore = f"if (top === window) Object.assign(sessionStorage, {json.dumps(entries)})"
                await once.enter_async_context(await self.page.add_init_script(restore))
            await self.page.goto(url, wait_until="commit")

    @contextlib.asynccontextmanager
    async def responsive(self) -> AsyncIterator[None]:
        """Playwright waits for ever on a page that is stuck in a loop."""
        try:
            async with asyncio.timeout(self.timeouts.navigation):
                yield
        except TimeoutError:
            raise StepFailed("timeout", f"{self.where} did not respond for {self.timeouts.navigation:g} s") from None

    async def call(self, function: str, *arguments: object, frame: Frame | None = None) -> Any:
        """Calls the page library; again in the next document, if this one is replaced meanwhile."""
        async with self.responsive():
            while True:
                try:
                    return await (frame or self.page).evaluate(scripts.CALL, [function, *arguments])
                except playwright_error() as error:
                    if self._leave_closed_tab() or (frame and frame.is_detached()):
                        frame = None
                    elif not _INTERRUPTED.search(gist(error)):
                        raise

    async def frames(self) -> list[Frame]:
        """The page itself, then the frames in it that can be seen."""
        shown = [self.page.main_frame]
        for frame in self.page.frames[1:]:
            if frame.url and frame.parent_frame in shown and not frame.url.startswith("chrome-error"):
                with contextlib.suppress(playwright_error()):
                    async with self.responsive():
                        if await (await frame.frame_element()).evaluate(scripts.CALL_ON_ELEMENT, ["isShown"]):
                            shown.append(frame)
        return shown

    async def rests(self, thorough: bool = False) -> bool:
        """Waits a moment. Whether requests, short timers and animations have all ended."""
        if not await self.traffic.ends(thorough, _SLICE):
            return False
        requests = len(self.traffic.exchanges)
        horizon = min(_THOROUGH_MS if thorough else _BRIEF_MS, self.timeouts.expect * 1000)
        own = [frame for frame in self.page.frames[1:] if self.addresses.is_own(frame.url) or "srcdoc" in frame.url]
        for frame in (None, *own):
            if not await self.call("quiet", horizon, _SLICE * 1000, frame=frame):
                return False
        return requests == len(self.traffic.exchanges)

    async def stirrings(self, thorough: bool = False) -> AsyncIterator[None]:
        """Yields each time that the page is found still at work, until it rests or has had its time."""
        began = time.monotonic()
        allowed = self.timeouts.expect * (2.1 if thorough else 1)
        deadline = began + allowed
        while not await self.rests(thorough):
            now = time.monotonic()
            if self.traffic.is_loading(thorough):
                deadline = min(now, began + self.timeouts.navigation) + allowed
            if now > deadline:
                return
            yield

    async def settle(self, thorough: bool = False) -> None:
        async for _ in self.stirrings(thorough):
            pass

    async def storage(self) -> Storage:
        async with self.responsive():
            own = self.addresses.is_own(self.url)
            session = await self.page.evaluate("({...sessionStorage})") if own else {}
            return Storage(await self.context.storage_state(indexed_db=True), session)

    async def has_storage(self) -> bool:
        return bool(
            await self.context.cookies()
            or await self.call("stored", "localStorage", "")
            or await self.call("stored", "sessionStorage", "")
        )

    async def keep_secret(self) -> None:
        """A credential is about to be used: whatever was traced is dropped, and no more is."""
        self.holds_secrets = True
        if self.tracing:
            self.tracing = False
            await self.context.tracing.stop()

    async def close(self) -> None:
        with contextlib.suppress(playwright_error(), TimeoutError):
            async with asyncio.timeout(3):
                await self.context.close()

    def _leave_closed_tab(self) -> bool:
        """A popup that closes itself gives way to the tab that opened it."""
        others = [page for page in self.context.pages if not page.is_closed()] if self.page.is_closed() else []
        self.page = others[0] if others else self.page
        return bool(others)
