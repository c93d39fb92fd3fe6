"""The pages that a plan names, fetched while the model reads. Each goes with the next message after it."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterable
from typing import Any

# For the first page, which waits for set-up, the app's start and the items that rules read.
_SECONDS_FOR_THE_APP = 3
_SECONDS_FOR_THE_REST = 10


class FirstPages:
    def __init__(self, routes: Iterable[str], visit: Callable[[str], Coroutine[Any, Any, str]]) -> None:
        self._due = time.monotonic() + _SECONDS_FOR_THE_APP
        self._unshown = {route: asyncio.create_task(visit(route)) for route in routes}

    @property
    def coming(self) -> list[str]:
        return list(self._unshown)

    async def in_a_moment(self) -> list[str]:
        """All of them if the app is up, since one more turn to ask for them would take longer. Otherwise none."""
        if visits := self._unshown.values():
            left = self._due - time.monotonic()
            done, _ = await asyncio.wait(visits, timeout=left, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait(visits, timeout=_SECONDS_FOR_THE_REST if done else 0)
        return self.arrived()

    def arrived(self) -> list[str]:
        """Those that are there now, and have not been shown."""
        return [self._unshown.pop(route).result() for route in self.coming if self._unshown[route].done()]

    async def take(self, route: str) -> str:
        """One of those that are coming."""
        return await self._unshown.pop(route)

    async def finish(self) -> None:
        """To cancel a visit would be to cancel the app's start."""
        await asyncio.gather(*self._unshown.values())

    def cancel(self) -> None:
        for visit in self._unshown.values():
            visit.cancel()
