"""`export`: the passed items of a run, printed as a scenario file."""

import logging
from pathlib import Path

from runner.commands.job import Job
from runner.commands.stored_results import read_results
from runner.engine.session import inspect_project
from runner.errors import RunnerError
from runner.scenario.exporting import as_scenario, obstacle

log = logging.getLogger(__name__)


async def export(job: Job, folder: Path) -> int:
    path = job.root / folder
    results = read_results(path if path.is_file() else path / "results.json")
    kept = []
    for item in results.items:
        if why := obstacle(item) if item.proved else "it did not pass":
            log.info("Left out, since %s: %s", why, item.text)
        else:
            kept.append(item)
    if not kept:
        raise RunnerError(f"{folder} holds no passed item of a test plan to export. Run the plan until one passes.")
    _, project = await inspect_project(job.root, await job.config(), job.processes)
    job.console.data(as_scenario(results, kept, project))
    return 0
