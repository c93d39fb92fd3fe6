"""Reads a plan, from a pull request or a file, and decides whether there is anything to run."""

import contextlib
import json
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from runner.commands.job import Job
from runner.commands.pull import find_pull, require_open
from runner.commands.pull_config import committed_config
from runner.commands.ticks import read_ticks
from runner.github.api import Api
from runner.github.comments import Comments
from runner.github.pulls import Pull
from runner.github.trust import require_trust
from runner.plan.item import Item
from runner.plan.parsing import Plan, parse_plan, parse_plan_file
from runner.report.markdown import as_text
from runner.rules.hints import may_need_a_browser
from runner.settings import DEFAULT_CONFIG
from runner.system.files import read_document
from runner.system.results_folder import clear_earlier_results, write_results

_NO_TESTS = '<testsuites tests="0"><testsuite name="Test plan" tests="0" failures="0" errors="0"/></testsuites>'


async def run_pull(job: Job, reference: str | None) -> int:
    clear_earlier_results(job.out)
    is_the_events = not reference or reference.strip().lstrip("#") == str(job.event.pull_number)
    if is_the_events and job.event.is_for_closed_pull and not job.settings.allow_closed:
        return _nothing_to_run(job, "The event is for a closed PR. Nothing to run.")
    if is_the_events and job.event.is_bots_ticking:
        return _nothing_to_run(job, "A bot changed only the boxes. Nothing to run.")
    if not reference and job.event.is_for_merge_queue:
        return _nothing_to_run(job, "The event is for the merge queue. Each PR's plan ran before it joined the queue.")
    api, pull = await find_pull(job, reference)
    heading, plan = await plan_of(job, api, pull)
    if not plan.items:
        return _nothing_to_run(job, _why_empty(plan, f"PR #{pull.number}"))
    ticks = {}
    if job.settings.recheck == "own" and any(item.checked for item in plan.items):
        ticks = read_ticks(await Comments(api, pull.number, "plan").own())
    stale = {key for key, commit in ticks.items() if not pull.head_sha.startswith(commit)}
    due = [item for item in plan.items if _is_due(job, item) or item.key in stale]
    if not due:
        return _all_checked(job, f"PR #{pull.number}", pull)
    await require_trust(api, pull, job.event, job.settings, plan.digest, _listing(plan))
    require_open(job, pull)
    from runner.commands.checkout import on_head

    async with _chromium_ahead(job, due), on_head(job, api, pull) as head:
        from runner.commands.run_pull import PullRun

        return await PullRun(job, head, plan, heading, due).run()


async def run_file(job: Job, path: Path) -> int:
    clear_earlier_results(job.out)
    config = await job.config()
    plan = parse_plan_file(read_document(job.root / path), config.heading)
    job.processes.redactor.add_public(_listing(plan))
    if not plan.items:
        return _nothing_to_run(job, _why_empty(plan, str(path)))
    if not (due := [item for item in plan.items if _is_due(job, item)]):
        return _all_checked(job, str(path))
    from runner.commands.run_file import run_on_working_tree

    return await run_on_working_tree(job, config, plan, due)


async def explain(job: Job, reference: str | None, path: Path | None, as_json: bool) -> int:
    from runner.commands.explain import show
    from runner.engine.session import inspect_project
    from runner.rules.reading import read_plan

    config = await job.config()
    if path:
        name, plan = str(path), parse_plan_file(read_document(job.root / path), config.heading)
    else:
        _, pull = await find_pull(job, reference)
        name, plan = f"PR #{pull.number}", parse_plan(pull.body, config.heading)
    if not plan.items:
        job.console.print(_why_empty(plan, name))
    if plan.items or as_json:
        _, project = await inspect_project(job.root, config, job.processes)
        show(job, plan.items, read_plan(plan.items, project, job.settings.base_url), as_json)
    return 0


async def plan_of(job: Job, api: Api, pull: Pull) -> tuple[str | None, Plan]:
    """The configured heading, where it matters, and the plan."""
    plan = parse_plan(pull.body)
    if plan.standard_heading or not (plan.items or plan.other_checklists):
        return None, plan
    text = await committed_config(job, api, pull)
    # Loading the config's schema would take longer than all the rest of a run that has nothing to do.
    heading = (await job.config(text)).heading if await job.config_mentions("heading", text) else None
    return heading, parse_plan(pull.body, heading) if heading else plan


@contextlib.asynccontextmanager
async def _chromium_ahead(job: Job, due: Sequence[Item]) -> AsyncIterator[None]:
    """It takes about as long to start as the rest of the runner takes to load, and has a core to itself meanwhile."""
    if any(may_need_a_browser(item.text) for item in due):
        job.chromium.warm_up()
    try:
        yield
    finally:
        await job.chromium.close()


def _is_due(job: Job, item: Item) -> bool:
    return not item.checked or job.settings.recheck == "all"


def _listing(plan: Plan) -> str:
    """All that an approval would let run."""
    lines = []
    for item in plan.items:
        lines.append(f"- [{'x' if item.checked else ' '}] {' > '.join([*item.labels, *item.context, item.text])}")
        below = [*item.details, *(line for block in item.blocks for line in block.code.splitlines())]
        lines += [f"      {line}" for line in below]
    return "\n".join(lines)


def _why_empty(plan: Plan, name: str) -> str:
    if plan.has_plain_bullets:
        why = f"The test plan of {name} has bullets without boxes. Write each item as `- [ ] …`."
    elif plan.found:
        why = f"The test plan of {name} has no items. Write each as a box, `- [ ] …`."
    else:
        why = f"{name} has no ## Test plan section."
    if titles := [title for title in plan.other_checklists if title][:3]:
        settings = " or ".join(f"`heading: {title}`" for title in titles)
        return f"{why} Nothing to run. To run a checklist under another heading, add {settings} to {DEFAULT_CONFIG}."
    advice = " To run its checklist, put that heading above it." if plan.other_checklists else ""
    return f"{why} Nothing to run.{advice}"


def _all_checked(job: Job, name: str, pull: Pull | None = None) -> int:
    """Later steps may read the results. They are written by hand: loading their schema would double the run's time."""
    message = f"All items in {name} are already checked. Nothing to do."
    about = {"pr": pull.number, "head_sha": pull.head_sha, "repo": pull.base_repo} if pull else {}
    results = {"schema": 1, "pr": None, "head_sha": None, **about, "started_at": job.started_at} | {
        "usage": dict.fromkeys(("calls", "input_tokens", "output_tokens", "cached_tokens"), 0),
        "notes": [message],
        "items": [],
        "counts": dict.fromkeys(("pass", "fixed", "fail", "skip"), 0),
    }
    files = {
        "summary.md": f"{as_text(message)}\n",
        "junit.xml": _NO_TESTS,
        "results.json": json.dumps(results, indent=1),
    }
    write_results(job.out, files)
    job.actions.results_folder(job.out)
    return _nothing_to_run(job, message)


def _nothing_to_run(job: Job, message: str) -> int:
    job.console.print(message)
    job.actions.summary(message)
    for name, value in {"result": "nothing", "passed": 0, "fixed": 0, "failed": 0, "skipped": 0}.items():
        job.actions.output(name, value)
    return 0
