"""The jobs that the checkout's workflow files declare."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from runner.system.files import read_inside

_EXPRESSION = re.compile(r"\$\{\{.*?\}\}")
_ALWAYS = re.compile(r"(?:\$\{\{)? *(?:always\(\)|success\(\)|! *cancelled\(\))? *(?:\}\})?")
_OF_A_CHANGE = frozenset({"pull_request", "pull_request_target", "push", "workflow_call"})
_MOST_VALUES = 256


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
    key: str
    name: str
    runs_on: str
    """Empty where a matrix chooses it."""
    steps: tuple[DeclaredStep, ...]
    matrix: tuple[str, ...]
    """The values of its matrix, of which each of its checks has some in its name."""
    checks_changes: bool
    """A pull request or a push starts its workflow, or another workflow does."""

    def is_shown_as(self, name: str) -> bool:
        """GitHub fills in the expressions of a name, or else appends the values of its matrix."""
        parts = _EXPRESSION.split(self.name)
        return any(parts) and re.fullmatch(rf"{'.*'.join(map(re.escape, parts[:4]))}(?: \(.*\))?", name) is not None


def declared_jobs(top: Path) -> Iterator[DeclaredJob]:
    for path in sorted(top.glob(".github/workflows/*.y*ml")):
        with suppress(yaml.YAMLError, RecursionError):
            yield from jobs_of(yaml.safe_load(read_inside(top, path) or ""), path.name)


def jobs_of(workflow: Any, file: str) -> list[DeclaredJob]:
    try:
        return [_job(workflow, file, str(key), job) for key, job in workflow["jobs"].items()]
    except (AttributeError, KeyError, TypeError):
        return []  # GitHub cannot run such a file either.


def _job(workflow: Any, file: str, key: str, job: Any) -> DeclaredJob:
    runs_on = job.get("runs-on", "")
    events = workflow.get("on") or workflow.get(True) or ()  # To YAML, a bare `on` is true.
    return DeclaredJob(
        workflow=str(workflow.get("name", f".github/workflows/{file}")),
        file=file,
        key=key,
        name=str(job.get("name", key)),
        runs_on=runs_on if isinstance(runs_on, str) and "${{" not in runs_on else "",
        steps=tuple(map(_step, job.get("steps", ()))),
        matrix=tuple(dict.fromkeys(islice(_values(job.get("strategy"), depth=5), _MOST_VALUES))),
        checks_changes=not _OF_A_CHANGE.isdisjoint([events] if isinstance(events, str) else events),
    )


def _step(step: Any) -> DeclaredStep:
    command = str(step.get("run") or step.get("uses") or "").strip()
    is_conditional = not _ALWAYS.fullmatch(str(step.get("if", "")))
    return DeclaredStep(str(step.get("name", "")), command, is_conditional, bool(step.get("continue-on-error")))


def _values(given: Any, depth: int) -> Iterator[str]:
    """YAML lets a list hold itself, so the depth is bounded."""
    if isinstance(given, dict):
        given = [value for key, value in given.items() if key not in ("exclude", "max-parallel")]
    if isinstance(given, list):
        for value in given if depth else ():
            yield from _values(value, depth - 1)
    elif isinstance(given, str | int | float) and not isinstance(given, bool) and "${{" not in str(given):
        yield str(given)
