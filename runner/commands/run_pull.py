"""Runs a pull request's plan on its head: items, base, repairs, the push, CI, and then publishing."""

import asyncio
import contextlib
from collections.abc import Awaitable, Mapping, Sequence
from typing import TYPE_CHECKING

from runner.agent.change_info import ChangeInfo
from runner.checks.assertions import ExpectCi
from runner.checks.check import Step
from runner.checks.observation import Observation
from runner.checks.results import RunResults
from runner.checks.verdict import Skip
from runner.commands.concluding import blank_results, conclude, deliver
from runner.commands.job import CANCELLED, Job, despite_cancellation
from runner.commands.publishing import Publication
from runner.commands.pull import Head
from runner.commands.run_on_base import compare_with_base
from runner.commands.running import plan_runner
from runner.commands.side_by_side import show_manual_items
from runner.commands.ticks import read_ticks
from runner.engine.execution import Performer
from runner.engine.scheduler import PlanRunner
from runner.errors import RunnerError
from runner.github.api import ApiError
from runner.github.checks import CommitChecks
from runner.github.ci import evaluate_ci
from runner.github.comments import Comments
from runner.github.pulls import patches
from runner.plan.item import Item
from runner.plan.parsing import Plan
from runner.system.evidence import Evidence
from runner.system.git import listed
from runner.system.remote import PushRejected

if TYPE_CHECKING:
    from runner.repair.loop import Repairs

_AFTER_PUSH = (
    "A fix was pushed with `GITHUB_TOKEN`, so GitHub holds this PR's other workflows until a maintainer approves them."
)


