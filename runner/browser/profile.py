"""What is fixed when a browser context is made: the device, the locale, the time zone and the clock."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from runner.browser.lookahead import Lookahead
from runner.checks.actions import Emulate
from runner.checks.conditions import AdvanceClock
from runner.checks.outcome import StepFailed

if TYPE_CHECKING:
    from playwright.async_api import ViewportSize

# Playwright's name for the device whose user agent is sent, and the size of the viewport.
DEVICES = {"": ("", 1280, 800), "phone": ("Pixel 7", 390, 844), "tablet": ("Galaxy Tab S4", 820, 1180)}
_NARROWEST_DESKTOP = 1200


@dataclass(frozen=True)
class Profile:
    device: str = ""
    locale: str = "en-US"
    timezone: str = ""
    clock: str = ""
    has_fake_clock: bool = False
    width: int | None = None
    height: int | None = None
    color_scheme: str = "light"

    def for_check(self, ahead: Lookahead) -> Profile:
        actor = ahead.check.actor
        advances = any(isinstance(step, AdvanceClock) for step in ahead.steps)
        return replace(
            self,
            device=self.device or (actor.device if self.width is None else ""),
            locale=actor.locale or self.locale,
            timezone=actor.timezone or self.timezone,
            clock=actor.clock or self.clock,
            has_fake_clock=self.has_fake_clock or bool(actor.clock) or advances,
        )

    def emulating(self, step: Emulate) -> Profile:
        is_desktop = (step.width or 0) >= _NARROWEST_DESKTOP
        resized = bool(step.device or step.width or step.height)
        return replace(
            self,
            device=step.device or ("" if is_desktop else self.device),
            width=step.width if resized else self.width,
            height=step.height if resized else self.height,
            color_scheme=step.color_scheme or self.color_scheme,
        )

    def shares_context_with(self, other: Profile) -> bool:
        """An open page can change its size and its colour scheme, and nothing else."""
        return replace(self, width=other.width, height=other.height, color_scheme=other.color_scheme) == other

    @property
    def viewport(self) -> ViewportSize:
        _, width, height = DEVICES[self.device]
        return {"width": self.width or width, "height": self.height or height}

    def options(self, devices: Mapping[str, Any]) -> dict[str, Any]:
        """For Playwright's `new_context`."""
        options = {"viewport": self.viewport, "locale": self.locale, "color_scheme": self.color_scheme}
        options |= {"timezone_id": self.timezone} if self.timezone else {}
        if not self.device:
            return options
        agent = devices[DEVICES[self.device][0]]["user_agent"]
        return options | {"user_agent": agent, "is_mobile": True, "has_touch": True}

    @property
    def start_time(self) -> datetime:
        """A time without an offset is the actor's local time."""
        if not self.clock:
            return datetime.now(UTC)
        try:
            start = datetime.fromisoformat(self.clock)
            return start if start.tzinfo else start.replace(tzinfo=ZoneInfo(self.timezone) if self.timezone else UTC)
        except (ValueError, ZoneInfoNotFoundError):
            raise StepFailed("unproven", f'the clock "{self.clock}" is not a time like 2030-01-31T23:59:00Z') from None
