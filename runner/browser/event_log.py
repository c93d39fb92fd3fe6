"""What happened in one browser context, other than its requests."""

from __future__ import annotations

import contextlib
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from runner.browser.failures import playwright_error
from runner.checks.actions import AnswerDialogs

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, ConsoleMessage, Dialog, Download, Page, WebError

_MOST_LINES = 20_000


@dataclass(frozen=True)
class Line:
    level: str
    """The console's level, or "uncaught"."""
    text: str
    url: str = ""
    at: float = field(default_factory=time.monotonic)


class EventLog:
    def __init__(self, context: BrowserContext) -> None:
        self.console: list[Line] = []
        self.dialogs: list[Line] = []
        self.downloads: list[tuple[float, Download]] = []
        self.tabs: list[tuple[float, Page]] = []
        self.crashed = False
        self.answer = AnswerDialogs(accept=True)
        context.on("console", self._log)
        context.on("weberror", self._throw)
        context.on("dialog", self._ask)
        context.on("page", self._adopt)

    def _log(self, message: ConsoleMessage) -> None:
        level = "error" if message.type == "assert" else message.type
        if len(self.console) < _MOST_LINES * (2 if level == "error" else 1):
            self.console.append(Line(level, message.text, message.location.get("url", "")))

    def _throw(self, thrown: WebError) -> None:
        error = thrown.error
        where = next((line.strip() for line in (error.stack or "").splitlines() if line.startswith("    at ")), "")
        if len(self.console) < _MOST_LINES * 2:
            self.console.append(Line("uncaught", ": ".join(filter(None, [error.name, error.message])), where))

    async def _ask(self, dialog: Dialog) -> None:
        self.dialogs.append(Line(dialog.type, dialog.message))
        with contextlib.suppress(playwright_error()):
            if self.answer.accept:
                await dialog.accept(self.answer.text or dialog.default_value)
            else:
                await dialog.dismiss()

    def _adopt(self, page: Page) -> None:
        self.tabs.append((time.monotonic(), page))
        page.on("download", lambda download: self.downloads.append((time.monotonic(), download)))
        page.on("crash", self._crash)

    def _crash(self, page: Page) -> None:
        self.crashed = True
