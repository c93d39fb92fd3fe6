"""`export`: the passed items of a run, printed as a scenario file or as a Playwright test file."""

import logging
from collections.abc import Sequence
from pathlib import Path

from runner.checks.results import Result, RunResults
from runner.commands.job import Job
from runner.commands.stored_results import read_results
from runner.engine.session import inspect_project
from runner.errors import RunnerError
from runner.export.suite import Language, as_file, as_test
from runner.project.detect.facts import Project
from runner.project.detect.programs import MANIFESTS
from runner.scenario.exporting import as_scenario, obstacle

log = logging.getLogger(__name__)


async def export(job: Job, folder: Path, *, playwright: bool = False, language: Language | None = None) -> int:
    path = job.root / folder
    results = read_results(path if path.is_file() else path / "results.json")
    kept = []
    for item in results.items:
        if why := "it did not pass" if not item.proved else None if playwright else obstacle(item):
            log.info("Left out, since %s: %s", why, item.text)
        else:
            kept.append(item)
    if not kept:
        raise RunnerError(f"{folder} holds no passed item of a test plan to export. Run the plan until one passes.")
    _, project = await inspect_project(job.root, await job.config(), job.processes)
    job.console.data(
        _as_playwright(results, kept, project, language) if playwright else as_scenario(results, kept, project)
    )
    return 0


def _as_playwright(results: RunResults, items: Sequence[Result], project: Project, language: Language | None) -> str:
    tests = [as_test(item, project.config) for item in items]
    for test in tests:
        if test.gaps:
            log.info("Marked as unfinished: %s%s", test.title, "".join(f"\n  Not exported: {gap}" for gap in test.gaps))
    is_python = project.folders_with(*MANIFESTS["python"]) and not project.folders_with("package.json")
    return as_file(results, tests, project.config, language or ("python" if is_python else "javascript"))
