"""One run of one scenario: Setup, the steps in order, and Cleanup whatever happens."""

import asyncio
import logging
import re
import time

from runner.engine.cache import CheckCache
from runner.engine.session import Session
from runner.scenario.document import Block, Scenario
from runner.scenario.empty_variables import may_use
from runner.scenario.records import MissingTool, ScenarioRecord, StepRecord, now
from runner.scenario.steps import StepRunner
from runner.scenario.tools import install_hint
from runner.scenario.tracing import is_set_by

log = logging.getLogger(__name__)

_LEAST_CLEANUP_SECONDS = 10
_CLEANUP_SECONDS_WHEN_CANCELLED = 4
_LOADS_VARIABLES = re.compile(r"(?m)(?:^|[;&|]|\bthen)\s*(?:source|\.|eval)\s|\bexport +\"?\$\(")


class ScenarioRun:
    """Keeps its records as it goes, so that a run that is cut short can report what is known."""

    def __init__(self, session: Session, scenario: Scenario, cache: CheckCache) -> None:
        self._scenario, self._redact = scenario, session.workspace.processes.redactor
        self._runner, self._app = StepRunner(session, scenario, cache), session.workspace.app
        self._started_at, self._started = now(), time.monotonic()
        self._steps: list[StepRecord] = []
        self._sections: dict[str, StepRecord] = {}
        self._absent_tools: list[str] = []
        self._absent_variables = list(scenario.header.env)

    async def perform(self, seconds: float | None = None) -> None:
        """Raises TimeoutError, after Cleanup, if Setup and the steps take longer than `seconds`."""
        if self._scenario.header.manual:
            self._absent_variables = []
            self._skip_all("The scenario is for a person (execution: manual)")
            return
        try:
            async with asyncio.timeout(seconds):
                await self._set_up()
                for step in self._scenario.steps[len(self._steps) :]:
                    record = await self._runner.run(step, len(self._steps) + 1)
                    self._steps.append(record)
                    log.info("%-7s %s. %s", record.result, step.label, record.name)
        finally:
            await self._clean_up_regardless()

    @property
    def failed_setup(self) -> str:
        """Why Setup, or that of a step, did not go through. Not redacted."""
        return self._runner.failed_setup

    def record(self, interruption: str = "") -> ScenarioRecord:
        """Redacted. The step that was interrupted has failed, and those after it were not run."""
        header, steps = self._scenario.header, list(self._steps)
        for step in self._scenario.steps[len(steps) :]:
            result = "FAIL" if len(steps) == len(self._steps) else "SKIPPED"
            blank = self._runner.blank(step, len(steps) + 1)
            steps.append(blank.replace(result=result, details=f"Not finished: {interruption}"))
        missing = dict.fromkeys([*self._absent_tools, *self._runner.missing])
        not_run = (
            f"The {block.language} fence on line {block.line} is no part of a step, and was not run. "
            "Make it a `bash` fence of a step, or put it under `## Notes`."
            for block in self._scenario.strays
        )
        record = ScenarioRecord(
            scenario=self._scenario.name,
            description=header.description,
            category=header.category,
            manual=header.manual,
            overall_result="PARTIAL",
            started_at=self._started_at,
            finished_at=now(),
            duration_ms=round(1000 * (time.monotonic() - self._started)),
            missing_tools=tuple(MissingTool(tool=tool, install=install_hint(tool)) for tool in missing),
            unmet=(*(tool for tool in missing if tool not in header.optional), *self._absent_variables),
            warnings=(*self._runner.warnings, *self._app.notes),
            not_run=tuple(not_run),
            setup=self._sections.get("Setup"),
            cleanup=self._sections.get("Cleanup"),
        )
        return record.with_steps(steps).map_text(self._redact)

    async def _set_up(self) -> None:
        """Setup runs in spite of a missing variable if it may be what provides it."""
        scenario, header = self._scenario, self._scenario.header
        code = "\n".join(block.code for block in scenario.setup)
        await self._look_for_variables()
        may_provide = _LOADS_VARIABLES.search(code) or all(is_set_by(code, name) for name in self._absent_variables)
        if blocks := scenario.setup if may_provide else await self._safe(scenario.setup):
            self._sections["Setup"] = await self._runner.run_section("setup", blocks, header.timeout)
            await self._look_for_variables()
        if self._absent_variables:
            self._skip_all(f"Required variable not set: {', '.join(self._absent_variables)}")
            await self._runner.shell.leave_out([block for step in scenario.steps for block in step.blocks])

    async def _safe(self, blocks: list[Block]) -> list[Block]:
        """Those that cannot come to use a required variable that is missing."""
        absent = self._absent_variables
        unsafe = [block for block in blocks if absent and may_use(block, absent)]
        self._runner.warnings += (
            [f"A block of Setup or Cleanup was not run, since ${absent[0]} is not set."] if unsafe else []
        )
        await self._runner.shell.leave_out(unsafe)
        return [block for block in blocks if block not in unsafe]

    async def _look_for_variables(self) -> None:
        present = await self._runner.shell.values(self._scenario.header.env)
        self._absent_variables = [name for name in self._scenario.header.env if name not in present]

    async def _clean_up_regardless(self) -> None:
        this = asyncio.current_task()
        cleaning = asyncio.create_task(self._clean_up())
        try:
            if not (this and this.cancelling()):
                await asyncio.shield(cleaning)
        finally:
            await asyncio.wait([cleaning], timeout=_CLEANUP_SECONDS_WHEN_CANCELLED)
            cleaning.cancel()
            self._runner.shell.close()

    async def _clean_up(self) -> None:
        header, shell = self._scenario.header, self._runner.shell
        await shell.leave_out([block for step in self._scenario.steps[len(self._steps) + 1 :] for block in step.blocks])
        seconds = max(header.timeout, _LEAST_CLEANUP_SECONDS)
        # Only now, because the project's dependencies are installed for the first step that needs them.
        self._absent_tools = await shell.lacking((*header.required, *header.optional))
        trap = await shell.deferred_trap()
        if blocks := await self._safe([*self._scenario.cleanup, *([Block("bash", trap)] if trap else [])]):
            self._sections["Cleanup"] = await self._runner.run_section("cleanup", blocks, seconds)

    def _skip_all(self, why: str) -> None:
        numbered = enumerate(self._scenario.steps, 1)
        self._steps = [self._runner.blank(step, position).replace(details=why) for position, step in numbered]
