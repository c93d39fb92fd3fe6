"""The course of an item in its window: act, settle, sign in at a wall and resume, evaluate."""

import asyncio
import time

from runner.browser.actions import Hands
from runner.browser.addresses import route_of
from runner.browser.context import PageContext
from runner.browser.events import Moment
from runner.browser.intent import CREDENTIALS, Intent
from runner.browser.locators import Elements
from runner.browser.login.accounts import Accounts
from runner.browser.login.policy import LoginPolicy, LoginRequired
from runner.browser.page_errors import problems, summary
from runner.browser.page_text import joined
from runner.browser.readers import Eyes
from runner.browser.waiting import Expectations
from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks.assertion import Assertion
from runner.checks.check import Step
from runner.checks.data import Data
from runner.checks.outcome import Outcome, StepFailed
from runner.checks.reading import Reading
from runner.checks.source import Source

_FORM_STEPS = (act.Fill, act.Select, act.SetChecked, act.Upload)
_SETTINGS = (act.Emulate, act.AnswerDialogs)


class Visit:
    def __init__(
        self, window: PageContext, accounts: Accounts, intent: Intent, start_url: str, signed_in: bool
    ) -> None:
        self.elements = Elements(window)
        self.start_url = start_url
        self._window = window
        self._accounts = accounts
        self._hands, self._eyes = Hands(self.elements), Eyes(self.elements)
        self._login = LoginPolicy(window, accounts, intent, signed_in)
        self._step: Data | None = None
        self._used_page = bool(start_url)
        self._to_resume: list[act.Action] = []
        """The last action, after the fields that were filled for it."""
        self._signing_in: list[tuple[float, float]] = []
        self.continue_with(intent)

    def continue_with(self, intent: Intent) -> None:
        self.intent = intent
        self._login.continue_with(intent)
        self._eyes.mind_case = intent.minds_case
        self._expectations = Expectations(self._eyes, intent, self._guard)
        self._began = self._errors_since = time.monotonic()
        self._earlier_errors: list[str] = []

    @property
    def changed_server_data(self) -> bool:
        writes = (one for one in self._window.traffic.exchanges if one.writes and one.began >= self._began)
        return any(not any(start <= one.began <= end for start, end in self._signing_in) for one in writes)

    def errors(self) -> str:
        return summary(self._problems(), self._window)

    async def arrive(self) -> None:
        """Opens the bookmarked page, if that is still to do."""
        if self.start_url and not self._window.url:
            await self.perform(act.Open(url=self.start_url))

    async def perform(self, step: Step) -> str:
        """Returns a note, or raises StepFailed."""
        if self._login.signs_in_first and not isinstance(step, _SETTINGS):
            url = self._window.url
            await self._sign_in(at_wall=False)
            await self._login.keep_session(for_later_items=not self._used_page)
            if not isinstance(step, act.Open):
                await self.perform(act.Open(url=url or self.start_url or "/"))
        if not self._window.url and not isinstance(step, (act.Open, *_SETTINGS)):
            await self.perform(act.Open(url=self.start_url or "/"))
        self._step = step
        done = False
        while True:
            try:
                if isinstance(step, Assertion):
                    return await self._evaluate(step)
                if not done:
                    await self._act(step)
                    done = True
                    await self._guard(self.intent.next_step)
                self._require_answer(step)
                return ""
            except LoginRequired:
                await self._pass_wall()

    async def sample(self, step: Assertion, patient: bool) -> Outcome | None:
        await self.arrive()
        if not self._window.url:
            return (await self._eyes.look(step)).outcome
        self._step = step
        await self._window.settle(thorough=True)
        try:
            await self._guard()
            sight = await (self._expectations.wait_for(step) if patient else self._eyes.look(step))
        except LoginRequired:
            await self._pass_wall()
            return await self.sample(step, patient)
        return None if isinstance(step, expect.ExpectLoaded) or sight.outcome == "stuck" else sight.outcome

    async def read(self, source: Source, wait: bool) -> Reading:
        await self.arrive()
        if not self._window.url:
            await self.perform(act.Open())
        await self._window.settle(thorough=True)
        deadline = time.monotonic() + self._window.timeouts.expect * wait
        while True:
            try:
                return await source.get(self._eyes.reader)
            except StepFailed as failed:
                if failed.outcome not in ("missing", "false") or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(0.1)

    async def value(self, step: expect.ExpectShift) -> str | None:
        await self.arrive()
        await self._window.settle(thorough=True)
        facts = (await self._eyes.values(step)).facts
        return joined(facts) if facts else None

    def compare_with(self, earlier: str | None) -> None:
        self._eyes.earlier = earlier

    async def _evaluate(self, step: Assertion) -> str:
        window = self._window
        about_address = isinstance(step, expect.ExpectEvent) or (
            isinstance(step, expect.ExpectPage) and step.of == "url"
        )
        if not about_address and not window.addresses.may_visit(window.url.removeprefix("blob:")):
            await self._guard()
            if window.url.startswith("chrome-error"):
                raise StepFailed("false", "the page could not be loaded")
            raise StepFailed(
                "unproven", f"the page left the app for {window.quote(window.url)}, which is not in `allow_hosts`"
            )
        if window.addresses.is_login(window.url):
            await self._guard()
        note = await self._expectations.evaluate(step)
        if isinstance(step, expect.ExpectLoaded) and (errors := self.errors()):
            raise StepFailed("false", errors)
        return note

    async def _act(self, step: act.Action) -> None:
        window = self._window
        self._login.notice(step)
        if isinstance(step, act.AnswerDialogs) or (isinstance(step, act.Emulate) and not window.url):
            return await self._hands.do(step)
        self._expectations = Expectations(self._eyes, self.intent, self._guard)
        if window.url:
            await self._expectations.before_action()
        earlier = self._eyes.since
        if not (isinstance(step, act.Navigate) and step.to.endswith("_tab")):
            self._eyes.since = Moment(window.addresses.resolve(step.url) if isinstance(step, act.Open) else window.url)
            window.traffic.provoked = not step.navigates
        try:
            await self._hands.do(await self._with_credentials(step))
        except StepFailed as halt:
            self._eyes.since = earlier
            if halt.outcome == "missing":
                await self._guard()
            raise
        self._used_page |= not step.navigates
        filled = [one for one in self._to_resume if isinstance(one, _FORM_STEPS) and not step.navigates]
        self._to_resume = (
            [*filled, step] if isinstance(self._to_resume and self._to_resume[-1], _FORM_STEPS) else [step]
        )
        await self._expectations.glimpse(passing_only=True)
        async for _ in window.stirrings():
            await self._expectations.glimpse(passing_only=True)
        return None

    async def _with_credentials(self, step: act.Action) -> act.Action:
        if not isinstance(step, act.Fill) or step.value not in CREDENTIALS:
            return step
        value = self._accounts.credential(self.intent.check.user, step.value)
        await self._window.keep_secret()
        return step.replace(value=value)

    def _require_answer(self, step: act.Action) -> None:
        window, status = self._window, self._window.status
        if not step.navigates or isinstance(step, _SETTINGS):
            return
        if isinstance(step, act.Open) and window.url and not window.addresses.may_visit(window.url):
            if not any(isinstance(one, expect.ExpectPage) for one in self.intent.next_assertions):
                raise StepFailed("unproven", f"{step.url} leads out of the app, to {window.quote(window.url)}")
        elif status >= 400 and not self.intent.expects_status(status, f"GET {window.where}"):
            refused = self._login.signed_out and status in (401, 403)
            if status >= 500 or not (refused or self.intent.expects_error_page(status)):
                raise StepFailed("false" if status >= 500 else "missing", f"{window.where} answered {status}")

    async def _guard(self, step: Data | None = None) -> None:
        await self._login.guard(self._eyes.since.url, step or self._step)

    async def _sign_in(self, at_wall: bool) -> None:
        """What goes wrong from the refused request until the user is in is not the item's doing."""
        self._earlier_errors = self._problems(until=self._eyes.since.clock)
        began, typed = time.monotonic(), list(self._window.typed)
        try:
            await self._login.sign_in(at_wall)
        finally:
            self._errors_since = time.monotonic()
            self._signing_in.append((began, self._errors_since))
            self._window.typed = typed

    async def _pass_wall(self) -> None:
        """Signs in, and does again what led to the wall."""
        window, since, redo = self._window, self._eyes.since, self._to_resume
        pages = [one for one in window.traffic.exchanges if one.began >= since.clock and one.is_page]
        url = since.url or window.url
        if pages and not pages[0].writes and not window.addresses.is_login(pages[0].url) and window.traffic.provoked:
            url, redo = pages[0].url, []
        await self._sign_in(at_wall=True)
        self._eyes.since, window.traffic.provoked = Moment(url), False
        # A session that lives only in the page's memory would not survive loading it again.
        if route_of(window.url) != route_of(url) or await window.has_storage():
            await window.goto(url)
            await window.settle()
        else:
            self._errors_since = self._signing_in[-1][0]
        await self._login.keep_session(for_later_items=not self._used_page)
        self._expectations = Expectations(self._eyes, self.intent, self._guard)
        try:
            for action in redo:
                if not action.navigates:
                    await self._act(action)
            await self._guard()
        except LoginRequired:
            await self._sign_in(at_wall=True)  # refuses, since it is tried once for an item

    def _problems(self, until: float = float("inf")) -> list[str]:
        found = problems(self._window, self.intent, (self._errors_since, until), self._login.signed_out)
        return list(dict.fromkeys([*self._earlier_errors, *found]))
