"""That tests passed takes the runner's own complete report, with a test in it."""

import posixpath
import re
from collections.abc import Sequence

from runner.checks.assertions import ExpectTests
from runner.checks.outcome import StepOutcome, refuted, unproven
from runner.checks.paths import is_test_path
from runner.shell import tools
from runner.shell.invocations import Invocation, flattened
from runner.shell.judge.left_out import uncollected_test
from runner.shell.judge.told_failures import is_failed_check
from runner.shell.result import CommandResult
from runner.shell.summaries import Summary
from runner.shell.wrappers import operands

_BUILD_TOOLS = {"Maven": "mvn", "Gradle": "gradle"}
_REPLAYED = re.compile(
    r"^(?:ok\s+\S+\s+\(cached\)|> Task \S*:\w*[tT]est (?:UP-TO-DATE|FROM-CACHE)|\S*test\S*: cache hit, "
    r"|> nx run \S*test\S* +\[(?:\w+ cache|existing outputs match)|//\S+ +\(cached\) PASSED)",
    re.MULTILINE,
)
# Node counts a file that reported no test as one test that passed.
_NODE_FILE = re.compile(r"^(?:✔|ok \d+ -) (\S+\.[cm]?[jt]sx?)(?: \([\d.]+ms\))?$", re.MULTILINE)
_FOCUSED = re.compile(r"^[ \t]*(?:(?:it|test|describe|context)(?:\.\w+)?\.only|fit|fdescribe)\(", re.MULTILINE)
# What pytest and unittest only warn of, although a test may have failed by it.
_HOLLOW_PASS = re.compile(
    r"coroutine '(?:\w+\.)?test_\w*' was never awaited|PytestReturnNotNoneWarning: .* returned (?:<class 'bool'>|False)"
    r"|PytestUnhandledThreadExceptionWarning: .*(?=\n(?: .*\n|\n){0,60}? +AssertionError\b)"
)
_SKIPPED_MODULE = re.compile(r"^(?:collecting \.\.\. )?collected \d+ items? .*/ \d+ skipped", re.MULTILINE)
_HOMEMADE_NOTHING = re.compile(r"(?<![\w.,/])0(?:/0)? (?:tests?|pass\w*|specs?)\b(?! (?:fail|skip))|\bPassed: 0\b")


def doubt_about_tests(ran: CommandResult) -> StepOutcome | None:
    """Why a status of 0 does not show that the command's tests passed."""
    if failed := sum(summary.failed for summary in ran.summaries):
        return refuted(ran.ending(f"exit status 0, but {_tests(failed)} failed"))
    runners = [each for each in ran.everything if tools.runs_tests(each)]
    asked = ran.direct if not runners else ran.invocations
    if any(map(tools.runs_no_tests, asked)) and not any(map(tools.runs_tests, ran.direct)):
        return None
    if ran.exited_early or any(summary.is_unfinished for summary in ran.summaries):
        return unproven(ran.ending("the tests were cut short, so the report does not cover them all"))
    if empty := _empty_run(ran):
        return unproven(f"all {_tests(empty.skipped)} were skipped" if empty.skipped > 1 else "no test ran")
    if not ran.only_reads and (replayed := _REPLAYED.search(ran.done.output.text)):
        return unproven(f"the result was taken from a cache, and no test ran: {replayed[0].strip()}")

    due = _due_reports(ran.invocations)
    is_about_tests = any(map(tools.is_named_as_tests, ran.direct))
    due = due or (runners[:1] if is_about_tests else [])
    reports = sum(summary.reports for summary in ran.summaries)
    if len(due) > reports and not (reports and ran.done.output.truncated):
        what = f"the output has no complete report of `{due[-1].line[:80]}`"
        return unproven(ran.ending(f"{what}, so its tests are not known to have run"))
    if ran.summaries:
        return None if ran.itemised else _doubt_about_counts(ran, runners)
    is_own_check = any(each.script and each.source and tools.is_named_as_check(each) for each in ran.direct)
    return _doubt_about_homemade_tests(ran) if is_about_tests or is_own_check else None


