"""What an item's result on the merge base means for its result on the head."""

import re
from collections.abc import Collection, Sequence

from runner.checks.actions import Run
from runner.checks.assertions import ExpectClean, ExpectExit, ExpectTests
from runner.checks.findings import Findings, Line
from runner.checks.observation import Observation
from runner.checks.results import Result
from runner.checks.verdict import Skip


def needs_base(result: Result) -> bool:
    """The item itself makes a claim about the base, which is not settled by the head's result."""
    on_base = result.check.on_base if result.check else ""
    return result.proved if on_base == "fails" else bool(on_base) and result.refuted


def without_base(result: Result, why: str) -> Result:
    head = "it passes on the head" if result.proved else "it fails on the head, perhaps as it did before"
    return result.skipped(Skip(f"{head}, but {why}\n{result.reason}".strip()))


def judged_against_base(head: Result, base: Result, changed: Collection[str] = ()) -> Result:
    """`changed` are the paths that the pull request changes."""
    # A command that the PR itself added did not fail on the base: it is just not there.
    fails = base.refuted and not (_never_started(base) and not _never_started(head))
    if not needs_base(head):
        if head.refuted and fails:
            return head.replace(base="already fails on base")
        return head.replace(base="also passes without this PR") if head.proved and base.proved else head
    if not (fails or base.proved):
        return without_base(head, f"the merge base gave no verdict: {base.reason}")
    if not head.proved:
        return _tolerating_old_failures(head, base, changed) if fails else head
    if fails:
        return head.replace(reason="it fails on the merge base, as claimed")
    detail = "the item says that it fails before this change"
    claimed = max(at for at, seen in enumerate(head.observations) if getattr(seen.step, "claim", None) is not None)
    contradicted = head.observations[claimed].replace(outcome="false", detail=detail)
    return _decided_with(head, claimed, contradicted).replace(base="also passes without this PR")


def _tolerating_old_failures(head: Result, base: Result, changed: Collection[str]) -> Result:
    """The failed assertion holds after all if no line of its command's output is new. An unknown line is a doubt."""
    assert head.check
    failed, output, earlier = head.observations[-1], _whole_output(head), _whole_output(base)
    if not isinstance(failed.step, ExpectExit | ExpectClean | ExpectTests) or failed.step != base.observations[-1].step:
        return without_base(head, "it fails in another way on the merge base")
    if isinstance(failed.step, ExpectTests) and (failed.step.passed > 1 or failed.step.skipped is not None):
        return without_base(head, "its figures cannot be told from a comparison with the merge base")
    if output is None or earlier is None:
        return without_base(head, "it stopped early or printed too much, so not all of its failures are known")
    now, before = Findings.of(output), Findings.of(earlier)
    counts_warnings = getattr(failed.step, "no_warnings", False)

    def is_failure(line: Line) -> bool:
        return counts_warnings if line.is_warning else line.is_problem

    new = list(now.new_since(before))
    if head.check.on_base == "other_files":
        if own := _in_files([line for line in now.lines if is_failure(line)], changed):
            return head.replace(reason=_quoting("these failures are in files that the pull request changes:", own))
        if unclear := new or _in_files(now.lines, changed):
            return without_base(head, _quoting("these lines may be about the changed files:", unclear))
    if failures := [line for line in new if is_failure(line)]:
        return head.replace(reason=_quoting("these failures are new since the merge base:", failures))
    if new:
        return without_base(head, _quoting("these lines are new since the merge base, and may be failures:", new))
    if more := now.tallies - before.tallies:
        return without_base(head, f"it counts more of a kind ({next(iter(more))}) than on the merge base")
    if not any(map(is_failure, now.lines)):
        return without_base(head, "its output names no failure that could be compared with the merge base's")
    tolerated = failed.replace(outcome="ok", note="no new failures: the same ones occur on the merge base")
    result = _decided_with(head, len(head.observations) - 1, tolerated)
    if result.proved and len(head.observations) < len(head.check.steps):
        return without_base(head, "its later steps were not reached")
    return result.replace(base="already fails on base")


def _decided_with(result: Result, at: int, observation: Observation) -> Result:
    """The base revises an observation, and the verdict follows as it always does."""
    assert result.check
    revised = result.judged(result.check, (*result.observations[:at], observation, *result.observations[at + 1 :]))
    return revised.replace(evidence=result.evidence)


def _never_started(result: Result) -> bool:
    return any(seen.never_started for seen in result.observations)


def _whole_output(result: Result) -> str | None:
    return next((seen.whole_output for seen in reversed(result.observations) if isinstance(seen.step, Run)), None)


def _in_files(lines: Sequence[Line], paths: Collection[str]) -> list[Line]:
    """A tool that runs in a subfolder gives only the end of a path."""
    endings = {"/".join(parts[at:]) for parts in (path.split("/") for path in paths) for at in range(len(parts))}
    return [
        line for line in lines if endings & {word.removeprefix("./") for word in re.split(r"[\s:(,'\"]", line.text)}
    ]


def _quoting(heading: str, lines: Sequence[Line]) -> str:
    return "\n".join([heading, *(line.text for line in lines[:10])])
