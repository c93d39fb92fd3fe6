"""The network conditions that a Check sets: stubbed, failing and held requests, and being offline."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

from runner.browser.addresses import Addresses
from runner.browser.failures import playwright_error
from runner.browser.network import Traffic
from runner.checks.conditions import FailRequests, Hold, Stub, is_request
from runner.checks.outcome import StepFailed

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Request, Route

Fault = Stub | FailRequests | Hold


class Faults:
    def __init__(self, traffic: Traffic, addresses: Addresses) -> None:
        self.unused: list[Fault] = []
        """Those that no request has met, so that they tested nothing."""
        self._traffic, self._addresses = traffic, addresses
        self._active: list[Fault] = []
        self._held: list[tuple[Hold, Route]] = []
        self._context: BrowserContext
        self._is_routed = False

    async def attach(self, context: BrowserContext) -> None:
        self._context, self._held = context, []
        if self._is_routed:
            await context.route("**/*", self._route)
        if self._traffic.is_offline:
            await context.set_offline(True)

    async def add(self, fault: Fault) -> None:
        self._active.append(fault)
        self.unused.append(fault)
        if not self._is_routed:  # Routing turns the HTTP cache off, so it begins only when it is needed.
            self._is_routed = True
            await self._context.route("**/*", self._route)

    async def release(self, request: str) -> None:
        ended = [fault for fault in self._active if request in ("", fault.request)]
        if not ended:
            raise StepFailed(
                "unproven", f"{request or 'no request'} is {'not ' * bool(request)}stubbed, failing or held"
            )
        self._active = [fault for fault in self._active if fault not in ended]
        routes = [route for hold, route in self._held if hold in ended]
        self._held = [(hold, route) for hold, route in self._held if hold not in ended]
        for route in routes:
            self._traffic.resume(route.request)
            await self._route(route)

    async def set_offline(self, offline: bool) -> None:
        self._traffic.is_offline = offline
        self._traffic.was_offline |= offline
        await self._context.set_offline(offline)

    @property
    def holds_request(self) -> bool:
        return bool(self._held)

    async def drop_held(self) -> None:
        """Chromium would send them on as the context closes."""
        while self._held:
            with contextlib.suppress(playwright_error()):
                await self._held.pop()[1].abort()

    async def _route(self, route: Route) -> None:
        fault = next((one for one in reversed(self._active) if self._applies(one, route.request)), None)
        self.unused = [one for one in self.unused if one is not fault]
        if fault:
            self._traffic.intercept(route.request, is_held=isinstance(fault, Hold))
        with contextlib.suppress(playwright_error()):  # The page may be gone by now.
            match fault:
                case Stub():
                    await route.fulfill(status=fault.status, body=fault.body, content_type=fault.content_type)
                case FailRequests():
                    await route.abort()
                case Hold():
                    self._held.append((fault, route))
                case None:
                    await route.continue_()

    def _applies(self, fault: Fault, request: Request) -> bool:
        kind = request.resource_type
        # A Check that supplied the app's own pages or code would prove nothing about the app.
        if isinstance(fault, Stub) and fault.status < 400 and kind in ("document", "script", "stylesheet"):
            return False
        if isinstance(fault, Hold) and kind == "document":  # A page cannot be read while its successor is awaited.
            return False
        return is_request(fault.request, request.method, self._addresses.short(request.url))
