"""Decides when an item is signed in: at a login wall, unless the item is about that wall."""

import re

from runner.browser.addresses import Addresses, route_of
from runner.browser.context import PageContext
from runner.browser.lookahead import Lookahead
from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks.data import Data
from runner.checks.matching import has_phrase

_SIGN_OUT = re.compile(r"\b(log|sign)[-_ ]?(out|off)\b", re.IGNORECASE)
_SIGN_IN = re.compile(r"\b(log|sign)[-_ ]?in\b", re.IGNORECASE)
_LOGIN_FIELD = re.compile(r"password|e-?mail|user ?name", re.IGNORECASE)
_PROVIDER = re.compile(r"oauth|authorize|saml|sso|log-?in|sign-?in", re.IGNORECASE)


def signs_out(step: Data) -> bool:
    if isinstance(step, act.Open):
        return bool(_SIGN_OUT.search(step.url))
    return isinstance(step, act.Click) and bool(_SIGN_OUT.search(f"{step.target.name} {step.target.css}"))


def starts_signed_out(ahead: Lookahead, addresses: Addresses) -> bool:
    for step in ahead.steps:
        if signs_out(step):
            return False
        if isinstance(step, act.Fill) and step.value == "$password" and not ahead.check.user:
            return ahead.check.signed_out or addresses.is_login(ahead.first_url) or _presses_sign_in(ahead)
        # The session of an earlier item would have taken the link away.
        if isinstance(step, act.Click) and _SIGN_IN.fullmatch(step.target.name) and not ahead.check.user:
            return True
    return ahead.check.signed_out or addresses.is_login(ahead.first_url)


def wants_login_page(step: Data, addresses: Addresses) -> bool:
    """An item that signs out, or asks for the login page, means to see it."""
    asks = isinstance(step, act.Click) and bool(_SIGN_IN.search(step.target.name))
    return asks or signs_out(step) or (isinstance(step, act.Open) and addresses.is_login(step.url))


def expects_login_url(step: Data | None, ahead: Lookahead, addresses: Addresses) -> bool:
    wanted = (
        one.text.equals or one.text.contains or ""
        for one in (step, *ahead.next_assertions)
        if isinstance(one, expect.ExpectPage) and one.of == "url"
    )
    return any(addresses.is_login(f"/{route_of(url).lstrip('/')}") for url in wanted)


async def find_wall(context: PageContext, asked_for: str, ahead: Lookahead, *, signed_in: bool) -> str | None:
    """None if the page does not ask for signing in. Otherwise the text of its form, if only that tells.

    `asked_for` is the URL that was last opened or acted on.
    """
    addresses, status = context.addresses, context.status
    if not addresses.may_visit(context.url):
        return "" if _PROVIDER.search(context.url) else None
    if addresses.is_login(context.url):
        return ""
    if status in (401, 403) and status not in ahead.check.error_pages:
        return "" if status == 401 or (addresses.config.login is not None and not signed_in) else None
    form = await context.call("loginForm")
    is_wall = form["signsIn"] and form["alone"] and (form["password"] or route_of(context.url) != route_of(asked_for))
    return str(form["text"]) if is_wall else None


async def is_offered_to_visitors(context: PageContext, asked_for: str, step: Data | None) -> bool:
    """A home page may have its sign-in form beside a welcome. It is no wall for a step that wants what is there."""
    if route_of(context.url) != "/" or route_of(asked_for) != "/":
        return False
    page = await context.call("besideLogin")
    if isinstance(step, expect.ExpectText):
        return step.shown and not step.within and has_phrase(page["text"], step.text)
    return isinstance(step, act.Click) and step.target.name in page["controls"]


def is_about_form(form: str, step: Data | None, ahead: Lookahead) -> bool:
    """The item fills this very form, or expects what it says."""
    if isinstance(step, expect.ExpectText):
        is_of_login = _SIGN_IN.search(step.text) or _LOGIN_FIELD.search(step.text)
        return step.shown and bool(is_of_login) and has_phrase(form, step.text, ignore_case=True)
    name = target.name if (target := getattr(step, "target", None)) else ""
    types_password = any(isinstance(one, act.Fill) and "password" in str(one.target).lower() for one in ahead.steps)
    return bool(_SIGN_IN.search(name) or (_LOGIN_FIELD.search(name) and types_password and _presses_sign_in(ahead)))


def _presses_sign_in(ahead: Lookahead) -> bool:
    return any(isinstance(step, act.Click) and _SIGN_IN.search(step.target.name) for step in ahead.steps)
