"""The one function that turns observations into a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from runner.checks.assertion import Assertion
from runner.checks.check import Check, Claim
from runner.checks.observation import Observation

Status = Literal["pass", "fixed", "fail", "skip"]
Cause = Literal["", "assertion", "environment", "timeout", "not reached"]
SkipKind = Literal["unproven", "ambiguous", "auth", "manual"]

SKIP_PREFIXES: dict[SkipKind, str] = {
    "unproven": "unproven",
    "ambiguous": "ambiguous",
    "auth": "requires auth",
    "manual": "manual verification",
}


@dataclass(frozen=True)
class Skip:
    """Why an item is neither proved nor disproved."""

    why: str
    kind: SkipKind = "unproven"

    def __str__(self) -> str:
        return ": ".join(filter(None, [SKIP_PREFIXES[self.kind], self.why]))

    @property
    def verdict(self) -> "Verdict":
        return Verdict("skip", str(self), skip_kind=self.kind)


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: str = ""
    cause: Cause = ""
    skip_kind: SkipKind | None = None


def decide(check: Check, observations: Sequence[Observation]) -> Verdict:
    if stopped := next((seen for seen in observations if not seen.ok), None):
        return _verdict_of(stopped, check)
    if not check.claims and not check.unchecked:
        return _unproven("the item is an action with no expectation; say what should be true afterwards")
    held, gaps = [], [f"not checked: “{words}”" for words in check.unchecked]
    for index, claim in enumerate(check.claims):
        if gap := _gap(claim, _about(index, observations), _planned(index, check)):
            gaps.append(gap)
        else:
            held.append(f"“{claim.text}”")
    if gaps:
        return _unproven("; ".join([*([f"{' and '.join(held)} held"] if held else []), *gaps]))
    return Verdict("pass", "; ".join(dict.fromkeys(seen.note for seen in observations if seen.note)))


def _verdict_of(seen: Observation, check: Check) -> Verdict:
    match seen.outcome, seen.step:
        case "false", Assertion(claim=None):
            return _unproven(f"a precondition is not met: {seen.detail}")
        case "false", Assertion(guessed=True):
            return _unproven(f"the expected wording was a guess: {seen.detail}")
        case "false", _:
            return Verdict("fail", seen.detail, "assertion")
        case "missing", _ if check.literal:
            return Verdict("fail", seen.detail, "assertion")
        case "auth", _:
            return Skip(seen.detail, "auth").verdict
        case "environment", _:
            return Verdict("fail", seen.detail, "environment")
        case "timeout", _:
            return Verdict("fail", f"timeout: {seen.detail}", "timeout")
    return _unproven(seen.detail)


def _about(claim: int, observations: Sequence[Observation]) -> list[Observation]:
    return [seen for seen in observations if isinstance(seen.step, Assertion) and seen.step.claim == claim]


def _planned(claim: int, check: Check) -> int:
    return sum(isinstance(step, Assertion) and step.claim == claim for step in check.steps)


def _gap(claim: Claim, held: Sequence[Observation], planned: int) -> str:
    """Why assertions that all held still do not prove the claim."""
    if not held or len(held) < planned:
        return f"not checked: “{claim.text}”"
    if claim.kind == "state" or any(isinstance(seen.step, Assertion) and not seen.step.lasting for seen in held):
        return ""
    before = {seen.before for seen in held}
    if claim.kind == "change" and not before & {"false", "became true"}:
        why = "was already true before the last action" if "true" in before else "follows no action"
        return f"“{claim.text}” {why}"
    if claim.kind == "kept" and not before & {"true", "became true"}:
        return f"“{claim.text}” was not seen to be true before the action"
    return ""


def _unproven(why: str) -> Verdict:
    return Skip(why).verdict
