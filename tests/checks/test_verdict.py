import pytest

from runner.checks.actions import Click
from runner.checks.assertions import ExpectEvent, ExpectText
from runner.checks.check import Check, Claim
from runner.checks.observation import Observation
from runner.checks.target import Target
from runner.checks.verdict import Skip, Verdict, decide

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


@pytest.mark.parametrize(
    ("outcome", "fields", "expected"),
    [
        ("false", {}, Verdict("fail", "why", "assertion")),
        ("missing", {"check": {"literal": True}}, Verdict("fail", "why", "assertion")),
        ("environment", {}, Verdict("fail", "why", "environment")),
        ("timeout", {}, Verdict("fail", "timeout: why", "timeout")),
        ("auth", {}, Skip("why", "auth").verdict),
        ("stuck", {}, Skip("why").verdict),
        ("false", {"step": SHOWN.replace(claim=None)}, Skip("a precondition is not met: why").verdict),
        ("false", {"step": SHOWN.replace(guessed=True)}, Skip("the expected wording was a guess: why").verdict),
        ("ok", {"note": "a remark"}, Verdict("pass", "a remark")),
    ],
)
def test_each_outcome_has_its_status_cause_and_reason(outcome, fields, expected):
    assert verdict(outcome=outcome, detail="why", **fields) == expected


def test_an_event_is_a_change_by_itself():
    assert verdict("change", step=ExpectEvent(event="download", claim=0)).status == "pass"


@pytest.mark.parametrize(
    ("before", "why"), [("true", "was already true before the last action"), ("unknown", "follows no action")]
)
def test_a_change_that_was_not_seen_says_why(before, why):
    assert verdict("change", before=before).reason == f"unproven: “it shows” {why}"
