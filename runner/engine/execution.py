"""One execution of a Check. Drafted, explored and replayed steps all go through `advance`."""

import asyncio
import contextlib
import re
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence

from runner.browser import BrowserSession
from runner.checks.actions import Action, Probe, Request, Run
from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectCount, ExpectLoaded, ExpectShift
from runner.checks.check import FRESH, Check, Step
from runner.checks.observation import Observation
from runner.checks.results import PlannedBy, Result
from runner.checks.step import Medium
from runner.engine.pages import Pages
from runner.engine.samples import Baseline, is_relative_count, kind_of, to_sample
from runner.errors import EnvironmentFault, MissingTool
from runner.plan.item import Item
from runner.shell.performer import Commands
from runner.workspace import Workspace

Performer = Callable[[Step], Awaitable[Observation]]
_DIAGNOSIS_SECONDS = 10
_SENDS_DATA = re.compile(r"(?:\b|-X)(?i:post|put|patch|delete)\b|\s(?:-[a-zA-Z]*[dFT]\b|--(?:data|form|json))")


class Execution:
    def __init__(
        self, item: Item, check: Check, site: Workspace, pages: Pages, performers: Mapping[Medium, Performer]
    ) -> None:
        self.observations: list[Observation] = []
        self._item, self._check, self._site, self._pages, self._performers = item, check, site, pages, performers
        self._label = f"item-{item.index + 1}"
        self._commands = Commands(site, self._label)
        self._tab: BrowserSession | None = None
        self._fresh = "x" + secrets.token_hex(3)
        self._baseline = Baseline()
        self._browser_seconds_left = site.config.timeouts.browser
        self._seconds = 0.0
        self._wrote_earlier = False

    @property
    def changed_server_data(self) -> bool:
        wrote = any(_writes(seen.step) for seen in self.observations)
        return wrote or self._wrote_earlier or (self._tab is not None and self._tab.changed_server_data)

    async def advance(self, steps: Sequence[Step]) -> bool:
        """Performs steps until one does not go through, and says whether all did."""
        began = time.monotonic()
        try:
            for position, step in enumerate(steps):
                self.observations.append(await self._observe(step, steps[position + 1 :]))
                if not self.observations[-1].ok:
                    return False
            return True
        finally:
            self._seconds += time.monotonic() - began

    def retract(self) -> Observation:
        """Forgets the step at which it stuck, so that other steps can take its place."""
        return self.observations.pop()

    def revise(self, check: Check) -> None:
        """Goes on with a corrected Check, on the page as it is."""
        self._check, self._wrote_earlier = check, self.changed_server_data
        if self._tab:
            self._tab.continue_with(check.map_text(self._freshen), self._label)

    async def snapshot(self) -> str:
        with contextlib.suppress(TimeoutError, EnvironmentFault):
            async with asyncio.timeout(_DIAGNOSIS_SECONDS):
                return (await self._tab.snapshot()).replace(self._fresh, FRESH) if self._tab else "No page is open."
        return "The page does not answer."

    async def conclude(self, check: Check, planned_by: PlannedBy) -> Result:
        began = time.monotonic()
        if self._tab:
            await self._judge_page(self._tab)
        note = await self._commands.close()
        result = self._item.blank_result().judged(check, self.observations)
        return result.replace(
            planned_by=planned_by,
            reason="; ".join(filter(None, [result.reason, note])) if result.proved else result.reason,
            duration_ms=round(1000 * (self._seconds + time.monotonic() - began)),
        )

    async def close(self) -> None:
        await self._commands.close()
        if self._tab:
            went_through = len(self.observations) >= len(self._check.steps) and self.observations[-1].ok
            await self._pages.leave(self._item.index, self._tab, self._fresh, usable=went_through)

    async def _observe(self, step: Step, later: Sequence[Step]) -> Observation:
        try:
            if step.medium == "browser" and not self._tab and (blocked := await self._open_tab()):
                return blocked.replace(step=step)
            if isinstance(step, Action):
                await self._take_samples(step, later)
                return await self._perform(step, later)
            return await self._evaluate(step, later)
        except EnvironmentFault as fault:
            seen = Observation(step=step, outcome="environment", detail=fault.reason, advice=fault.advice)
            return seen.replace(missing_tool=isinstance(fault, MissingTool))
        except TimeoutError:
            limit = self._site.config.timeouts.browser
            return Observation(step=step, outcome="timeout", detail=f"the browser item took more than {limit:g} s")

    async def _open_tab(self) -> Observation | None:
        """Gets to the page on which the Check begins, or says what kept it from there."""
        start = await self._pages.enter(self._check, self._label)
        self._tab, self._fresh = start.tab, start.fresh or self._fresh
        for position, step in enumerate(start.to_repeat):
            if not (seen := await self._perform(step, (*start.to_repeat[position + 1 :], *self._check.steps))).ok:
                if seen.outcome in ("auth", "environment", "timeout"):
                    return seen
                return seen.replace(outcome="unproven", detail=f"the step that it builds on failed: {seen.detail}")
        return None

    async def _take_samples(self, action: Action, later: Sequence[Step]) -> None:
        if self.observations and isinstance(self.observations[-1].step, Assertion):
            self._baseline = Baseline()
        is_last = bool(later) and isinstance(later[0], Assertion)
        for step in to_sample(later, self._check):
            patient = is_last and kind_of(step, self._check) == "kept" and not self._baseline.was_true(step)
            if (value := await self._sample(step.map_text(self._freshen), patient)) is not None:
                self._baseline.add(step, value, self._url, before=action)

    async def _sample(self, step: Assertion, patient: bool) -> int | str | None:
        if step.medium == "command":
            return {"ok": True, "false": False}.get(await self._commands.sample(step) or "")
        if not (self._tab and self._url):
            return None
        async with self._browser_clock():
            if isinstance(step, ExpectCount) and is_relative_count(step):
                return await self._tab.count(step.target)
            if isinstance(step, ExpectShift):
                return await self._tab.value(step)
            outcome = await self._tab.sample(step, patient)
            return None if outcome in (None, "unproven") else outcome == "ok"

    async def _evaluate(self, step: Step, later: Sequence[Step]) -> Observation:
        assert isinstance(step, Assertion)
        if isinstance(step, ExpectShift) and self._tab:
            earlier = self._baseline.value_before(step, self._url)
            with self._tab.comparing_with(earlier if isinstance(earlier, str) else None):
                return (await self._perform(step, later)).replace(before="false")
        if not (isinstance(step, ExpectCount) and is_relative_count(step)):
            seen = await self._perform(step, later)
            return seen.replace(before=self._baseline.before(step, kind_of(step, self._check), self._url))
        if not isinstance(count := self._baseline.value_before(step, self._url), int):
            return Observation(step=step, outcome="unproven", detail=f"{step.target} was not counted before an action")
        wanted = count + (step.count if step.how == "more" else -step.count)
        if wanted < 0:
            return Observation(step=step, outcome="unproven", detail=f"there were only {count} of {step.target}")
        seen = await self._perform(step.replace(count=wanted, how="exactly"), later)
        return seen.replace(step=step, before="false" if step.count else "true")

    async def _perform(self, step: Step, later: Sequence[Step]) -> Observation:
        fresh = step.map_text(self._freshen)
        if step.medium == "command":
            seen = await self._commands.perform(fresh, later)
        elif step.medium == "browser" and self._tab:
            async with self._browser_clock():
                seen = await self._tab.perform(fresh, [one.map_text(self._freshen) for one in later])
        else:
            seen = await self._performers[step.medium](fresh)
        return seen.replace(step=seen.step.map_text(lambda text: text.replace(self._fresh, FRESH)))

    async def _judge_page(self, tab: BrowserSession) -> None:
        """An error of the page fails the item, however well its flow went."""
        if self.observations[-1].outcome in ("ok", "missing", "stuck", "false"):
            await self._fail_on_page_errors(tab)
        if (last := self.observations[-1]).ok:
            return
        if last.outcome != "auth" and (why := self._site.app.died()):
            last = last.replace(outcome="environment", detail=why, advice="See the dev server's output in the reason.")
        with contextlib.suppress(TimeoutError, EnvironmentFault):
            async with asyncio.timeout(_DIAGNOSIS_SECONDS):
                evidence, output = await tab.diagnose()
                last = last.replace(evidence=(*last.evidence, *evidence), output=last.output or output)
        self.observations[-1] = last

    async def _fail_on_page_errors(self, tab: BrowserSession) -> None:
        step = ExpectLoaded(claim=0)
        try:
            async with self._browser_clock():
                errors = await tab.errors()
            verdict = Observation(step=step, outcome="false", detail=errors) if errors else None
        except TimeoutError:
            verdict = Observation(step=step, outcome="timeout", detail="the page stopped answering")
        except EnvironmentFault as fault:
            verdict = Observation(step=step, outcome="environment", detail=fault.reason, advice=fault.advice)
        last = self.observations[-1]
        if verdict and last.ok:
            self.observations.append(verdict)
        elif verdict and verdict.outcome == "false" and verdict.detail not in last.detail:
            self.observations[-1] = verdict.replace(detail=f"{last.detail}\n{verdict.detail}")

    @contextlib.asynccontextmanager
    async def _browser_clock(self) -> AsyncIterator[None]:
        """Only time in the browser counts: not the server's start, nor the wait for a model."""
        began = time.monotonic()
        try:
            async with asyncio.timeout(self._browser_seconds_left):
                yield
        finally:
            self._browser_seconds_left -= time.monotonic() - began

    def _freshen(self, text: str) -> str:
        return text.replace(FRESH, self._fresh)

    @property
    def _url(self) -> str:
        return self._tab.url if self._tab else ""


def _writes(step: Step) -> bool:
    """Whether a request or a command may change data on the server."""
    match step:
        case Request():
            return step.method.upper() not in ("GET", "HEAD")
        case Run(command=text, needs_server=True) | Probe(script=text, needs_server=True):
            return _SENDS_DATA.search(text) is not None
    return False
