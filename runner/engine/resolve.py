"""The items that rules could not finish: replayed from the cache, or drafted, explored and reviewed by a model."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from runner.agent.answers import Declined, Proposal, Task
from runner.agent.change_info import ChangeInfo
from runner.agent.checkout import Checkout
from runner.agent.client import ModelClient, ModelUnavailable
from runner.agent.planner import Planner
from runner.agent.review import Executed, doubts_about, gaps_in, output_of
from runner.agent.tools import View
from runner.app.detect import find_services
from runner.checks.actions import Probe, Run
from runner.checks.check import Check
from runner.checks.results import PlannedBy, Result, Usage
from runner.engine.attempt import Attempt
from runner.engine.cache import CheckCache
from runner.engine.kept import login_emails
from runner.engine.replay import Replays
from runner.engine.scratch import Scratch
from runner.engine.session import Session
from runner.engine.task_group import side_by_side
from runner.errors import EnvironmentFault
from runner.plan.item import Item

log = logging.getLogger(__name__)

_ITEMS_IN_A_DRAFT = 16
_EXPLORATIONS = 3
_SIDE_BY_SIDE = 4
# The rest is for running and reviewing what has been written.
_SHARE_OF_TIME_TO_EXPLORE = 0.7


class Resolver:
    """With `isolate`, each Check starts from the app's first data."""

    def __init__(self, session: Session, change: ChangeInfo, cache: CheckCache, *, isolate: bool = True) -> None:
        workspace, settings = session.workspace, session.settings
        redactor = workspace.processes.redactor
        self._session, self._isolate = session, isolate
        self.lock = asyncio.Lock()
        """Held while the checkout or the app is in use. Only the model's calls overlap."""
        self._conversations = asyncio.Semaphore(_SIDE_BY_SIDE)
        self._deadline = time.monotonic() + settings.timeout * _SHARE_OF_TIME_TO_EXPLORE
        checkout = Checkout(workspace.root, workspace.project.files, redactor)
        self._replays = Replays(cache, change, session, checkout)
        self.client = (
            ModelClient(settings, workspace.config.timeouts.model, redactor, session.budget) if settings.model else None
        )
        self._planner = self.client and Planner(
            self.client, change, workspace.project, checkout, settings.base_url, login_emails(workspace)
        )

    @property
    def usage(self) -> Usage:
        return self._session.budget.usage

    async def can_resolve(self, task: Task) -> bool:
        return bool(self.client or await self._replays.recall(task))

    async def resolve(
        self, tasks: Sequence[Task], plan: Sequence[Item] = (), report: Callable[[int, Result], None] | None = None
    ) -> dict[int, Result]:
        """By item index, less the items with neither a cached answer nor a model. `report` hears of each at once.

        Checks run one at a time, and never while items are explored: restoring the data would pull the ground
        from under the exploring, and exploring would change what the Checks find.
        """
        results: dict[int, Result] = {}

        async def conclude(attempts: Iterable[Attempt], *, may_explore: bool) -> None:
            for attempt in (one for one in attempts if not (one.is_open and may_explore)):
                if attempt.is_open and not self._planner:
                    attempt.ending = "no model is configured to correct the cached check"
                index = attempt.task.item.index
                results[index] = await self._conclude(attempt)
                if report:
                    report(index, results[index])

        attempts = await self._first_attempts(tasks, plan)
        for explorations_left in reversed(range(_EXPLORATIONS + 1)):
            may_explore = bool(self._planner and explorations_left)
            ran = await self._run_due(attempts, may_wait=explorations_left == _EXPLORATIONS)
            reviewed = [
                one for one in ran if not one.setback and (one.planned_by == "model" or self._is_new_failure(one))
            ]
            others = [one for one in attempts if one not in reviewed]
            await conclude(others, may_explore=may_explore)
            # A review needs no app, so the others are explored meanwhile.
            async with side_by_side() as group:
                review = group.create_task(self._review(reviewed))
                explored = [one for one in others if may_explore and one.is_open]
                explored = [one for one in explored if one.has_run or not one.proposal.check]
                await self._begin_exploring(explored, group, beside=0)
                await review
                await conclude(reviewed, may_explore=may_explore)
                vetoed = [one for one in reviewed if may_explore and one.is_open]
                await self._begin_exploring(vetoed, group, beside=len(explored))
            if not (attempts := [one for one in attempts if one.task.item.index not in results]):
                break
        return results

    async def run(self, item: Item, check: Check, planned_by: PlannedBy) -> Result:
        """Runs a model's Check from a clean start."""
        async with self.lock:
            if self._isolate and check.needs_app:
                await self._session.restore_data()
            result = await self._session.run(item, check, planned_by)
            # A script may have arranged data behind the app's back.
            if check.needs_app and any(isinstance(step, Run | Probe) for step in check.steps):
                self._session.note_changed_data(item.index)
            return result

    async def _first_attempts(self, tasks: Sequence[Task], plan: Sequence[Item]) -> list[Attempt]:
        attempts, missed = [], []
        for task in tasks:
            if cached := await self._replays.recall(task):
                attempts.append(Attempt(task, cached, "cache"))
            else:
                missed.append(task)
        async with side_by_side() as group:
            firsts = range(0, len(missed) if self._planner else 0, _ITEMS_IN_A_DRAFT)
            drafts = [group.create_task(self._draft(missed[at : at + _ITEMS_IN_A_DRAFT], plan)) for at in firsts]
        attempts += [attempt for draft in drafts for attempt in draft.result()]
        return sorted(attempts, key=lambda attempt: attempt.task.item.index)

    async def _draft(self, batch: Sequence[Task], plan: Sequence[Item]) -> list[Attempt]:
        assert self._planner
        workspace = self._session.workspace
        has_app = bool(workspace.app.base_url or find_services(workspace.project)[0].command)
        scratch = Scratch(self._session, self.lock, isolate=self._isolate)
        async with self._conversations:
            log.info("Asking %s to draft checks for %d item(s)", self._session.settings.model, len(batch))
            setting_up = asyncio.create_task(self._set_up(batch))
            try:
                drafts = await self._planner.draft(batch, plan, scratch, has_app=has_app)
                await setting_up
            except ModelUnavailable as error:
                return [Attempt(task, Proposal(), None, ending=str(error)) for task in batch]
            finally:
                setting_up.cancel()
        return [Attempt(task, drafts[task.item.index], "model") for task in batch]

    async def _set_up(self, tasks: Sequence[Task]) -> None:
        """Installs while the model thinks. If that fails, the first Check to need it will say so."""
        workspace = self._session.workspace
        if (test := workspace.project.task("test")) and all(task.reading.classification == "cli" for task in tasks):
            async with self.lock:
                with contextlib.suppress(EnvironmentFault):
                    await workspace.environment.ready(test.command, test.folder)

    async def _run_due(self, attempts: Sequence[Attempt], *, may_wait: bool) -> list[Attempt]:
        """What changes data comes last. Where data cannot be reset, it also waits for the others to be explored."""
        due = [one for one in attempts if one.proposal.check and not one.has_run]
        for position, attempt in enumerate(due := sorted(due, key=lambda one: one.disturbance)):
            if may_wait and attempt.proposal.writes and self._planner and self._isolate:
                if any(one.is_open and not one.proposal.writes and one not in due[position:] for one in attempts):
                    async with self.lock:
                        if not await self._session.reset_data():
                            return due[:position]
                may_wait = False
            item, check = attempt.task.item, attempt.proposal.check
            assert check
            attempt.ran(check, await self.run(item, check, attempt.planned_by))
            if attempt.proposal.writes or item.index in self._session.changed_data:
                attempt.proposal = replace(attempt.proposal, writes=True)
                self._session.note_changed_data(item.index)
        return due

    def _is_new_failure(self, attempt: Attempt) -> bool:
        """A Check that passed when it was cached was never asked whether it demands more than its item."""
        result = attempt.result
        if not (result and result.status == "fail" and result.cause in ("assertion", "timeout")):
            return False
        return attempt.planned_by == "model" or not self._replays.was_found_fair(attempt.task.item, result)

    async def _review(self, attempts: Sequence[Attempt]) -> None:
        """A new Check is asked what it would prove even if it failed: a repair or a replay may make it pass."""
        decided = {
            one: Executed(one.task.item, one.proposal.check, one.result, one.refuted, one.proposal.why)
            for one in attempts
            if one.proposal.check and one.result and one.result.status != "skip"
        }
        if not self.client:
            return
        new = {one: run for one, run in decided.items() if one.planned_by == "model"}
        failed = {one: run for one, run in decided.items() if self._is_new_failure(one)}
        gaps, doubts = await asyncio.gather(
            gaps_in(self.client, [*new.values()]), doubts_about(self.client, [*failed.values()]), return_exceptions=True
        )
        for answer in (gaps, doubts):
            if isinstance(answer, BaseException) and not isinstance(answer, ModelUnavailable):
                raise answer
        for attempt in new | failed:
            index = attempt.task.item.index
            doubt = doubts.get(index) if isinstance(doubts, dict) else None
            attempt.is_fair = attempt in failed and isinstance(doubts, dict) and not doubt
            if attempt not in new:
                attempt.reviewed(None, doubt)
            elif isinstance(gaps, dict):
                gap = gaps.get(index)
                attempt.reviewed(gap and f"a review found that they do not prove the item: {gap}", doubt)
            else:
                attempt.reviewed(f"they could not be reviewed: {gaps}", doubt, again=False)

    async def _begin_exploring(self, attempts: Sequence[Attempt], group: asyncio.TaskGroup, *, beside: int) -> None:
        """`beside` is how many others began in this round. The data is restored only before the first."""
        if not attempts:
            return
        log.info("Exploring %d item(s) with %s", len(attempts), self._session.settings.model)
        if self._isolate and not beside:
            async with self.lock:
                await self._session.restore_data()

        async def explore(attempt: Attempt, others: int) -> None:
            try:
                async with asyncio.timeout(self._deadline - time.monotonic()), self._conversations:
                    await self._explore(attempt, others)
            except ModelUnavailable as error:
                attempt.ending = str(error)
            except TimeoutError:
                attempt.ending = "no time was left to explore it; raise `timeout`"

        for position, attempt in enumerate(attempts):
            others = min(beside + len(attempts), len(attempts) - position + _SIDE_BY_SIDE) - 1
            group.create_task(explore(attempt, others))

    async def _explore(self, attempt: Attempt, others: int) -> None:
        assert self._planner
        setback = attempt.setback
        async with contextlib.aclosing(Scratch(self._session, self.lock, attempt.setting)) as scratch:
            # Where data is not reset, as in a scenario, an action is repeated only if the model asks for that.
            if self._isolate and (way := attempt.way_back):
                shown = await scratch.perform(way, View(), restart=True)
                page = f"Its actions up to there were done again, and your browser is on that page.\n{shown.text}"
            else:
                page = output_of(setback.observations) if setback and setback.kind != "weak" else ""
            proposal = await self._planner.explore(attempt.task, attempt.proposal, setback, page, scratch, others)
        attempt.proposal, attempt.planned_by, attempt.has_run = proposal, "model", False
        if not (proposal.check or proposal.declined):
            attempt.ending = f"the model's check was refused: {proposal.objections[0]}"
        elif setback and setback.kind == "weak" and proposal.check == setback.check:
            attempt.ending, attempt.has_run = "the model found no stronger check", True

    async def _conclude(self, attempt: Attempt) -> Result:
        task = attempt.task
        if attempt.result:
            result = attempt.last_result()
            await self._replays.keep(task.item, result, writes=attempt.proposal.writes, is_fair=attempt.is_fair)
            return result
        declined = attempt.proposal.declined or Declined(grounds="cannot", why=attempt.ending)
        self._replays.keep_declined(task.item, declined)
        check = task.reading.check
        if check and check.claims and declined.grounds in ("cannot", "person", "vague"):
            async with self.lock:  # The part that rules can check may still fail.
                result = await self._session.run(task.item, check, "rules")
            return result.replace(reason=f"{result.reason}; {declined.skip.why}") if result.skip_kind else result
        classification = {"manual": "manual", "ambiguous": "ambiguous"}.get(declined.skip.kind)
        return (
            task.item.blank_result()
            .skipped(declined.skip)
            .replace(
                classification=classification or task.reading.classification,
                planned_by=attempt.planned_by,
                check=Check(steps=declined.steps) if declined.steps else None,
            )
        )
