"""The execution of a Check that a model wrote, which can wait on its page for a correction."""

import contextlib

from runner.agent.answers import Task
from runner.agent.planner import Stuck
from runner.agent.validate.steps import has_refs, targets_of
from runner.agent.validate.wording import said_by
from runner.checks.actions import Open, Run
from runner.checks.assertion import Assertion
from runner.checks.check import Check
from runner.checks.matching import has_phrase
from runner.checks.observation import Observation
from runner.checks.results import PlannedBy, Result
from runner.engine.execution import Execution
from runner.engine.session import Session


class Attempt:
    def __init__(self, session: Session, task: Task, check: Check, planned_by: PlannedBy) -> None:
        self.task, self.check, self.planned_by = task, check, planned_by
        self.result = task.item.blank_result()
        self.stuck: Stuck | None = None
        self._session = session
        self._execution: Execution | None = None
        self._cleanup = contextlib.AsyncExitStack()

    async def run(self) -> None:
        """Goes on from where it stuck if its page is still open, and otherwise starts again."""
        if self._execution:
            self._execution.retract()
            self._execution.revise(self.check)
        execution = self._execution = self._execution or await self._cleanup.enter_async_context(
            self._session.execution(self.task.item, self.check)
        )
        await execution.advance(self.check.steps[len(execution.observations) :])
        observations = tuple(execution.observations)
        # As performed, they hold durable targets in place of refs.
        performed = (
            seen.step if has_refs(step) else step for seen, step in zip(observations, self.check.steps, strict=False)
        )
        self.check = self.check.replace(steps=(*performed, *self.check.steps[len(observations) :]))
        self.result = await execution.conclude(self.check, self.planned_by)
        self.stuck = None
        if _lost_its_way(last := observations[-1], self.result):
            # Other items must not see files that a command changed, nor this one the errors of a wrong route.
            stays_open = not (self.check.uses("command") or isinstance(last.step, Open))
            outputs = (seen.output for seen in reversed(observations) if seen.output)
            view = await execution.snapshot() if last.step.medium == "browser" else next(outputs, "No output.")
            self.stuck = Stuck(self.task, self.check, observations, view, len(observations) - 1 if stays_open else 0)
        if not (self.stuck and self.stuck.start):
            await self.close()

    async def correct(self, check: Check) -> None:
        self.check, self.planned_by = check, "model"
        await self.run()

    async def abandon(self, why: str) -> None:
        """No correction will come."""
        if self.stuck and self.result.planned_by == "cache" and _lost_what_the_item_names(self.stuck):
            self.result = self.result.judged(self.check.replace(literal=True), self.result.observations)
        elif self.result.status == "skip":
            self.result = self.result.replace(reason=f"{self.result.reason.rstrip('.')}; {why}")
        self.stuck = None
        await self.close()

    async def close(self) -> None:
        self._execution = None
        await self._cleanup.aclose()


def _lost_its_way(last: Observation, result: Result) -> bool:
    if last.outcome == "environment":  # The model may have named a tool that the project does not use.
        return result.planned_by == "model" and isinstance(last.step, Run) and last.missing_tool
    if result.status != "skip":
        return False
    is_soft = isinstance(last.step, Assertion) and (last.step.claim is None or last.step.guessed)
    return last.outcome in ("missing", "stuck", "unproven") or (last.outcome == "false" and is_soft)


def _lost_what_the_item_names(stuck: Stuck) -> bool:
    """A control that an earlier run used, and that the item calls by its name, is nowhere on the page."""
    last = stuck.observations[-1]
    name = next((target.name for target in targets_of(last.step)), "")
    named = bool(name) and has_phrase(said_by(stuck.task.item), name, ignore_case=True)
    return last.outcome == "missing" and named and not has_phrase(stuck.view, name, ignore_case=True)
