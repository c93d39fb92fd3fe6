"""Contexts that are opened before their items run. They load no page, so the app never hears of them."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from runner.browser.context import PageContext, Storage
from runner.browser.failures import playwright_error
from runner.browser.profile import Profile
from runner.errors import EnvironmentFault

Opening = asyncio.Task[PageContext | None]


class Spares:
    def __init__(self, open_context: Callable[[Storage, Profile], Awaitable[PageContext]]) -> None:
        self._open_context = open_context
        self._all: list[tuple[Storage, Profile, Opening]] = []

    def __len__(self) -> int:
        return len(self._all)

    def add(self, storage: Storage, profile: Profile) -> None:
        """They open one after another, so that the first is ready soon."""
        earlier = self._all[-1][2] if self._all else None
        self._all.append((storage, profile, asyncio.create_task(self._open(storage, profile, earlier))))

    async def take(self, storage: Storage, profile: Profile) -> PageContext | None:
        """One that is just what opening a context now would give. If there is none, the oldest is dropped."""
        if not self._all:
            return None
        spare = next((one for one in self._all if one[:2] == (storage, profile)), self._all[0])
        self._all.remove(spare)
        if not (context := await spare[2]):
            return None
        if spare[:2] == (storage, profile):
            with contextlib.suppress(playwright_error()):  # Its process may have been killed meanwhile.
                await context.page.evaluate("0")
                return context
        await context.close()
        return None

    async def opened(self) -> None:
        if self._all:
            await asyncio.wait([opening for _, _, opening in self._all])

    def abandon(self) -> None:
        """For when their browser is about to close."""
        while self._all:
            self._all.pop()[2].cancel()

    async def _open(self, storage: Storage, profile: Profile, earlier: Opening | None) -> PageContext | None:
        if earlier:
            await asyncio.wait([earlier])
            if earlier.cancelled() or not earlier.result():  # Then this one would fail too, and as slowly.
                return None
        with contextlib.suppress(playwright_error(), TimeoutError, EnvironmentFault):
            context = await self._open_context(storage, profile)
            await context.devtools()
            return context
        return None
