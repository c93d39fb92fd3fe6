"""What an item's result on the merge base means for its result on the head."""

import re
from collections import Counter

from runner.checks.actions import Run
from runner.checks.results import Result
from runner.checks.verdict import Skip, Verdict

_PROBLEM = re.compile(r"error|fail|warning|not ok|[✗✖✕×●]|^\S+:\d+|^\s*\d+:\d+\s|^\s*[A-Z]+\d+\s", re.IGNORECASE)
_VOLATILE = re.compile(
    r"(?<![\w.])/(?:[\w.@+-]+/)+|0x[0-9a-f]+|:\d+|^\d+|\(\d+,\d+\)|line \d+|[\d.]+ ?m?s\b|(?<=not ok )\d+|[=\s-]+"
)
_ABSENT = re.compile(r"no such file or directory|not found:|missing script|no rule to make target", re.IGNORECASE)
_TALLY = re.compile(r"\b\d+ (?:\w+ )?(?:failed|failures?|errors?|problems?|warnings?)\b", re.IGNORECASE)
_TALLY_NUMBER = re.compile(r"\b(\d+) (?:failed|failures?|errors?|problems?)\b", re.IGNORECASE)


def needs_base(result: Result) -> bool:
    """The item itself makes a claim about the base, which is not settled by the head's result."""
    on_base = result.check.on_base if result.check else ""
    return (on_base == "fails" and result.proved) or (on_base == "no_new_failures" and result.refuted)


def without_base(result: Result, why: str) -> Result:
    head = "it passes on the head" if result.proved else "it fails on the head, perhaps as it did before"
    return result.skipped(Skip(f"{head}, but {why}\n{result.reason}".strip()))


def judged_against_base(head: Result, base: Result) -> Result:
    # A command that the PR itself added did not fail on the base: it is just not there.
    fails = base.refuted and not (_ABSENT.search(base.reason) and not _ABSENT.search(head.reason))
    if not needs_base(head):
        if head.refuted and fails:
            return head.replace(base="already fails on base")
        return head.replace(base="also passes without this PR") if head.proved and base.proved else head
    if not (fails or base.proved):
        return without_base(head, f"the merge base gave no verdict: {base.reason}")
    if head.proved:
        if fails:
            return head.replace(reason="it fails on the merge base, as claimed")
        refuted = Verdict("fail", "the item says that it fails before this change", "assertion")
        return head.with_verdict(refuted).replace(base="also passes without this PR")
    return _tolerating_old_failures(head, base) if fails else head


def _tolerating_old_failures(head: Result, base: Result) -> Result:
    assert head.check
    now, before = _output(head), _output(base)
    known = Counter(map(_stable, _problems(before)))
    new = []
    for line in _problems(now):
        known[_stable(line)] -= 1
        new += [line] if known[_stable(line)] < 0 else []
    if new or _tally(now) > _tally(before):
        return head.replace(reason="\n".join(["these failures are new since the merge base:", *new[:10]]))
    went_to_the_end = len(head.observations) == len(head.check.steps) and not head.check.unchecked
    if not (went_to_the_end and _problems(now)) or "[… cut" in now + before:
        return without_base(head, "its failures could not all be compared with those of the merge base")
    tolerated = Verdict("pass", "no new failures: the same ones occur on the merge base")
    return head.with_verdict(tolerated).replace(base="already fails on base")


def _output(result: Result) -> str:
    return next((seen.output for seen in reversed(result.observations) if isinstance(seen.step, Run)), "")


def _problems(output: str) -> list[str]:
    return [line.strip() for line in output.splitlines() if _PROBLEM.search(line) and not _TALLY.search(line)]


def _tally(output: str) -> int:
    return sum(map(int, _TALLY_NUMBER.findall(output)))


def _stable(line: str) -> str:
    """Without what differs between two checkouts: folders, line numbers and times."""
    return _VOLATILE.sub(" ", line)
