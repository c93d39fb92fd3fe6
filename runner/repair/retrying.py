"""Second chances that change no code: a mended environment, and an unchanged re-run."""

import logging
from collections.abc import Callable

from runner.checks.results import Result
from runner.engine.scheduler import PlanRunner
from runner.errors import EnvironmentFault

log = logging.getLogger(__name__)

FLAKED = "flaked, retried clean"


def can_rerun(result: Result) -> bool:
    """What CI or the merge base said does not change by running a Check on the head again."""
    return result.check is not None and not (result.check.uses("ci") or result.check.on_base)


async def retry_failures(runner: PlanRunner, has_time_for: Callable[[float], bool], *, mending: bool) -> None:
    mended: list[str] = []
    for index in sorted(runner.results):
        first = runner.results[index]
        if first.status != "fail" or not can_rerun(first) or not has_time_for(first.duration_ms / 1000):
            continue
        if mending and (remedy := await _mend(runner, first)):
            mended.append(remedy)
        if first.cause == "environment" and not mended:
            continue
        assert first.check
        if runner.session.meets_new_data(index, first.check) and not await runner.session.reset_data():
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


async def _mend(runner: PlanRunner, failure: Result) -> str | None:
    output = "\n".join([failure.reason, *(seen.output for seen in failure.observations)])
    try:
        remedy = await runner.session.site.environment.mend(output)
    except EnvironmentFault as fault:
        log.info("The environment could not be mended: %s", fault.reason)
        return None
    if remedy:
        await runner.session.restart()
    return remedy


async def _rerun(runner: PlanRunner, index: int, first: Result) -> Result:
    assert first.check
    runner.progress.started(f"Again, unchanged: {first.text}")
    return await runner.rerun(index, first.check, first.planned_by, trace=True)
