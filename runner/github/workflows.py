"""The jobs that the checkout's workflow files declare."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from runner.system.files import read_inside

_EXPRESSION = re.compile(r"\$\{\{.*?\}\}")
_ALWAYS = re.compile(r"(?:\$\{\{)? *(?:always\(\)|success\(\)|! *cancelled\(\))? *(?:\}\})?")


@dataclass(frozen=True)
class DeclaredStep:
    title: str
    command: str
    """Its script, or the action that it uses."""
    is_conditional: bool
    may_fail: bool

    @property
    def name(self) -> str:
        """As GitHub shows it."""
        return self.title or "Run " + self.command.partition("\n")[0]


@dataclass(frozen=True)
class DeclaredJob:
    workflow: str
    file: str
    name: str
    runs_on: str
    """Empty where a matrix chooses it."""
    steps: tuple[DeclaredStep, ...]

    def is_shown_as(self, name: str) -> bool:
        """GitHub fills in the expressions of a name, or else appends the values of its matrix."""
        parts = _EXPRESSION.split(self.name)
        return any(parts) and re.fullmatch(rf"{'.*'.join(map(re.escape, parts[:4]))}(?: \(.*\))?", name) is not None


def declared_jobs(top: Path) -> Iterator[DeclaredJob]:
    for path in sorted(top.glob(".github/workflows/*.y*ml")):
        try:
            workflow = yaml.safe_load(read_inside(top, path) or "")
            title = str(workflow.get("name", f".github/workflows/{path.name}"))
            yield from [_job(title, path.name, job_id, job) for job_id, job in workflow["jobs"].items()]
        except (yaml.YAMLError, AttributeError, KeyError, TypeError, RecursionError):
            continue  # GitHub cannot run such a file either.


def _job(workflow: str, file: str, job_id: str, job: Any) -> DeclaredJob:
    runs_on = job.get("runs-on", "")
    steps = []
    for step in job.get("steps", ()):
        command = str(step.get("run") or step.get("uses") or "").strip()
        title = str(step.get("name", ""))
        is_conditional = not _ALWAYS.fullmatch(str(step.get("if", "")))
        steps.append(DeclaredStep(title, command, is_conditional, bool(step.get("continue-on-error"))))
    is_literal = isinstance(runs_on, str) and "${{" not in runs_on
    return DeclaredJob(workflow, file, str(job.get("name", job_id)), runs_on if is_literal else "", tuple(steps))
