"""What a test runner's summary proves."""

from collections.abc import Sequence

from runner.checks.assertions import ExpectTests
from runner.execute.commands.finding import Finding, refuted, unproven
from runner.execute.commands.ran import Ran
from runner.project import tools
from runner.project.summaries import Summary

_BUILD_TOOLS = {"Maven": "mvn", "Gradle": "gradle"}
_FAIL_WHEN_EMPTY = ("pytest", "jest", "vitest", "playwright")


def doubt_about_tests(ran: Ran) -> Finding | None:
    """Why a status of 0 does not show that tests passed."""
    runners = [each for each in ran.direct if tools.runs_tests(each)]
    # pytest's status is exact, and its output may quote other runs: those of a plugin's own tests, say.
    is_exact = [each.program for each in ran.everything] == ["pytest"] and not ran.invocations[0].call.hidden_by
    if (failed := sum(summary.failed for summary in ran.summaries)) and not is_exact:
        return refuted(ran.ending(f"exit status 0, but {_tests(failed)} failed"))
    if not runners and any(map(tools.runs_no_tests, ran.everything)):
        return None
    if empty := next((summary for summary in _of_test_runs(ran) if summary.is_empty), None):
        return unproven(f"all {_tests(empty.skipped)} were skipped" if empty.skipped > 1 else "no test ran")
    for runner in runners if not ran.summaries else ():
        if (runner.call.feeds or runner.call.writes) and runner.program not in _FAIL_WHEN_EMPTY:
            return unproven(f"the summary of `{runner.program}` is not in the output, so no test is known to have run")
    return None


def judge_counts(step: ExpectTests, ran: Ran) -> Finding:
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
        return Finding() if step.passed <= max(passed, 1) else unproven(f"{uncounted.runner} printed no counts")
    if not passed and not failed:
        return unproven("no test ran")
    if passed < step.passed:
        # Tests that this machine skips, or whose report was cut, may well have passed for the author.
        may_be_true = passed + skipped >= step.passed or ran.done.output.truncated
        return (unproven if may_be_true else refuted)(f"{counts}; the item says that {step.passed} passed")
    return Finding(detail=counts, note="; ".join(_differences(step, passed, failed, skipped)))


def _differences(step: ExpectTests, passed: int, failed: int, skipped: int) -> Sequence[str]:
    stated = (("passed", step.passed if step.passed > 1 else None, passed), ("failed", step.failed, failed))
    return [
        f"{found} {kind}, where the item says {said}"
        for kind, said, found in (*stated, ("skipped", step.skipped, skipped))
        if said not in (None, found)
    ]


def _of_test_runs(ran: Ran) -> list[Summary]:
    """Maven and Gradle report on tests in every build, also in one that is not about them."""
    asked = [each.program for each in ran.everything if tools.runs_tests(each)]
    has_real_runs = any(not summary.is_empty for summary in ran.summaries)
    return [
        summary
        for summary in ran.summaries
        if (summary.runner not in _BUILD_TOOLS or any(name.startswith(_BUILD_TOOLS[summary.runner]) for name in asked))
        and not (summary.runner == "the test script" and has_real_runs)
    ]


def _tests(count: int) -> str:
    return f"{count} test{'' if count == 1 else 's'}"
