"""How the rules read a clause of a scenario's Expect, which is about a command that has already run."""

from collections.abc import Sequence
from pathlib import Path

from runner.checks.actions import Action, Run
from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectExit
from runner.checks.check import Check, Claim, Step
from runner.config import Config
from runner.project.detect.facts import load_project
from runner.rules import cues
from runner.rules.implied import with_implied_fields
from runner.rules.parse_state import ParseState, SourcedStep, Topic
from runner.rules.parser import parse
from runner.rules.tokens import tidy, tokenise


def read_expectation(text: str, command: str = "step") -> Sequence[Step] | None:
    """None unless every word is read. Where the text names a page or a request, the steps begin with going there."""
    # An empty project, since the files that an Expect names are those that the step leaves.
    empty = ParseState(load_project(Path(), (), Config(), ""))
    state = parse(text, empty)
    steps = [entry.step for topic in state.topics for entry in topic.steps]
    is_placed = bool(steps) and (steps[0].do in ("open", "request") or all(each.do == "expect_file" for each in steps))
    is_claim = any(isinstance(step, Assertion) for step in steps)
    if is_placed and is_claim and _is_whole(state, state.topics, ("file", "request", "page")):
        return _claimed(steps, text)

    state = parse(f"— {text}", empty.but(topics=(Topic("command", (SourcedStep(Run(command=command)),), text),)))
    if not (state.topics and state.topics[0].command == command and _is_whole(state, state.topics[1:], ("file",))):
        return None
    ran = state.topics[0]
    said = [entry.step for topic in state.topics for entry in topic.steps if not isinstance(entry.step, Action)]
    is_stated = ran.exit not in (None, "success") or not said or cues.mentions_status(tokenise(tidy(text)))
    status = [ExpectExit(outcome=ran.exit)] if is_stated and ran.exit is not None else []
    return _claimed([*status, *said], text) if ran.judged or said else None


def _is_whole(state: ParseState, topics: Sequence[Topic], kinds: Sequence[str]) -> bool:
    return not (state.on_base or state.qualifiers) and all(topic.kind in kinds for topic in topics)


def _claimed(steps: Sequence[Step], text: str) -> Sequence[Step]:
    bound = tuple(step.replace(claim=0) if isinstance(step, Assertion) else step for step in steps)
    return with_implied_fields(Check(claims=(Claim(text=text),), steps=bound)).steps
