"""Scrolls through a page for what it draws or loads only then. The page's side is js/scroll.js."""

import time
from collections.abc import Awaitable, Callable
from typing import Literal

from runner.browser.context import PageContext
from runner.browser.settling import horizon, settle

_LEAST_STOPS = 40
_GRACE_SECONDS = 10
"""For making those stops on a slow page."""


async def scroll_until(
    context: PageContext, is_found: Callable[[], Awaitable[bool]], *, stay: bool = False
) -> Literal["found", "not found", "endless"]:
    """Asks at each stop where the page changed, and then scrolls back; with `stay`, only if nothing was found.

    It is `endless` if the page still changed when `timeouts.expect` was over.
    """
    deadline = time.monotonic() + context.timeouts.expect
    longest_ms = 1000 * horizon(context, thorough=True)
    stops = last_change = 0
    for frame in await context.frames():
        if not await context.call("startScrolling", frame=frame):
            continue
        result: Literal["found", "not found", "endless"] = "not found"
        requests = len(context.traffic.exchanges)
        while (stop := await context.call("scrollOn", longest_ms, frame=frame)) != "end":
            stops += 1
            if stop == "changed" or len(context.traffic.exchanges) > requests:
                await settle(context, thorough=True)
                requests, last_change = len(context.traffic.exchanges), stops
                if await is_found():
                    result = "found"
                    break
            if time.monotonic() > deadline + (0 if stops >= _LEAST_STOPS else _GRACE_SECONDS):
                result = "endless" if last_change > stops / 2 or stops < _LEAST_STOPS else result
                break
        if not (stay and result == "found"):
            await context.call("scrollBack", frame=frame)
            if last_change:
                await settle(context)
        if result != "not found":
            return result
    return "not found"
