"""Keeps pages from navigating away from the app, and adds `server.headers_env` to the app's own requests.

It works on the DevTools protocol, since Playwright's routes do not see redirects and carry headers across them.
"""

from __future__ import annotations

import base64
import contextlib
from typing import TYPE_CHECKING, Any

from runner.browser.addresses import Addresses
from runner.browser.failures import playwright_error

if TYPE_CHECKING:
    from playwright.async_api import Browser, CDPSession

_NOT_VISITED = base64.b64encode(b"<!doctype html><link rel=icon href=data:,><p>Not the app under test.").decode()


class HostFilter:
    def __init__(self, browser: Browser, session: CDPSession, addresses: Addresses) -> None:
        self.browser, self._session = browser, session
        self.addresses = addresses

    @classmethod
    async def guard(cls, browser: Browser, addresses: Addresses) -> HostFilter:
        host_filter = cls(browser, await browser.new_browser_cdp_session(), addresses)
        host_filter._session.on("Fetch.requestPaused", host_filter._decide)
        everything = bool(addresses.app.headers)
        await host_filter._session.send(
            "Fetch.enable", {"patterns": [{} if everything else {"resourceType": "Document"}]}
        )
        return host_filter

    async def _decide(self, paused: dict[str, Any]) -> None:
        with contextlib.suppress(playwright_error()):  # the page may be gone by now
            method, answer = await self._answer(paused)
            await self._session.send(method, {"requestId": paused["requestId"], **answer})

    async def _answer(self, paused: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        url, server = paused["request"]["url"], self.addresses.app
        if server.headers and self.addresses.is_own(url):
            return "Fetch.continueRequest", {"headers": _entries(paused["request"]["headers"] | server.headers)}
        if self.addresses.may_visit(url) or paused["resourceType"] != "Document" or not await self._is_tab(paused):
            return "Fetch.continueRequest", {}
        if self.addresses.is_own(local := server.rewrite(url)):
            return "Fetch.fulfillRequest", {"responseCode": 307, "responseHeaders": _entries({"Location": local})}
        # The host is never contacted, yet the tab has its URL, so that an item can say where a link leads.
        headers = _entries({"Content-Type": "text/html"})
        return "Fetch.fulfillRequest", {"responseCode": 200, "responseHeaders": headers, "body": _NOT_VISITED}

    async def _is_tab(self, paused: dict[str, Any]) -> bool:
        """As opposed to a frame, which is part of the app's page wherever it comes from."""
        targets = (await self._session.send("Target.getTargets"))["targetInfos"]
        return any(target["targetId"] == paused["frameId"] and target["type"] == "page" for target in targets)


def _entries(headers: dict[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in headers.items()]
