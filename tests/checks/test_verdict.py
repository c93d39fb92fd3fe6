import pytest

from runner.checks.actions import Click
from runner.checks.assertions import ExpectText
from runner.checks.check import Check, Claim
from runner.checks.observation import Observation
from runner.checks.target import Target
from runner.checks.verdict import decide

CLICK, SHOWN = Click(target=Target(name="Add")), ExpectText(text="1 item", claim=0)


def verdict(kind="state", step=SHOWN, check=None, **seen):
    planned = Check(claims=(Claim(text="it shows", kind=kind),), steps=(CLICK, step), **(check or {}))
    return decide(planned, [Observation(step=CLICK), Observation(step=step, **seen)])


@pytest.mark.parametrize(
    ("kind", "before", "status"),
    [
        ("state", "unknown", "pass"),
        ("change", "false", "pass"),
        ("change", "true", "skip"),
        ("change", "unknown", "skip"),
        ("kept", "true", "pass"),
        ("kept", "became true", "pass"),
        ("kept", "false", "skip"),
        ("kept", "unknown", "skip"),
    ],
)
def test_a_claim_holds_by_its_kind(kind, before, status):
    assert verdict(kind, before=before).status == status


def test_only_an_evaluated_claim_can_fail_an_item():
    assert verdict(outcome="false").status == "fail"
    assert verdict(step=SHOWN.replace(claim=None), outcome="false").status == "skip"
    assert verdict(step=SHOWN.replace(guessed=True), outcome="false").status == "skip"
    assert verdict(outcome="missing").status == "skip"
    assert verdict(outcome="missing", check={"literal": True}).status == "fail"


def test_an_unchecked_claim_is_a_skip_that_says_what_held():
    reason = verdict(check={"unchecked": ("feels fast",)}).reason
    assert reason == "unproven: “it shows” held; not checked: “feels fast”"


def test_assertions_that_were_never_evaluated_prove_nothing():
    check = Check(claims=(Claim(text="a"),), steps=(SHOWN, CLICK, SHOWN))
    assert decide(check, [Observation(step=SHOWN)]).status == "skip"
    assert decide(Check(steps=(CLICK,)), [Observation(step=CLICK)]).status == "skip"
