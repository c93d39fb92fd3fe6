"""The items that rules could not finish: replayed from the cache, or drafted, explored and reviewed by a model."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from runner.agent.answers import Declined, Task
from runner.agent.change_info import ChangeInfo
from runner.agent.checkout import Checkout
from runner.agent.client import ModelClient, ModelUnavailable
from runner.agent.planner import Planner
from runner.checks.check import Check
from runner.checks.results import PlannedBy, Result, Usage
from runner.checks.verdict import Skip
from runner.engine.attempt import Attempt
from runner.engine.cache import CheckCache
from runner.engine.replay import Replays
from runner.engine.session import Session
from runner.plan.item import Item
from runner.rules.reading import ParsedItem
from runner.settings import Settings

log = logging.getLogger(__name__)

_ITEMS_IN_A_DRAFT = 16
_CORRECTIONS = 3


class ModelResolver:
    def __init__(self, session: Session, settings: Settings, subject: ChangeInfo, cache: CheckCache) -> None:
        site = session.site
        self._session, self._settings, self._subject = session, settings, subject
        redactor = site.processes.redactor
        self.client = ModelClient(settings, site.config.timeouts.model, redactor) if settings.model else None
        self._checkout = Checkout(site.root, site.project.files, redactor)
        self._replays = Replays(cache, subject, session, self._checkout)
        self._planner: Planner | None = None
        self._plan: Sequence[Item] = ()
        self._drafts: dict[int, tuple[Task, Check | Declined, PlannedBy]] = {}
        self._attempts: dict[int, Attempt] = {}
        self._results: dict[int, Result] = {}

    @property
    def usage(self) -> Usage:
        return self.client.usage if self.client else Usage()

    async def draft(self, open_items: Sequence[tuple[Item, ParsedItem]], plan: Sequence[Item]) -> None:
        self._plan = plan
        if self.client:
            self._planner = Planner(
                self.client,
                self._subject,
                self._session.site.project,
                self._checkout,
                self._settings.base_url,
                self._scout,
            )
        missed = []
        for task in (Task(item, reading) for item, reading in open_items):
            if cached := await self._replays.recall(task):
                self._drafts[task.item.index] = task, cached, "cache"
            else:
                missed.append(task)
        await self._ask_for_drafts(missed)

    async def run(self, item: Item) -> Result | None:
        """None if there is neither a cached answer nor a model. A pass is provisional until `finish`."""
        if item.index not in self._drafts:
            return None
        task, draft, planned_by = self._drafts.pop(item.index)
        if isinstance(draft, Declined):
            self._replays.keep_declined(item, draft)
            self._results[item.index] = await self._without_check(task, draft, planned_by)
            return self._results[item.index]
        attempt = self._attempts[item.index] = Attempt(self._session, task, draft, planned_by)
        await attempt.run()
        return attempt.result

    async def finish(self) -> dict[int, Result]:
        try:
            if setbacks := await self._conclude():
                await self._ask_for_drafts(setbacks)
                for task in setbacks:
                    if isinstance(self._drafts.get(task.item.index, (None, None))[1], Check):
                        await self.run(task.item)
                await self._conclude()
        finally:
            await self.close()
        results, self._results, self._drafts = self._results, {}, {}
        return results

    async def close(self) -> None:
        while self._attempts:
            await self._attempts.popitem()[1].close()

    async def _ask_for_drafts(self, tasks: Sequence[Task]) -> None:
        if not self._planner:
            return
        for first in range(0, len(tasks), _ITEMS_IN_A_DRAFT):
            batch = tasks[first : first + _ITEMS_IN_A_DRAFT]
            log.info("Asking %s to draft checks for %d item(s)", self._settings.model, len(batch))
            try:
                drafts = await self._planner.draft(batch, self._plan)
            except ModelUnavailable as error:
                declined = Declined(grounds="cannot", why=str(error))
                self._drafts |= {task.item.index: (task, declined, None) for task in batch}
            else:
                self._drafts |= {task.item.index: (task, drafts[task.item.index], "model") for task in batch}

    async def _without_check(self, task: Task, declined: Declined, planned_by: PlannedBy) -> Result:
        """The part that rules can check may still fail."""
        check = task.reading.check
        if check and check.claims and declined.grounds in ("cannot", "person", "vague"):
            result = await self._session.run(task.item, check, "rules")
            return result.replace(reason=f"{result.reason}; {declined.skip.why}") if result.skip_kind else result
        classification = {"manual": "manual", "ambiguous": "ambiguous"}.get(declined.skip.kind)
        blank = task.item.blank_result().replace(classification=classification or task.reading.classification)
        return blank.skipped(declined.skip).replace(planned_by=planned_by)

    async def _conclude(self) -> list[Task]:
        """Gives each attempt its result. Returns the items whose Check held but proved too little."""
        await self._explore()
        attempts = list(self._attempts.values())
        gaps, setbacks = await self._review(attempts), []
        for attempt in attempts:
            item, result = attempt.task.item, attempt.result
            if gap := gaps.get(item.index):
                # A repair runs the Check again, and must not turn it into a tick either.
                result = result.replace(check=attempt.check.replace(unchecked=(*attempt.check.unchecked, gap)))
                result = result.skipped(Skip(f"its assertions held, but {gap}")) if result.proved else result
            self._results[item.index] = result
            await self._replays.keep(item, result)
            held = all(seen.ok for seen in result.observations)
            if held and result.status == "skip" and (attempt.planned_by == "cache" or not attempt.check.unchecked):
                steps = "; ".join(map(str, attempt.check.steps))
                setbacks.append(replace(attempt.task, setback=f"{steps}\nIt ended as: {result.reason}"))
        await self.close()
        return setbacks

    async def _explore(self) -> None:
        why = "no model is configured to correct the cached check"
        for _ in range(_CORRECTIONS if self._planner else 0):
            if not (self._planner and (stuck := [one.stuck for one in self._attempts.values() if one.stuck])):
                return
            log.info("Asking %s about %d check(s) that got stuck", self._settings.model, len(stuck))
            try:
                corrections = await self._planner.explore(stuck)
            except ModelUnavailable as error:
                why = str(error)
                break
            why = "the model found no way on"
            for index, correction in corrections.items():
                attempt = self._attempts[index]
                if isinstance(correction, Check):
                    await attempt.correct(correction)
                elif isinstance(correction, Declined):
                    attempt.result = attempt.result.replace(planned_by="model")
                    await attempt.abandon(correction.skip.why)
                elif attempt.stuck:
                    attempt.stuck = replace(attempt.stuck, complaint=correction)
        for attempt in self._attempts.values():
            if attempt.stuck:
                complaint = attempt.stuck.complaint
                await attempt.abandon(f"the model's correction was refused: {complaint}" if complaint else why)

    async def _review(self, attempts: Sequence[Attempt]) -> dict[int, str]:
        """Failed Checks are reviewed too: a repair or a replay may make them pass, with no further call."""
        new = [
            (one.task.item, one.check) for one in attempts if one.planned_by == "model" and one.result.status != "skip"
        ]
        if not (new and self._planner):
            return {}
        try:
            gaps = await self._planner.veto(new)
        except ModelUnavailable as error:
            self._planner = None
            return {item.index: f"they could not be reviewed: {error}" for item, _ in new}
        return {index: f"a review found that they do not prove the item: {gap}" for index, gap in gaps.items()}

    async def _scout(self, check: Check) -> str:
        async with self._session.execution(Item(text="", index=-1), check) as execution:
            if await execution.advance(check.steps):
                return await execution.snapshot()
            seen = execution.observations[-1]
            return f"Could not {seen.step}: {seen.detail}\n{await execution.snapshot()}"
