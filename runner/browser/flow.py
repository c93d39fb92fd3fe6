"""The course of an item in its browser: each action, the page's answer to it, and the assertions that follow."""

import asyncio
import time
from dataclasses import replace

from runner.browser import actions, tabs
from runner.browser.addresses import route_of
from runner.browser.assertions import Evaluation, is_about_sight, look
from runner.browser.catch_all import require_own_page
from runner.browser.context import PageContext
from runner.browser.error_messages import require_working_page
from runner.browser.idle_click import require_answered_click, require_handled_click
from runner.browser.leaving import require_same_on_leaving
from runner.browser.locators import POLL_SECONDS
from runner.browser.lookahead import Lookahead
from runner.browser.page_reader import PageReader
from runner.browser.record import ActionRecord
from runner.browser.settling import settle
from runner.browser.waiting import Expectations, Guard, look_before
from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks.assertion import Assertion
from runner.checks.outcome import Outcome, StepFailed
from runner.checks.reading import Reading
from runner.checks.source import Source
from runner.checks.sources.url import Url
from runner.checks.step import BaseStep
from runner.checks.values import Expect


async def _no_guard() -> None:
    pass


class Flow:
    def __init__(self, context: PageContext, guard: Guard = _no_guard) -> None:
        self.actions = [ActionRecord()]
        self._context, self._guard = context, guard
        self._expectations = Expectations(context, self.last, {}, guard)
        self._held: list[Assertion] = []
        """Since the last action."""
        self._samples: dict[str, Evaluation] = {}
        """Those just taken of the settled page, which the next action need not take again."""
        self._used_at = 0.0
        """When an element was last acted on."""

    @property
    def last(self) -> ActionRecord:
        return self.actions[-1]

    @property
    def reader(self) -> PageReader:
        return PageReader(self._context, self.last)

    def forget_last(self, *, begins_check: bool = False) -> None:
        """What the last action showed for a moment is no evidence for another item, nor once the user has signed in."""
        now = time.monotonic()
        check_began = now if begins_check else self.last.check_began
        self.actions.append(replace(self.last, step=None, began=now, check_began=check_began))
        self._expectations, self._held = Expectations(self._context, self.last, {}, self._guard), []

    async def act(self, step: act.Action, ahead: Lookahead) -> None:
        context, samples, self._samples = self._context, self._samples, {}
        if isinstance(step, actions.Setting):
            await actions.arrange(context, step)
            return
        if isinstance(step, act.Open) or not context.url:
            await context.use(context.profile.for_check(ahead))
        if isinstance(step, act.Emulate) and not context.url:
            await context.use(context.profile.emulating(step))
            return
        if not ahead.switches_tabs:
            tabs.follow(context, self.last)
            await tabs.return_if_meant(context, self.last, step)
        if isinstance(step, act.Press | act.Type) or any(step.targets()):
            # A page that was rendered on the server is drawn before it works, and would lose the first input.
            if not samples and any(one.is_page and one.began > self._used_at for one in context.traffic.exchanges):
                await settle(context, thorough=True)
            self._used_at = time.monotonic()
        before = await look_before(context, self.last, ahead, samples)
        is_needed = context.url and context.addresses.may_visit(context.url) and any(map(_needs_witness, ahead.later))
        contents = await context.call("contents") if is_needed else None
        record = await actions.perform(context, step, self.last)
        self.actions.append(replace(record, page_before=record.page_before or contents))
        self._expectations, self._held = Expectations(context, self.last, before, self._guard), []
        await self._expectations.settle(ahead)

    async def evaluate(self, step: Assertion, ahead: Lookahead) -> Evaluation:
        """Raises StepFailed unless it holds."""
        context, self._samples = self._context, {}
        if not _is_about_address(step) and not context.addresses.may_visit(context.url.removeprefix("blob:")):
            await self._guard()
            if context.url.startswith("chrome-error"):
                raise StepFailed("false", "the page could not be loaded")
            left = f"the page left the app for {context.quote(context.url)}, which is not in `allow_hosts`"
            raise StepFailed("unproven", left)
        if context.addresses.is_login(context.url):
            await self._guard()
        try:
            found = await self._expectations.evaluate(step, ahead)
        except StepFailed as failed:
            if failed.outcome == "false" and not (step.is_absence or step.within_seconds or ahead.acts_again):
                await require_same_on_leaving(self.reader, [step], "false")
            raise
        if ahead.check.kind_of(step) == "change":
            await require_answered_click(context, self.actions, step)
        elif ahead.check.kind_of(step) == "kept" or _needs_witness(step):
            await require_handled_click(context, self.last, step)
        if _needs_witness(step) and context.addresses.may_visit(context.url):
            await require_working_page(self.reader, step, ahead)
        self._held.append(step)
        if ahead.next_assertions or ahead.acts_again:
            return found
        absences = [one for one in self._held if one.is_absence and is_about_sight(one)]
        never_there = [one for one in absences if not self._expectations.was_there(one)]
        await require_same_on_leaving(self.reader, never_there, "ok")
        if not ahead.check.error_pages and (asked := self._address_asked_for(ahead)) and not self._was_used(asked):
            await require_own_page(self.reader, asked, self._held)
        return found

    async def sample(self, step: Assertion, ahead: Lookahead, *, patient: bool) -> Outcome | None:
        await settle(self._context, thorough=True)
        await self._guard()
        if patient:
            found = await Expectations(self._context, ActionRecord(typed=self.last.typed), {}, self._guard).wait_for(
                step, ahead
            )
        else:
            found = await look(self.reader, step)
        self._samples[repr(step)] = found
        return None if isinstance(step, expect.ExpectLoaded) or found.outcome == "stuck" else found.outcome

    async def read(self, source: Source, *, wait: bool) -> Reading:
        await settle(self._context, thorough=True)
        deadline = time.monotonic() + self._context.timeouts.expect * wait
        while True:
            await self._guard()
            try:
                return await source.get(self.reader)
            except StepFailed as failed:
                if failed.outcome not in ("missing", "false") or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(2 * POLL_SECONDS)

    def _address_asked_for(self, ahead: Lookahead) -> str:
        """By the last action, if that led to a page. A change that was seen to happen has a control of its own."""
        last, url = self.last, self._context.url
        if isinstance(last.step, act.Open):
            return last.url
        is_link = isinstance(last.step, act.Click) and last.matched is not None and last.matched.role == "link"
        has_led = isinstance(last.step, act.Navigate) or (is_link and route_of(url) != route_of(last.url))
        return url if has_led and all(ahead.check.kind_of(step) != "change" for step in self._held) else ""

    def _was_used(self, url: str) -> bool:
        """The Check has acted on this very page, so it exists."""
        return any(action.provokes and action.url == url for action in self.actions)


def _needs_witness(step: BaseStep) -> bool:
    """It proves a claim, and would hold on a page on which nothing works."""
    if not isinstance(step, Assertion) or step.claim is None:
        return False
    is_url = isinstance(step, expect.ExpectPage) and step.of == "url"
    return is_url or isinstance(step, expect.ExpectLoaded) or (step.is_absence and is_about_sight(step))


def _is_about_address(step: Assertion) -> bool:
    if isinstance(step, Expect):
        return isinstance(step.value, Url) or not step.lasting
    return isinstance(step, expect.ExpectEvent) or (isinstance(step, expect.ExpectPage) and step.of == "url")
