"""`scenario run`, `scenario list`, and `report` for the evidence of scenarios."""

import asyncio
import json
import logging
import re
import secrets
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from runner.commands.commenting import COMMENT_LIMIT, comment, optional_pull
from runner.commands.job import CANCELLED, Job, despite_cancellation
from runner.errors import RunnerError
from runner.report.comment import SUMMARY_LIMIT, counted
from runner.scenario.document import Scenario
from runner.scenario.listing import describe, find_scenarios, matrix, shown_path
from runner.scenario.merging import expected_files, merge
from runner.scenario.records import ScenarioRecord, unusable
from runner.scenario.views import merged_report, overall, results_table
from runner.system.evidence import Evidence
from runner.system.git import Git
from runner.system.results_folder import clear_earlier_results

if TYPE_CHECKING:
    from runner.agent.budget import Budget
    from runner.engine.cache import CheckCache

log = logging.getLogger(__name__)

_STATUS = {"PASS": 0, "FAIL": 1, "PARTIAL": 2}


async def list_files(job: Job, paths: Sequence[Path], as_json: bool) -> int:
    found = find_scenarios(job.root, paths)
    entries = [describe(file, scenario) for file, scenario in found.items()]
    if as_json:
        job.console.data(json.dumps({"schema": 1, "scenarios": entries}, indent=1, ensure_ascii=False))
    else:
        for file, each in found.items():
            job.console.print(
                f"{file}: {each.name}, {counted(len(each.steps), 'step')}" if isinstance(each, Scenario) else str(each)
            )
        job.console.print(f"Found {counted(len(found), 'scenario file')}.")
    legs = matrix(found)
    job.actions.output("matrix", json.dumps(legs, ensure_ascii=False))
    job.actions.output("count", len(legs["include"]))
    return 0


async def run(job: Job, files: Sequence[Path], run_id: str | None) -> int:
    from runner.agent.budget import Budget
    from runner.engine.cache import CheckCache

    run_id = run_id or f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
    if not re.fullmatch(r"\w[\w.+:@=-]{0,99}", run_id):
        raise RunnerError("--run-id names a folder. Use up to 100 letters, digits, dots, dashes and underscores.")
    found = find_scenarios(job.root, files)
    cache = CheckCache.load(job.settings.cache_dir, job.processes.redactor)
    budget = Budget(job.settings.max_model_tokens)
    commit = await Git(job.processes, job.root).optional("rev-parse", "HEAD") or ""
    pull_head = job.event.at("pull_request", "head", "sha") or ""
    records: list[ScenarioRecord] = []
    interruption = ""
    for number, (file, scenario) in enumerate(found.items(), 1):
        name = run_id if len(found) == 1 else f"{run_id}-{number}-" + re.sub(r"[^\w.-]+", "-", Path(file).stem)[:40]
        clear_earlier_results(job.out / name)
        evidence = Evidence(job.processes)
        if isinstance(scenario, RunnerError):
            record = unusable(file, str(scenario))
        elif interruption:
            record = unusable(file, f"Not run: {interruption}.", scenario.name)
        else:
            record, interruption = await _run_one(job, scenario, evidence, cache, budget)
        records.append(record.replace(file=file, run_id=name, commit=commit, pull_head=pull_head))
        _deliver(job, records[-1].map_text(job.processes.redactor), evidence)
    cache.save()
    if not found:
        job.console.print("There is no scenario file to run.")
    status = _conclude(job, records)
    if errors := [str(scenario) for scenario in found.values() if isinstance(scenario, RunnerError)]:
        raise RunnerError("\n".join(errors))
    return status


