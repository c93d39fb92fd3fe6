"""`propose`: drafts plan items for a pull request or a local branch. It runs, ticks and edits nothing."""

from collections.abc import Mapping, Sequence

from runner.agent.change_info import ChangeInfo
from runner.agent.client import ModelClient, ModelUnavailable
from runner.agent.propose import Proposal, propose_items
from runner.commands.commenting import comment
from runner.commands.job import Job
from runner.commands.plan import plan_of
from runner.commands.pull import find_pull, require_open
from runner.engine.session import inspect_project
from runner.errors import RunnerError
from runner.github.comments import Comments
from runner.github.pulls import patches
from runner.github.trust import require_trust
from runner.plan.item import Item
from runner.report.templates import render
from runner.system.files import read_inside
from runner.system.git import Git

_KIND = "proposal"
_USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_MOST_FILES = 200


async def propose(job: Job, reference: str | None, base: str | None) -> int:
    if not job.settings.model:
        raise RunnerError("`propose` needs a model. Set PR_TEST_RUNNER_MODEL_API_KEY (the input `model-api-key`).")
    if reference or (job.event.pull_number and not base):
        return await _for_pull(job, reference)
    change = await _local_change(await job.checkout(), base)
    proposals, heading = await _draft(job, change, ())
    if proposals:
        job.console.data(render("proposal/plan.md.j2", proposals=proposals, heading=heading))
    job.console.print(render("proposal/advice.txt.j2", proposals=proposals).strip())
    return 0


async def _for_pull(job: Job, reference: str | None) -> int:
    if not reference and (job.event.is_for_closed_pull or job.event.is_bots_ticking or job.event.is_for_merge_queue):
        job.console.print("The event is for a closed PR, the merge queue or a bot's ticks. Nothing to propose.")
        return 0
    api, pull = await find_pull(job, reference)
    _, plan = await plan_of(job, api, pull)
    await require_trust(api, pull, job.event, job.settings, plan.digest)
    require_open(job, pull)
    change = ChangeInfo(pull.number, pull.title, pull.body, lambda: patches(api, pull))
    proposals, heading = await _draft(job, change, plan.items)
    items = render("proposal/plan.md.j2", proposals=proposals, heading="" if plan.found else heading)
    text = render("proposal/comment.md.j2", proposals=proposals, items=items, pull=pull, has_plan=bool(plan.items))
    if proposals:
        job.console.data(items)
    job.console.print(render("proposal/advice.txt.j2", proposals=proposals).strip())
    job.actions.summary(text)
    # Having nothing to say is worth a comment only where it replaces an earlier suggestion.
    if proposals or await Comments(api, pull.number, _KIND).own():
        await comment(job, api, pull, _KIND, text)
    return 0


async def _draft(job: Job, change: ChangeInfo, existing: Sequence[Item]) -> tuple[list[Proposal], str]:
    config = await job.config()
    _, project = await inspect_project(job.root, config, job.processes)
    client = ModelClient(job.settings, config.timeouts.model, job.processes.redactor)
    try:
        return await propose_items(client, change, project, existing), config.heading or "Test plan"
    except ModelUnavailable as error:
        raise RunnerError(f"Nothing was proposed: {error}") from error


async def _local_change(git: Git, base: str | None) -> ChangeInfo:
    """All that the working tree has and the base has not, committed or not."""
    start = None
    for name in [base] if base else _USUAL_BASES:
        start = start or await git.optional("merge-base", "--end-of-options", name, "HEAD")
    if not start:
        raise RunnerError(f"This branch shares no history with {base or 'main or master'}. Name its base with --base.")
    diff = ("--literal-pathspecs", "diff", "--no-ext-diff", "--no-color", "--no-renames", start, "--")
    changed = {}
    for path in (await git.paths("diff", "--name-only", "--no-renames", start))[:_MOST_FILES]:
        changed[path] = "".join((await git(*diff, path)).partition("@@")[1:])
    for path in (await git.paths("ls-files", "--others", "--exclude-standard"))[:_MOST_FILES]:
        changed[path] = "\n".join(f"+{line}" for line in (read_inside(git.root, path) or "").splitlines())
    if not changed:
        raise RunnerError(f"Nothing has changed since {start[:7]}, the merge base. Name another base with --base.")

    async def all_changes() -> Mapping[str, str]:
        return changed

    messages = await git("log", "--reverse", "--max-count=20", "--format=%B", f"{start}..HEAD")
    return ChangeInfo(title=await git.branch() or "", description=messages, diff=all_changes)
