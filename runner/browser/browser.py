"""Gives each item a clean browser context, in the one Chromium of a session."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Iterable

from runner.browser.addresses import Addresses
from runner.browser.chromium import Chromium
from runner.browser.context import ContextSettings, PageContext, Storage
from runner.browser.failures import gist, playwright_error
from runner.browser.host_filter import HostFilter
from runner.browser.login.accounts import Accounts, LoginSteps
from runner.browser.login.policy import starts_signed_out
from runner.browser.lookahead import Lookahead
from runner.browser.profile import Profile
from runner.browser.session import Bookmark, BrowserSession
from runner.browser.spares import Spares
from runner.checks.actions import Emulate
from runner.checks.check import Check
from runner.errors import EnvironmentFault
from runner.workspace import Workspace

_OPENING_SECONDS = 30  # Playwright may wait for ever on a page whose browser dies while it opens
_MOST_SPARES = 8  # Each has a process of its own.


class Browser:
    def __init__(self, workspace: Workspace, login_steps: LoginSteps, chromium: Chromium) -> None:
        self.chromium = chromium
        self._workspace = workspace
        self._accounts = Accounts(workspace, login_steps)
        self._long_polls: set[str] = set()
        self._host_filter: HostFilter | None = None
        self._upcoming: deque[Check] = deque()
        self._spares = Spares(self._new_context)

    def expect(self, checks: Iterable[Check]) -> None:
        """These will probably want a session, in this order, so their contexts are opened ahead."""
        self._upcoming = deque(checks)
        # After a sign-in, those that were opened before it are of no use.
        self._open_ahead(1 if self._workspace.config.login else _MOST_SPARES)

    async def opened_ahead(self) -> None:
        await self._spares.opened()

    async def new_session(
        self, check: Check, label: str, resume: Bookmark | None = None, trace: bool = False
    ) -> BrowserSession:
        """A clean context, with the session of the Check's user. Starts the app and runs the seed."""
        await self._workspace.app.url()
        await self._accounts.seed()
        start = resume or self._start(check)
        try:
            context = await self._guarded_context(start)
            context.holds_secrets |= start.signed_in
            if trace and not context.holds_secrets:
                await context.trace()
        except playwright_error() as error:
            raise EnvironmentFault(f"Chromium could not open a page: {gist(error)}") from error
        if not check.is_timed:
            self._open_ahead(1)
        return BrowserSession(context, self._accounts, check, label, start)

    async def forget_sessions(self) -> None:
        self._accounts.forget()

    async def close(self) -> None:
        self._spares.abandon()
        await self.chromium.close()

    @property
    def _addresses(self) -> Addresses:
        return Addresses(self._workspace.app, self._workspace.config)

    def _open_ahead(self, most: int) -> None:
        while self._upcoming and len(self._spares) < most:
            start = self._start(self._upcoming.popleft())
            self._spares.add(start.storage, start.profile)

    def _start(self, check: Check) -> Bookmark:
        session = self._accounts.sessions.get(check.user.casefold())
        # Changing the device takes a new context.
        first = next(iter(check.prelude or check.steps), None)
        profile = Profile(device=first.device) if isinstance(first, Emulate) else Profile()
        if not session or starts_signed_out(Lookahead(check), self._addresses):
            return Bookmark(profile=profile)
        return Bookmark("", session, signed_in=True, profile=profile)

    async def _guarded_context(self, start: Bookmark, again: bool = True) -> PageContext:
        await self.chromium.running()
        try:
            async with asyncio.timeout(_OPENING_SECONDS):
                spare = await self._spares.take(start.storage, start.profile)
                context = spare or await self._new_context(start.storage, start.profile)
                if not (self._host_filter and self._host_filter.browser is context.settings.browser):
                    self._host_filter = await HostFilter.guard(context.settings.browser, self._addresses)
                self._host_filter.addresses = self._addresses
                return context
        except (playwright_error(), TimeoutError) as error:
            if not again:
                raise EnvironmentFault(f"Chromium could not open a page: {gist(error) or 'no answer'}") from error
        self._spares.abandon()
        await self.chromium.close()  # it died so recently that it still seemed connected
        return await self._guarded_context(start, again=False)

    async def _new_context(self, storage: Storage, profile: Profile) -> PageContext:
        workspace = self._workspace
        settings = ContextSettings(
            browser=await self.chromium.running(),
            devices=self.chromium.devices,
            addresses=self._addresses,
            timeouts=workspace.config.timeouts,
            redact=workspace.processes.redactor,
            checkout=workspace.root,
            long_polls=self._long_polls,
        )
        async with asyncio.timeout(_OPENING_SECONDS):
            return await PageContext.open(settings, storage, profile)
