"""What a test runner's summary proves."""

import re
from collections.abc import Sequence

from runner.checks.assertions import ExpectTests
from runner.checks.outcome import StepOutcome, refuted, unproven
from runner.shell import tools
from runner.shell.invocations import Invocation
from runner.shell.result import CommandResult
from runner.shell.summaries import Summary

_BUILD_TOOLS = {"Maven": "mvn", "Gradle": "gradle"}
_FAIL_WHEN_EMPTY = ("pytest", "jest", "vitest", "playwright")
# Recent versions of Node count a file in which no test matched as one test that passed.
_NODE_FILE = re.compile(r"^(?:✔|ok \d+ -) \S+\.[cm]?[jt]sx?(?: \(.*\))?$", re.MULTILINE)


def doubt_about_tests(ran: CommandResult) -> StepOutcome | None:
    """Why a status of 0 does not show that tests passed."""
    runners = [each for each in ran.direct if tools.runs_tests(each)]
    # pytest's status is exact, and its output may quote other runs: those of a plugin's own tests, say.
    is_exact = [each.program for each in ran.everything] == ["pytest"] and not ran.invocations[0].call.hidden_by
    if (failed := sum(summary.failed for summary in ran.summaries)) and not is_exact:
        return refuted(ran.ending(f"exit status 0, but {_tests(failed)} failed"))
    if not runners and any(map(tools.runs_no_tests, ran.everything)):
        return None
    if empty := _empty_run(ran):
        return unproven(f"all {_tests(empty.skipped)} were skipped" if empty.skipped > 1 else "no test ran")
    if not ran.summaries and (runner := next(filter(_may_be_silently_empty, runners), None)):
        return unproven(f"the summary of `{runner.program}` is not in the output, so no test is known to have run")
    if any("--test-name-pattern" in each.line for each in runners):
        files = len(_NODE_FILE.findall(ran.done.output.raw))
        if 0 < sum(summary.passed for summary in ran.summaries) <= files:
            return unproven("no test ran")
    return None


def judge_counts(step: ExpectTests, ran: CommandResult) -> StepOutcome:
    passed, failed, skipped = (
        sum(getattr(each, kind) for each in ran.summaries) for kind in ("passed", "failed", "skipped")
    )
    counts = f"{passed} passed, {failed} failed, {skipped} skipped"
    if failed > step.failed:
        return refuted(ran.ending(counts))
    if not step.failed and ran.code and not (ran.summaries and not passed):
        return refuted(ran.ending(ran.status))
    if not ran.summaries:
        return unproven("the output has no summary of a known test runner, so the tests could not be counted")
    if not step.failed and (doubt := doubt_about_tests(ran)):
        return doubt
    if uncounted := next((each for each in ran.summaries if not each.counted), None):
        return StepOutcome() if step.passed <= max(passed, 1) else unproven(f"{uncounted.runner} printed no counts")
    if not passed and not failed:
        return unproven("no test ran")
    if passed < step.passed:
        # Tests that this machine skips, or whose report was cut, may well have passed for the author.
        may_be_true = passed + skipped >= step.passed or ran.done.output.truncated
        return (unproven if may_be_true else refuted)(f"{counts}; the item says that {step.passed} passed")
    return StepOutcome(detail=counts, note="; ".join(_differences(step, passed, failed, skipped)))


def _differences(step: ExpectTests, passed: int, failed: int, skipped: int) -> Sequence[str]:
    stated = (("passed", step.passed if step.passed > 1 else None, passed), ("failed", step.failed, failed))
    return [
        f"{found} {kind}, where the item says {said}"
        for kind, said, found in (*stated, ("skipped", step.skipped, skipped))
        if said not in (None, found)
    ]


def _empty_run(ran: CommandResult) -> Summary | None:
    """One task may cover a package without tests; each of several commands in an item must have run some."""
    # Maven and Gradle report on tests in every build, also in one that is not about them.
    asked = " ".join(each.program for each in ran.everything if tools.runs_tests(each))
    meant = [each for each in ran.summaries if _BUILD_TOOLS.get(each.runner, "") in asked]
    commands = [each for each in ran.invocations if not tools.is_housekeeping(each) and not each.call.stage]
    if len(commands) == 1 and not all(each.is_empty for each in meant):
        return None
    return next((each for each in meant if each.is_empty), None)


def _may_be_silently_empty(runner: Invocation) -> bool:
    if {"--pass-with-no-tests", "--passWithNoTests"} & set(runner.words):
        return True
    is_filtered = {"-t", "-g", "--grep", "--testNamePattern"} & set(runner.words)
    return bool(runner.call.feeds or runner.call.writes) and (
        runner.program not in _FAIL_WHEN_EMPTY or bool(is_filtered)
    )


def _tests(count: int) -> str:
    return f"{count} test{'' if count == 1 else 's'}"
