"""One item's page: performs its steps, and says what it observed."""

import contextlib
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass, field

from runner.browser import evidence
from runner.browser.context import PageContext, Storage
from runner.browser.failures import gist, playwright_error
from runner.browser.inspection import Inspector
from runner.browser.intent import Intent
from runner.browser.login.accounts import Accounts
from runner.browser.visit import Visit
from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectShift
from runner.checks.check import Check, Step
from runner.checks.observation import Observation
from runner.checks.outcome import Outcome, StepFailed
from runner.checks.reading import Reading
from runner.checks.source import Source
from runner.checks.target import Target
from runner.errors import EnvironmentFault


@dataclass(frozen=True)
class Bookmark:
    """A page to come back to in a new tab."""

    url: str
    storage: Storage = field(default_factory=Storage)
    signed_in: bool = False


class BrowserSession:
    def __init__(self, window: PageContext, accounts: Accounts, check: Check, label: str, start: Bookmark) -> None:
        self._window = window
        self._label = label
        self.inspector = Inspector(window)
        self._visit = Visit(window, accounts, Intent(check), start.url, start.signed_in)

    @property
    def url(self) -> str:
        return self._window.url or self._visit.start_url

    @property
    def changed_server_data(self) -> bool:
        return self._visit.changed_server_data

    def continue_with(self, check: Check, label: str) -> None:
        self._label = label
        self._visit.continue_with(Intent(check))

    async def perform(self, step: Step, later: Sequence[Step] = ()) -> Observation:
        """`later` are the steps that follow: a toast that one of them expects must be seen before it goes."""
        redact = self._window.redact
        try:
            async with self._explained():
                self._visit.intent.foresee(step, later)
                step = await self._visit.elements.durable(step)
                return Observation(step=step, note=redact(await self._visit.perform(step)))
        except StepFailed as halt:
            return Observation(step=step, outcome=halt.outcome, detail=redact(halt.detail), advice=halt.advice)

    async def sample(self, step: Assertion, patient: bool = False) -> Outcome | None:
        """The outcome of one look at the settled page; None if that cannot be told."""
        if not (step.needs_control or (self.url and step.lasting)):
            return None
        try:
            async with self._explained():
                return await self._visit.sample(await self._visit.elements.durable(step), patient)
        except StepFailed:
            return None

    async def read(self, source: Source, wait: bool = True) -> Reading:
        """A value of the settled page. With `wait`, its element has `timeouts.expect` to appear. Raises StepFailed."""
        try:
            async with self._explained():
                return await self._visit.read(source, wait)
        except StepFailed as failed:
            raise StepFailed(failed.outcome, self._window.redact(failed.detail), failed.advice) from None

    async def value(self, step: ExpectShift) -> str | None:
        """What a shift reads now; None if its element is not there."""
        try:
            async with self._explained():
                return await self._visit.value(step)
        except StepFailed:
            return None

    @contextlib.contextmanager
    def comparing_with(self, earlier: str | None) -> Iterator[None]:
        """For performing a shift."""
        self._visit.compare_with(earlier)
        try:
            yield
        finally:
            self._visit.compare_with(None)

    async def count(self, target: Target) -> int:
        """Raises EnvironmentFault if the page cannot be asked, since any number would be a guess."""
        async with self._as_fault():
            await self._visit.arrive()
            await self._window.settle(thorough=True)
            try:
                return len((await self._visit.elements.read(target)).facts)
            except StepFailed as halt:
                if halt.outcome == "stuck":
                    return 0  # the assertion itself will say what is wrong with its target
                raise

    async def errors(self) -> str:
        """Raises EnvironmentFault if the browser or the server is gone, since silence then proves nothing."""
        async with self._as_fault():
            try:
                if self._window.url:
                    await self._window.settle(thorough=True)
            except StepFailed as halt:
                return halt.detail
            self._require_server()
            return self._visit.errors()

    async def snapshot(self) -> str:
        try:
            async with self._explained():
                await self._visit.arrive()
                self._visit.elements.forget_refs()
                return await evidence.snapshot(self._window) if self._window.url else "No page is open."
        except StepFailed as halt:
            return f"No snapshot: {self._window.redact(halt.detail)}"

    async def diagnose(self) -> tuple[list[str], str]:
        return await evidence.diagnose(self._window, self._label)

    async def bookmark(self) -> Bookmark:
        async with self._as_fault():
            return Bookmark(self.url, await self._window.storage(), self._window.holds_secrets)

    async def close(self) -> None:
        await self._window.close()

    @contextlib.asynccontextmanager
    async def _explained(self) -> AsyncIterator[None]:
        """Turns every failure into a StepFailed, and blames the browser or the server if one of them died."""
        try:
            yield
        except EnvironmentFault as fault:
            raise StepFailed("environment", fault.reason, fault.advice) from None
        except StepFailed:
            self._require_server()
            raise
        except playwright_error() as error:
            browser = self._window.context.browser
            if self._window.journal.crashed or not (browser and browser.is_connected()) or "closed" in gist(error):
                raise StepFailed("environment", "Chromium, or its page, died during the item") from None
            self._require_server()
            raise StepFailed("unproven", f"the browser could not do it: {gist(error)}") from None

    @contextlib.asynccontextmanager
    async def _as_fault(self) -> AsyncIterator[None]:
        try:
            async with self._explained():
                yield
        except StepFailed as halt:
            raise EnvironmentFault(self._window.redact(halt.detail), halt.advice) from None

    def _require_server(self) -> None:
        if why := self._window.addresses.site.app.died():
            raise StepFailed("environment", f"the dev server died during the item: {why}")
