"""Runs decided items on the merge base, in a worktree with its own set-up and server."""

import contextlib
import logging
from collections.abc import AsyncIterator, Iterable
from dataclasses import replace

from runner.app.describe import as_block
from runner.checks.base_comparison import judged_against_base, needs_base
from runner.checks.paths import is_test_path
from runner.commands.job import Job
from runner.commands.pull import Head
from runner.config import Config
from runner.engine.scheduler import PlanRunner
from runner.engine.session import Session, open_session
from runner.errors import RunnerError
from runner.github.pulls import merge_base
from runner.system.evidence import Evidence
from runner.system.git import Git

log = logging.getLogger(__name__)


async def compare_with_base(job: Job, head: Head, runner: PlanRunner) -> list[str]:
    """Updates the runner's results. Returns notes for the report."""
    wanted = {
        index: result
        for index, result in runner.results.items()
        if result.check
        and not (result.check.uses("scenario") or (job.settings.base_url and result.check.needs_app))
        and (needs_base(result) or (job.settings.compare_base and (result.proved or result.refuted)))
    }
    if not wanted:
        return []
    # "Fails before this change" is about the PR's tests and the base's code. The others see the base as it is.
    order = sorted(wanted, key=lambda index: (_needs_new_tests(runner, index), index))
    try:
        async with base_session(job, head, runner.session) as base:
            base.pages.built_on = runner.session.pages.built_on
            has_tests, changed = False, list(await runner.subject.diff())
            for index in order:
                if _needs_new_tests(runner, index) and not has_tests:
                    has_tests = True
                    await _bring_tests(base, head, changed)
                result = wanted[index]
                assert result.check
                runner.progress.started(f"On the merge base: {result.text}")
                on_base = await base.run(runner.plan[index], result.check, result.planned_by)
                runner.compared(index, judged_against_base(result, on_base, changed))
    except RunnerError as error:
        return [f"The merge base could not be tested. {error}"]
    return []


def _needs_new_tests(runner: PlanRunner, index: int) -> bool:
    check = runner.results[index].check
    return check is not None and check.on_base == "fails"


@contextlib.asynccontextmanager
async def base_session(job: Job, head: Head, session: Session) -> AsyncIterator[Session]:
    commit = await merge_base(head.api, head.pull)
    log.info("Comparing with the merge base, %s", commit[:7])
    await head.remote.fetch(commit)
    await session.restart()  # The base's server may insist on the same port.
    top = job.processes.scratch_folder() / head.git.root.name
    await head.git("-c", "core.hooksPath=/dev/null", "worktree", "add", "--quiet", "--detach", top, commit)
    try:
        root = top / job.root.relative_to(head.git.root)
        if not root.is_dir():
            raise RunnerError(f"It has no folder {root.relative_to(top)}.")
        config, app = session.workspace.config, session.workspace.app
        if app.is_replaced:
            config = Config.model_validate(
                config.model_dump(exclude_unset=True) | as_block(session.workspace.project, app.as_started)
            )
        config = config.with_ports_moved()
        settings = replace(job.settings, working_directory=root)
        async with open_session(root, settings, config, job.processes, Evidence(job.processes), undo=True) as base:
            yield base
    finally:
        await head.git.attempt("worktree", "remove", "--force", top)


async def _bring_tests(base: Session, head: Head, changed: Iterable[str]) -> None:
    git = Git(head.git.processes, base.workspace.tree.root)
    for path in filter(is_test_path, changed):
        await git.attempt("--literal-pathspecs", "restore", f"--source={head.pull.head_sha}", "--", path)
