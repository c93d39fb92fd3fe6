"""The end of a run: the results folder, the job's summary and outputs, and the exit status."""

from collections.abc import Iterator, Sequence

from runner.checks.results import Result, RunResults
from runner.commands.job import Job
from runner.github.pulls import Pull
from runner.report.comment import EarlierTick, counted, one_line_summary, render_report
from runner.report.files import report_files
from runner.system.evidence import Evidence

_MOST_ANNOTATIONS = 10


def blank_results(job: Job, pull: Pull | None = None) -> RunResults:
    return RunResults(
        pr=pull.number if pull else None,
        head_sha=pull.head_sha if pull else None,
        repo=pull.base_repo if pull else None,
        started_at=job.started_at,
        run_url=job.actions.run_url,
        base_url=job.settings.base_url,
        model=job.settings.model,
    )


def deliver(job: Job, results: RunResults, evidence: Evidence, earlier: Sequence[EarlierTick] = ()) -> None:
    """`results` must be redacted already."""
    job.processes.end_all()
    summary = render_report(results, earlier)
    job.actions.summary(summary)
    evidence.deliver(job.out, report_files(results, summary, evidence.folder))
    job.actions.results_folder(job.out)


def conclude(job: Job, results: RunResults, comment_url: str | None = None) -> int:
    counts = results.counts
    holes = [item for item in results.items if item.status == "skip" and item.skip_kind != "manual"]
    outputs = {"passed": counts["pass"], "fixed": counts["fixed"], "failed": counts["fail"], "skipped": counts["skip"]}
    result = "fail" if counts["fail"] else "unproven" if holes else "pass"
    for name, value in {"result": result, **outputs, "comment-url": comment_url or ""}.items():
        job.actions.output(name, value)
    for level, items in (("error", [item for item in results.items if item.status == "fail"]), ("warning", holes)):
        for item in items[:_MOST_ANNOTATIONS]:
            job.actions.annotate("error" if level == "error" else "warning", item.text[:100], item.reason)
    advice = dict.fromkeys(f"🚨 {item.advice}" for item in results.items if item.advice and not item.proved)
    commits = {commit for item in results.items for commit in item.commits}
    pushed = f" Pushed {counted(len(commits), 'fix commit')}." if commits else ""
    page = job.settings.out / "report.html"
    where = comment_url or (f"Report: {page}" if (job.root / page).exists() else "")
    job.console.print(
        "\n".join(["", *advice, *results.notes, *_next_steps(job, holes), one_line_summary(results) + pushed, where])
    )
    failing = {"fail": ("fail",), "unproven": ("fail", "unproven"), "never": ()}[job.settings.fail_on]
    return int(result in failing)


def _next_steps(job: Job, holes: Sequence[Result]) -> Iterator[str]:
    """A reason names the action's input, which a person at a terminal does not have."""
    kinds = {item.skip_kind for item in holes}
    if "unproven" in kinds and not (job.settings.model or job.settings.in_actions):
        yield "To have a model check unproven items here, set PR_TEST_RUNNER_MODEL_API_KEY."
        yield "To do without one, spell out each step, as the manual's docs/writing-items.md shows."
    if "auth" in kinds:
        yield "Signing in is set up under `login` in the config, as the manual's docs/login.md shows."
