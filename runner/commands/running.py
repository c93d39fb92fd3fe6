"""What a run on a pull request and a run on a file share."""

import contextlib
import gc
from collections.abc import AsyncIterator

from runner.agent.change_info import ChangeInfo
from runner.checks.check import Step
from runner.checks.observation import Observation
from runner.commands.job import Job
from runner.config import Config
from runner.engine.cache import CheckCache
from runner.engine.scheduler import PlanRunner
from runner.engine.session import open_session
from runner.plan.parsing import Plan
from runner.report.progress import LiveProgress
from runner.system.evidence import Evidence


@contextlib.asynccontextmanager
async def plan_runner(
    job: Job, config: Config, plan: Plan, subject: ChangeInfo, evidence: Evidence, *, repo: str = "", undo: bool = False
) -> AsyncIterator[PlanRunner]:
    gc.freeze()  # What the imports made is no garbage, and looking through it would take 60 ms.
    cache = CheckCache.load(job.settings.cache_dir, job.processes.redactor)
    progress = LiveProgress(job.console)
    try:
        async with open_session(
            job.root, job.settings, config, job.processes, evidence, repo=repo, undo=undo, chromium=job.chromium
        ) as session:

            async def run_scenario(step: Step) -> Observation:
                from runner.scenario.as_item import perform

                return await perform(step, session, cache)

            session.performers["scenario"] = run_scenario
            yield PlanRunner(session, plan.items, subject, cache, progress)
    finally:
        progress.stop()
        job.processes.end_all()
        cache.save()
