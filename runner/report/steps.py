"""An item's claims and steps as a reviewer reads them, for the comment and the page alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from typing import Literal

from runner.checks import conditions
from runner.checks.actions import Action, Probe
from runner.checks.assertion import Assertion
from runner.checks.check import FRESH, Check, Step
from runner.checks.observation import Observation
from runner.checks.results import Result
from runner.checks.values import Expect, Read
from runner.checks.verdict import Skip

State = Literal["done", "held", "false", "undecided", "not reached"]

_SIGNS: dict[State, str] = {"done": "", "held": "✓", "false": "✗", "undecided": "?", "not reached": ""}
_REF = re.compile(r" \[ref=\w+\]")
"""The handles in a page's snapshot, which only a model can use."""
_BEFORE = {
    "false": "it was not so before “{action}”",
    "true": "it was so beforehand too",
    "became true": "it was not so at first",
}


@dataclass(frozen=True)
class Line:
    words: str
    state: State
    remarks: tuple[str, ...] = ()
    flag: str = ""
    """What a reviewer should not take on trust: a script, or a condition that the runner made up."""
    seen: str = ""
    output: str = ""

    @property
    def sign(self) -> str:
        return _SIGNS[self.state]


def reason_of(item: Result) -> str:
    """With the cause first, which is what a reviewer came for."""
    if item.reason == str(Skip("", "manual")):
        return f"{item.reason}: it calls for a person's judgement, so check it and tick its box in the description"
    return item.reason.removeprefix(f"{item.not_fixed}\n")


def steps_of(item: Result) -> list[Line]:
    """A line for each observation, and then one for each step that the run did not get to."""
    check = item.check or Check()
    left = check.steps[len(item.observations) :] if item.observations else ()
    return [
        *(_observed(seen, item.observations[:at], item, check) for at, seen in enumerate(item.observations)),
        *(Line(str(step), "not reached", ("not reached",), _flag(step)) for step in left),
    ]


def claims_of(item: Result) -> list[Line]:
    check, lines = item.check or Check(), []
    for index, claim in enumerate(check.claims):
        own = [seen for seen in item.observations if isinstance(seen.step, Assertion) and seen.step.claim == index]
        planned = sum(isinstance(step, Assertion) and step.claim == index for step in check.steps)
        if item.status == "fail" and any(seen.outcome == "false" for seen in own):
            lines.append(Line(claim.text, "false"))
        elif item.proved or (len(own) >= max(planned, 1) and all(seen.ok for seen in own)):
            lines.append(Line(claim.text, "held"))
        else:
            lines.append(Line(claim.text, "undecided", ("not decided",)))
    return [*lines, *(Line(words, "undecided", ("not checked",)) for words in check.unchecked)]


def conditions_of(item: Result) -> list[str]:
    """All besides the steps that bears on the verdict."""
    if not item.check:
        return []
    lines = item.check.setting
    if item.check.prelude:
        lines.append("goes on from an earlier item: " + ", ".join(map(str, item.check.prelude)))
    if any(FRESH in str(step) for step in item.check.steps):
        lines.append(f"{FRESH} stands for a value that is made up anew for each run")
    return lines


def flags_of(item: Result) -> list[str]:
    return list(dict.fromkeys(filter(None, (_flag(seen.step) for seen in item.observations))))


def _observed(seen: Observation, earlier: Sequence[Observation], item: Result, check: Check) -> Line:
    step, remarks = seen.step, ["signed in first"] * seen.signed_in
    proves = isinstance(step, Assertion) and not isinstance(step, Read)
    if isinstance(step, Assertion) and proves:
        if step.claim is None:
            remarks.append("precondition")
        elif len(check.claims) > 1:
            remarks.append(f"claim {step.claim + 1}")
        if seen.ok and seen.before in _BEFORE:
            remarks.append(_BEFORE[seen.before].format(action=_cause(earlier)))
    is_false = seen.outcome == "false" or (seen.outcome == "missing" and item.refuted)
    state: State = ("held" if proves else "done") if seen.ok else "false" if is_false else "undecided"
    output = seen.output if step.medium == "command" else _REF.sub("", seen.output)
    return Line(str(step), state, tuple(remarks), _flag(step), seen.detail or seen.note, output)


def _cause(earlier: Sequence[Observation]) -> str:
    """Of the last run of actions, the one that an assertion's control was taken before: not a reload after a click."""
    steps = dropwhile(lambda step: not isinstance(step, Action), (seen.step for seen in reversed(earlier)))
    run = [step for step in takewhile(lambda step: isinstance(step, Action | Read), steps) if isinstance(step, Action)]
    return str(next((step for step in run if not step.arranges), run[0] if run else "the action"))


def _flag(step: Step) -> str:
    match step:
        case conditions.FailRequests() | conditions.Hold() | conditions.Offline(offline=True):
            return "injected fault"
        case conditions.Stub():
            return "injected fault" if step.status >= 400 else "stubbed answer"
        case conditions.AdvanceClock():
            return "simulated time"
    is_script = isinstance(step, Probe) or (isinstance(step, Expect | Read) and step.value.needs_control)
    return "script" if is_script else ""
