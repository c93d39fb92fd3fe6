"""Applies one batch of results to the task tree: all of it or, on any error, nothing."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from runner.openspec.folder import Change
from runner.openspec.tasks import TaskTree, case_of


@dataclass(frozen=True)
class ApplyError:
    case: str
    desc: str
    error_code: str
    error_msg: str


def split_ids(typed: str | None) -> list[str]:
    return [part for part in re.split(r"[\s,，、]+", typed or "") if part]


def apply_results(
    change: Change,
    successes: Sequence[str],
    failures: Sequence[str],
    markers: Sequence[str | None],
    dry_run: bool = False,
    unproved: Collection[str] = (),
) -> list[ApplyError]:
    """`markers` pairs with `failures` by position. None stands for a failure that happened outside all steps."""
    errors: list[ApplyError] = []

    def mark(text: str) -> str:
        tree = TaskTree(text)
        errors.extend(dict.fromkeys(_errors(tree, successes, failures, markers)))
        if errors or dry_run:
            return text
        marks: dict[str, str] = {}
        for case in successes:
            marks |= tree.marks_for_pass(case)
        for case, marker in zip(failures, markers, strict=True):
            marks |= tree.marks_for_failure(case, marker, unproved)
        return tree.marked(marks)

    change.edit(change.tasks, mark)
    return errors


def _errors(
    tree: TaskTree, successes: Sequence[str], failures: Sequence[str], markers: Sequence[str | None]
) -> Iterator[ApplyError]:
    if len(markers) > len(failures):
        counts = f"--fail-steps names {len(markers)} steps for {len(failures)} failures"
        yield ApplyError("global", "", "INPUT_MISMATCH", f"{counts}; they pair by position")
    for case in successes:
        if problem := _case_problem(tree, case):
            yield ApplyError(case, tree.title(case), *problem)
    for position, case in enumerate(failures):
        problems = [_case_problem(tree, case)]
        if case in successes:
            problems.append(("INPUT_CONFLICT", f"{case} is in both --successes and --failures"))
        if position >= len(markers):
            problems.append(("FAIL_STEP_MISSING", f"{case} failed, and --fail-steps does not say at which step"))
        elif (marker := markers[position]) and not problems[0]:
            problems.append(_marker_problem(tree, case, marker))
            if (first := markers[failures.index(case)]) != marker:
                problems.append(("INPUT_CONFLICT", f"{case} is said to fail at both {first} and {marker}"))
        yield from (ApplyError(case, tree.title(case), *problem) for problem in problems if problem)


def _case_problem(tree: TaskTree, case: str) -> tuple[str, str] | None:
    if not re.fullmatch(r"\d+\.\d+", case):
        return "CASE_ID_INVALID", f"{case} is not a case id, which has the form x.x"
    if case not in tree.tasks:
        return "CASE_NOT_FOUND", f"test_tasks.md has no case {case}"
    return None


def _marker_problem(tree: TaskTree, case: str, marker: str) -> tuple[str, str] | None:
    if marker not in tree.tasks:
        return "FAIL_MARKER_NOT_FOUND", f"test_tasks.md has no step {marker}"
    if case_of(marker) != case:
        return "FAIL_MARKER_SCOPE_INVALID", f"{marker} is not a step of {case}"
    if marker.count(".") not in (2, 3):
        return "FAIL_MARKER_LEVEL_INVALID", f"{marker} is not a step id, which has the form x.x.x or x.x.x.n"
    if (parent := marker.rpartition(".")[0]) not in tree.tasks:
        return "FAIL_MARKER_LEVEL_INVALID", f"test_tasks.md has {marker} but not its parent {parent}"
    return None
