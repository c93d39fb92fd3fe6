"""The check runs and statuses of a commit, without the runner's own job."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from runner.github.api import Api, ApiError
from runner.github.workflows import DeclaredJob, declared_jobs

_RUNS_THIS_TOOL = re.compile(r"/pr-test-runner@|\bpr-test-runner\s+(run|report)\b")


@dataclass(frozen=True)
class CommitCheck:
    name: str
    state: str
    """`pending`, or GitHub's conclusion: success, failure, skipped, cancelled…"""
    workflow: str = ""
    workflow_file: str = ""
    run_id: str = ""
    job: DeclaredJob | None = None


class CommitChecks:
    """`top` is that of the checkout, whose workflow files say what each job does."""

    def __init__(self, api: Api, sha: str, environ: Mapping[str, str], top: Path | None = None) -> None:
        self.sha = sha
        self._api, self._environ, self._top = api, environ, top
        self._latest: list[CommitCheck] | None = None
        self._first_read = 0.0
        self._own: set[tuple[str, str]] | None = None
        self._may_read_runs = True
        self._jobs_of_run: dict[str, list[Any]] = {}

    @property
    def waited(self) -> float:
        """Seconds since the first reading, so that several items share one wait."""
        return time.monotonic() - self._first_read

    async def read(self, *, again: bool = False) -> list[CommitCheck]:
        if self._latest is None:
            self._first_read = time.monotonic()
        if self._latest is None or again:
            self._latest = await self._fetch()
        return self._latest

    async def steps_of(self, check: CommitCheck) -> dict[str, str]:
        """The conclusion of each step of a job, by its name. Empty where GitHub does not tell."""
        if check.run_id and check.run_id not in self._jobs_of_run:
            self._jobs_of_run[check.run_id] = await self._actions(f"/actions/runs/{check.run_id}/jobs", "jobs")
        jobs = (job for job in self._jobs_of_run.get(check.run_id, ()) if job["name"] == check.name)
        return {step["name"]: step.get("conclusion") or "" for job in jobs for step in job.get("steps") or ()}

    @cached_property
    def _declared(self) -> list[DeclaredJob]:
        return list(declared_jobs(self._top)) if self._top else []

    def _with_job(self, check: CommitCheck) -> CommitCheck:
        jobs = [job for job in self._declared if check.workflow_file in ("", job.file) and job.is_shown_as(check.name)]
        return replace(check, job=jobs[0]) if check.run_id and len(jobs) == 1 else check

    async def _fetch(self) -> list[CommitCheck]:
        self._jobs_of_run = {}
        jobs = await self._api.pages(f"/commits/{self.sha}/check-runs", key="check_runs")
        statuses = await self._api.pages(f"/commits/{self.sha}/status", key="statuses")
        runs = {str(run["id"]): run for run in await self._actions("/actions/runs", "workflow_runs", head_sha=self.sha)}
        if self._own is None:
            self._own = await self._own_jobs(jobs, runs)
        newest: dict[tuple[str, str], CommitCheck] = {}
        own_runs = {self._environ.get("GITHUB_RUN_ID")}
        for job in sorted(jobs, key=_age):
            check = _of_job(job, runs.get(_run_id(job), {}))
            if _run_id(job) and self._is_own(check):
                own_runs.add(_run_id(job))
            else:
                newest[check.workflow_file, check.name] = check
        own_workflows = {workflow for workflow, _ in self._own}
        others = [run for ident, run in runs.items() if ident not in own_runs and run.get("name") not in own_workflows]
        return [
            *map(self._with_job, newest.values()),
            *(CommitCheck(status["context"], status["state"]) for status in statuses),
            *_of_workflows(others, {_run_id(job) for job in jobs}),
        ]

    async def _actions(self, path: str, key: str, **query: str) -> list[Any]:
        """Workflow runs and jobs only refine the answer, so a token without `actions: read` does without them."""
        try:
            return list(await self._api.pages(path, key=key, **query)) if self._may_read_runs else []
        except ApiError as error:
            if error.status not in (403, 404):
                raise
            self._may_read_runs = error.status != 403
            return []

    async def _own_jobs(self, jobs: Sequence[Any], runs: Mapping[str, Any]) -> set[tuple[str, str]]:
        """The workflow and the display name of each job that runs this tool."""
        own = {
            (job.workflow, job.name)
            for job in self._declared
            if any(_RUNS_THIS_TOOL.search(step.command) for step in job.steps)
        }
        if not (run_id := self._environ.get("GITHUB_RUN_ID")):
            return own
        running = [job for job in jobs if _run_id(job) == run_id and job["status"] == "in_progress"]
        if len(running) != 1:
            listed = await self._actions(f"/actions/runs/{run_id}/jobs", "jobs")
            running = [job for job in listed if job["status"] == "in_progress"] or running
        job_id, machine = self._environ.get("GITHUB_JOB", ""), self._environ.get("RUNNER_NAME", "")
        here = [job for job in running if len(running) == 1 or job.get("runner_name") == machine]
        alike = [job for job in running if simplified(job["name"]) == simplified(job_id)]
        workflow = runs.get(run_id, {}).get("name") or self._environ.get("GITHUB_WORKFLOW", "")
        return own | {(workflow, name) for name in [job["name"] for job in here or alike] or [job_id]}

    def _is_own(self, check: CommitCheck) -> bool:
        # A job of the same name in another workflow is someone else's.
        return any(name == check.name and check.workflow in ("", workflow) for workflow, name in self._own or ())


def simplified(name: str) -> str:
    """A name without case and punctuation, as people vary them."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _run_id(job: Any) -> str:
    found = re.search(r"/actions/runs/(\d+)", job.get("details_url") or job.get("html_url") or "")
    return found[1] if found else ""


def _age(job: Any) -> tuple[bool, str, int]:
    """Oldest first. A skipped job ran nothing, so it never replaces a result; a queued one has no start yet."""
    return job.get("conclusion") != "skipped", job.get("started_at") or "9999", job["id"]


def _state(job_or_run: Any) -> str:
    return str(job_or_run.get("conclusion") if job_or_run.get("status") == "completed" else "pending")


def _of_job(job: Any, run: Any) -> CommitCheck:
    return CommitCheck(job["name"], _state(job), run.get("name") or "", Path(run.get("path") or "").name, _run_id(job))


def _of_workflows(runs: Sequence[Any], with_jobs: set[str]) -> list[CommitCheck]:
    """What check runs do not show: jobs that have yet to be created, and workflows that could not start."""
    newest = {run.get("path"): run for run in sorted(runs, key=lambda run: int(run["id"]))}
    return [
        _of_job(run | {"name": f"{run.get('name')} workflow"}, run)
        for run in newest.values()
        if _state(run) == "pending" or (str(run["id"]) not in with_jobs and _state(run) != "success")
    ]
