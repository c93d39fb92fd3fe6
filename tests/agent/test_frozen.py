"""What a later entry may do to the claims, and to the assertions of a Check that has run."""

import pytest

from runner.agent.answers import Setback
from runner.agent.validate.frozen import frozen_claims, lost_expectations
from runner.checks.check import Check, Claim
from runner.checks.observation import Observation
from tests.agent.drafts import click, expect, has, sees, visit

ROW, LIST = {"role": "row"}, {"role": "list"}
ROWS = {"of": "count", "target": ROW}


def lost(old, outcome, new, kind="stuck"):
    """`outcome` is None where an earlier action was missing, so that the assertion was not reached."""
    check = Check(steps=[old] if outcome else [click("Add"), old])
    setback = Setback(kind, "", check, (Observation(step=check.steps[0], outcome=outcome or "missing"),))
    return list(lost_expectations(setback, Check(steps=new)))


@pytest.mark.parametrize(
    ("old", "outcome", "new"),
    [
        (sees("2 notes"), None, []),
        (sees("2 notes"), None, [sees("notes")]),
        (sees("2 notes"), None, [sees("2 notes", claim=None)]),
        (sees("2 notes"), None, [sees("2 notes", shown=False)]),
        (has(ROW, "disabled"), None, [has(ROW)]),
        (expect(ROWS, 3), "stuck", [expect(ROWS, 4)]),
        (expect(ROWS, 3, "less"), None, [expect(ROWS, 3, "greater")]),
        (expect(ROWS, "{{n}}", offset=1), None, [expect(ROWS, "{{n}}", offset=2)]),
        (sees("Done", guessed=True), None, [sees("Done", shown=False)]),
        (sees("Done"), "unproven", []),
    ],
)
def test_an_expected_value_cannot_be_changed(old, outcome, new):
    assert lost(old, outcome, new)


@pytest.mark.parametrize(
    ("old", "outcome", "new"),
    [
        (sees("Done", within=ROW), "stuck", sees("Done", within=ROW | {"nth": 0})),
        (sees("Done", within=ROW), None, expect({"of": "text", "target": LIST}, "Done", "contains")),
        (sees("Done", within=ROW, shown=False), "missing", sees("Done", shown=False)),
        (sees("Done", guessed=True), "false", sees("Saved")),
        (sees("Done"), "unproven", has({"role": "status"})),
        (has({"name": "Add"}, "disabled"), None, has({"name": "Create"}, "disabled")),
        (expect(ROWS, "{{n}}", offset=1), None, expect({"of": "count", "target": LIST}, "{{before}}", offset=1)),
    ],
)
def test_the_way_to_it_can_be_mended(old, outcome, new):
    assert not lost(old, outcome, [click("Create"), new])


def test_what_a_review_found_unfair_is_not_frozen():
    assert not lost(sees("2 notes"), "false", [sees("notes")], "unfair")


@pytest.mark.parametrize(
    ("steps", "kind"), [([visit(), click("Add"), sees("a")], "change"), ([visit(), sees("a")], "state")]
)
def test_a_claim_keeps_its_words_and_an_effect_stays_a_change(steps, kind):
    later = Check(claims=[{"text": "Something easier", "kind": "state"}], steps=steps)
    assert frozen_claims((Claim(text="It adds", kind="change"),), later) == (Claim(text="It adds", kind=kind),)
