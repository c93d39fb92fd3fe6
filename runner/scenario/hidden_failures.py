"""What it means that a command failed although its block went on, and ended well."""

import re
from collections.abc import Collection

from runner.checks.outcome import StepOutcome, refuted, unproven
from runner.scenario.shell_commands import Command
from runner.scenario.tracing import Status, Trace, shortened
from runner.shell.result import CommandResult
from runner.shell.tools import READERS, SEARCHES
from runner.shell.wrappers import operands

_BROKEN_PIPE, _NEVER_STARTED = 141, 126
# Their status is all that they are there for.
_CHECK = re.compile(
    r"(?:test|\[\[?|\(\(|false|cmp|diff)(?:\s|$)"
    r"|(?:[ef]?grep|rg|git grep) (?:.* )?(?:-\w*q|--quiet|--silent|>\s*/dev/null)"
    r"|(?:jq|yq) (?:.* )?(?:-\w*e|--exit-status)|git diff .*--(?:exit-code|quiet)|curl (?:.* )?(?:-[a-zA-Z]*f|--fail)"
    r"|sha\d+sum (?:.* )?(?:-c|--check)"
)
_MAY_BE_A_CHECK = re.compile(r"(?i)assert|check|verify|expect|test|validate|lint|^(?:python3?|node) -[ce]?(?: |$)")
_TIDYING = ("rm", "rmdir", "mkdir", "kill", "pkill", "killall", "unset", "unalias", "read", "popd", "shopt", "let")
_EXAMINES = re.compile(r"\b(?:[ef]?grep|rg|diff|cmp|test)\b|^\[|\bjq .*-e")
_ERROR_WORDS = re.compile(
    r"(?i)(?<!\b0 )(?<!\bno )(?:error|fail)|invalid|unknown|usage|not found|no such|cannot|must|required|missing|refus"
    r"|reject|denied|forbidden|unauthori[sz]ed|blocked|(?:exit|status|code|rc)\W+[1-9]"
)
_PRINTERS = ("echo", "printf")
_ALL_IS_WELL = re.compile(r"(?i)(?<!not )\b(?:pass(?:ed)?|ok|good|clean|as expected)\b|[✓✔✅]")
_REPORTS_WELL = re.compile(r"(?:echo|printf)\b(?!.*(?i:fail|error|warn|skip|leak|unexpected|still|should not))")


def speaks_of_an_error(text: str) -> bool:
    return _ERROR_WORDS.search(text) is not None


def judge_statuses(trace: Trace, *, failure_expected: bool, is_decided_later: bool) -> list[StepOutcome]:
    """`failure_expected`: the step says that something fails. `is_decided_later`: something after it could fail."""
    checks = (each.command for each in trace.statuses if each.command.place.fate == "decides" and each.failed)
    helpers = {command.function for command in checks if _is_check(command) or command.place.negated}
    return [_judge(status, helpers, failure_expected, is_decided_later) for status in trace.statuses]


def doubt_about_branches(ran: CommandResult) -> StepOutcome | None:
    """In `check && echo yes || echo no`, the message is all that becomes of the check, and nobody reads it."""
    tested = [each for each in ran.invocations if each.call.hidden_by in ("||", "condition")]
    check = next((each.line for each in tested if _CHECK.match(each.line[:2000]) and not each.call.negated), None)
    branches = [each for each in ran.invocations if each.call.conditional and each not in tested]
    if not check or any(each.program not in _PRINTERS for each in branches):
        return None
    messages = [(each, " ".join(operands(each.words))) for each in (*tested, *branches) if each.program in _PRINTERS]
    # Where the other branch tells of a failure, the check was meant not to hold.
    if any(speaks_of_an_error(text) for each, text in messages if not each.call.otherwise):
        return None
    for each, text in messages:
        start = re.split(r"[$%\\]", text)[0].strip()
        if each.call.otherwise and start and start in ran.done.output.text and not _ALL_IS_WELL.search(text):
            return unproven(f'`{shortened(check)}` did not hold, and the step only printed "{start}". Add an Expect')
    return None


def _judge(status: Status, helpers: Collection[str], failure_expected: bool, is_decided_later: bool) -> StepOutcome:
    """`helpers` are the functions that ended in a check which failed."""
    command, code, place = status.command, status.code, status.command.place
    said = f"`{shortened(command.text)}`"
    is_search = command.program in SEARCHES or command.words[:2] == ("git", "grep")
    is_silenced = command.program in READERS and re.search(r"2>\s*/dev/null|&>\s*/dev/null", command.text)
    if place.negated and (code >= _NEVER_STARTED or (is_search and code > 1)):
        return unproven(f"{said} ended with the error status {code}, so its negation proves nothing")
    if is_search and 1 < code < _NEVER_STARTED and place.fate in ("read", "piped") and not is_silenced:
        return unproven(f"{said} could not search (status {code}), so finding nothing proves nothing")
    if place.fate in ("decides", "read") or not status.failed or _is_a_condition(command):
        return StepOutcome()
    failed = f"`! {said[1:]} did not hold" if place.negated else f"{said} failed with status {code}"
    is_check = place.negated or _is_check(command) or (command.program in helpers and bool(command.program))
    if place.fate == "piped":
        is_looked_for = "2>&1" in command.text and speaks_of_an_error(place.consumer) and place.consumer[0] != "!"
        is_no_failure = code == _BROKEN_PIPE or (is_search and code == 1) or _is_a_question(command)
        if is_no_failure or is_silenced or is_looked_for or failure_expected:
            return StepOutcome()
        is_lost = place.consumer.split(" ")[0] in READERS - {"echo", "printf"} and not _EXAMINES.search(place.consumer)
        return (refuted if is_lost else unproven)(f"{failed}, which what it feeds hides")
    if place.fate == "dropped" and is_check and not place.then.startswith(("echo", "printf")):
        return refuted(f"{failed}, and the step went on")
    if command.program in _TIDYING or is_silenced or failure_expected or _is_a_question(command):
        return StepOutcome()
    is_meant_to_hold = (
        is_check or _MAY_BE_A_CHECK.search(" ".join(command.words[:3])) or (is_search and ">" not in command.text)
    )
    if is_decided_later and not (is_meant_to_hold and place.fate == "dropped") and command.program != "cd":
        return StepOutcome()
    return unproven(f"{failed}, and the step went on; end the line with `|| true` if that is in order")


def _is_check(command: Command) -> bool:
    return _CHECK.match(" ".join(command.text.split())[:2000]) is not None


def _is_a_condition(command: Command) -> bool:
    """As in `[ -f .env ] && . .env`. Before another check, or before `echo ok`, it is a check itself."""
    then = command.place.then
    is_question = _is_check(command) or _is_a_question(command) or command.place.negated
    return bool(then) and is_question and not (_CHECK.match(then.removeprefix("! ")) or _REPORTS_WELL.match(then))


def _is_a_question(command: Command) -> bool:
    """A "no" from these is an answer like any other."""
    counts = command.program in SEARCHES and any(re.fullmatch(r"-\w*c\w*|--count", word) for word in command.words)
    return counts or command.program in ("which", "type", "pgrep", "lsof") or command.words[:2] == ("command", "-v")
