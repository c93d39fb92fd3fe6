"""What a command's exit status proves, given the kind of tool that gave it."""

import re
from collections.abc import Sequence

from runner.checks.outcome import StepOutcome, refuted, unproven
from runner.http.judge import error_in
from runner.http.responses import Response
from runner.shell import tools
from runner.shell.invocations import Invocation
from runner.shell.judge.searches import doubt_about_search
from runner.shell.judge.suites import doubt_about_tests
from runner.shell.result import CommandResult
from runner.system.shell_syntax import simple_commands

_NO_TESTS_STATUS = 5
_CANNOT_CONNECT = 7
_NEVER_STARTED = re.compile(
    r"[Mm]issing script|No rule to make target|No targets specified|ERR_PNPM_NO_SCRIPT|Command \S+ not found"
    r"|Script not found|does not contain recipe|: (?:line )?\d+: \S+: (?:command )?not found$|: cd: "
    r"|\*\*\* .* Error 12[67]$|^\S*python\S*: (?:can't open file|No module named)"
    r"|could not determine executable|no such command|no bin target"
    r"|could not find `Cargo.toml`|go.mod file not found|Could not read package.json|requireStack: \[\]"
    r"|^(?:ba)?sh: (?:\d+: )?(?:cannot open )?\S+: No such file|ERROR: file or directory not found",
    re.MULTILINE,
)
_BROKEN_PROGRAM = re.compile(
    r"^(?:ModuleNotFoundError|ImportError|SyntaxError|IndentationError|NameError|ReferenceError)\b"
    r"|^Error(?: \[\w+\])?: Cannot find (?:module|package)|^error: could not compile|Segmentation fault",
    re.MULTILINE,
)
_FINDING = re.compile(r"^(?:\S+\.(?:go|sh|bash)|--- \S.*|\S+:\d+:\d+: .*)$", re.MULTILINE)


def judge_success(ran: CommandResult) -> StepOutcome:
    """All but whether it rewrote files."""
    if ran.code:
        return _failed(ran)
    return (
        doubt_about_tests(ran)
        or next(filter(None, map(error_in, _watched_responses(ran))), None)
        or _listed_findings(ran)
        or (unproven(why) if (why := None if ran.traced else tools.hidden_failure(ran.invocations)) else None)
        or _earlier_failure(ran)
        or (doubt_about_search(ran) if any(each.call.negated for each in ran.direct) else None)
        or StepOutcome()
    )


def judge_failure(ran: CommandResult, wanted: int | None = None) -> StepOutcome:
    if wanted is None and not ran.code:
        answers = (error_in(response) for response in _watched_responses(ran))
        if any(answer and answer.outcome == "false" for answer in answers):
            return StepOutcome()
    if not (ran.code or ran.traced) and (why := tools.hidden_failure(ran.invocations)):
        return unproven(why)
    if not ran.code:
        return refuted(ran.ending(f"exit status 0, where {f'{wanted}' if wanted else 'a failure'} was expected"))
    if wanted is not None and wanted == (128 - ran.code if ran.code < 0 else ran.code) >= 126:
        return StepOutcome()
    if why := not_its_own_failure(ran):
        return unproven(ran.ending(f"{ran.status}, but {why}"))
    return StepOutcome() if wanted in (None, ran.code) else refuted(ran.ending(f"{ran.status}, not {wanted}"))


def not_its_own_failure(ran: CommandResult) -> str | None:
    """Why a status other than 0 may not be the answer of the program that the item is about."""
    output = ran.done.output.raw[-20_000:]
    is_chain = (
        len([each for each in ran.invocations if each.words and not each.call.inside and not each.call.stage]) > 1
    )
    if ran.code in (126, 127) or _NEVER_STARTED.search(output):
        return "the program never started"
    if ran.code < 0 or 128 < ran.code < 160:
        return "it was killed by a signal"
    if _BROKEN_PROGRAM.search(output) and not any(map(tools.is_test_runner, ran.everything)):
        return "the program crashed"
    if ran.summaries and not any(summary.failed or summary.passed for summary in ran.summaries):
        return "no test ran"
    if _could_not_connect(ran):
        return "no server answered"
    if ran.unset:
        return f"${ran.unset[0]} is not set here"
    # Bash reports no failure of a command before `&&`.
    if (
        is_chain
        and not (ran.failures or ran.traced)
        and not any(e.program == "exit" or e.call.negated for e in ran.invocations)
    ):
        return "it stopped before its last command"
    return None


def _failed(ran: CommandResult) -> StepOutcome:
    if ran.code == _NO_TESTS_STATUS and ran.summaries and all(summary.is_empty for summary in ran.summaries):
        return unproven(ran.ending("no test ran"))
    if ran.unset:
        return unproven(ran.ending(f"{ran.status}, but ${ran.unset[0]} is not set here"))
    if _could_not_connect(ran) and not ran.has_server:
        return unproven(ran.ending("no server answered, and the item did not start one"))
    wall = next(filter(None, map(error_in, ran.responses[-1:])), None)
    return wall if wall and wall.outcome == "auth" else refuted(ran.ending(ran.status))


def _could_not_connect(ran: CommandResult) -> bool:
    return ran.code == _CANNOT_CONNECT and any(each.program == "curl" for each in ran.invocations)


def _watched_responses(ran: CommandResult) -> Sequence[Response]:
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
