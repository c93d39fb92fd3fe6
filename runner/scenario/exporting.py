"""The passed Checks of a run as a scenario file, which runs them again with no model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import yaml

from runner.checks.assertion import Assertion
from runner.checks.check import Check
from runner.checks.results import Result, RunResults
from runner.project.detect.facts import Project
from runner.report.templates import render
from runner.scenario.check_fence import write_check
from runner.scenario.wording import lines_in, read_fence
from runner.system.redaction import MASK


@dataclass(frozen=True)
class _Exported:
    title: str
    language: str
    code: str
    words: Sequence[str] = ()


def obstacle(item: Result) -> str | None:
    """Why an item that passed cannot be run again as it is."""
    if not (item.check and item.check.steps and item.check.claims):
        return "it has no assertion of its own"
    if item.check.uses("ci"):
        return "the CI results of a commit do not outlive it"
    if not all(seen.ok for seen in item.observations):
        return "it passed by comparison with the base"
    if MASK in write_check(item.check.replace(claims=())):
        return "a secret in it was masked"
    return None


def as_scenario(results: RunResults, items: Sequence[Result], project: Project) -> str:
    source = f"pull request {results.pr}" if results.pr else "a test plan"
    commit = f" at {results.head_sha[:7]}" if results.head_sha else ""
    timeouts = project.config.timeouts
    header = {
        "name": f"pr-{results.pr}" if results.pr else "test-plan",
        "description": f"What {source} proved{commit}",
        "timeout": math.ceil(max(timeouts.command, timeouts.browser)),
    }
    steps = [_exported(item, _standalone(item.check), project) for item in items if item.check]
    return render("scenario/export.md.j2", header=yaml.safe_dump(header, sort_keys=False), steps=steps)


def _standalone(check: Check) -> Check:
    """What was a guess has now been seen, so from here on its absence is a regression and no longer a skip."""
    steps = tuple(step.replace(guessed=False) if isinstance(step, Assertion) else step for step in check.steps)
    if check.prelude:  # On its own, the way to the page is part of what must keep working.
        steps = (*check.prelude, *steps)
    return check.replace(steps=steps, prelude=(), builds_on=None, literal=True, on_base="")


def _exported(item: Result, check: Check, project: Project) -> _Exported:
    title = " ".join(item.text.split())
    if check.uses("browser") and read_fence(lines_in(title), project).check == check:
        return _Exported(title, "browser clean", title)
    return _Exported(title, "check", write_check(check), [str(step) for step in check.steps])
