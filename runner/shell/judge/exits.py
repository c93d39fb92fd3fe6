"""What a command's exit status proves, given the kind of tool that gave it."""

import re
from collections.abc import Sequence

from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectResponse
from runner.checks.outcome import StepOutcome, refuted, unproven
from runner.http.judge import error_in
from runner.http.responses import Response
from runner.shell import tools
from runner.shell.invocations import Invocation
from runner.shell.judge.completion import (
    could_not_connect,
    quotes_output,
    remark_on_stand_in,
    why_failure_is_hidden,
    why_idle,
    why_not_its_answer,
)
from runner.shell.judge.searches import doubt_about_search
from runner.shell.judge.suites import doubt_about_tests
from runner.shell.judge.told_failures import failure_in_json
from runner.shell.result import CommandResult
from runner.shell.statuses import hidden_failure
from runner.system.shell_syntax import simple_commands

_NO_TESTS_STATUS = 5
_FINDING = re.compile(r"^(?:\S+\.(?:go|sh|bash)|--- \S.*|\S+:\d+:\d+: .*)$", re.MULTILINE)


def judge_success(ran: CommandResult, claimed: Sequence[Assertion] = ()) -> StepOutcome:
    """All but whether it rewrote files. What refutes it comes before what only leaves a doubt."""
    if ran.code:
        return _failed(ran)
    tests = doubt_about_tests(ran)
    if tests and tests.outcome == "false":
        return tests
    if found := next(filter(None, map(error_in, watched_responses(ran))), None) or _listed_findings(ran):
        return found
    if why := why_idle(ran):
        return unproven(why)
    if tests:
        return tests
    if why := None if ran.traced else hidden_failure(ran.invocations):
        return unproven(why)
    if found := _earlier_failure(ran):
        return found
    if any(each.call.negated for each in ran.direct) and (found := doubt_about_search(ran)):
        return found
    if why := why_failure_is_hidden(ran, claimed):
        return unproven(ran.ending(f"exit status 0, but {why}"))
    if ran.traced or any(quotes_output(each) or isinstance(each, ExpectResponse) for each in claimed):
        return StepOutcome()
    return doubt_about_answers(ran) or StepOutcome(note=remark_on_stand_in(ran))


def doubt_about_answers(ran: CommandResult) -> StepOutcome | None:
    """Some servers answer 200 to everything, and put the error in the body."""
    for response in watched_responses(ran):
        if failure := failure_in_json(response.body or ""):
            return unproven(f"{response}, but with {failure}\n{response.excerpt()}")
    return None


def judge_failure(ran: CommandResult, wanted: int | None, claimed: Sequence[Assertion]) -> StepOutcome:
    if not ran.code:
        answers = (error_in(response) for response in watched_responses(ran))
        if wanted is None and any(answer and answer.outcome == "false" for answer in answers):
            return _refused_by_server(ran, claimed)
        if why := None if ran.traced else hidden_failure(ran.invocations):
            return unproven(why)
        return refuted(ran.ending(f"exit status 0, where {wanted or 'a failure'} was expected"))
    # The item itself names the status of a timeout, a missing program or a signal.
    if wanted is not None and wanted == (128 - ran.code if ran.code < 0 else ran.code) >= 124:
        return StepOutcome()
    if why := why_not_its_answer(ran, claimed):
        return unproven(ran.ending(f"{ran.status}, but {why}"))
    if wanted not in (None, ran.code):
        return refuted(ran.ending(f"{ran.status}, not {wanted}"))
    return _refused_by_server(ran, claimed) if ran.responses else StepOutcome()


def _refused_by_server(ran: CommandResult, claimed: Sequence[Assertion]) -> StepOutcome:
    """A 5xx is a crash, and so no refusal."""
    last = ran.responses[-1]
    if last.status >= 500 and not any(getattr(each, "status", None) == last.status for each in claimed):
        return unproven(f"{last}, which is a crash and no refusal")
    return StepOutcome()


def _failed(ran: CommandResult) -> StepOutcome:
    if ran.code == _NO_TESTS_STATUS and ran.summaries and all(summary.is_empty for summary in ran.summaries):
        return unproven(ran.ending("no test ran"))
    if ran.unset:
        return unproven(ran.ending(f"{ran.status}, but ${ran.unset[0]} is not set here"))
    if could_not_connect(ran) and not ran.has_server:
        return unproven(ran.ending("no server answered, and the item did not start one"))
    wall = next(filter(None, map(error_in, ran.responses[-1:])), None)
    return wall if wall and wall.outcome == "auth" else refuted(ran.ending(ran.status))


def watched_responses(ran: CommandResult) -> Sequence[Response]:
    """Those that the command does not examine itself, as a retry loop or a `grep` of the status would."""
    calls = [each for each in ran.everything if each.program in tools.HTTP_CLIENTS]
    if all(map(_is_unexamined, calls)):
        return ran.responses
    return ran.responses[-1:] if _is_unexamined(calls[-1]) else ()


def _is_unexamined(invocation: Invocation) -> bool:
    call = invocation.call
    is_tested = any(words[:1] in (("grep",), ("diff",), ("cmp",)) or "-e" in words for words in call.feeds)
    return (
        invocation.origin != "script" and call.hidden_by in ("", ";", "newline") and not is_tested and not call.negated
    )


def _listed_findings(ran: CommandResult) -> StepOutcome | None:
    lister = next((each for each in ran.direct if tools.lists_findings(each) and not each.call.inside), None)
    if lister and _FINDING.search(ran.done.output.raw):
        return refuted(ran.ending(f"`{lister.program}` exits with 0 regardless, and it reported:"))
    return None


def _earlier_failure(ran: CommandResult) -> StepOutcome | None:
    """In `a; b`, and in a block of several lines, only the last status reaches the caller."""
    if any("$?" in word for each in ran.invocations for word in (*each.words, *each.call.assignments)):
        return None
    harmless = {each.call.words[0] for each in ran.invocations if each.words and tools.is_housekeeping(each)} - {"cd"}
    for failure in ran.failures:
        words = (simple_commands(failure.command) or [[""]])[0]
        if words[0] not in harmless:
            return refuted(ran.ending(f"`{failure.command}` failed with exit status {max(failure.statuses)}"))
    return None
