"""What a correction may do to an assertion, by what has become of it."""

import pytest
from pydantic import TypeAdapter

from runner.agent.validate.frozen import AssertionChanged, keep_frozen
from runner.checks.check import Step
from runner.checks.observation import Observation
from tests.agent.drafts import click, has, sees

ROW, FIRST_ROW, LIST = {"role": "row"}, {"role": "row", "nth": 0}, {"role": "list"}


def correct(old, outcome, new):
    """`outcome` is None where an earlier action was missing, so that the assertion was not reached."""
    parse = TypeAdapter(tuple[Step, ...]).validate_python
    steps = parse([old] if outcome else [click("Add"), old])
    return keep_frozen(steps, parse(new), [Observation(step=steps[0], outcome=outcome or "missing")])


@pytest.mark.parametrize(
    ("old", "outcome", "new"),
    [
        (sees("2 notes"), None, []),
        (sees("2 notes"), None, [sees("notes")]),
        (sees("2 notes"), None, [sees("2 notes", claim=None)]),
        (sees("2 notes"), None, [sees("2 notes", shown=False)]),
        (sees("2 notes", within=ROW), None, [sees("2 notes")]),
        (has({"role": "dialog"}), None, [has({"role": "heading"})]),
        (sees("Done", guessed=True), None, [sees("Done", shown=False)]),
        (sees("Done", guessed=True), "false", [sees("Saved")]),
        (sees("Done", within=ROW, guessed=True), "false", [sees("Done", within=FIRST_ROW)]),
        (sees("Done", within=ROW), "stuck", [sees("Done", within=LIST)]),
        (has({"name": "Undo", "within": ROW}, "hidden"), "missing", [has({"name": "Redo"}, "hidden")]),
    ],
)
def test_an_expectation_cannot_be_weakened(old, outcome, new):
    with pytest.raises(AssertionChanged):
        correct(old, outcome, new)


@pytest.mark.parametrize(
    ("old", "outcome", "new"),
    [
        (sees("Done", within=ROW), "stuck", sees("Done", within=FIRST_ROW)),
        (sees("Done", within=ROW), None, sees("Done", within=LIST)),
        (sees("Done", within=ROW, shown=False), "missing", sees("Done", shown=False)),
        (sees("Done", guessed=True), None, sees("Saved")),
        (has(click("Add")["target"], "disabled"), None, has({"name": "Create"}, "disabled")),
    ],
)
def test_the_way_to_it_can_be_corrected(old, outcome, new):
    assert correct(old, outcome, [click("Create"), new])[-1] == TypeAdapter(Step).validate_python(new)


def test_a_correction_cannot_turn_an_expectation_into_a_guess():
    assert not correct(sees("Done"), None, [sees("Done", guessed=True)])[0].guessed
