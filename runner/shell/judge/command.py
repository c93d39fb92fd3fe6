"""The one judge of assertions about commands, requests and files: for plan items, scenarios and changes."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from runner.checks import assertions as expect
from runner.checks.assertion import Assertion
from runner.checks.comparing import compare
from runner.checks.matching import has_phrase
from runner.checks.outcome import StepFailed, StepOutcome, refuted, unproven
from runner.checks.source import Source
from runner.checks.values import Expect
from runner.http.judge import compare_response, is_about_absence, weigh_response
from runner.http.responses import Response
from runner.shell import tools
from runner.shell.files import Files
from runner.shell.judge import exits, outputs, searches
from runner.shell.judge.completion import authors_folder, why_idle, why_not_its_answer
from runner.shell.judge.suites import judge_counts
from runner.shell.reader import Last, ShellReader, response_of
from runner.shell.result import CommandResult


async def judge_command(
    step: Assertion, last: Last, claimed: Sequence[Assertion] = (), files: Files | None = None
) -> StepOutcome:
    """First whether the step holds of the `last` command or request, and then whether that proves anything.

    `claimed` is all else that is said of it: an error is evidence only where it is expected. Redact the detail.
    """
    if files is None:
        assert isinstance(last, CommandResult), "only a command knows where its files are"
        files = Files(last.project, last.project.root, last.folder)
    if isinstance(last, CommandResult) and (folder := authors_folder(last)):
        return unproven(f"this machine has no `{folder}`. Give the path from the top of the project")
    reader = ShellReader(last, files)
    try:
        found = await _compare(step, reader, claimed)
        limit = None if step.lasting else step.within_seconds
        if found.outcome == "ok" and limit and (seconds := await reader.seconds()) > limit:
            return refuted(f"it took {seconds:.2f} s, not {limit:g}")
    except StepFailed as failed:
        found = StepOutcome(failed.outcome, failed.detail)
    if found.outcome == "ok":
        found = _doubt_about_text(step, last) or found
    if step.for_seconds and not step.lasting:
        return unproven("what a command or request gave cannot be watched for a time")
    return _weigh(found, step, last, claimed)


def doubt_about_reading(source: Source, last: Last, claimed: Sequence[Assertion]) -> StepOutcome | None:
    """A kept value may go on to prove anything, so it is held to the standard of an absence: two crashes read alike."""
    if source.lasting or getattr(source, "part", "body") != "body":
        return None
    found = _weigh(StepOutcome(), Expect(value=source, negated=True), last, claimed)
    return None if found.outcome == "ok" else found


async def _compare(step: Assertion, reader: ShellReader, claimed: Sequence[Assertion]) -> StepOutcome:
    match step, reader.last:
        case Expect() as general, _:
            return await general.judge(reader)
        case expect.ExpectFile() as file, _:
            return await asyncio.to_thread(reader.files.judge, file)
        case expect.ExpectResponse() as wanted, last if response := response_of(last):
            return compare_response(wanted, response)
        case expect.ExpectResponse(), CommandResult() as ran:
            return exits.judge_success(ran) if ran.code else unproven("the command shows no response; `curl` does")
        case expect.ExpectOutput(text=text), Response() as response:
            return compare_response(expect.ExpectResponse(text=text, match_case=step.match_case), response)
        case expect.ExpectExit(outcome="success"), Response() as response:
            return compare_response(expect.ExpectResponse(), response)
        case expect.ExpectOutput(text=text, stream=stream), CommandResult() as ran:
            shown = getattr(ran.done, stream).last_lines()
            return compare(f"the {stream}", ran.reading(stream), text, match_case=step.match_case, shown=shown)
        case expect.ExpectExit(outcome="success" | 0), CommandResult() as ran:
            found = exits.judge_success(ran, claimed)
            if found.outcome == "ok" and ran.changes and any(map(tools.rewrites, ran.everything)):
                return outputs.judge_rewrites(await ran.changes()) or found
            return found
        case expect.ExpectExit(outcome="no_match"), CommandResult() as ran:
            return searches.judge_no_match(ran)
        case expect.ExpectExit(outcome=status), CommandResult() as ran:
            return exits.judge_failure(ran, status if isinstance(status, int) else None, claimed)
        case expect.ExpectTests() as counts, CommandResult() as ran:
            found = judge_counts(counts, ran)
            is_capped = found.outcome == "ok" and counts.warnings is not None
            return (outputs.judge_warnings(ran, counts.warnings or 0) if is_capped else None) or found
        case expect.ExpectClean() as clean, CommandResult() as ran:
            if ran.changes is None:
                return unproven("what the command did to the files was not watched")
            return outputs.judge_clean(clean, ran, await ran.changes())
    return unproven(f"no command was run of which it could be said that {step}")


def _doubt_about_text(step: Assertion, last: Last) -> StepOutcome | None:
    if not isinstance(step, expect.ExpectOutput | expect.ExpectResponse) or not (step.text and step.text.contains):
        return None
    if isinstance(step, expect.ExpectOutput) and isinstance(last, CommandResult):
        answer = last.done.stdout.text if step.stream == "output" else ""
        doubt = outputs.doubt_about_text(step.text.contains, getattr(last.done, step.stream).text, answer)
        return doubt or outputs.doubt_about_overwriting(step.text.contains, last)
    response = None if getattr(step, "header", "") else response_of(last)
    return outputs.doubt_about_text(step.text.contains, response.body or "") if response else None


def _weigh(found: StepOutcome, step: Assertion, last: Last, claimed: Sequence[Assertion]) -> StepOutcome:
    """Exit statuses and test reports are weighed where they are judged. This is for what was printed or written."""
    if isinstance(last, CommandResult) and isinstance(step, expect.ExpectExit | expect.ExpectTests):
        return found
    # These hold of a command that did nothing, or only half of its work.
    is_vacuous = is_about_absence(step) or isinstance(step, expect.ExpectClean) or getattr(step, "written", False)
    if step.lasting and not is_vacuous:
        return found
    if response := response_of(last):
        found = weigh_response(found, step, response, claimed)
    if found.outcome != "ok" or not isinstance(last, CommandResult):
        return found
    if is_vacuous and (why := why_idle(last)):
        return unproven(why)
    statuses = [each.outcome for each in claimed if isinstance(each, expect.ExpectExit)]
    if last.code and last.code in statuses:
        return found  # That assertion answers for how it ended.
    if why := why_not_its_answer(last, [step, *claimed]):
        return unproven(last.ending(f"{last.status}: {why}"))
    if (
        not last.code
        or (response and response.status >= 400)
        or {"failure", "no_match"} & set(statuses)
        or last.found_nothing
    ):
        return found
    if is_vacuous:
        return unproven(last.ending(f"{last.status}, and the item does not say that it should fail"))
    wanted = step.text.contains if isinstance(step, expect.ExpectOutput) else getattr(step, "expected", None)
    if isinstance(wanted, str) and any(has_phrase(" ".join(each.words), wanted) for each in last.invocations):
        return unproven(last.ending(f"{last.status}, and an error message may just repeat the command's own words"))
    return replace(found, note=found.note or f"it ended with {last.status}")
