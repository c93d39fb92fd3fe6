"""Second chances that change no code: a mended environment, and an unchanged re-run."""

import logging
import re
from collections.abc import Callable

from runner.checks.results import Result
from runner.engine.scheduler import PlanRunner
from runner.errors import EnvironmentFault
from runner.project.setup.environment import Environment
from runner.system.untracked import is_content
from runner.workspace import Workspace

log = logging.getLogger(__name__)

FLAKED = "flaked, retried clean"
_REPORTS_AND_COMPILED = ("coverage", "htmlcov", ".coverage", "test-results", "playwright-report", "target")
_CLOCK_TICK = 0.01
"""By how much a file's time may lag behind the clock."""


def can_rerun(result: Result) -> bool:
    """What CI or the merge base said does not change by running a Check on the head again."""
    return result.check is not None and not (result.check.uses("ci") or result.check.on_base)


async def retry_failures(
    runner: PlanRunner, workspace: Workspace, has_time_for: Callable[[float], bool], *, mending: bool
) -> None:
    mended: list[str] = []
    for index in sorted(runner.results):
        first = runner.results[index]
        if first.status != "fail" or not can_rerun(first) or not has_time_for(first.duration_ms / 1000):
            continue
        if mending and (remedy := await _mend(workspace.environment, first)):
            mended.append(remedy)
            await runner.session.restart()
        if first.cause == "environment" and not mended:
            continue
        assert first.check
        if runner.session.meets_new_data(index, first.check) and not await runner.session.reset_data():
            continue
        if not mended and await _was_supplied_since(workspace, first, runner.session.first_run_at.get(index, 0)):
            continue
        second = await _rerun(runner, index, first)
        if second.proved:
            reason = f"passed after mending the environment: {'; '.join(mended)}" if mended else FLAKED
            runner.record(index, second.replace(reason=reason, evidence=(*first.evidence, *second.evidence)))
        elif mended:
            runner.record(index, second.replace(base=first.base))
        else:
            traces = tuple(path for path in second.evidence if path.endswith(".zip"))
            runner.record(index, first.replace(evidence=(*first.evidence, *traces)))


async def _was_supplied_since(workspace: Workspace, failure: Result, began: float) -> bool:
    """Whether this item or a later one wrote an ignored file that its command or its failure names.

    Such files are not undone. A pass that is owed to a later item's build, or to a snapshot just written, is no flake.
    """
    assert failure.check
    if not (git := workspace.tree.repository):
        return False
    calls = (call for run in failure.check.runs for call in workspace.project.scripts.calls(run.command, run.folder))
    said = [*(" ".join(call.words) for call in calls), *(f"{seen.step} {seen.output}" for seen in failure.observations)]
    words = set(re.findall(r"[\w.-]*\w", " ".join([failure.reason, *said])))
    since = max(began - _CLOCK_TICK, workspace.environment.set_up_at)
    ignored = await git.paths("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    for entry in (git.root / name for name in ignored):
        if is_content(entry) and entry.name not in _REPORTS_AND_COMPILED:
            named = (path for path in (entry, *entry.rglob("*")) if path.name in words and not path.is_dir())
            if any(path.lstat().st_mtime > since for path in named):
                return True
    return False


async def _mend(environment: Environment, failure: Result) -> str | None:
    output = "\n".join([failure.reason, *(seen.output for seen in failure.observations)])
    try:
        return await environment.mend(output)
    except EnvironmentFault as fault:
        log.info("The environment could not be mended: %s", fault.reason)
        return None


async def _rerun(runner: PlanRunner, index: int, first: Result) -> Result:
    assert first.check
    runner.progress.started(f"Again, unchanged: {first.text}")
    return await runner.rerun(index, first.check, first.planned_by, trace=True)
