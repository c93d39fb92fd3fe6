"""Where a browser item starts: with clean storage, or where the item that it builds on ended."""

import asyncio
import contextlib
from dataclasses import dataclass

from runner.browser.browser import Browser
from runner.browser.session import Bookmark, BrowserSession
from runner.checks.check import Check, Step
from runner.errors import EnvironmentFault

_CLOSING_SECONDS = 3


@dataclass(frozen=True)
class Start:
    tab: BrowserSession
    to_repeat: tuple[Step, ...] = ()
    fresh: str = ""
    """The fresh value of the item that it builds on, whose data it may name."""


class Pages:
    def __init__(self, browser: Browser) -> None:
        self.built_on: set[int] = set()
        """The items whose last page a later item needs."""
        self.trace = False
        self._browser = browser
        self._open: dict[int, Start] = {}
        self._bookmarks: dict[int, tuple[Bookmark, str]] = {}

    async def enter(self, check: Check, label: str) -> Start:
        if check.builds_on in self._open:
            start = self._open.pop(check.builds_on)
            start.tab.continue_with(check, label)
            return start
        if check.builds_on in self._bookmarks:
            bookmark, fresh = self._bookmarks[check.builds_on]
            return Start(await self._browser.new_session(check, label, resume=bookmark, trace=self.trace), fresh=fresh)
        return Start(await self._browser.new_session(check, label, trace=self.trace), check.prelude)

    async def leave(self, index: int, tab: BrowserSession, fresh: str, *, usable: bool) -> None:
        with contextlib.suppress(TimeoutError, EnvironmentFault):
            async with asyncio.timeout(_CLOSING_SECONDS):
                if not (usable and index in self.built_on):
                    await tab.close()
                    return
                # Repeating its actions would change the data twice. Other pages are best rebuilt by repeating them.
                if tab.changed_server_data:
                    self._bookmarks[index] = await tab.bookmark(), fresh
                if earlier := self._open.get(index):
                    await earlier.tab.close()
                self._open[index] = Start(tab, fresh=fresh)

    async def forget(self, *, data_was_reset: bool) -> None:
        """The code or the data changed, so pages that are still open are stale."""
        while self._open:
            index, start = self._open.popitem()
            await self.leave(index, start.tab, start.fresh, usable=False)
        if data_was_reset:
            self._bookmarks.clear()
            await self._browser.forget_sessions()
