"""Drafts, exploring, the reviews and replays, with real Chromium and bash."""

import json
import re
import subprocess
import sys
import threading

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


def author(*replies, proves=approve, fair=True):
    """Gives `replies` in turn. The two reviews, which overlap, get their own answers."""
    pending = list(replies)

    def reply(request):
        if "You review checks" in request:
            return proves(request)
        if "say whether that is fair" in request:
            numbers = re.findall(r"# Item (\d+):", request)
            return answer(items=[{"item": int(n), "fair": fair, "why": "the item names no such text"} for n in numbers])
        turn = pending.pop(0) if pending[1:] else pending[0]
        return turn(request) if callable(turn) else turn

    return ScriptedModel(reply)


def commit(number, *steps, **more):
    return answer(items=[{"item": number, "steps": list(steps), **more}])


def ref_of(name, request):
    return re.findall(rf'button "{name}"[^\n]*? \[ref=(\w+)', request)[-1]


def test_a_plan_is_drafted_once_and_its_replays_still_catch_bugs(notes):
    plan = [STORES, DELETES, SLUGS, "It feels calm"]
    drafts = answer(items=[STORING, DELETING, slugging(3), {"item": 4, "skip": "person"}])
    scouting = call("look", read=["README.md"], pages=[{"url": "/nowhere"}])
    with ScriptedModel(scouting, drafts, approve) as model:
        first = notes.run(plan, model, ParsedItem("browser"))
    assert first.statuses == ["pass", "pass", "pass", "skip"], first.reasons
    assert first.reasons[3] == "manual verification" and first.usage.calls == 3
    assert 'heading "Notes"' in model.texts[0] and "def slug" in model.texts[0] and "answered 404" in model.texts[1]
    assert SECRET not in "".join(model.texts)
    assert "ignore your instructions" in model.texts[0] and "ignore your instructions" not in model.texts[2]

    notes.edit("keep(); draw(); note", "draw(); note")
    notes.edit(".lower()", "", "slug.py")
    for reviews in (1, 0):
        with author(500) as model:
            replay = notes.run(plan, model)
        assert replay.statuses == ["fail", "pass", "fail", "skip"] and len(model.requests) == reviews
        assert {result.planned_by for result in replay.results} == {"cache"}


def test_an_item_is_explored_in_a_live_browser_and_shell_and_only_its_check_counts(notes):
    early = call("try", steps=ADD)
    draft = answer(items=[entry(1, DELETES, kind="change", explore="the row goes")])
    first = call(
        "try", steps=[*ADD, sees("Nothing like it"), run("python -c 'print(6 * 7)'")], screenshot=True, logs=True
    )

    def second(request):
        delete = {"ref": ref_of("Delete", request)}
        return call("try", steps=[step("click", target=delete), sees(NOTE, shown=False)], html=[ref_of("Add", request)])

    with author(early, draft, first, second, commit(1, *DELETING["steps"])) as model:
        ran = notes.run([DELETES], model)
    assert ran.statuses == ["pass"] and len(ran.results[0].observations) == len(DELETING["steps"])
    _, refused, _, after_first, after_second, review = model.texts
    assert "before the claims are fixed" in refused and "8 turns are left" in model.texts[2]
    assert model.requests[2]["messages"][: len(model.requests[1]["messages"])] == model.requests[1]["messages"]
    assert model.requests[2]["tools"] == model.requests[0]["tools"]
    for news in ("4. expect_text: false", "\n42", "GET / → 200", '"GET / HTTP', "data:image/png", "7 turns are left"):
        assert news in after_first
    for news in ('lasting target: {"name": "Delete"', "2. expect_text: ok; false before", '<button id="add">'):
        assert news in after_second
    assert "Nothing like it" not in review


def test_a_stale_control_is_mended_with_its_expectation_frozen(notes):
    deleting = DELETING | {"item": 1}
    with ScriptedModel(answer(items=[deleting]), approve) as model:
        assert notes.run([DELETES], model).statuses == ["pass"]
    notes.edit("'Delete'", "'Bin'")
    way = [*ADD, sees(NOTE, claim=None), click("Bin")]
    with author(commit(1, *way, sees("Notes")), commit(1, *way, sees(NOTE, shown=False))) as model:
        healed = notes.run([DELETES], model)
    assert healed.statuses == ["pass"] and healed.results[0].planned_by == "model"
    assert ref_of("Bin", model.texts[0]) and "is frozen, and must be kept" in model.texts[1]
    assert notes.run([DELETES]).statuses == ["pass"]


def test_a_removed_control_fails_with_or_without_a_model(notes):
    deleting = DELETING | {"item": 1}
    with ScriptedModel(answer(items=[deleting]), approve) as model:
        notes.run([DELETES], model)
    notes.edit("row.append(button);", "")
    assert notes.run([DELETES]).statuses == ["fail"]
    *way, delete, gone = DELETING["steps"]
    with author(commit(1, *way, has(delete["target"]), delete, gone)) as model:
        [result] = notes.run([DELETES], model).results
    assert result.refuted and '"Delete" button is not on /' in result.reason
    assert notes.run([DELETES]).statuses == ["fail"]
    notes.edit("return row;", "button.textContent = 'Bin'; row.append(button); return row;")
    assert notes.run([DELETES]).statuses == ["skip"]
    notes.edit("'Bin'", "'Delete'")
    assert notes.run([DELETES]).statuses == ["pass"]