def judge_counts(step: ExpectTests, ran: CommandResult) -> StepOutcome:
    passed, failed, skipped = (
        sum(getattr(each, kind) for each in ran.summaries) for kind in ("passed", "failed", "skipped")
    )
    counts = f"{passed} passed, {failed} failed, {skipped} skipped"
    if escaped := next((each.escaped_error for each in ran.summaries if each.escaped_error), None):
        return refuted(f"an error escaped the tests: {escaped}")
    if failed > step.failed:
        return refuted(ran.ending(counts))
    if ran.code and not failed and not (ran.summaries and not passed):
        return refuted(ran.ending(ran.status))
    if not failed and (doubt := doubt_about_tests(ran)):
        return doubt
    if not ran.summaries:
        return unproven("the output has no report of a known test runner, so the tests could not be counted")
    if any(summary.is_unfinished for summary in ran.summaries):
        return unproven(ran.ending("the tests were cut short, so the report does not cover them all"))
    if uncounted := next((each for each in ran.summaries if not each.counted), None):
        is_enough = step.passed <= max(passed, 1) and step.skipped is None
        return StepOutcome() if is_enough else unproven(f"{uncounted.runner} printed no counts")
    if not passed and not failed:
        return unproven("no test ran")
    # Tests that this machine skips, or whose report was cut, may well have passed for the author.
    if passed < step.passed:
        may_be_true = passed + skipped >= step.passed or ran.done.output.truncated
        return (unproven if may_be_true else refuted)(f"{counts}; the item says that {step.passed} passed")
    if step.skipped is not None and skipped > step.skipped:
        return unproven(f"{counts}; the item says that {step.skipped} were skipped")
    if ran.done.output.truncated and (step.failed or step.skipped is not None):
        return unproven(f"{counts} in the part of the output that was read")
    stated = (
        ("passed", step.passed if step.passed > 1 else None, passed),
        ("failed", step.failed, failed),
        ("skipped", step.skipped, skipped),
    )
    differences = [
        f"{found} {kind}, where the item says {said}" for kind, said, found in stated if said not in (None, found)
    ]
    return StepOutcome(detail=counts, note="; ".join(differences))


def _due_reports(invocations: Sequence[Invocation]) -> list[Invocation]:
    """The test runners that the command must have reached, for it to end with status 0."""
    due = []
    for each in invocations:
        if each.call.conditional or each.call.inside:
            continue
        inner = [each] if tools.runs_tests(each) else _due_reports(each.children)
        if each.program == "make":  # Its recipe is read without regard to `ifeq`.
            inner = list({runner.program: runner for runner in inner}.values())
        # A script may leave early, and a build system has filters of its own.
        due += inner[:1] if each.script or each.program in ("turbo", "lerna") else inner
    return due


def _empty_run(ran: CommandResult) -> Summary | None:
    """One task may cover a package without tests; each of several commands in an item must have run some."""
    # Maven and Gradle report on tests in every build, also in one that is not about them.
    asked = " ".join(each.program for each in ran.everything if tools.runs_tests(each))
    meant = [each for each in ran.summaries if _BUILD_TOOLS.get(each.runner, "") in asked]
    commands = [each for each in ran.invocations if not tools.is_housekeeping(each) and not each.call.stage]
    if len(commands) > 1:
        # These two give a report for each binary or package, of which some usually have no tests.
        meant_each = (
            each for each in meant if each.is_empty or (each.empty_reports and each.runner not in ("cargo", "go"))
        )
        return next((Summary(each.runner, skipped=each.skipped * each.is_empty) for each in meant_each), None)
    return meant[0] if meant and all(each.is_empty for each in meant) else None


