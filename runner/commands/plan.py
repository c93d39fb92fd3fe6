"""Reads a plan, from a pull request or a file, and decides whether there is anything to run."""

from pathlib import Path

from runner.commands.job import Job
from runner.commands.pull import Head, find_pull, on_head, require_open
from runner.commands.ticks import read_ticks
from runner.github.api import Api
from runner.github.comments import Comments
from runner.github.pulls import Pull
from runner.github.trust import require_trust
from runner.plan.item import Item
from runner.plan.parsing import Plan, parse_plan, parse_plan_file
from runner.settings import DEFAULT_CONFIG
from runner.system.evidence import clear_earlier_results
from runner.system.files import read_document


async def run_pull(job: Job, reference: str | None) -> int:
    clear_earlier_results(job.out)
    is_the_events = not reference or reference.strip().lstrip("#") == str(job.event.pull_number)
    if is_the_events and job.event.is_for_closed_pull and not job.settings.allow_closed:
        return _nothing_to_run(job, "The event is for a closed PR. Nothing to run.")
    if is_the_events and job.event.is_bots_ticking:
        return _nothing_to_run(job, "A bot changed only the boxes. Nothing to run.")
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
    async with on_head(job, api, pull) as head:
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
    if plan.standard_heading or not any(box in pull.body for box in ("[ ]", "[x]", "[X]")):
        return None, plan
    heading = await _configured_heading(job, await Head.of(job, api, pull))
    return heading, parse_plan(pull.body, heading)


async def _configured_heading(job: Job, head: Head) -> str | None:
    """From the PR's head commit, without checking it out: the PR is not trusted yet."""
    from runner.config import parse_config

    await head.remote.fetch(head.sha)
    name = job.settings.config or DEFAULT_CONFIG
    for path in (folder / file for folder in (job.root, head.git.root) for file in (name, name.with_suffix(".yaml"))):
        if path.is_relative_to(head.git.root):
            text = await head.git.optional("cat-file", "blob", f"{head.sha}:{path.relative_to(head.git.root)}")
            if text is not None:
                return parse_config(text.removeprefix("\ufeff"), str(name)).heading
    return (await job.config()).heading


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
        return f"The test plan of {name} has bullets without boxes. Write each item as `- [ ] …`. Nothing to run."
    if plan.found:
        return f"The test plan of {name} has no items. Write each as a box, `- [ ] …`. Nothing to run."
    return f"{name} has no ## Test plan section. Nothing to run."


def _all_checked(job: Job, name: str, pull: Pull | None = None) -> int:
    from runner.commands.concluding import deliver_empty

    message = f"All items in {name} are already checked. Nothing to do."
    deliver_empty(job, message, pull)
    return _nothing_to_run(job, message)


def _nothing_to_run(job: Job, message: str) -> int:
    job.console.print(message)
    job.actions.summary(message)
    for name, value in {"result": "nothing", "passed": 0, "fixed": 0, "failed": 0, "skipped": 0}.items():
        job.actions.output(name, value)
    return 0