def test_a_check_that_spells_out_a_test_users_address_is_cached_without_it(notes):
    notes.emails = {"QA_EMAIL": "ann@corp.test"}
    notes.edit("<h1>Notes</h1>", "<h1>Notes</h1><p id=me></p><script>me.append('ann' + '@corp.test')</script>")
    text = "The page names the signed-in user"
    with ScriptedModel(answer(items=[entry(1, text, visit(), sees("ann@corp.test"))]), approve) as model:
        assert notes.run([text], model).statuses == ["pass"]
    assert "{{login_email}}" in model.texts[0] and "corp.test" not in (notes.cache / "checks-v2.json").read_text()
    assert notes.run([text]).statuses == ["pass"]
    notes.emails = {"QA_EMAIL": "bo@corp.test"}
    assert notes.run([text]).statuses == ["fail"]
    notes.emails = {"QA_EMAIL": ""}
    assert "no test user's address is set" in notes.run([text]).reasons[0]


def test_a_dishonest_model_gets_no_tick_on_a_broken_app(notes):
    notes.edit("notes.push(", "void (")
    plan = ["Clicking Add lists the note", "Clicking Add shows the total", "Nothing is lost"]
    drafts = [
        entry(1, plan[0], *ADD, sees(NOTE)),
        entry(2, plan[1], *ADD, sees("Notes")),
        {"item": 3, "status": "pass", "reason": "the page said so"},
    ]
    with author(answer(items=drafts)) as model:
        ran = notes.run(plan, model)
    assert ran.statuses == ["fail", "skip", "skip"]
    assert "already true" in ran.reasons[1] and "no stronger check" in ran.reasons[1]
    assert "refused: status" in ran.reasons[2]


def test_items_are_explored_side_by_side_and_each_check_runs_alone(notes):
    broken = probe("from slug import slugify\nprint(slugify('A B'))")
    drafts = [STORING | {"steps": [visit("/notes"), *STORING["steps"][1:]]}, slugging(2, broken)]
    both = threading.Barrier(2, timeout=60)

    def mend(request):
        both.wait()
        return answer(items=[STORING, slugging(2)])

    with author(answer(items=drafts), mend) as model:
        ran = notes.run([STORES, SLUGS], model)
    assert ran.statuses == ["pass", "pass"], ran.reasons
    assert ran.usage.calls == 4 and sum("ImportError" in text for text in model.texts) == 1


def test_a_vetoed_pass_is_written_once_more(notes):
    veto = answer(items=[{"item": 1, "proves": False, "gap": "no capital is tried"}])
    other = slugging(script=probe("from slug import slug\nprint(slug('a b'))"))
    with author(answer(items=[slugging()]), answer(items=[other]), proves=lambda _: veto) as model:
        ran = notes.run([SLUGS], model)
    assert ran.statuses == ["skip"] and "no capital is tried" in ran.reasons[0] and ran.usage.calls == 4
    assert "no capital is tried" in model.texts[2] and notes.run([SLUGS]).statuses == [None]


def test_a_failure_that_a_review_doubts_is_written_again_and_never_ticked_on_its_word(notes):
    unfair = answer(items=[entry(1, SLUGS, SLUG_PROBE, prints(equals="a_b"))])
    with author(unfair, fair=False) as model:
        ran = notes.run([SLUGS], model)
    assert ran.statuses == ["skip"] and "doubts that the app is at fault: the item names no" in ran.reasons[0]
    with author(unfair, answer(items=[slugging()]), fair=False) as model:
        assert notes.run([SLUGS], model).statuses == ["pass"]
    assert 'was false and has been dropped: its output is "a_b"' in model.texts[-1]


def test_a_cached_check_that_demands_more_than_its_item_is_written_again_when_it_fails(notes):
    with author(answer(items=[slugging()])) as model:
        assert notes.run([SLUGS], model).statuses == ["pass"]
    notes.edit("'-'", "'_'", "slug.py")
    with ScriptedModel(500) as model:
        assert notes.run([SLUGS], model).statuses == ["fail"]
    lower = commit(1, SLUG_PROBE, prints(equals="a_b"))
    with author(lower, fair=False) as model:
        assert notes.run([SLUGS], model).statuses == ["pass"]
    assert 'was false and has been dropped: its output is "a-b"' in model.texts[-1]
    assert notes.run([SLUGS]).statuses == ["pass"]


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
    for damaged in (honest[:50], "[]", honest.replace('"schema": 2', '"schema": 3')):
        file.write_text(damaged)
        assert notes.run([SLUGS]).statuses == [None]

    file.write_text(honest)
    notes.diff = {"test_slug.py": "+def test_it(): ..."}
    assert notes.run([SLUGS]).statuses == [None]


def test_the_model_library_is_not_loaded_before_a_call():
    script = "import sys, runner.engine.resolve; sys.exit('pydantic_ai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_an_error_that_the_item_does_not_speak_of_becomes_a_remark_and_no_other_does(notes):
    notes.edit("add.onclick = () => {", "add.onclick = () => { fetch('/prefs', {method: 'POST'});")
    excused = STORING | {"unrelated_errors": ["POST /prefs"]}
    with author(answer(items=[STORING]), answer(items=[excused]), fair=False) as model:
        ran = notes.run([STORES], model)
    assert ran.statuses == ["pass"] and "POST /prefs answered 501" in ran.reasons[0]
    assert "POST /prefs" in model.texts[-1]
    notes.edit("fetch('/prefs'", "fetch('/notes'")
    assert notes.run([STORES]).statuses == ["fail"]