def _doubt_about_counts(ran: CommandResult, runners: Sequence[Invocation]) -> StepOutcome | None:
    """Where a runner's report counts as passed what is no test, or hides that a named test did not run."""
    passed, by_runner = sum(each.passed for each in ran.summaries), {each.runner: each for each in ran.summaries}
    if "node:test" in by_runner:
        sources = [_node_source(ran, path) for path in _NODE_FILE.findall(ran.done.output.raw)]
        # A file of bare assertions is a test. A helper, or a file whose tests were all filtered out, is none.
        if passed <= sum("node:test" in source or "assert" not in source for source in sources):
            return unproven("no test ran")
    if focused := _focused_file(ran, runners):
        return unproven(f"`{focused}` has a test marked `only`, so the others did not run")
    is_verbose = not ran.traced and any(each.program == "go" and not each.call.feeds for each in runners)
    if is_verbose and "go" in by_runner and not by_runner["go"].counted:
        return unproven("no test ran")
    named = {word for each in runners for word in each.words if "::" in word and each.program == "pytest"}
    # A class may have a test for another platform. Each case of a function is a part of that test.
    names_functions = bool(named) and all(word.partition("[")[0].rpartition("::")[2][:4] == "test" for word in named)
    has_only_those = all("::" in word for each in runners for word in each.words if ".py" in word)
    skipped = sum(each.skipped for each in ran.summaries)
    if skipped and (passed < len(named) or (names_functions and has_only_those)):
        return unproven(f"{skipped} of the tests that it names did not run")
    given = [word for each in runners for word in operands(each.words, ("-k", "-m")) if each.program == "pytest"]
    if given and all(word.endswith(".py") for word in given) and _SKIPPED_MODULE.search(ran.done.output.text):
        return unproven("one of the files that it names was skipped as a whole")
    if warning := _HOLLOW_PASS.search(ran.done.output.text):
        return unproven(f"a test counts as passed whatever it found: {warning[0][:300]}")
    reasons = (uncollected_test(each, ran.project) for each in runners if each.program == "pytest")
    return next(map(unproven, filter(None, reasons)), None)


def _focused_file(ran: CommandResult, runners: Sequence[Invocation]) -> str | None:
    """Mocha, AVA and Playwright do not even count the tests that `only` leaves out."""
    reports = (
        each for each in ran.summaries if each.runner in ("Mocha", "AVA", "Playwright", "Jest", "Vitest", "Jasmine")
    )
    if not any(each.skipped or each.runner in ("Mocha", "AVA", "Playwright") for each in reports):
        return None
    tests = [path for path in ran.project.files if re.search(r"\.[cm]?[jt]sx?$", path) and is_test_path(path)]
    places = [posixpath.normpath(posixpath.join(each.folder, word)) for each in runners for word in each.words[1:]]
    folders = tuple(f"{each.folder}/".lstrip("./") for each in runners) or ("",)
    meant = [path for path in tests if any(path == place or path.startswith(f"{place}/") for place in places)]
    meant = meant or [path for path in tests if path.startswith(folders)]
    return next((path for path in meant if _FOCUSED.search(ran.project.read(path) or "")), None)


def _node_source(ran: CommandResult, path: str) -> str:
    places = (f"{each.folder}/{path}".lstrip("/") for each in ran.everything)
    return next(filter(None, map(ran.project.read, (path, *places))), "")


def _doubt_about_homemade_tests(ran: CommandResult) -> StepOutcome | None:
    """A script of the project has no report of a known form. It must at least have run, and not say that it failed."""
    for task in ran.direct:
        if tools.is_plain_test_task(task) and all(map(tools.is_inert_or_task, flattened([task]))):
            what = "only prints a message" if task.children else "printed no report of a known test runner"
            return unproven(ran.ending(f"`{task.line}` {what}, so no test is known to have run"))
    output = ran.own_words(ran.done.output.raw)
    if any(is_failed_check(line[:1000]) for line in output.splitlines()):
        return unproven(ran.ending("exit status 0, but its output tells of a failure"))
    return unproven(ran.ending("no test ran")) if _HOMEMADE_NOTHING.search(output[-1000:]) else None


def _tests(count: int) -> str:
    return f"{count} test{'' if count == 1 else 's'}"
