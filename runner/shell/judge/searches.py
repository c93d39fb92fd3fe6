"""Whether a search found nothing, as opposed to not having looked."""

import re

from runner.checks.outcome import StepOutcome, refuted, unproven
from runner.shell.invocations import Invocation
from runner.shell.result import CommandResult
from runner.shell.tools import is_search
from runner.shell.wrappers import operands

_COMPLAINT = re.compile(
    r"^(?:\S*/)?(?:\w?grep|rg|ag|find|cat|ls|xargs|bash|fatal): "
    r"(?!warning|.*[Bb]inary file matches|.*Is a directory).*",
    re.MULTILINE,
)
_ZERO_COUNT = re.compile(r"\s*(?:.*:)?0(?: total)?")
_FOUND_NOTHING = (1, 123)
"""grep's status, and what `xargs` makes of it."""


def judge_no_match(ran: CommandResult) -> StepOutcome:
    if not ran.direct:
        return unproven("the command searches nothing")
    last = ran.direct[-1]
    is_counted = last.program == "wc" or any(re.fullmatch(r"-\w*c\w*|--count", word) for word in last.words)
    printed = [line for line in ran.own_words(ran.done.stdout.raw).splitlines() if line.strip()]
    if any(not (is_counted and _ZERO_COUNT.fullmatch(line)) for line in printed):
        if last.program in ("echo", "printf"):
            return unproven("the command prints a message of its own, so its output does not tell what it found")
        return refuted(f"it found:\n{ran.done.stdout.last_lines()}")
    is_direct = is_search(last) and not last.call.hidden_by and len(last.layers) == 1 and not last.call.inside
    if is_direct and ran.code == int(last.call.negated):
        return refuted(ran.ending("it found a match"))
    if doubt := doubt_about_search(ran) or _missing_path(ran):
        return doubt
    if any(each.call.writes or _is_quiet(each) for each in ran.direct if not (each is last and is_direct)):
        return unproven("the command hides what it finds")
    if ran.code and not (ran.code in _FOUND_NOTHING and any(map(is_search, ran.direct))):
        return unproven(ran.ending(f"{ran.status}, which is an error"))
    return StepOutcome()


def doubt_about_search(ran: CommandResult) -> StepOutcome | None:
    """A search that could not look everywhere has not shown that nothing is there."""
    searches = [each for each in ran.direct if is_search(each)]
    if complaint := _COMPLAINT.search(ran.done.stderr.text):
        return unproven(f"the search met an error: {complaint[0][:300]}")
    if searches and ran.responses and ran.responses[-1].status >= 300:
        return unproven(f"{ran.responses[-1]}, so the absence of a text proves nothing")
    stages = [each for each in ran.invocations if each.words and not each.call.inside]
    for failure in ran.failures[-1:]:
        for stage, status in zip(stages[-len(failure.statuses) :], failure.statuses, strict=False):
            if status and not (is_search(stage) and status in _FOUND_NOTHING):
                return unproven(ran.ending(f"`{stage.program}` ended with exit status {status}, which is an error"))
    if ran.code and len(stages) > 1 and not ran.failures:
        return unproven(ran.ending("it stopped before its last command"))
    if ran.without_input:
        return unproven(f"`xargs` got no files for `{ran.without_input[0]}`, so nothing was searched")
    if idle := next(filter(_reads_nothing, searches), None):
        return unproven(f"`{idle.line}` names no file to search")
    return None


def _missing_path(ran: CommandResult) -> StepOutcome | None:
    """`git grep`, `grep -s` and `2>/dev/null` say nothing of a path that is not there."""
    for each in ran.direct:
        for path in _paths(each):
            if not re.search(r"[*?$:~{\[]", path) and not (ran.project.root / each.folder / path).exists():
                return unproven(f"`{path}` does not exist, so nothing was searched there")
    return None


def _paths(invocation: Invocation) -> list[str]:
    words = invocation.words
    if invocation.program == "git":
        return list(words[words.index("--") + 1 :]) if "grep" in words and "--" in words else []
    if not is_search(invocation) or len(invocation.layers) > 1:
        return []
    valued = ("-A", "-B", "-C", "-m", "-g", "-t", "-T", "--glob", "--type", "--include", "--exclude", "--exclude-dir")
    given = operands(words, valued)
    return given[-1:] if len(given) > 1 + words.count("-e") else []


def _is_quiet(invocation: Invocation) -> bool:
    return is_search(invocation) and any(re.fullmatch(r"-[a-zA-Z]*q\w*|--quiet", word) for word in invocation.words)


def _reads_nothing(search: Invocation) -> bool:
    is_recursive = any(re.fullmatch(r"-[a-zA-Z]*[rR]\w*|--recursive", word) for word in search.words)
    has_input = search.call.stage or search.call.reads or len(search.layers) > 1
    return search.program.endswith("grep") and len(operands(search.words)) < 2 and not is_recursive and not has_input
