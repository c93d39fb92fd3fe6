"""Runs the real command on one variant, and keeps what it reported beside the truth."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from bench.tools import scratch
from bench.verdicts import checkout
from bench.verdicts.catalog import HEALTHY, App, Plan
from tests.support.job import Job

MODEL_KEY = "PR_TEST_RUNNER_MODEL_API_KEY"


@dataclass(frozen=True)
class Options:
    results: Path
    model: str | None
    model_base_url: str | None
    timeout: int
    wording: str | None
    replay_from: str

    def chosen(self, plan: Plan) -> list[str]:
        return [name for name, item in plan.items.items() if not self.wording or getattr(item, self.wording)]

    def checks_of(self, plan: Plan, variant: str = HEALTHY) -> Path:
        """The Checks that the last run on that variant cached."""
        return self.results / "checks" / f"{plan.name}-{variant}"


class Usage(BaseModel):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Verdict(BaseModel):
    text: str
    true: bool
    status: str
    reason: str
    planned_by: str | None

    @property
    def grade(self) -> str:
        if self.status == "skip":
            return "skip"
        if (self.status == "pass") == self.true:
            return "right"
        return "false fail" if self.true else "false tick"


class Run(BaseModel):
    plan: str
    variant: str
    model: str | None
    replayed: bool
    usage: Usage
    verdicts: list[Verdict]


def measure(plan: Plan, variant: str, options: Options, *, replayed: bool) -> Run:
    bugs, names = plan.bugs_by_variant[variant], options.chosen(plan)
    kept = options.results / ("replayed" if replayed else "fresh") / f"{plan.name}-{variant}"
    with scratch() as root, Job(root) as job:
        checkout.create(plan, job.dir, old_bugs=bugs)
        (root / "plan.md").write_text(plan.body(names))
        if replayed:
            shutil.copytree(options.checks_of(plan, options.replay_from), root / "cache")
        results = invoke(job, plan.app, options, kept, "--plan", root / "plan.md")
        if not replayed:
            _replace(options.checks_of(plan, variant), root / "cache")
    verdicts = [
        Verdict.model_validate(item | {"true": name not in bugs})
        for name, item in zip(names, results["items"], strict=True)
    ]
    usage = Usage.model_validate(results["usage"])
    run = Run(plan=plan.name, variant=variant, model=options.model, replayed=replayed, usage=usage, verdicts=verdicts)
    (kept / "run.json").write_text(run.model_dump_json(indent=1))
    return run


def invoke(job: Job, app: App, options: Options, kept: Path, *arguments: str | Path) -> dict[str, Any]:
    """Returns results.json. The runner sees only scratch paths; its output is moved to `kept` afterwards."""
    checkout.add_dependencies(app, job.dir)
    job.env |= checkout.environment(app) | {name: value for name, value in os.environ.items() if name == MODEL_KEY}
    out, cache = job.root / "out", job.root / "cache"
    cache.mkdir(exist_ok=True)
    flags = {"-C": job.dir, "--out": out, "--cache-dir": cache, "--timeout": options.timeout}
    flags |= {"--model": options.model, "--model-base-url": options.model_base_url}
    given = [part for flag, value in flags.items() if value for part in (flag, value)]
    outcome = job.run(*arguments, *given, timeout=options.timeout + 60)
    results: dict[str, Any] = outcome.results
    _replace(kept, out)
    (kept / "log.txt").write_text(outcome.log)
    return results


def _replace(target: Path, source: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target)
