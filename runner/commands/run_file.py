"""Runs a plan against the working tree as it is: no GitHub, no fixes, and nothing undone."""

from collections.abc import Mapping, Sequence
from functools import partial

from runner.agent.change_info import ChangeInfo
from runner.commands.concluding import blank_results, conclude, deliver
from runner.commands.job import Job
from runner.commands.running import plan_runner
from runner.commands.side_by_side import show_manual_items
from runner.config import Config
from runner.plan.item import Item
from runner.plan.parsing import Plan
from runner.system.evidence import Evidence
from runner.system.git import Git, find_repository


async def run_on_working_tree(job: Job, config: Config, plan: Plan, due: Sequence[Item]) -> int:
    evidence = Evidence(job.processes)
    git = await find_repository(job.processes, job.root)
    commit = await git.optional("rev-parse", "--verify", "--quiet", "HEAD") if git else None
    notes = ["--compare-base needs a pull request, and was ignored."] if job.settings.compare_base else []
    if git and commit and await git.tracked_changes():
        notes.append("The working tree had uncommitted changes, and was tested with them.")
    subject = ChangeInfo(diff=partial(_uncommitted, git)) if git and commit else ChangeInfo()
    async with plan_runner(job, config, plan, subject, evidence, repo=job.settings.repo or "") as runner:
        interruption = await job.within_limits(runner.run(due))
        interruption = interruption or await job.within_limits(show_manual_items(job, runner))
        runner.leave_base_unproven("there is no merge base without a pull request")
    results = blank_results(job).replace(
        head_sha=commit,
        plan_digest=plan.digest,
        usage=runner.session.budget.usage,
        notes=(*notes, *runner.session.workspace.app.notes),
        items=tuple(runner.results_of(due, interruption)),
    )
    results = results.map_text(job.processes.redactor)
    deliver(job, results, evidence)
    return conclude(job, results)


async def _uncommitted(git: Git) -> Mapping[str, str]:
    paths = await git.paths("diff", "--name-only", "--no-renames", "HEAD")
    patches = f"\n{await git('diff', '--no-ext-diff', '--no-color', '--no-renames', 'HEAD')}".split("\ndiff --git ")[1:]
    return {path: "".join(patch.partition("@@")[1:]) for path, patch in zip(paths, patches, strict=False)}
