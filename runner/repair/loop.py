"""The fix loop. It leaves the checkout as it found it: what it made is a chain of commits, and results true of them."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable, Sequence

from runner.checks.results import Fix, Result
from runner.engine.scheduler import PlanRunner
from runner.errors import EnvironmentFault, RunnerError
from runner.plan.item import Item
from runner.repair.attempt import Attempts, Setback, Success
from runner.repair.fixers import BuiltInFixer, ConfiguredFixer
from runner.repair.guard import Guard
from runner.repair.model_fixer import ModelFixer
from runner.repair.patch import FixDeclined, Proposer
from runner.repair.retrying import FLAKED, can_rerun, retry_failures
from runner.system.git import Git

log = logging.getLogger(__name__)

ATTEMPTS_PER_ITEM = 2
ATTEMPTS_PER_RUN = 5
_SECONDS_TO_PUBLISH = 30


class Repairs:
    def __init__(
        self,
        runner: PlanRunner,
        git: Git,
        deadline: float,
        obstacle: str | None,
        ticked_earlier: Callable[[], Awaitable[Sequence[Item]]],
    ) -> None:
        self.obstacle = obstacle
        """Why fixes are only suggested; empty where the user asked for that, and None where they can be pushed."""
        self.tip: str | None = None
        self._runner, self._git, self._ticked_earlier = runner, git, ticked_earlier
        self._session, self._workspace = runner.session, runner.session.workspace
        self._deadline = deadline - min(_SECONDS_TO_PUBLISH, self._session.settings.timeout / 10)
        self._current: dict[int, Result] = {}
        """The results on the patched code."""
        self._fixes: dict[int, tuple[Fix, str | None]] = {}
        self._attempts: dict[int, int] = {}
        self._endings: dict[int, str] = {}

    @property
    def has_fixes(self) -> bool:
        return bool(self._fixes)

    async def run(self, *, only_retry: bool) -> None:
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._deadline - time.monotonic()):
                    await retry_failures(self._runner, self._workspace, self._has_time_for, mending=not only_retry)
                    if not only_retry and (failures := self._repairable()):
                        await self._repair_all(failures)
        except RunnerError as error:
            log.warning("Repairs stopped: %s", error)

    def accept(self) -> None:
        """The commits were pushed, so the results become those of the last."""
        for index, result in self._current.items():
            if index in self._fixes and result.proved:
                fix, commit = self._fixes[index]
                result = result.replace(status="fixed", reason="", fix=fix, commits=(commit,))
            # An item for a person was not run again, and has got its pictures since.
            if result.skip_kind != "manual":
                self._report(index, result)

    def withdraw(self, rejection: str) -> None:
        """Nothing was pushed, so the results stay those of the original head."""
        for index, result in list(self._runner.results.items()):
            if index in self._fixes:
                fix = self._fixes[index][0].replace(suggested=True)
                path = self._workspace.evidence.save(f"item-{index + 1}-fix.patch", fix.patch)
                result = result.replace(fix=fix, evidence=(*result.evidence, path))
                self._endings[index] = rejection
            self._report(index, result)

    def _report(self, index: int, result: Result) -> None:
        if result.status == "fail" and (ending := self._endings.get(index)):
            reason = ending if result.reason in ending else f"{ending}\n{result.reason}"
            result = result.replace(reason=reason, not_fixed=ending if reason != ending else "")
        self._runner.record(index, result.replace(fix_attempts=self._attempts.get(index, 0)))

    def _repairable(self) -> list[int]:
        """A running app elsewhere does not change with the checkout, so no fix for it could be verified."""
        return [
            index
            for index, result in sorted(self._runner.results.items())
            if result.refuted
            and can_rerun(result)
            and not (self._session.settings.base_url and result.check and result.check.needs_app)
            and self._proposers(result)
        ]

    async def _repair_all(self, failures: Sequence[int]) -> None:
        if earlier := await self._ticked_earlier():
            log.info("Running the items that earlier runs ticked, so that no fix breaks one")
            await self._runner.run([item for item in earlier if not self._runner.waits_for_ci(item)])
        self._current = dict(self._runner.results)
        await self._session.restart()
        attempts = Attempts(
            self._runner, self._workspace, self._git, await self._guard(), committing=self.obstacle is None
        )
        tree = self._workspace.tree
        original = await tree.checkpoint()
        try:
            await tree.move_head(original.head, "the run")
            for index in failures:
                if self._current[index].refuted:
                    self._endings[index] = "no time was left to repair it"
                    self._endings[index] = await self._repair(index, attempts)
        finally:
            await self._session.restart()
            await tree.go_back(original, "repairs")

    async def _repair(self, index: int, attempts: Attempts) -> str:
        """Returns how it ended, unless with a fix."""
        proposers, setbacks = self._proposers(self._current[index]), list[Setback]()
        while proposers and len(setbacks) < ATTEMPTS_PER_ITEM:
            if sum(self._attempts.values()) >= ATTEMPTS_PER_RUN:
                return "global fix budget exhausted"
            if not self._has_time_for(sum(result.duration_ms for result in self._current.values()) / 1000):
                return "no time was left to repair it"
            try:
                outcome = await attempts.make(proposers[0], index, self._current, setbacks)
            except (FixDeclined, EnvironmentFault) as ending:
                return str(ending)
            if outcome:
                self._attempts[index] = self._attempts.get(index, 0) + 1
            if isinstance(outcome, Success):
                self._keep(outcome)
                return ""
            setbacks += [outcome] if outcome else []
            # The last proposer gets a second go, with what went wrong, unless it has nothing or overstepped.
            if len(proposers) > 1 or not outcome or outcome.out_of_scope:
                proposers.pop(0)
        if not setbacks:
            return ""
        return f"{'fix out of scope' if setbacks[-1].out_of_scope else 'fix attempts exhausted'}: {setbacks[-1].why}"

    def _keep(self, success: Success) -> None:
        for index, result in success.results.items():
            before = self._current[index]
            if result.proved and before.status == "fail":
                self._fixes[index] = success.fix.replace(failure=before.reason), success.commit
            is_flaky = result.proved and before.reason == FLAKED
            self._current[index] = result.replace(reason=FLAKED, evidence=before.evidence) if is_flaky else result
        self.tip = success.commit

    def _proposers(self, failure: Result) -> list[Proposer]:
        workspace, subject, client = self._workspace, self._runner.subject, self._runner.resolver.client
        everyone: list[Proposer] = [
            *(ConfiguredFixer(workspace, subject, fixer) for fixer in workspace.config.fixers),
            BuiltInFixer(workspace, subject),
            *([ModelFixer(self._session, subject, client)] if client else []),
        ]
        return [proposer for proposer in everyone if proposer.applies_to(failure)]

    async def _guard(self) -> Guard:
        workspace, config = self._workspace, self._session.settings.config
        untouchable = set(await self._git.paths("ls-files", "--others", "--exclude-standard"))
        if config and (path := (workspace.root / config).resolve()).is_relative_to(workspace.tree.root):
            untouchable.add(path.relative_to(workspace.tree.root).as_posix())
        return Guard(workspace.tree, workspace.project, workspace.config, untouchable, workspace.processes.redactor)

    def _has_time_for(self, seconds: float) -> bool:
        return time.monotonic() + seconds < self._deadline