class PullRun:
    def __init__(self, job: Job, head: Head, plan: Plan, heading: str | None, due: Sequence[Item]) -> None:
        self._job, self._head, self._plan, self._heading, self._due = job, head, plan, heading, due
        self._api, self._pull = head.api, head.pull
        self._evidence = Evidence(job.processes)
        self._notes = list(head.notes)
        self._patches: Mapping[str, str] | None = None
        self._repairs: Repairs | None = None
        self._interruption = ""
        self._breakdown: Exception | None = None

    async def run(self) -> int:
        job, pull = self._job, self._pull
        config = self._head.config
        subject = ChangeInfo(pull.number, pull.title, pull.body, self._diff)
        async with contextlib.AsyncExitStack() as cleanup:
            runner = await cleanup.enter_async_context(
                plan_runner(job, config, self._plan, subject, self._evidence, repo=self._api.repo, undo=True)
            )
            runner.session.performers["ci"] = self._ci_performer(config.timeouts.ci)
            await runner.session.leave_as_found()
            await self._decide(runner)
            # A cancelled job has no time to store pictures.
            pictures = None if self._interruption == CANCELLED else self._evidence.folder
            publication = Publication(job, self._api, pull, self._results(runner), self._heading, pictures)
            failure = await self._publish(publication, cleanup)
        deliver(job, publication.results, self._evidence, publication.earlier)
        status = conclude(job, publication.results, publication.comment_url)
        if error := self._breakdown or failure:
            raise error
        return status

    async def _decide(self, runner: PlanRunner) -> None:
        last = [item for item in self._due if runner.waits_for_ci(item)]
        self._interruption = await self._as_far_as_possible(self._run_and_repair(runner, last))
        if not self._interruption:  # Before the push, which may cancel the job.
            self._interruption = await self._as_far_as_possible(show_manual_items(self._job, runner, self._head))
        if self._repairs:
            with contextlib.suppress(TimeoutError):
                await despite_cancellation(self._settle(self._repairs))
        if self._head.pushed:
            runner.skip(last, Skip("CI pending: a fix has just moved the head"))
        elif last and not self._interruption:
            self._interruption = await self._as_far_as_possible(runner.run(last))
        runner.leave_base_unproven(self._interruption or "the merge base was not tested")

    async def _as_far_as_possible(self, work: Awaitable[None]) -> str:
        """Returns what cut it short. The runner's own error is raised later, once what is known has been published."""
        try:
            return await self._job.within_limits(work)
        except Exception as error:
            self._breakdown = error
            return "an error in the job's log stopped the run"

    async def _run_and_repair(self, runner: PlanRunner, last: Sequence[Item]) -> None:
        await runner.run([item for item in self._due if item not in last])
        await self._require_same_commit(runner)
        self._notes += await compare_with_base(self._job, self._head, runner)
        is_failing = any(result.status == "fail" for result in runner.results.values())
        if is_failing:
            from runner.repair.loop import Repairs

            obstacle = await self._push_obstacle()
            self._repairs = Repairs(runner, self._head.git, self._job.deadline, obstacle, self._ticked_earlier)
            await self._repairs.run(only_retry=self._job.settings.fix == "off" or not self._pull.is_open)

    async def _require_same_commit(self, runner: PlanRunner) -> None:
        """What a command changes is undone after it. But a person may also act while a browser item runs."""
        if self._job.settings.in_actions:
            return
        if await self._head.git.head() != self._pull.head_sha:
            decided = [runner.plan[index] for index, result in runner.results.items() if result.status != "skip"]
            runner.skip(decided, Skip("the checkout moved to another commit during the run. Run it again"))
        elif changed := await self._head.git.tracked_changes():
            self._notes.append(f"The app, or someone at the machine, changed {listed(changed)} during the run.")

    async def _push_obstacle(self) -> str | None:
        """Why fixes are only suggested."""
        from runner.repair.commits import is_fix_commit

        settings = self._job.settings
        if settings.fix == "suggest" or settings.dry_run or settings.base_url:
            return ""
        if await is_fix_commit(self._head.git, self._pull.head_sha):
            return "the head is already a fix of the runner's, and it does not chase its own commits"
        return self._head.push_obstacle

    async def _settle(self, repairs: "Repairs") -> None:
        """Pushes the fixes, or takes them back."""
        if repairs.tip and self._interruption != CANCELLED:
            try:
                await self._head.push(repairs.tip)
            except PushRejected as rejection:
                repairs.obstacle = "the token cannot push" if rejection.denied else None
                repairs.withdraw("" if rejection.denied else f"push rejected: {rejection}")
            else:
                repairs.accept()
                self._notes += [_AFTER_PUSH] if self._api.token.startswith("ghs_") else []
        else:
            repairs.withdraw("")
        if repairs.has_fixes and repairs.obstacle:
            self._notes.append(f"Fixes are suggested, not pushed: {repairs.obstacle}.")

    async def _publish(self, publication: Publication, cleanup: contextlib.AsyncExitStack) -> RunnerError | None:
        """Cleans up meanwhile: a cancelled job has too little time for one after the other."""

        async def publish() -> None:
            if not self._job.settings.dry_run:
                await publication.publish()

        both = asyncio.gather(publish(), cleanup.aclose(), return_exceptions=True)
        try:
            errors = [error for error in await despite_cancellation(both) if error]
        except TimeoutError:
            published = publication.comment_url or self._job.settings.dry_run
            return None if published else RunnerError("The run was cancelled, and GitHub did not answer in time.")
        if errors and not isinstance(errors[0], RunnerError):
            raise errors[0]
        return errors[0] if errors and isinstance(errors[0], RunnerError) else None

    def _results(self, runner: PlanRunner) -> RunResults:
        cut_short = [f"Not everything was done: {self._interruption}."] if self._interruption else []
        items = tuple(runner.results_of(self._due, self._interruption))
        left_out = [f"Set aside, since the commit does not hold them: {listed(self._head.left_out)}."]
        may_be_missed = self._head.left_out and any(item.status == "fail" for item in items)
        results = blank_results(self._job, self._pull).replace(
            head_sha=self._head.sha,
            merge_sha=self._head.merge,
            heading=self._heading,
            plan_digest=self._plan.digest,
            usage=runner.session.budget.usage,
            notes=(*cut_short, *self._notes, *runner.session.workspace.app.notes, *(left_out if may_be_missed else [])),
            items=items,
        )
        return results.map_text(self._job.processes.redactor)

    def _ci_performer(self, timeout: float) -> Performer:
        checks = CommitChecks(self._api, self._pull.head_sha, self._job.environ, self._head.git.root)

        async def perform(step: Step) -> Observation:
            assert isinstance(step, ExpectCi)
            return await evaluate_ci(step, checks, min(timeout, self._job.seconds_left - 5))

        return perform

    async def _ticked_earlier(self) -> list[Item]:
        """The runner's ticks that were not due in this run."""
        candidates = [item for item in self._plan.items if item.checked and item not in self._due]
        ticks = read_ticks(await Comments(self._api, self._pull.number, "plan").own()) if candidates else {}
        return [item for item in candidates if item.key in ticks]

    async def _diff(self) -> Mapping[str, str]:
        if self._patches is None:
            try:
                self._patches = await patches(self._api, self._pull)
            except ApiError as error:
                self._patches = {}
                self._notes.append(f"The PR's diff could not be read. {error}")
        return self._patches
