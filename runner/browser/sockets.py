"""The WebSockets of one browser context, and whether one of them still owes an answer."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playwright.async_api import Page, WebSocket

# A dev server's own socket, which reloads the page, is known by its address or by its greeting.
_RELOAD_URL = re.compile(r"hmr|live_?reload|sockjs-node|browser-sync|ng-cli-ws|devtools|\d/\?token=", re.IGNORECASE)
_RELOAD_GREETING = re.compile(r'\{"type":"(connected"\}|hot"|liveReload"|reconnect")')


@dataclass
class Socket:
    url: str
    tab: Page
    opened: float = field(default_factory=time.monotonic)
    asked: float = 0
    """When the page last sent something."""
    answered: float = 0
    is_over: bool = False

    def sent(self, payload: str | bytes) -> None:
        if len(payload) > 1:  # A single character answers a ping.
            self.asked = time.monotonic()

    def received(self, payload: str | bytes) -> None:
        is_greeting = not self.answered and isinstance(payload, str)
        self.is_over |= is_greeting and bool(_RELOAD_GREETING.match(str(payload)))
        self.answered = time.monotonic()

    def close(self, _: object = None) -> None:
        self.is_over = True


class Sockets:
    def __init__(self) -> None:
        self._all: list[Socket] = []

    def follow(self, tab: Page) -> None:
        tab.on("websocket", lambda socket: self._add(socket, tab))

    def leave(self, tab: Page) -> None:
        """Its document was replaced, after which the end of a socket is not reported."""
        self._all = [socket for socket in self._all if socket.tab != tab]

    @property
    def open(self) -> list[Socket]:
        return [socket for socket in self._all if not (socket.is_over or socket.tab.is_closed())]

    def await_answer(self, seconds: float) -> bool:
        """Whether one was opened or used this recently, and has said nothing since."""
        recent = time.monotonic() - seconds
        return any(max(socket.opened, socket.asked) > max(socket.answered, recent) for socket in self.open)

    def unanswered(self, since: float) -> list[Socket]:
        return [socket for socket in self.open if socket.asked > max(socket.answered, since)]

    def _add(self, websocket: WebSocket, tab: Page) -> None:
        if _RELOAD_URL.search(websocket.url):
            return
        socket = Socket(websocket.url, tab)
        self._all.append(socket)
        websocket.on("framesent", socket.sent)
        websocket.on("framereceived", socket.received)
        websocket.on("close", socket.close)
        websocket.on("socketerror", socket.close)
