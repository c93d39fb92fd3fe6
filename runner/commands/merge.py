"""Publishes the results of other jobs. They are untrusted data, and nothing in them runs."""

import re
from collections.abc import Sequence
from pathlib import Path

from runner.checks.results import Result, RunResults
from runner.checks.verdict import Skip
from runner.commands.concluding import conclude
from runner.commands.job import Job, despite_cancellation
from runner.commands.plan import plan_of
from runner.commands.publishing import Publication
from runner.commands.pull import find_pull
from runner.commands.stored_results import read_results
from runner.errors import RunnerError
from runner.github.pulls import Pull
from runner.plan.parsing import Plan, parse_plan
from runner.report.comment import render_report

_REPORTED = "These results were reported by the PR's own job, which ran the PR's code. This job ran nothing."


async def report(job: Job, folders: Sequence[Path], reference: str | None, expect: str | None) -> int:
    files = [path for folder in folders for path in sorted((job.root / folder).rglob("results.json"))]
    scenarios = (path for folder in folders for path in (job.root / folder).rglob("evidence.json"))
    # A plan's item may have run a scenario, whose evidence is then inside the plan's results.
    has_scenarios = any(not any(path.is_relative_to(file.parent) for file in files) for path in scenarios)
    if expect or has_scenarios or not files:
        from runner.commands import scenario

        return await scenario.report(job, folders, reference, expect)
    reported = max(map(read_results, files), key=lambda results: results.started_at)
    api, pull = await find_pull(job, reference)
    _require_same_subject(job, reported, pull)
    if reported.head_sha != pull.head_sha or not reported.items or not pull.is_open:
        job.console.print(f"The results are empty, or PR #{pull.number} has moved on since. Nothing to publish.")
        return 0
    heading, plan = reported.heading, parse_plan(pull.body, reported.heading)
    if plan.digest != reported.plan_digest:
        heading, plan = await plan_of(job, api, pull)
    publication = Publication(job, api, pull, _rebuilt(job, reported, pull, plan), heading)
    try:
        if not job.settings.dry_run:
            await despite_cancellation(publication.publish())
    finally:
        job.actions.summary(render_report(publication.results, publication.earlier))
    return conclude(job, publication.results, publication.comment_url)


def _require_same_subject(job: Job, reported: RunResults, pull: Pull) -> None:
    """The event, not the results, says which PR and commit they may speak for."""
    event = job.event
    commit = event.at("workflow_run", "head_sha") or reported.head_sha
    source = event.at("workflow_run", "head_repository", "full_name") or pull.head_repo
    if (reported.pr, reported.head_sha, source) != (pull.number, commit, pull.head_repo):
        raise RunnerError(
            f"The results are not those of PR #{pull.number} at the commit that the event names. Nothing was published."
        )


def _rebuilt(job: Job, reported: RunResults, pull: Pull, plan: Plan) -> RunResults:
    """Takes only the verdicts from the other job. Items, links and times are the PR's and the event's own."""
    verdicts = {result.key: result for result in reported.items}
    items = [_bound(item.blank_result(), verdicts[item.key]) for item in plan.items if item.key in verdicts]
    merge = reported.merge_sha if re.fullmatch(r"[0-9a-f]{40,64}", reported.merge_sha or "") else None
    results = RunResults(
        pr=pull.number,
        repo=pull.base_repo,
        head_sha=pull.head_sha,
        plan_digest=reported.plan_digest,
        started_at=job.event.at("workflow_run", "run_started_at") or job.started_at,
        run_url=job.event.at("workflow_run", "html_url") or job.actions.run_url,
        merge_sha=merge,
        notes=(_REPORTED, *([f"It ran on the merge commit `{merge[:7]}`."] if merge else [])),
        items=tuple(items),
    )
    return results.map_text(job.processes.redactor)


def _bound(item: Result, reported: Result) -> Result:
    result = reported.replace(text=item.text, raw_line=item.raw_line, parent=item.parent, commits=())
    return result.skipped(Skip("that job cannot have pushed a fix")) if result.status == "fixed" else result
