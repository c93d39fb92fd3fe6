"""Decides when an item is signed in: at a login wall, unless the item is about that wall."""

import re

from runner.browser.addresses import Addresses, route_of
from runner.browser.context import PageContext
from runner.browser.intent import SIGN_IN, Intent, signs_out
from runner.browser.login.accounts import Accounts
from runner.browser.login.form import SignIn
from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks.data import Data
from runner.checks.matching import has_phrase
from runner.checks.outcome import StepFailed

_LOGIN_FIELD = re.compile(r"password|e-?mail|user ?name", re.IGNORECASE)
_SHORTEST_SESSION_COOKIE = 16


class LoginRequired(Exception):
    """The page asks for signing in, and the item is not about that."""


def starts_signed_out(intent: Intent, addresses: Addresses) -> bool:
    for step in intent.steps:
        if signs_out(step):
            return False
        if isinstance(step, act.Fill) and step.value == "$password" and not intent.check.user:
            return intent.check.signed_out or addresses.is_login(intent.first_url) or _presses_sign_in(intent)
        # The session of an earlier item would have taken the link away.
        if isinstance(step, act.Click) and SIGN_IN.fullmatch(step.target.name) and not intent.check.user:
            return True
    return intent.check.signed_out or addresses.is_login(intent.first_url)


def _presses_sign_in(intent: Intent) -> bool:
    return any(isinstance(step, act.Click) and SIGN_IN.search(step.target.name) for step in intent.steps)


class LoginPolicy:
    def __init__(self, window: PageContext, accounts: Accounts, intent: Intent, signed_in: bool) -> None:
        self._window = window
        self._accounts = accounts
        self._signed_in = signed_in
        self._tried = False
        self._failure: StepFailed | None = None
        self.intent = intent
        self.signed_out = starts_signed_out(intent, window.addresses)
        """Nobody is signed in behind the item's back."""

    def continue_with(self, intent: Intent) -> None:
        self.intent, self._tried, self._failure = intent, False, None
        self.signed_out |= intent.check.signed_out

    @property
    def signs_in_first(self) -> bool:
        """A public page would meet no wall, and be seen as a visitor rather than as the user whom the item names."""
        if self._signed_in or self.signed_out:
            return False
        implied = self.intent.check.signed_in or any(map(signs_out, self.intent.steps))
        return bool(self.intent.check.user) or (implied and self._accounts.site.config.login is not None)

    def notice(self, step: Data) -> None:
        """An item that signs out, or asks for the login page, wants to see it."""
        if signs_out(step):
            self._accounts.sessions.pop(self.intent.check.user.casefold(), None)
        asks = isinstance(step, act.Click) and SIGN_IN.search(step.target.name)
        opens = isinstance(step, act.Open) and self._window.addresses.is_login(step.url)
        self.signed_out |= bool(signs_out(step) or asks or opens)

    async def guard(self, asked_for: str, step: Data | None) -> None:
        """`asked_for` is the URL that was last opened or acted on; `step` is what the item wants of the page."""
        if not self.signed_out and await self._is_wall(asked_for, step):
            raise LoginRequired

    async def sign_in(self, at_wall: bool) -> None:
        """Tries once for an item."""
        self._accounts.sessions.pop(self.intent.check.user.casefold(), None)
        if self._tried:
            raise self._failure or self._accounts.refusal(f"{route_of(self._window.url)} still asks for signing in")
        self._tried = True
        try:
            await SignIn(self._window, self._accounts, self.intent.check.user, self.intent.first_url).perform(at_wall)
        except StepFailed as halt:
            self._failure = halt
            raise
        self._signed_in = True

    async def keep_session(self, for_later_items: bool) -> None:
        storage = await self._window.storage()
        lasting = storage.lasting or {}
        for cookie in lasting.get("cookies", []):
            if cookie.get("httpOnly") and len(cookie["value"]) >= _SHORTEST_SESSION_COOKIE:
                self._window.redact.add(cookie["value"])
        if for_later_items and (lasting.get("cookies") or lasting.get("origins") or storage.session):
            self._accounts.sessions[self.intent.check.user.casefold()] = storage

    async def _is_wall(self, asked_for: str, step: Data | None) -> bool:
        window, addresses = self._window, self._window.addresses
        if not window.url or self._expects_this_url(step):
            return False
        if not addresses.may_visit(window.url):
            return bool(re.search(r"oauth|authorize|saml|sso|log-?in|sign-?in", window.url, re.IGNORECASE))
        if addresses.is_login(window.url):
            return True
        if window.status in (401, 403) and not self.intent.expects_error_page(window.status):
            return window.status == 401 or (addresses.site.config.login is not None and not self._signed_in)
        form = await window.call("loginForm")
        if not (form["signsIn"] and form["alone"]) or self._is_about(form["text"], step):
            return False
        return bool(form["password"]) or route_of(window.url) != route_of(asked_for)

    def _expects_this_url(self, step: Data | None) -> bool:
        wanted = (
            one.text.equals or one.text.contains or ""
            for one in (step, *self.intent.next_assertions)
            if isinstance(one, expect.ExpectPage) and one.of == "url"
        )
        if any(self._window.addresses.is_login(f"/{route_of(url).lstrip('/')}") for url in wanted):
            self.signed_out = True
        return self.signed_out

    def _is_about(self, form: str, step: Data | None) -> bool:
        """The item fills this very form, or expects what it says."""
        if isinstance(step, expect.ExpectText):
            said = SIGN_IN.search(step.text) or _LOGIN_FIELD.search(step.text)
            about = not step.is_absence and bool(said) and has_phrase(form, step.text, ignore_case=True)
        else:
            name = target.name if (target := getattr(step, "target", None)) else ""
            typed = any(
                isinstance(one, act.Fill) and "password" in str(one.target).lower() for one in self.intent.steps
            )
            about = bool(
                SIGN_IN.search(name) or (_LOGIN_FIELD.search(name) and typed and _presses_sign_in(self.intent))
            )
        self.signed_out |= about
        return about
