"""What the assertions after an action need to know of it."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from runner.checks import actions as act
from runner.checks import conditions
from runner.checks.matching import has_phrase, tidy
from runner.checks.target import Target

if TYPE_CHECKING:
    from playwright.async_api import Page

Contents = Mapping[str, Any]
"""As `contents` in js/meaning.js gives them."""


@dataclass(frozen=True)
class ActionRecord:
    step: act.Action | None = None
    url: str = ""
    """Where the page was, or was sent."""
    tab: Page | None = None
    began: float = field(default_factory=time.monotonic)
    """When the input was given, which is after its element was found."""
    events_since: float = 0
    """As `began`, but a pause, a release or a turn to another tab goes on with the action before it."""
    provokes: bool = False
    """The page's requests answer something that was done to it, rather than its loading."""
    typed: tuple[str, ...] = ()
    """What the Check has put into the fields of this page, which therefore does not count as shown."""
    matched: Target | None = None
    """The role and the name of the element that was used."""
    check_began: float = field(default_factory=time.monotonic)
    pointer: tuple[float, float] | None = None
    """Where a hover left it."""
    page_before: Contents | None = None
    """Just before the action, if a later step needs to know that the page still works."""

    def followed_by(self, step: act.Action, url: str, tab: Page, matched: Target | None = None) -> ActionRecord:
        now = time.monotonic()
        typed = self.typed
        match step:
            case conditions.Wait() | conditions.Release() | act.Navigate(to="next_tab" | "first_tab"):
                return replace(self, step=step, tab=tab, began=now, matched=None)
            case act.Open() | act.Navigate(to="reload" | "forward" | "new_visitor"):
                typed = ()  # On the way back, the browser itself refills a form.
            case act.Fill(value=text) | act.Type(value=text) | act.Select(option=text):
                typed = (*typed, text)
        return ActionRecord(step, url, tab, now, now, not step.navigates, typed, matched, self.check_began)

    def has_typed(self, text: str) -> bool:
        return any(has_phrase(tidy(typed), tidy(text), ignore_case=True) for typed in self.typed)

    @property
    def loads_page(self) -> bool:
        return self.step is None or self.step.navigates

    @property
    def hovers(self) -> bool:
        return isinstance(self.step, act.Click) and self.step.how == "hover"