async def report(job: Job, dirs: Sequence[Path], pr: str | None, expect: str | None) -> int:
    expected = expected_files(expect)
    records = [record.map_text(job.processes.redactor) for record in merge([job.root / d for d in dirs], expected)]
    if not records and not expect:
        raise RunnerError(f"There are no results in {', '.join(map(str, dirs))}. Download the jobs' artifacts there.")
    commits = sorted(set(filter(None, map(_tested_commit, records))))
    notes = [f"Tested at {', '.join(commits[:5])}."] if commits else []
    summary = merged_report(records, notes, job.actions.run_url, SUMMARY_LIMIT)
    stored = {"schema": 1, "scenarios": [record.model_dump(mode="json") for record in records]}
    reports = {"summary.md": summary, "scenarios.json": json.dumps(stored, indent=1, ensure_ascii=False) + "\n"}
    clear_earlier_results(job.out)
    Evidence(job.processes).deliver(job.out, reports)
    job.console.print(summary.partition("\n<details>")[0])
    job.actions.summary(summary)
    status = _conclude(job, records)
    if records and not job.settings.dry_run and (found := await optional_pull(job, pr)):
        api, pull = found
        if commits and not any(pull.head_sha in (record.commit, record.pull_head) for record in records):
            notes.append(f"The head of this pull request is now {pull.head_sha[:7]}.")
        text = merged_report(records, notes, job.actions.run_url, COMMENT_LIMIT)
        await despite_cancellation(comment(job, api, pull, "scenario", text))
    return status


def _tested_commit(record: ScenarioRecord) -> str:
    commit, head = (
        sha[:7] if re.fullmatch(r"[0-9a-f]{40,64}", sha) else "" for sha in (record.commit, record.pull_head)
    )
    return f"{commit} (the head was {head})" if commit and head not in ("", commit) else commit


async def _run_one(
    job: Job, scenario: Scenario, evidence: Evidence, cache: "CheckCache", budget: "Budget"
) -> tuple[ScenarioRecord, str]:
    """Each file has a server and a browser of its own, so that it does the same alone as in a group."""
    from runner.engine.session import open_session
    from runner.scenario import as_item
    from runner.scenario.running import ScenarioRun

    log.info("Running %s", scenario.name)
    scenario_run, interruption = None, ""
    try:
        async with open_session(
            job.root, job.settings, await job.config(), job.processes, evidence, budget=budget
        ) as session:
            session.performers["scenario"] = lambda step: as_item.perform(step, session, cache)
            scenario_run = ScenarioRun(session, scenario, cache)
            await scenario_run.perform(job.deadline - time.monotonic())
    except TimeoutError:
        interruption = f"the run reached its limit of {job.settings.timeout:g} s"
    except asyncio.CancelledError:
        interruption = CANCELLED
    if scenario_run is None:
        return unusable("", f"Not run: {interruption}.", scenario.name), interruption
    return scenario_run.record(interruption), interruption


def _deliver(job: Job, record: ScenarioRecord, evidence: Evidence) -> None:
    folder = job.out / record.run_id
    evidence.deliver(folder, record.files())
    job.console.print("\n" + results_table(record, shown_path(job.root, folder / "evidence.json")) + "\n")
    job.actions.summary(results_table(record, rendered=True))


def _conclude(job: Job, records: Sequence[ScenarioRecord]) -> int:
    """Sets the step's outputs and annotations, and gives the exit status. The counts are of scenarios."""
    result, settings = overall(records), job.settings
    job.actions.output("result", result.lower())
    job.actions.results_folder(job.out)
    for name, wanted in {"passed": "PASS", "fixed": "", "failed": "FAIL", "skipped": "PARTIAL"}.items():
        job.actions.output(name, sum(record.overall_result == wanted for record in records))
    for record in records:
        if record.overall_result != "PASS":
            level: Literal["error", "warning"] = "error" if record.overall_result == "FAIL" else "warning"
            job.actions.annotate(level, f"{record.scenario}: {record.overall_result}", record.problem)
    partial = [record for record in records if record.overall_result == "PARTIAL" and not record.manual]
    is_blocking = any(record.unmet or settings.fail_on == "unproven" for record in partial)
    if settings.fail_on == "never" or (result == "PARTIAL" and settings.in_actions and not is_blocking):
        return 0
    return _STATUS[result]
