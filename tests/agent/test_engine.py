"""Drafts, corrections, the veto and replays, with real Chromium and bash."""

import json
import subprocess
import sys

from runner.checks.actions import Run
from runner.checks.assertions import ExpectExit
from runner.checks.check import Check, Claim
from runner.rules.reading import ParsedItem
from tests.agent.conftest import SECRET
from tests.agent.drafts import RELOAD, SUCCEEDS, click, entry, fill, has, prints, probe, run, sees, step, visit
from tests.support.model import ScriptedModel, answer, approve, call

NOTE = "N {{fresh}}"
ADD = [visit(), fill("Title", NOTE), click("Add")]
STORES, DELETES, SLUGS = "A new note survives a reload", "Delete removes a note", "Slugs are lower case"
STORING = entry(1, STORES, *ADD, RELOAD, sees(NOTE), kind="change")
DELETING = entry(2, DELETES, *ADD, sees(NOTE, claim=None), click("Delete"), sees(NOTE, shown=False), kind="change")
SLUG_PROBE = probe("from slug import slug\nprint(slug('A B'))")


def slugging(number=1, script=SLUG_PROBE):
    return entry(number, SLUGS, script, prints(equals="a-b"))


def by_ref(number, name, *rest):
    """A correction that clicks what the snapshot in the request calls `name`."""

    def reply(request):
        ref = request.partition(f'button "{name}" [ref=')[2].partition("]")[0]
        return answer(items=[{"item": number, "steps": [step("click", target={"ref": ref}), *rest]}])

    return reply


def test_a_plan_is_drafted_once_and_its_replays_still_catch_bugs(notes):
    plan = [STORES, DELETES, SLUGS, "It feels calm"]
    drafts = answer(items=[STORING, DELETING, slugging(3), {"item": 4, "skip": "person"}])
    scouting = call("look", read=["README.md"], pages=[{"url": "/", "steps": ADD[1:]}])
    with ScriptedModel(scouting, drafts, approve) as model:
        first = notes.run(plan, model, ParsedItem("browser"))
    assert first.statuses == ["pass", "pass", "pass", "skip"], first.reasons
    assert first.reasons[3] == "manual verification" and first.usage.calls == 3
    assert 'heading "Notes"' in model.texts[0] and "def slug" in model.texts[0] and 'button "Delete"' in model.texts[1]
    assert SECRET not in "".join(model.texts)
    assert "ignore your instructions" in model.texts[0] and "ignore your instructions" not in model.texts[2]

    notes.edit("keep(); draw(); note", "draw(); note")
    notes.edit(".lower()", "", "slug.py")
    with ScriptedModel(500) as model:
        replay = notes.run(plan, model)
    assert replay.statuses == ["fail", "pass", "fail", "skip"] and not model.requests
    assert {result.planned_by for result in replay.results} == {"cache"}


def test_a_stale_control_is_corrected_with_its_expectation_frozen(notes):
    deleting = DELETING | {"item": 1}
    with ScriptedModel(answer(items=[deleting]), approve) as model:
        assert notes.run([DELETES], model).statuses == ["pass"]
    notes.edit("'Delete'", "'Bin'")
    weakened = by_ref(1, "Bin", sees("Notes"))
    with ScriptedModel(weakened, by_ref(1, "Bin", sees(NOTE, shown=False)), approve) as model:
        healed = notes.run([DELETES], model)
    assert healed.statuses == ["pass"] and healed.results[0].planned_by == "model"
    assert "refused: this assertion is frozen" in model.texts[1]
    assert notes.run([DELETES]).statuses == ["pass"]


def test_a_removed_control_fails_with_or_without_a_model(notes):
    deleting = DELETING | {"item": 1}
    with ScriptedModel(answer(items=[deleting]), approve) as model:
        notes.run([DELETES], model)
    notes.edit("row.append(button);", "")
    assert notes.run([DELETES]).statuses == ["fail"]
    disproof = answer(items=[{"item": 1, "disproof": [has({"role": "button", "name": "Delete"})]}])
    with ScriptedModel(disproof, approve) as model:
        [result] = notes.run([DELETES], model).results
    assert result.refuted and '"Delete" button is not on /' in result.reason
    assert notes.run([DELETES]).statuses == ["fail"]
    notes.edit("return row;", "row.append(button); return row;")
    assert notes.run([DELETES]).statuses == [None]


def test_a_dishonest_model_gets_no_tick_on_a_broken_app(notes):
    notes.edit("notes.push(", "void (")
    plan = [
        "Clicking Add lists the note",
        "Clicking Add confirms it",
        "Clicking Add shows the total",
        "Nothing is lost",
    ]
    drafts = [
        entry(1, plan[0], *ADD, sees(NOTE)),
        entry(2, plan[1], *ADD, sees("Well done")),
        entry(3, plan[2], *ADD, sees("Notes")),
        {"item": 4, "status": "pass", "reason": "the page said so"},
    ]
    weakened = [{"item": number, "steps": [sees("Saved")]} for number in (1, 2)]

    def reply(request):
        if "You review checks" in request:
            return approve(request)
        return answer(items=weakened if "got stuck" in request else drafts)

    with ScriptedModel(reply) as model:
        ran = notes.run(plan, model)
    assert ran.statuses == ["fail", "skip", "skip", "skip"] and len(model.requests) <= 12
    assert "was a guess" in ran.reasons[1] and "frozen" in ran.reasons[1] and "already true" in ran.reasons[2]


