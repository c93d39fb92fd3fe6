"""A context that is opened while the item before its own runs. It loads no page, so the app never hears of it."""

import asyncio
import contextlib

from runner.browser.context import ContextSettings, PageContext, Storage
from runner.browser.failures import playwright_error
from runner.browser.profile import Profile


class Spare:
    def __init__(self, settings: ContextSettings, storage: Storage, profile: Profile) -> None:
        self._made_for = settings, storage, profile
        self._opening = asyncio.create_task(self._open())

    async def take(self, settings: ContextSettings, storage: Storage, profile: Profile) -> PageContext | None:
        """None, and the context is closed, unless it is just what opening one now would give."""
        if not (context := await self._opening):
            return None
        if self._made_for == (settings, storage, profile):
            with contextlib.suppress(playwright_error()):  # Its process may have been killed meanwhile.
                await context.page.evaluate("0")
                return context
        await context.close()
        return None

    def abandon(self) -> None:
        """For when its browser is about to close."""
        self._opening.cancel()

    async def _open(self) -> PageContext | None:
        with contextlib.suppress(playwright_error()):
            return await PageContext.open(*self._made_for)
        return None
