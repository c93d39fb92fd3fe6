"""A scenario file as one step of a Check: "`scenarios/checkout.md` passes"."""

import re
from contextvars import ContextVar
from pathlib import Path

from runner.checks.assertions import ExpectScenario
from runner.checks.check import Step
from runner.checks.observation import Observation
from runner.checks.outcome import Outcome
from runner.engine.cache import CheckCache
from runner.engine.session import Session
from runner.errors import RunnerError
from runner.scenario.parsing import read_scenario
from runner.scenario.running import ScenarioRun
from runner.scenario.views import results_table
from runner.system.files import inside

_RUNNING: ContextVar[tuple[Path, ...]] = ContextVar("running", default=())
_OUTCOMES: dict[str, Outcome] = {"PASS": "ok", "FAIL": "false", "PARTIAL": "unproven"}


async def perform(step: Step, session: Session, cache: CheckCache) -> Observation:
    assert isinstance(step, ExpectScenario)
    workspace = session.workspace
    path = inside(workspace.root, step.path)
    if path is None or not path.is_file():
        return Observation(step=step, outcome="false", detail=f"the project has no file {step.path}")
    if path in _RUNNING.get():
        return Observation(step=step, outcome="unproven", detail=f"{step.path} runs itself")
    try:
        scenario = read_scenario(path, step.path)
    except RunnerError as error:
        return Observation(step=step, outcome="false", detail=str(error))
    folder = "scenario-" + re.sub(r"[^\w-]+", "-", step.path.removesuffix(".md"))[-80:]
    run = ScenarioRun(session, scenario, cache)
    outer = _RUNNING.set((*_RUNNING.get(), path))
    before = await workspace.tree.checkpoint()
    try:
        await run.perform()
    finally:
        _RUNNING.reset(outer)
        if workspace.undo:
            await workspace.tree.go_back(before, step.path)
    record = run.record().replace(file=step.path)
    saved = [workspace.evidence.save(f"{folder}/{name}", text) for name, text in record.files().items()]
    outcome = _OUTCOMES[record.overall_result]
    detail = f"{step.path} is {record.overall_result}: {record.problem}" if record.problem else ""
    if outcome == "ok" and run.failed_setup:
        outcome, detail = "unproven", f"the steps of {step.path} passed, but its Setup failed: {run.failed_setup}"
    return Observation(
        step=step,
        outcome=outcome,
        detail=workspace.processes.redactor(detail),
        output=results_table(record),
        evidence=(*saved, *(path for done in record.steps for path in done.evidence)),
    )
