"""Takes the items of a plan to results: by rules where they suffice, else by the cache or a model."""

import asyncio
import itertools
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol

from runner.agent.answers import Task
from runner.agent.change_info import ChangeInfo
from runner.checks.base_comparison import needs_base, without_base
from runner.checks.check import Check
from runner.checks.results import PlannedBy, Result
from runner.checks.verdict import Skip, Verdict
from runner.engine.cache import CheckCache
from runner.engine.session import Session
from runner.engine.task_group import side_by_side
from runner.plan.item import Item
from runner.rules.reading import ParsedItem, read_plan

if TYPE_CHECKING:
    from runner.engine.resolve import Resolver


class Progress(Protocol):
    def started(self, text: str) -> None: ...

    def finished(self, result: Result) -> None: ...


class PlanRunner:
    """The one owner of results. It keeps them as it goes, so that a run that is cut short can report them."""

    def __init__(
        self, session: Session, plan: Sequence[Item], subject: ChangeInfo, cache: CheckCache, progress: Progress
    ) -> None:
        self.session, self.plan, self.subject, self.progress = session, plan, subject, progress
        self._results: dict[int, Result] = {}
        self._compared: set[int] = set()
        session.free_indexes = itertools.count(len(plan))
        self._cache = cache
        readings = read_plan(plan, session.workspace.project, session.settings.base_url)
        self._readings = {item.index: reading for item, reading in zip(plan, readings, strict=True)}
        checks = (reading.check for reading in readings if reading.check)
        session.pages.built_on |= {check.builds_on for check in checks if check.builds_on is not None}

    @cached_property
    def resolver(self) -> "Resolver":
        from runner.engine.resolve import Resolver

        return Resolver(self.session, self.subject, self._cache)

    @property
    def results(self) -> Mapping[int, Result]:
        return self._results

    def waits_for_ci(self, item: Item) -> bool:
        check = self._readings[item.index].check
        return check is not None and check.uses("ci")

    async def run(self, items: Sequence[Item]) -> None:
        """Rules run their items in order while the model drafts. Its Checks stand alone, so they can come after."""
        if any(self._readings[item.index].classification == "browser" for item in items):
            self.session.browser.chromium.warm_up()
        open_tasks = (Task(item, self._readings[item.index]) for item in items if self._is_open(item))
        tasks = [task for task in open_tasks if await self.resolver.can_resolve(task)]
        ruled = [item for item in items if not any(task.item is item for task in tasks)]
        if not tasks:
            await self._run_by_rules(ruled)
            return
        resolving = asyncio.create_task(self.resolver.resolve(tasks, self.plan, self.record))
        try:
            async with self.resolver.lock:
                await self._run_by_rules(ruled)
            self.progress.started("Checking the other items")
            await resolving
        finally:
            resolving.cancel()
            await asyncio.wait([resolving])

    async def rerun(self, index: int, check: Check, planned_by: PlannedBy, *, trace: bool = False) -> Result:
        """Runs an item's Check again, and records nothing."""
        run = self.session.run if planned_by == "rules" else self.resolver.run
        self.session.pages.trace = trace
        try:
            return await run(self.plan[index], check, planned_by)
        finally:
            self.session.pages.trace = False

    def record(self, index: int, result: Result) -> None:
        """The log hears of it only if the verdict is new."""
        known, self._results[index] = self._results.get(index), result
        if not known or (known.status, known.reason) != (result.status, result.reason):
            self.progress.finished(result)

    def compared(self, index: int, result: Result) -> None:
        """Takes a result that has been judged against the merge base."""
        self._compared.add(index)
        self.record(index, result)

    def leave_base_unproven(self, why: str) -> None:
        """A claim about the merge base that was never tested there decides nothing."""
        for index, result in self.results.items():
            if needs_base(result) and index not in self._compared:
                self.compared(index, without_base(result, why))

    def skip(self, items: Sequence[Item], skip: Skip) -> None:
        for item in items:
            self.record(item.index, self._blank(item).skipped(skip))

    def results_of(self, items: Sequence[Item], interruption: str) -> list[Result]:
        """In document order. What the run did not get to has failed."""
        unreached = Verdict("fail", f"timeout: {interruption} before this item was decided", "not reached")
        return [self.results.get(item.index) or self._blank(item).with_verdict(unreached) for item in items]

    async def _run_by_rules(self, items: Sequence[Item]) -> None:
        """One at a time. But a page may open while the last item's, which is at rest, is pictured and closed."""

        async def run(item: Item, earlier: asyncio.Task[None] | None, at_rest: Callable[[], None] | None) -> None:
            result = await self._by_rules(item, self._readings[item.index], at_rest)
            if earlier:
                await earlier
            self.record(item.index, result)

        checks = (self._readings[item.index].check for item in items)
        self.session.browser.expect(one for one in checks if one and one.uses("browser") and one.builds_on is None)
        running = None
        async with side_by_side() as group:
            for item, then in itertools.zip_longest(items, items[1:]):
                self.progress.started(item.text)
                at_rest = asyncio.get_running_loop().create_future()
                may_overlap = then and item.index not in self.session.pages.built_on and self._opens_a_page(then)
                running = group.create_task(
                    run(item, running, partial(at_rest.set_result, None) if may_overlap else None)
                )
                await asyncio.wait([running, at_rest], return_when=asyncio.FIRST_COMPLETED)

    def _opens_a_page(self, item: Item) -> bool:
        check = self._readings[item.index].check
        is_all_browser = check is not None and all(step.medium == "browser" for step in check.steps)
        return check is not None and is_all_browser and check.builds_on is None and not check.is_timed

    def _is_open(self, item: Item) -> bool:
        reading = self._readings[item.index]
        is_bare_step = item.index in self.session.pages.built_on and not (
            reading.check and (reading.check.claims or reading.check.unchecked)
        )
        return not (reading.complete or reading.final or is_bare_step or self.waits_for_ci(item))

    async def _by_rules(self, item: Item, reading: ParsedItem, at_rest: Callable[[], None] | None) -> Result:
        if reading.check and reading.check.steps:
            result = await self.session.run(item, reading.check, "rules", at_rest)
        else:
            result = self._blank(item).skipped(reading.skip or Skip("it has no step to run"))
        return result if self.session.settings.model else reading.advise(result)

    def _blank(self, item: Item) -> Result:
        return item.blank_result().replace(classification=self._readings[item.index].classification)
