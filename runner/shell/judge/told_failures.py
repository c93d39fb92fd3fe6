"""A failure of which a command's output tells, although its status is 0."""

import contextlib
import re

from runner.checks.matcher import quote
from runner.checks.matchers.includes import parse_json
from runner.shell import tools
from runner.shell.result import CommandResult
from runner.shell.wrappers import names

_UTILITIES = names("cat cp mv ln sed awk jq tar unzip sort cut head tail install chmod touch grep find ls")
_COMPLAINT = re.compile(r"^(\w+): (?!warning|Removing leading|write error|.*(?:Broken pipe|file matches)).*", re.M)
_DIFFERENCE = re.compile(r"^(?:\d+(?:,\d+)?[acd]\d+(?:,\d+)?|@@ -\d.* @@|Only in \S+: .*|\S.* differ(?:: .*)?)$", re.M)
# A log record of a level that means failure, or a message that is labelled so.
_ERROR = re.compile(
    r"^[\d\s:.,TZ+/\[\]-]*(?:[\w.]+ - )?(?:ERROR|FATAL|CRITICAL)\b(?!\W*0\b)"
    r"""|^\W*(?i:error|fatal): (?!0|none|null|false)|\blevel"?[=:] ?"?(?:error|fatal)\b"""
)
_RECOVERS = re.compile(r"\b(?:retr(?:y|ie)|again\b|fall(?:ing|s)? ?back|ignor|expected|instead\b|recover)", re.I)
_COUNT_OF_FAILURES = re.compile(
    r"(?<![\w.])[1-9]\d* (?:\w+s )?failed\b|\b(?i:failed)[:=] ?[1-9]|^Found [1-9]\d* errors?\b(?!.*\bfixed)"
)
_GIVES_UP = re.compile(r"\W*(?:(?:could ?n[o']t|can(?:no|')t|unable to|failed to) |(?:[a-z]+ ){1,3}failed\b)", re.I)
_FAILED_CHECK = re.compile(
    r"^\W{0,9}(?:FAIL(?:ED|URE)?\b(?!:? 0)|not ok\b)|^ *[✗✘❌]|\b[1-9]\d* (?:tests? )?(?:failed|failing|failures?)\b"
    r"|\b(?i:failed|failures): [1-9]"
)
_SHARE_PASSED = re.compile(r"(?<![\w/.\[(])(\d{1,9})(?: ?/ ?| of | out of )(\d{1,9}) (?:\w+ )?(?:passed|succeeded)\b")
_VERDICT_KEYS = ("ok", "success", "passed", "valid", "healthy")


def told_failure(ran: CommandResult) -> str | None:
    """For a command of whose output the item says nothing."""
    answer = ran.own_words(ran.done.stdout.raw).strip()
    if answer.lower() == "false":
        return "its answer is `false`"
    if ran.only_reads:
        return None
    if complaint := _unhandled_complaint(ran):
        return f"it went on after an error: {complaint[:200]}"
    if "SyntaxWarning: assertion is always true" in ran.done.stderr.text:
        return "Python warns that an assertion in it is always true"
    if ran.summaries:
        return None
    if failure := failure_in_json(answer):
        return f"its answer has {failure}"
    lines = [line[:300] for line in ran.own_words(ran.done.output.text).strip().splitlines()]
    if lines and (_ERROR.search(lines[-1]) or _COUNT_OF_FAILURES.search(lines[-1])):
        return "its last line tells of a failure"
    # A tool that ends with 0 has dealt with what it logged. A program of the project may just have gone on.
    line = ran.runs_own_program and _own_failure(ran, lines)
    return f"its output tells of a failure: {line.strip()}" if line else None


def failure_in_json(text: str) -> str | None:
    """The key by which a JSON answer says that it is none, as in `{"ok": false}` or GraphQL's `errors`."""
    with contextlib.suppress(ValueError):
        if text.lstrip().startswith("{") and isinstance(answer := parse_json(text), dict):
            for key, value in answer.items():
                is_denied = key in _VERDICT_KEYS and value is False
                is_labelled = key in ("status", "result") and str(value).lower() in ("error", "fail", "failed")
                if is_denied or is_labelled or (key in ("error", "errors") and value):
                    return f'`"{key}": {quote(value)}`' if is_denied or is_labelled else f'`"{key}"`'
    return None


def is_failed_check(line: str) -> bool:
    """As a script of the project reports one."""
    share = _SHARE_PASSED.search(line)
    return _FAILED_CHECK.search(line) is not None or (share is not None and int(share[1]) < int(share[2]))


def _own_failure(ran: CommandResult, lines: list[str]) -> str | None:
    """What comes before word of a retry or a fallback was dealt with. A check provokes errors on purpose."""
    recovered = max((number for number, line in enumerate(lines, 1) if _RECOVERS.search(line)), default=0)
    is_check = any(map(tools.is_named_as_check, ran.direct))
    asked = [word for each in ran.direct if not each.children for word in each.words[1:] if word != each.script]
    if (
        lines
        and lines[0].lower().startswith("usage:")
        and asked
        and not re.search(r"help|usage|-[h?]\b", " ".join(asked))
    ):
        return lines[0]
    for line in lines[recovered:]:
        is_last_complaint = line == lines[-1] and _GIVES_UP.match(line) and line in ran.done.stderr.text
        if is_failed_check(line) or is_last_complaint or (_ERROR.search(line) and not is_check):
            return line
    return None


def _unhandled_complaint(ran: CommandResult) -> str | None:
    """The standard utilities write to stderr only when they fail, under their own name. `diff` prints only then."""
    unseen = (each for each in ran.everything if not (ran.traced and each.origin == "item"))
    calls = [each for each in unseen if each.program in _UTILITIES | {"diff", "cmp"}]
    handled = {each.program for each in calls if each.call.hidden_by in ("||", "condition") or each.call.negated}
    unhandled = {each.program for each in calls} - handled
    if unhandled & {"diff", "cmp"} and (difference := _DIFFERENCE.search(ran.done.stdout.text)):
        return f"files differ ({difference[0]})"
    return next((found[0] for found in _COMPLAINT.finditer(ran.done.stderr.text) if found[1] in unhandled), None)
