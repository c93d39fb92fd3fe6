"""What has happened since an action began, in the terms of `expect_event`."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import unquote_plus

from runner.browser.context import PageContext
from runner.browser.page_text import fits
from runner.checks.assertions import ExpectEvent
from runner.system.files import MAX_FILE_BYTES
from runner.system.links import read_unlinked

if TYPE_CHECKING:
    from playwright.async_api import Download

_BARE_COMMA = re.compile(r'("[^"]*")|,')


@dataclass(frozen=True)
class Moment:
    url: str = ""
    """Where the page was, or was sent."""
    clock: float = field(default_factory=time.monotonic)
    date: float = field(default_factory=time.time)


@dataclass(frozen=True)
class Happening:
    name: str
    content: str = ""
    status: int | None = None

    def matches(self, step: ExpectEvent) -> bool:
        return (
            (not step.name or fits([self.name, unquote_plus(self.name)], step.name))
            and (not step.content or fits(self._contents(), step.content))
            and step.status in (None, self.status)
        )

    def _contents(self) -> list[str]:
        # In a CSV file, "7,500" is two values unless it is quoted.
        cells = _BARE_COMMA.sub(lambda found: found[1] or ", ", self.content) if self.name.endswith(".csv") else None
        return [self.content, cells or unquote_plus(self.content)]

    def __str__(self) -> str:
        return f"{self.name} ({self.status})" if self.status else self.name


async def happenings(window: PageContext, step: ExpectEvent, since: Moment) -> list[Happening]:
    journal, traffic = window.journal, window.traffic
    match step.event:
        case "request":
            return [
                Happening(
                    traffic.label(one), (one.request.post_data_buffer or b"").decode(errors="replace"), one.status
                )
                for one in traffic.exchanges
                if one.began >= since.clock
            ]
        case "download":
            started = [download for at, download in journal.downloads if at >= since.clock]
            async with window.responsive():
                return [await saved(download) for download in started if not await download.failure()]
        case "new tab":
            return [Happening(window.addresses.short(page.url)) for at, page in journal.tabs if at >= since.clock]
        case "clipboard write":
            return [Happening(text, text) for text in await window.call("copiedSince", since.date * 1000 - 1)]
    lines = journal.dialogs if step.event == "dialog" else journal.console
    return [Happening(line.text, line.text) for line in lines if line.at >= since.clock]


async def saved(download: Download) -> Happening:
    content = read_unlinked(await download.path(), MAX_FILE_BYTES) or b""  # the code under test can write there
    return Happening(download.suggested_filename, content.decode("utf-8-sig", errors="replace"))
