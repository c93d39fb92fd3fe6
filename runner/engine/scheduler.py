"""Takes the items of a plan to results: by rules where they suffice, else by the cache or a model."""

from collections.abc import Sequence
from typing import Protocol

from runner.agent.change_info import ChangeInfo
from runner.checks.base_comparison import needs_base, without_base
from runner.checks.results import Result
from runner.checks.verdict import Skip, Verdict
from runner.engine.cache import CheckCache
from runner.engine.resolve import ModelResolver
from runner.engine.session import Session
from runner.plan.item import Item
from runner.rules.reading import ParsedItem, read_plan


class Progress(Protocol):
    def started(self, text: str) -> None: ...

    def finished(self, result: Result) -> None: ...


class PlanRunner:
    """Keeps its results as it goes, so that a run that is cut short can report what is known."""

    def __init__(
        self, session: Session, plan: Sequence[Item], subject: ChangeInfo, cache: CheckCache, progress: Progress
    ) -> None:
        self.session, self.plan, self.subject, self.progress = session, plan, subject, progress
        self.results: dict[int, Result] = {}
        self._compared: set[int] = set()
        self.modelled = ModelResolver(session, session.settings, subject, cache)
        readings = read_plan(plan, session.site.project, session.settings.base_url)
        self._readings = {item.index: reading for item, reading in zip(plan, readings, strict=True)}
        checks = (reading.check for reading in readings if reading.check)
        session.pages.built_on |= {check.builds_on for check in checks if check.builds_on is not None}

    def waits_for_ci(self, item: Item) -> bool:
        check = self._readings[item.index].check
        return check is not None and check.uses("ci")

    async def run(self, items: Sequence[Item]) -> None:
        try:
            await self._run(items)
        finally:
            await self.modelled.close()

    def compared(self, index: int, result: Result) -> None:
        """Takes a result that has been judged against the merge base."""
        self._compared.add(index)
        if result.status == self.results[index].status:
            self.results[index] = result
        else:
            self.record(index, result)

    def leave_base_unproven(self, why: str) -> None:
        """A claim about the merge base that was never tested there decides nothing."""
        for index, result in self.results.items():
            if needs_base(result) and index not in self._compared:
                self.compared(index, without_base(result, why))

    async def _run(self, items: Sequence[Item]) -> None:
        if any(self._readings[item.index].classification == "browser" for item in items):
            self.session.warm_up()
        open_items = [(item, self._readings[item.index]) for item in items if self._is_open(item)]
        provisional = False
        for item in items:
            self.progress.started(item.text)
            if open_items and item == open_items[0][0]:
                await self.modelled.draft(open_items, self.plan)
            if self._is_open(item) and (drafted := await self.modelled.run(item)):
                provisional = True
                if drafted.refuted:
                    self.results[item.index] = drafted
            else:
                self.record(item.index, await self._by_rules(item, self._readings[item.index]))
        if provisional:
            self.progress.started("Reviewing the model's checks")
            for index, result in sorted((await self.modelled.finish()).items()):
                self.record(index, result)

    def skip(self, items: Sequence[Item], skip: Skip) -> None:
        for item in items:
            self.record(item.index, self._blank(item).skipped(skip))

    def results_of(self, items: Sequence[Item], interruption: str) -> list[Result]:
        """In document order. What the run did not get to has failed."""
        unreached = Verdict("fail", f"timeout: {interruption} before this item was decided", "not reached")
        return [self.results.get(item.index) or self._blank(item).with_verdict(unreached) for item in items]

    def _is_open(self, item: Item) -> bool:
        reading = self._readings[item.index]
        is_bare_step = item.index in self.session.pages.built_on and not (
            reading.check and (reading.check.claims or reading.check.unchecked)
        )
        return not (reading.complete or reading.final or is_bare_step or self.waits_for_ci(item))

    async def _by_rules(self, item: Item, reading: ParsedItem) -> Result:
        if reading.check and reading.check.steps:
            result = await self.session.run(item, reading.check, "rules")
        else:
            result = self._blank(item).skipped(reading.skip or Skip("it has no step to run"))
        return reading.advise(result)

    def _blank(self, item: Item) -> Result:
        return item.blank_result().replace(classification=self._readings[item.index].classification)

    def record(self, index: int, result: Result) -> None:
        self.results[index] = result
        self.progress.finished(result)
