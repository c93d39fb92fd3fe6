"""The one Chromium of a session."""

from __future__ import annotations

import asyncio
import contextlib
from typing import TYPE_CHECKING, Any

from runner.browser import chromium
from runner.browser.addresses import Addresses
from runner.browser.context import ContextSettings, PageContext
from runner.browser.failures import gist, playwright_error
from runner.browser.host_filter import HostFilter
from runner.browser.login.accounts import Accounts, LoginSteps
from runner.browser.login.policy import starts_signed_out
from runner.browser.lookahead import Lookahead
from runner.browser.profile import Profile
from runner.browser.session import Bookmark, BrowserSession
from runner.browser.spare import Spare
from runner.checks.actions import Emulate
from runner.checks.check import Check
from runner.errors import EnvironmentFault
from runner.workspace import Workspace

if TYPE_CHECKING:
    from playwright import async_api

_OPENING_SECONDS = 30  # Playwright may wait for ever on a page whose browser dies while it opens


class Browser:
    def __init__(self, workspace: Workspace, login_steps: LoginSteps) -> None:
        self.next_check: Check | None = None
        """The one that will probably want a session after the next to ask. Its context is opened ahead."""
        self._workspace = workspace
        self._accounts = Accounts(workspace, login_steps)
        self._long_polls: set[str] = set()
        self._devices: dict[str, Any] = {}
        self._launching: asyncio.Task[async_api.Browser] | None = None
        self._driver: async_api.Playwright | None = None
        self._chromium: async_api.Browser | None = None
        self._host_filter: HostFilter | None = None
        self._spare: Spare | None = None

    async def launch(self) -> None:
        """Starts Chromium unless it runs. A caller that is cancelled does not cancel the launch for the others."""
        if self._chromium and self._chromium.is_connected():
            return
        if not self._launching or self._launching.done():
            self._launching = asyncio.create_task(self._launch())
        await asyncio.shield(self._launching)

    async def new_session(
        self, check: Check, label: str, resume: Bookmark | None = None, trace: bool = False
    ) -> BrowserSession:
        """A clean context, with the session of the Check's user. Starts the app and runs the seed."""
        workspace = self._workspace
        addresses = Addresses(workspace.app, workspace.config, await workspace.app.url())
        await self._accounts.seed()
        start = resume or self._start(check, addresses)
        try:
            context = await self._open(addresses, start)
            context.holds_secrets |= start.signed_in
            if trace and not context.holds_secrets:
                await context.trace()
        except playwright_error() as error:
            raise EnvironmentFault(f"Chromium could not open a page: {gist(error)}") from error
        if self.next_check and not self._spare and not check.is_timed:
            upcoming, self.next_check = self._start(self.next_check, addresses), None
            self._spare = Spare(context.settings, upcoming.storage, upcoming.profile)
        return BrowserSession(context, self._accounts, check, label, start)

    async def forget_sessions(self) -> None:
        self._accounts.forget()

    async def close(self) -> None:
        if self._launching:
            await asyncio.wait([self._launching], timeout=3)
            if not self._launching.cancel() and not self._launching.cancelled():
                self._launching.exception()  # whoever needed the browser has been told
        await self._stop()

    async def _launch(self) -> async_api.Browser:
        await self._stop()
        self._driver = await chromium.start_driver(self._workspace.processes)
        self._chromium = await chromium.launch(self._driver, self._workspace.processes)
        return self._chromium

    async def _stop(self) -> None:
        """The driver closes Chromium as it ends."""
        if spare := self._spare:
            self._spare = None
            spare.abandon()
        driver, self._driver, self._chromium, self._host_filter = self._driver, None, None, None
        if driver:
            with contextlib.suppress(playwright_error(), TimeoutError):
                async with asyncio.timeout(3):
                    await driver.stop()

    def _start(self, check: Check, addresses: Addresses) -> Bookmark:
        session = self._accounts.sessions.get(check.user.casefold())
        # Changing the device takes a new context.
        first = next(iter(check.prelude or check.steps), None)
        profile = Profile(device=first.device) if isinstance(first, Emulate) else Profile()
        if not session or starts_signed_out(Lookahead(check), addresses):
            return Bookmark(profile=profile)
        return Bookmark("", session, signed_in=True, profile=profile)

    async def _open(self, addresses: Addresses, start: Bookmark, again: bool = True) -> PageContext:
        await self.launch()
        assert self._chromium and self._driver
        self._devices = self._devices or self._driver.devices  # Playwright copies them all each time.
        workspace = self._workspace
        settings = ContextSettings(
            browser=self._chromium,
            devices=self._devices,
            addresses=addresses,
            timeouts=workspace.config.timeouts,
            redact=workspace.processes.redactor,
            checkout=workspace.root,
            long_polls=self._long_polls,
        )
        try:
            async with asyncio.timeout(_OPENING_SECONDS):
                self._host_filter = self._host_filter or await HostFilter.guard(self._chromium, addresses)
                self._host_filter.addresses = addresses
                spare, self._spare = self._spare, None
                ready = await spare.take(settings, start.storage, start.profile) if spare else None
                return ready or await PageContext.open(settings, start.storage, start.profile)
        except (playwright_error(), TimeoutError) as error:
            if not again:
                raise EnvironmentFault(f"Chromium could not open a page: {gist(error) or 'no answer'}") from error
        await self._stop()  # it died so recently that it still seemed connected
        return await self._open(addresses, start, again=False)
