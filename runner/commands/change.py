"""`change apply` and `change run`."""

import json
import logging
import re
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from runner.commands.checkout import on_head
from runner.commands.commenting import COMMENT_LIMIT, comment, optional_pull
from runner.commands.documents import Documents
from runner.commands.job import Job, despite_cancellation
from runner.commands.pull import require_open
from runner.errors import RunnerError
from runner.github.trust import require_trust
from runner.openspec.applying import ApplyError, apply_results, split_ids
from runner.openspec.folder import EXPERIENCE, Change, resolve_change
from runner.openspec.knowledge import with_findings, with_lessons
from runner.openspec.results import ChangeResults
from runner.openspec.views import summary, terminal_summary
from runner.report.comment import SUMMARY_LIMIT
from runner.system.evidence import Evidence
from runner.system.results_folder import clear_earlier_results

if TYPE_CHECKING:
    from runner.agent.budget import Budget
    from runner.config import Config
    from runner.openspec.running import ChangeRun

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Tested:
    results: ChangeResults
    """Redacted."""
    files: dict[str, str]
    """More for the results folder, by name."""
    interruption: str
    """What cut the run short."""
    env: dict[str, str]
    """The variables with which the project's tools are found."""


async def apply(job: Job, name: str, successes: str, failures: str, fail_steps: str, as_json: bool) -> int:
    passed, failed = split_ids(successes), split_ids(failures)
    try:
        errors = apply_results(_resolved(job, name), passed, failed, split_ids(fail_steps), job.settings.dry_run)
    except RunnerError as error:
        errors = [ApplyError("global", "", "PATH_RESOLVE_ERROR", str(error))]
    if as_json:
        job.console.data(json.dumps([asdict(error) for error in errors], ensure_ascii=False))
    elif errors:
        job.console.print("\n".join(["Nothing was written.", *(f"{e.error_code}: {e.error_msg}" for e in errors)]))
    else:
        verb = "Would apply" if job.settings.dry_run else "Applied"
        job.console.print(f"{verb}: {len(passed)} passed, {len(failed)} failed.")
    return 1 if errors else 0


async def run(job: Job, name: str, pr: str | None) -> int:
    clear_earlier_results(job.out)
    if not pr and job.event.is_for_closed_pull and not job.settings.allow_closed:
        job.console.print("The pull request is closed, so there is nothing to run.")
        return 0
    evidence = Evidence(job.processes)
    if not (found := await optional_pull(job, pr)):
        tested = await _test(job, _resolved(job, name), await job.config(), evidence)
        return _conclude(job, tested.results, tested, evidence)
    api, pull = found
    require_open(job, pull)
    await require_trust(api, pull, job.event, job.settings, plan_digest=f"change {name}")
    async with on_head(job, api, pull) as head:
        change = _resolved(job, name)
        async with Documents.watched(job, head, change, evidence) as documents:
            tested = await _test(job, change, head.config, evidence)
            note = await documents.push(tested.results.updated, tested.interruption, tested.env)
    notes = (*tested.results.notes, *map(job.processes.redactor, filter(None, [*head.notes, note])))
    results = tested.results.replace(pr=pull.number, head_sha=pull.head_sha, commit=head.pushed, notes=notes)
    status = _conclude(job, results, tested, evidence)
    text = summary(results, job.actions.run_url, COMMENT_LIMIT)
    kind = "change/" + re.sub(r"[^\w.]+", "-", change.name)
    await despite_cancellation(comment(job, api, pull, kind, text))
    return status


def _resolved(job: Job, name: str) -> Change:
    change = resolve_change(job.root, name)
    log.info("Resolved change: %s", change.name)
    return change


async def _test(job: Job, change: Change, config: "Config", evidence: Evidence) -> _Tested:
    from runner.engine.session import open_session
    from runner.openspec.building import STAMP
    from runner.openspec.running import ChangeRun

    before = {document: change.read(document) for document in change.documents}
    async with open_session(job.root, job.settings, config, job.processes, evidence) as session:
        change_run = ChangeRun(change, session.workspace, job.out, job.settings.base_url)
        interruption = await job.within_limits(change_run.perform())
        if job.settings.model and change_run.failures and not interruption:
            interruption = await _ask_model(job, change_run, session.budget)
    tester = change_run.tester
    notes = [f"Cut short: {interruption}."] if interruption else []
    if not change_run.suites:
        notes.append(f"There is no test in tests/unit/{change.name}/ or tests/e2e/{change.name}/.")
    results = ChangeResults(
        change=change.name,
        cases=tuple(change_run.results(interruption)),
        applied=tuple(change_run.applied),
        findings=tuple(tester.findings.values()),
        notes=(*notes, *tester.notes, *map(job.processes.redactor, session.workspace.app.notes)),
        evidence=tuple(tester.evidence),
        usage=session.budget.usage,
    ).map_text(job.processes.redactor)
    change.edit(change.knowledge, lambda text: with_lessons(text, results.cases))
    change.edit(EXPERIENCE, lambda text: with_findings(text, results.findings))
    updated = tuple(document for document, text in before.items() if change.read(document) != text)
    files = {STAMP: tester.build_stamp} if tester.build_stamp else {}
    return _Tested(results.replace(updated=updated), files, interruption, tester.env)


async def _ask_model(job: Job, change_run: "ChangeRun", budget: "Budget") -> str:
    from runner.agent.client import ModelClient
    from runner.openspec.refining import refine

    client = ModelClient(job.settings, change_run.workspace.config.timeouts.model, job.processes.redactor, budget)
    return await job.within_limits(refine(change_run, client))


def _conclude(job: Job, results: ChangeResults, tested: _Tested, evidence: Evidence) -> int:
    """Publishes everywhere but on the pull request, and gives the exit status."""
    text, counts = summary(results, job.actions.run_url, SUMMARY_LIMIT), results.counts
    stored = json.dumps(results.model_dump(mode="json"), indent=1, ensure_ascii=False) + "\n"
    evidence.deliver(job.out, tested.files | {"summary.md": text, "results.json": stored})
    job.console.print(f"\n{terminal_summary(results)}")
    job.actions.summary(text)
    failed = bool(counts["fail"] or results.findings or tested.interruption)
    job.actions.output("result", "fail" if failed else "pass" if counts["pass"] else "skip")
    job.actions.results_folder(job.out)
    for output, count in {
        "passed": counts["pass"],
        "fixed": 0,
        "failed": counts["fail"],
        "skipped": counts["skip"],
    }.items():
        job.actions.output(output, count)
    for case in results.cases:
        if case.diagnosis:
            job.actions.annotate("error", f"{case.case or case.title}: {case.diagnosis.label}", case.reason)
    fail_on = job.settings.fail_on
    return int(fail_on != "never" and (failed or (fail_on == "unproven" and counts["skip"] > 0)))
