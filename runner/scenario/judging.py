"""Judges what a step's shell blocks did: by the format's own rules, and by the judge of a plan's commands."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from runner.checks.assertion import Assertion
from runner.checks.assertions import Comparison, ExpectExit, ExpectFile, ExpectOutput, ExpectResponse
from runner.checks.outcome import StepOutcome, refuted, unproven
from runner.scenario.document import Sample
from runner.scenario.expectations import Expected
from runner.scenario.hidden_failures import doubt_about_branches, judge_statuses, speaks_of_an_error
from runner.scenario.samples import compare_sample
from runner.scenario.shell import BlockRun
from runner.scenario.tracing import shortened
from runner.shell.crashes import crash_in
from runner.shell.files import Files
from runner.shell.judge.command import judge_command
from runner.shell.judge.exits import doubt_about_answers, watched_responses
from runner.shell.judge.told_failures import told_failure
from runner.shell.result import CommandResult
from runner.shell.statuses import unawaited_job
from runner.shell.tools import HTTP_CLIENTS, READERS, is_housekeeping

_NOT_FOUND = 127
_SCRIPT_FOLDER = re.compile(r"^/\S*/(?=[\w-]+\.sh: )")
_WHOLE_OUTPUT = re.compile(
    r"(?i)(?:(?:it )?(?:prints|outputs)|(?:the |this )?(?:output|stdout)(?: is)?)?(?: exactly)?\W*"
)
_EXCERPT = re.compile(r"(?i)(?:the )?(?:output |stdout )?(?:should )?(?:contains?|includes?)(?: these lines)?\W*")
_FILE_SAMPLE = re.compile(r"(?i)(?:the )?(?:file )?`([^`\s$]+)` (?:contains|holds|has|reads)\W*")


@dataclass(frozen=True)
class Judged:
    outcome: StepOutcome
    asserted: str = ""
    """The assertion in words, if it was one."""


async def judge_blocks(
    runs: Sequence[BlockRun],
    ran: CommandResult,
    expected: Expected,
    samples: Sequence[Sample],
    words: str,
    files: Files,
) -> list[Judged]:
    """`runs` are the blocks that one Expect is about, `ran` is all of them as one, and `words` the title and Expect."""
    assertions = [*expected.assertions, *_statuses_named(ran, expected, samples, words)]
    statuses = [each for each in assertions if isinstance(each, ExpectExit) and each.outcome not in ("success", 0)]
    quoted = [str(each.text) for each in assertions if isinstance(each, ExpectOutput) and not each.is_absence]
    failure_expected = bool(statuses) or speaks_of_an_error("\n".join([*quoted, *(each.text for each in samples)]))
    is_examined = bool(samples or expected.line_counts or expected.unread) or any(
        not isinstance(each, ExpectExit) and not each.is_absence for each in assertions
    )
    judged: list[Judged] = []
    for run in runs:
        may_fail = bool(statuses) and run is runs[-1]
        if ending := _ending(run, words, samples, may_fail):
            return [*judged, Judged(ending)]
        if not may_fail:
            is_test = run.role == "test"
            found = await judge_command(ExpectExit(), _as_a_success(run.result, is_examined or not is_test, assertions))
            # Setup need not prove anything: its build may well be up to date.
            judged += [Judged(found)] if is_test or found.outcome == "false" else []
        if not (run.trace.is_whole or is_examined) and run.role == "test":
            judged.append(Judged(unproven("The block could not be parsed, so a failure in it may have gone unseen")))
        if run.role == "test":
            judged += map(Judged, _untested(run))
        later = run.role == "test" and (is_examined or _ends_in_a_test(run.result))
        judged += map(Judged, judge_statuses(run.trace, failure_expected=failure_expected, is_decided_later=later))
        if run.role == "test" and not (is_examined or failure_expected or speaks_of_an_error(words)):
            judged += map(Judged, _doubts_about_output(run.result, later))
    for assertion in assertions:
        if assertion in statuses:
            found = await judge_command(assertion, _with_reported_status(ran, runs[-1]), assertions, files)
        elif isinstance(assertion, ExpectFile):
            found = await _judge_file(assertion, ran, assertions, files)
        else:
            is_judged = isinstance(assertion, ExpectExit) and not statuses
            found = StepOutcome() if is_judged else await judge_command(assertion, ran, assertions, files)
        judged.append(Judged(found, str(assertion)))
    if not (quoted or samples or expected.line_counts or expected.unread):
        judged += map(Judged, _unexpected_errors(ran, assertions, words))
    judged += [Judged(count.judge(ran), str(count)) for count in expected.line_counts]
    return judged + [await _judge_sample(sample, ran, files) for sample in samples]


def _ending(run: BlockRun, words: str, samples: Sequence[Sample], may_fail: bool) -> StepOutcome | None:
    """The rules of the format, which come before any Expect. None if the block ended as it should."""
    done = run.result.done
    if done.timed_out:
        return StepOutcome("timeout", f"Timed out after {done.seconds:.0f}s")
    if run.trace.not_run:
        return unproven(run.trace.not_run[0])
    if done.code and not may_fail:
        crash = crash_in(done.stderr.text).partition("\n")[0]
        snippet = crash or done.stderr.last_lines(1) or done.stdout.last_lines(1)
        return refuted(f"Exit code {done.code}" + (f": {_SCRIPT_FOLDER.sub('', snippet.strip())}" if snippet else ""))
    # A failure that is expected has its error message, but must not come from a mistyped command.
    line = run.signals.error(words, [sample.text for sample in samples], only_unrun=may_fail)
    if line and done.code != _NOT_FOUND:
        return refuted(f"Exit code {done.code}, but the output shows an error: {_SCRIPT_FOLDER.sub('', line).strip()}")
    if done.code == 0 and run.signals.skip:
        return unproven(run.signals.skip)
    if done.code == 0 and run.signals.overflowed:
        return unproven("The output shows too many errors to tell that all are expected")
    return None


def _untested(run: BlockRun) -> list[StepOutcome]:
    doubts = [f"`{shortened(each.text)}` was given only empty variables" for each in run.trace.without_operands]
    if run.trace.left_early and not run.result.code:
        doubts.append("The block exited with 0 before its last commands, which were not run")
    return [unproven(doubt) for doubt in doubts]


def _doubts_about_output(ran: CommandResult, is_decided_later: bool) -> list[StepOutcome]:
    """For a block whose output no Expect looks at."""
    job = unawaited_job(ran.invocations)
    why = f"`wait` without a process id ignores the status of `{job.line[:80]}`" if job else told_failure(ran)
    doubts = [unproven(f"Exit code 0, but {why}") if why else None]
    doubts += [
        doubt_about_answers(_as_a_success(ran, False, ())),
        None if is_decided_later else doubt_about_branches(ran),
    ]
    return [doubt for doubt in doubts if doubt]


def _statuses_named(ran: CommandResult, expected: Expected, samples: Sequence[Sample], words: str) -> list[Assertion]:
    """An error response is expected where the step has its number, as in "Refuse (expect 401)" or "prints `404`"."""
    if not ran.responses or any(isinstance(each, ExpectResponse) and each.status for each in expected.assertions):
        return []
    status, said = ran.responses[-1].status, "\n".join([words, *(sample.text for sample in samples)])
    is_named = status >= 400 and re.search(rf"(?<![\w./])(?<!no )(?<!not ){status}(?![\w/]|\.\d)", said)
    return [ExpectResponse(status=status, claim=0)] if is_named else []


def _unexpected_errors(ran: CommandResult, assertions: Sequence[Assertion], words: str) -> list[StepOutcome]:
    """An expected status is compared with the last response, but may be meant of each request of the step."""
    if not any(isinstance(each, ExpectResponse) and each.status for each in assertions):
        return []
    return [
        unproven(f"{each}, and the Expect does not say that it should. Give each request a step of its own")
        for each in watched_responses(ran)[:-1]
        if each.status >= 400 and str(each.status) not in words
    ]


def _as_a_success(ran: CommandResult, is_examined: bool, assertions: Sequence[Assertion]) -> CommandResult:
    """`curl` exits with 0 on an error response. That fails a step, unless the step looks at the answer itself."""
    named = {each.status for each in assertions if isinstance(each, ExpectResponse)}
    passive = (READERS | HTTP_CLIENTS) - {"grep", "diff", "cmp"}
    is_examined = is_examined or any(each.program not in passive and not is_housekeeping(each) for each in ran.direct)
    kept = [each for each in ran.responses if each.status not in named and (each.status >= 500 or not is_examined)]
    return replace(ran, responses=tuple(kept))


def _ends_in_a_test(ran: CommandResult) -> bool:
    """Whether the last command, which decides the step, is one that can fail."""
    commands = [each for each in ran.invocations if each.words and not each.call.inside]
    return bool(commands) and (commands[-1].program == "exit" or not is_housekeeping(commands[-1]))


def _with_reported_status(ran: CommandResult, run: BlockRun) -> CommandResult:
    """After `deploy; echo "exit: $?"`, an Expect of "exit code 1" is about `deploy`."""
    reported = [each.code for each in run.trace.statuses if each.command.place.fate in ("shown", "read")]
    is_reported = reported and not ran.code and "$?" in run.result.command
    return replace(ran, done=replace(ran.done, code=reported[-1])) if is_reported else ran


async def _judge_file(step: ExpectFile, ran: CommandResult, claimed: Sequence[Assertion], files: Files) -> StepOutcome:
    """A path is meant from the step's folder. A namesake elsewhere counts only if the step wrote it."""
    if not step.exists:
        return await judge_command(step, ran, claimed, files)
    exact = Path(files.folder, step.path)
    found = await judge_command(step.replace(path=str(exact)), ran, claimed, files)
    if found.outcome == "ok" or os.path.lexists(exact):
        return found
    return await judge_command(step.replace(written=True), ran, claimed, files)


async def _judge_sample(sample: Sample, ran: CommandResult, files: Files) -> Judged:
    """Only a fence that is announced as the output can be false. Any other may be something that was not run."""
    lead = sample.lead or ""
    if file := _FILE_SAMPLE.fullmatch(lead):
        step = ExpectFile(path=file[1], text=Comparison(contains=sample.text.strip()), claim=0)
        return Judged(await _judge_file(step, ran, [step], files), f"{file[1]} has the text of line {sample.line}")
    is_excerpt = _EXCERPT.fullmatch(lead) is not None
    found = compare_sample(sample.text, ran, is_excerpt=is_excerpt)
    if not (is_excerpt or _WHOLE_OUTPUT.fullmatch(lead)):
        return Judged(unproven(f'Not checked: "{lead}", with the fence on line {sample.line}'))
    if sample.lead is None and found.outcome != "ok":
        return Judged(unproven(f"The fence on line {sample.line} was not run, and is not what the step printed"))
    return Judged(found, f"its output {'has' if is_excerpt else 'is'} that of the fence on line {sample.line}")
