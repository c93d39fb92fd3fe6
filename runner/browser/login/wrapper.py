"""A Flow that signs in where the app asks for it, and then resumes what was begun."""

import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from runner.browser import actions
from runner.browser.addresses import route_of
from runner.browser.context import PageContext
from runner.browser.flow import Flow
from runner.browser.login import policy
from runner.browser.login.accounts import CREDENTIALS, Accounts
from runner.browser.login.form import SignIn
from runner.browser.lookahead import Lookahead
from runner.browser.page_errors import Period
from runner.checks import actions as act
from runner.checks.data import Data
from runner.checks.outcome import StepFailed

Answer = TypeVar("Answer")

_FORM_STEPS = (act.Fill, act.Select, act.SetChecked, act.Upload)
_SHORTEST_SESSION_COOKIE = 16


class LoginRequired(Exception):
    """The page asks for signing in, and the item is not about that."""


class WithLogin:
    def __init__(
        self, context: PageContext, accounts: Accounts, ahead: Lookahead, *, signed_in: bool, is_resumed: bool
    ) -> None:
        self.flow = Flow(context, self._guard)
        self.signed_in = signed_in
        self.signed_out = policy.starts_signed_out(ahead, context.addresses)
        """Nobody is signed in behind the item's back."""
        self.sign_ins: list[Period] = []
        self.interruptions: list[Period] = []
        """From each refused request until the user was in. What went wrong then is not the item's doing."""
        self._context, self._accounts, self._ahead = context, accounts, ahead
        self._is_resumed = is_resumed
        self._step: Data | None = None
        self._tried: StepFailed | bool = False
        self._to_resume: list[act.Action] = []
        """The last action, after the fields that were filled for it."""

    def begin_check(self, ahead: Lookahead) -> None:
        self._ahead, self._tried = ahead, False
        self.signed_out |= ahead.check.signed_out
        self.flow.forget_last(begins_check=True)

    async def sign_in_first(self, ahead: Lookahead) -> bool:
        """A public page would meet no wall, and be seen as a visitor rather than as the user whom the item names."""
        self._ahead = ahead
        is_implied = ahead.check.signed_in or any(map(policy.signs_out, ahead.steps))
        is_due = bool(ahead.check.user) or (is_implied and self._context.addresses.config.login is not None)
        if self.signed_in or self.signed_out or not is_due:
            return False
        await self._sign_in(time.monotonic(), at_wall=False)
        await self._keep_session()
        return True

    async def perform(self, step: act.Action, ahead: Lookahead) -> None:
        await self.past_walls(step, ahead, lambda: self._act(step))
        if not isinstance(step, actions.Setting):
            await self.past_walls(ahead.next_step or step, ahead, self._guard)

    async def past_walls(self, step: Data, ahead: Lookahead, attempt: Callable[[], Awaitable[Answer]]) -> Answer:
        """`step` is what the item wants of the page. This ends, since signing in is tried once for an item."""
        self._step, self._ahead = step, ahead
        is_at_wall = False
        while True:
            try:
                if is_at_wall:
                    await self._pass_wall()
                return await attempt()
            except LoginRequired:
                is_at_wall = True

    async def _act(self, step: act.Action) -> None:
        if policy.signs_out(step):
            self._accounts.sessions.pop(self._user, None)
        self.signed_out |= policy.wants_login_page(step, self._context.addresses)
        filled = step
        if isinstance(step, act.Fill) and step.value in CREDENTIALS:
            filled = step.replace(value=self._accounts.credential(self._ahead.check.user, step.value))
            await self._context.keep_secret()
        try:
            await self.flow.act(filled, self._ahead)
        except StepFailed as failed:
            if failed.outcome == "missing":
                await self._guard()
            raise
        if step.navigates or not step.arranges:
            goes_on = not step.navigates and any(isinstance(one, _FORM_STEPS) for one in self._to_resume[-1:])
            self._to_resume = [*(self._to_resume if goes_on else []), step]

    async def _guard(self) -> None:
        context, ahead = self._context, self._ahead
        if self.signed_out or not context.url:
            return
        self.signed_out = policy.expects_login_url(self._step, ahead, context.addresses)
        wall = (
            None
            if self.signed_out
            else await policy.find_wall(context, self.flow.last.url, ahead, signed_in=self.signed_in)
        )
        self.signed_out |= bool(wall and policy.is_about_form(wall, self._step, ahead))
        if wall is None or self.signed_out:
            return
        if not (wall and await policy.is_offered_to_visitors(context, self.flow.last.url, self._step)):
            raise LoginRequired

    async def _pass_wall(self) -> None:
        """Signs in, and does again what led to the wall."""
        context, last = self._context, self.flow.last
        url, redo = last.url or context.url, [step for step in self._to_resume if not step.navigates]
        pages = [one for one in context.traffic.exchanges if one.began >= last.events_since and one.is_page]
        if last.provokes and pages and not pages[0].writes and not context.addresses.is_login(pages[0].url):
            url, redo = pages[0].url, []  # It was a link.
        await self._sign_in(last.events_since, at_wall=True)
        storage = await context.storage()
        # A session that lives only in the page's memory would not survive loading it again.
        if route_of(context.url) != route_of(url) or not storage.is_empty:
            await self.flow.act(act.Open(url=url), self._ahead)
        else:
            self.interruptions[-1] = (last.events_since, self.sign_ins[-1][0])
            self.flow.forget_last()
        await self._keep_session()
        self._to_resume = []
        for step in redo:
            await self._act(step)
        await self._guard()

    async def _sign_in(self, refused_at: float, *, at_wall: bool) -> None:
        self._accounts.sessions.pop(self._user, None)
        if isinstance(self._tried, StepFailed):
            raise self._tried
        if self._tried:
            raise self._accounts.refusal(f"{route_of(self._context.url)} still asks for signing in")
        self._tried, began = True, time.monotonic()
        try:
            await SignIn(self._context, self._accounts, self._ahead.check.user, self._ahead.first_url).perform(at_wall)
        except StepFailed as failed:
            self._tried = failed
            raise
        finally:
            self.sign_ins.append((began, time.monotonic()))
            self.interruptions.append((refused_at, time.monotonic()))
        self.signed_in = True

    async def _keep_session(self) -> None:
        storage = await self._context.storage()
        for cookie in (storage.lasting or {}).get("cookies", []):
            if cookie.get("httpOnly") and len(cookie["value"]) >= _SHORTEST_SESSION_COOKIE:
                self._context.redact.add(cookie["value"])
        # What this item did to the page must not reach later ones.
        if not (storage.is_empty or self._is_resumed or any(one.provokes for one in self.flow.actions)):
            self._accounts.sessions[self._user] = storage

    @property
    def _user(self) -> str:
        return self._ahead.check.user.casefold()
