"""An assertion proves a claim only if it was seen to come out otherwise where it should."""

import pytest

from tests.engine.checks import on_page

NOTE = "<label>Note <input id=note oninput='%s'></label><button onclick='%s'>Publish</button><p id=out></p>"
PUBLISH = """- {do: fill, target: {name: Note}, value: Back at noon}
             - {do: click, target: {name: Publish}}
             %s
             - {do: expect_text, text: Back at noon}"""
SHOW = "out.textContent = note.value"


def test_a_change_is_proved_by_the_last_action(rig):
    assert on_page(rig, NOTE % ("", SHOW), PUBLISH % "", kind="change").status == "pass"


def test_what_an_earlier_action_brought_about_proves_no_change(rig):
    result = on_page(rig, NOTE % (SHOW, ""), PUBLISH % "", kind="change")
    assert result.status == "skip" and "already true before the last action" in result.reason


def test_what_was_only_typed_is_changed_once_it_survives_a_reload(rig):
    page = NOTE % (SHOW, "localStorage.note = note.value") + "<script>out.textContent = localStorage.note</script>"
    assert on_page(rig, page, PUBLISH % "- {do: navigate, to: reload}", kind="change").status == "pass"


@pytest.mark.parametrize(("default", "status"), [("''", "pass"), ("'Back at noon'", "skip")])
def test_a_change_after_a_reload_has_its_own_control_across_another_assertion(rig, default, status):
    page = NOTE % ("", "localStorage.note = note.value; this.after(`Sent`)")
    page += f"<script>out.textContent = localStorage.note ?? {default}</script>"
    between = "- {do: expect_text, text: Sent, claim: null}\n             - {do: navigate, to: reload}"
    assert on_page(rig, page, PUBLISH % between, kind="change").status == status


@pytest.mark.parametrize("step", ["expect_text, text: Publish, claim: null", "read, name: tab, value: {of: title}"])
def test_what_was_typed_is_held_against_the_page_before_it_across_an_assertion_or_a_read(rig, step):
    page = NOTE % (SHOW, "localStorage.note = note.value") + "<script>out.textContent = localStorage.note</script>"
    between = f"- {{do: {step}}}\n             - {{do: navigate, to: reload}}"
    assert on_page(rig, page, PUBLISH % between, kind="change").status == "pass"


def test_what_a_list_had_before_a_form_on_another_page_proves_no_change(rig):
    rig.app.pages["/new"] = "<h1>New</h1><a href=/>Save</a>"
    steps = """- {do: click, target: {name: Add}}
               - {do: click, target: {name: Save}}
               - {do: expect_text, text: Milk}"""
    assert on_page(rig, "<p>Milk</p><a href=/new>Add</a>", steps, kind="change").status == "skip"


def test_a_kept_thing_may_have_been_seen_before_a_visit_to_another_page(rig):
    rig.app.pages["/help"] = "<h1>Help</h1>"
    steps = """- {do: click, target: {name: Help}}
               - {do: expect_page, of: url, text: {equals: /help}, claim: null}
               - {do: navigate, to: back}
               - {do: expect_text, text: 2 items}"""
    assert on_page(rig, "<p>2 items</p><a href=/help>Help</a>", steps, kind="kept").status == "pass"


CANVAS = """<h1>Paint</h1><canvas></canvas>
<script>const pen = document.querySelector('canvas').getContext('2d'); pen.fillStyle = '%s'; pen.fillRect(0, 0, 9, 9)
</script>"""
PIXEL = "() => [...document.querySelector('canvas').getContext('2d').getImageData(1, 1, 1, 1).data]"


def script(code):
    return f'- {{do: expect, value: {{of: script, script: "{code}"}}, expected: [255, 0, 0, 255]}}'


@pytest.mark.parametrize(("colour", "status"), [("red", "pass"), ("blue", "fail")])
def test_a_script_reads_a_canvas(rig, colour, status):
    assert on_page(rig, CANVAS % colour, script(PIXEL)).status == status


def test_a_script_that_gives_the_answer_on_any_page_proves_nothing(rig):
    result = on_page(rig, CANVAS % "blue", script("() => [255, 0, 0, 255]"))
    assert result.status == "skip" and "never seen to be false" in result.reason


def test_a_script_may_not_change_the_page(rig):
    code = "() => (document.querySelector('h1').textContent = 'x', [255, 0, 0, 255])"
    assert "changed the page" in on_page(rig, CANVAS % "blue", script(code)).reason


def test_keeping_a_scripts_value_is_no_way_round_its_control(rig):
    steps = """- {do: read, name: it, value: {of: script, script: "() => 1"}}
               - {do: expect, value: {of: kept, name: it}, expected: 1}"""
    assert "needs a control" in on_page(rig, "<h1>Hi</h1>", steps).reason


SAVE = """<p id=out></p>
<button onclick="fetch('/api/%d', {method: 'POST'}).then(() => out.textContent = 'Done')">Save</button>"""
WORDINGS = ["it works", "Done must appear", "a 404 error is refused while loading", "保存后显示完成", "in Title Case"]


@pytest.mark.parametrize(("answer", "fields", "status"), [(409, {}, "fail"), (409, {"allow_status": [409]}, "pass")])
def test_the_same_steps_give_the_same_verdict_however_the_claim_is_worded(rig, answer, fields, status):
    steps = "- {do: click, target: {name: Save}}\n- {do: expect_text, text: DONE}"
    results = [on_page(rig, SAVE % answer, steps, kind="change", text=text, **fields) for text in WORDINGS]
    assert [result.status for result in results] == [status] * len(WORDINGS)


def test_a_failed_assertion_stays_the_failed_step_when_the_page_erred_too(rig):
    result = on_page(rig, SAVE % 500, "- {do: click, target: {name: Save}}\n- {do: expect_text, text: Thanks}")
    assert result.observations[-1].step.text == "Thanks" and result.reason.startswith("POST /api/500 answered 500\n")