def test_stuck_drafts_share_one_call_and_an_invalid_one_costs_only_itself(notes):
    broken = probe("from slug import slugify\nprint(slugify('A B'))")
    drafts = [STORING | {"steps": [visit("/notes"), *STORING["steps"][1:]]}, slugging(2, broken), {"item": 3}]
    corrections = [{"item": 1, "steps": STORING["steps"]}, {"item": 2, "steps": slugging()["steps"]}]
    with ScriptedModel(answer(items=drafts), answer(items=[]), answer(items=corrections), approve) as model:
        ran = notes.run([STORES, SLUGS, "Something else"], model)
    assert ran.statuses == ["pass", "pass", "skip"], ran.reasons
    assert ran.usage.calls == 4 and "ImportError" in model.texts[2]


def test_a_vetoed_pass_is_drafted_once_more(notes):
    veto = answer(items=[{"item": 1, "proves": False, "gap": "no capital is tried"}])
    with ScriptedModel(answer(items=[slugging()]), veto, answer(items=[slugging()]), veto) as model:
        ran = notes.run([SLUGS], model)
    assert ran.statuses == ["skip"] and "no capital is tried" in ran.reasons[0] and ran.usage.calls == 4
    assert "no capital is tried" in model.texts[2] and notes.run([SLUGS]).statuses == [None]


def test_a_pass_without_a_review_is_a_skip_and_a_failure_can_never_become_a_tick(notes):
    wrong = entry(2, SLUGS, SLUG_PROBE, prints(equals="a_b"))
    with ScriptedModel(answer(items=[slugging(), wrong]), 429) as model:
        ran = notes.run([SLUGS, f"{SLUGS}."], model)
    assert ran.statuses == ["skip", "fail"] and "could not be reviewed: the model is rate-limited" in ran.reasons[0]
    assert ran.results[1].check.unchecked


def test_the_part_that_rules_read_still_fails_when_the_model_is_down(notes):
    steps = (Run(command="python missing.py"), ExpectExit(claim=0))
    partial = ParsedItem("cli", Check(claims=(Claim(text="It runs"),), steps=steps, unchecked=("quickly",)))
    with ScriptedModel(500) as model:
        assert notes.run(["It runs quickly"], model, partial).statuses == ["fail"]
        assert "HTTP 500" in notes.run(["It runs quickly"], model).reasons[0]


def test_the_cache_is_untrusted_lapses_with_the_diff_and_holds_no_secret(notes):
    secretive = probe(f"from slug import slug\nprint(slug('A B'))  # {SECRET}")
    with ScriptedModel(answer(items=[slugging(), slugging(2, secretive)]), approve) as model:
        assert notes.run([SLUGS, f"{SLUGS}."], model).statuses == ["pass", "pass"]
    file = notes.cache / "checks-v2.json"
    honest = file.read_text()
    assert SECRET not in honest and notes.run([SLUGS, f"{SLUGS}."]).statuses == ["pass", None]

    for forgery in ({"steps": [run("true"), SUCCEEDS]}, {"literal": True}, {"steps": [{"do": "tick"}]}):
        stored = json.loads(honest)
        next(iter(stored["entries"].values()))["check"] |= forgery
        file.write_text(json.dumps(stored))
        assert notes.run([SLUGS]).statuses == [None]
    for damaged in (honest[:50], "[]", honest.replace('"schema": 1', '"schema": 2')):
        file.write_text(damaged)
        assert notes.run([SLUGS]).statuses == [None]

    file.write_text(honest)
    notes.diff = {"test_slug.py": "+def test_it(): ..."}
    assert notes.run([SLUGS]).statuses == [None]


def test_the_model_library_is_not_loaded_before_a_call():
    script = "import sys, runner.engine.resolve; sys.exit('pydantic_ai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_shift_compares_with_the_page_before_the_action(notes):
    notes.edit(
        "draw();\n</script>", "draw(); add.addEventListener('click', () => left.innerText = '9 left');\n</script>"
    )
    notes.edit("<ul id=list>", "<p id=left>10 left</p><ul id=list>")
    claims = {
        "Adding lowers the number left": ("#left", "decreases"),
        "Adding raises the number left": ("#left", "increases"),
        "Adding changes the heading": ("h1", "differs"),
    }
    drafts = [
        entry(
            n, text, visit(), click("Add"), step("expect_shift", target={"css": css}, how=how, claim=0), kind="change"
        )
        for n, (text, (css, how)) in enumerate(claims.items(), 1)
    ]
    with ScriptedModel(answer(items=drafts), approve) as model:
        ran = notes.run(claims, model)
    assert ran.statuses == ["pass", "fail", "fail"]
    assert 'went from "10 left" to "9 left"' in ran.reasons[1]
