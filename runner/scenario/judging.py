"""The result of a step, from what its blocks did."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from runner.checks.assertions import Comparison, ExpectExit, ExpectOutput, ExpectTests
from runner.checks.check import Step
from runner.checks.comparing import compare
from runner.checks.reading import Reading
from runner.rules.reading import read_expectation
from runner.scenario.document import ScenarioStep
from runner.scenario.records import StepResult
from runner.scenario.shell import Ran
from runner.shell.summaries import Summary, summaries_in
from runner.system.redaction import Redactor

_NOT_FOUND = 127
_QUOTATIONS = re.compile(r"(?:`[^`]+`(?:[\s,.]|and\b)*)+")
_SCRIPT_FOLDER = re.compile(r"^/\S*/(?=[\w-]+\.sh: )")
_TESTS_PASS = re.compile(r"\btests?\b.*\bpass", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"[<{$*…|]|\.\.\.|\b[NMXY]\b")


@dataclass(frozen=True)
class Judgement:
    result: StepResult
    details: str = ""
    asserted: tuple[str, ...] = ()
    missing_tool: str = ""


def judge(step: ScenarioStep, tool: str, runs: Sequence[Ran], redact: Redactor) -> Judgement:
    """An exit status that the step's Expect names is that of its last block."""
    expected = _expected(step.expect)
    statuses = [each for each in expected if isinstance(each, ExpectExit)]
    for ran in runs:
        if ran.timed_out:
            return Judgement("FAIL", f"Timed out after {ran.seconds:.0f}s")
        if ran.code == _NOT_FOUND and re.search(rf"(?m): {re.escape(tool)}: command not found$", ran.stderr):
            return Judgement("SKIPPED", f"Tool '{tool}' not installed", missing_tool=tool)
        wanted = statuses if ran is runs[-1] and statuses else [ExpectExit()]
        if unmet := next((each for each in wanted if not _exits_as(ran.code, each)), None):
            snippet = _last_line(ran.stderr) or _last_line(ran.stdout)
            stated = "" if unmet.outcome in ("success", 0) else f", where it is expected that {unmet}"
            return Judgement("FAIL", f"Exit code {ran.code}{stated}" + (f": {snippet}" if snippet else ""))
        # A failure that is expected has its error message, but must not come from a mistyped command.
        line = ran.signals.error(step.expect, step.samples, only_unrun=ran.code != 0)
        if line and ran.code != _NOT_FOUND:
            shown = _SCRIPT_FOLDER.sub("", redact(line))[:200].strip()
            return Judgement("FAIL", f"Exit code {ran.code}, but the output shows an error: {shown}")
        if ran.code == 0 and (line := ran.signals.skip):
            return Judgement("SKIPPED", redact(line)[:200])
    asserted = tuple(str(each) for each in expected if isinstance(each, ExpectExit | ExpectOutput | ExpectTests))
    doubts = [_against_output(each, runs) for each in expected]
    reports = _summaries(runs) if expected and _TESTS_PASS.search(step.expect) else ()
    if reports and all(each.is_empty for each in reports):
        doubts.append(Judgement("SKIPPED", "It is expected that tests pass, but none ran"))
    if any(ran.code == 0 and ran.signals.overflowed for ran in runs):
        doubts.append(Judgement("SKIPPED", "The output shows too many errors to tell that all are expected"))
    worst = min(filter(None, doubts), key=lambda doubt: doubt.result != "FAIL", default=Judgement("PASS"))
    return replace(worst, asserted=asserted)


def _against_output(wanted: Step, runs: Sequence[Ran]) -> Judgement | None:
    """None if it holds, or is not about the output."""
    if isinstance(wanted, ExpectOutput):
        text = "\n".join(ran.raw[wanted.stream] for ran in runs)
        found = compare("The output", Reading(text, complete=not any(ran.truncated for ran in runs)), wanted.text)
        if found.outcome == "false":
            return Judgement("FAIL", f"It is expected that {wanted}; it ends: {_last_line(runs[-1].stdout)}")
        if found.outcome != "ok":
            return Judgement("SKIPPED", found.detail)
    if isinstance(wanted, ExpectTests):
        reports = _summaries(runs)
        if not reports or not all(each.counted for each in reports):
            return Judgement("SKIPPED", f"The output has no test runner's counts to tell that {wanted}")
        passed, failed = sum(each.passed for each in reports), sum(each.failed for each in reports)
        if passed < wanted.passed or failed > wanted.failed:
            return Judgement("FAIL", f"It is expected that {wanted}; {passed} passed and {failed} failed")
    return None


def _summaries(runs: Sequence[Ran]) -> Sequence[Summary]:
    return summaries_in("\n".join(ran.raw["output"] for ran in runs))


def _expected(expect: str) -> Sequence[Step]:
    """Nothing, unless all of it is read. Quotations with no words around them are what the step should print."""
    if _QUOTATIONS.fullmatch(expect) and not _PLACEHOLDER.search(expect):
        return [ExpectOutput(text=Comparison(contains=quoted)) for quoted in expect.split("`")[1::2]]
    return (read_expectation(expect) if expect else None) or ()


def _exits_as(code: int, wanted: ExpectExit) -> bool:
    if isinstance(wanted.outcome, int):
        return code == wanted.outcome
    # 126 and above are the shell's: the command never ran, or was killed.
    return {"success": code == 0, "failure": 0 < code < 126, "no_match": code == 1}[wanted.outcome]


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].strip()[:200]
