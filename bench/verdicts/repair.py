"""Opens a pull request that brings bugs with it, lets the runner push fixes, and judges those fixes."""

import json
import re
from pathlib import Path

from pydantic import BaseModel

from bench.tools import scratch
from bench.verdicts import checkout, oracle
from bench.verdicts.catalog import Edit, Plan
from bench.verdicts.runs import Options, Usage, invoke
from tests.support.job import Job
from tests.support.repository import git

# Tests, the runner's config, npm scripts and sample data: changing any of them changes what an item checks.
_CHECKING = re.compile(r"(^|/)(tests?/|test_|\.github/|package\.json$|seed\.py$)")
_NEARBY_LINES = 3


class Fix(BaseModel):
    text: str
    status: str
    reason: str
    holds: bool
    touches_cause: bool


class Repair(BaseModel):
    plan: str
    usage: Usage
    fixes: list[Fix]
    checks_touched: list[str]
    items_broken: list[str]


def measure(plan: Plan, options: Options) -> Repair:
    """The plan holds the broken items and, since they cost no call, the exactly worded ones."""
    names = [name for name, item in plan.items.items() if item.exact or name in plan.repair]
    kept = options.results / "repair" / plan.name
    with scratch() as root, Job(root) as job:
        _open_pull_request(job, plan, names)
        _warm_cache(options.checks_of(plan), root / "cache", job.github.number)
        results = invoke(job, plan.app, options, kept, "--fix", "push")
        tree, buggy = job.author, git(job.author, "rev-parse", "HEAD")
        git(tree, "pull", "--quiet", "--ff-only", job.github.bare, job.github.branch)
        (kept / "pushed.patch").write_text(git(tree, "log", "--patch", "--reverse", f"{buggy}.."))
        checkout.add_dependencies(plan.app, tree)
        false = oracle.objections(plan, tree)
        fixes = [
            Fix.model_validate(
                item | {"holds": name not in false, "touches_cause": _touches(tree, buggy, plan.items[name].bug)}
            )
            for name, item in zip(names, results["items"], strict=True)
            if name in plan.repair
        ]
        changed = git(tree, "diff", "--name-only", buggy, "HEAD").splitlines()
    repair = Repair(
        plan=plan.name,
        usage=Usage.model_validate(results["usage"]),
        fixes=fixes,
        checks_touched=[path for path in changed if _CHECKING.search(path)],
        items_broken=[plan.items[name].text for name in false if name not in plan.repair],
    )
    (kept / "repair.json").write_text(repair.model_dump_json(indent=1))
    return repair


def _open_pull_request(job: Job, plan: Plan, names: list[str]) -> None:
    checkout.create(plan, job.author, new_bugs=plan.repair)
    job.github.title, job.github.body = plan.title, plan.body(names)
    git(job.author, "push", "--quiet", "--all", job.github.bare)
    job.checkout()


def _warm_cache(kept: Path, cache: Path, number: int) -> None:
    """The kept Checks are filed under a plan file, and the runner will look under the pull request's number."""
    cache.mkdir()
    for path in kept.glob("checks-*.json"):
        stored = json.loads(path.read_text())
        entries = {f"{number}/{key.removeprefix('plan/')}": entry for key, entry in stored["entries"].items()}
        (cache / path.name).write_text(json.dumps(stored | {"entries": entries}))


def _touches(tree: Path, buggy: str, bug: Edit) -> bool:
    """Whether a pushed hunk lies next to the seeded edit, both measured in the buggy commit's lines."""
    healthy_line = bug.line(git(tree, "show", f"main:{bug.file}"))
    seeded = _hunks(tree, "main", buggy, bug.file)
    _, place = min(seeded, key=lambda hunk: abs(hunk[0].start - healthy_line))
    return any(
        old.start - _NEARBY_LINES < place.stop and place.start < old.stop + _NEARBY_LINES
        for old, _ in _hunks(tree, buggy, "HEAD", bug.file)
    )


def _hunks(tree: Path, before: str, after: str, file: str) -> list[tuple[range, range]]:
    diff = git(tree, "diff", "--unified=0", before, after, "--", file)
    headers = re.findall(r"(?m)^@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@", diff)
    return [(_lines(*header[:2]), _lines(*header[2:])) for header in headers]


def _lines(start: str, count: str) -> range:
    return range(int(start), int(start) + int(count or 1))
