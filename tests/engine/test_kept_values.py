import pytest

from tests.engine.checks import on_page, run

CART = "<p id=total>Total: $1,200</p><button onclick=\"total.textContent = 'Total: $%s'\">Add</button>"
TOTAL = "{of: text, target: {css: '#total'}, take: number}"


@pytest.mark.parametrize(("after", "status"), [("1,205", "pass"), ("1,206", "fail")])
def test_a_value_is_compared_with_what_it_was(rig, after, status):
    steps = f"""- {{do: read, name: before, value: {TOTAL}}}
                - {{do: click, target: {{name: Add}}}}
                - {{do: expect, value: {TOTAL}, expected: "{{{{before}}}}", offset: 5}}"""
    assert on_page(rig, CART % after, steps, kind="change").status == status


def test_two_values_kept_on_either_side_of_an_action_prove_a_change(rig):
    steps = f"""- {{do: read, name: before, value: {TOTAL}}}
                - {{do: click, target: {{name: Add}}}}
                - {{do: read, name: after, value: {TOTAL}}}
                - {{do: expect, value: {{of: kept, name: after}}, matcher: greater, expected: "{{{{before}}}}"}}"""
    assert on_page(rig, CART % "1,205", steps, kind="change").status == "pass"


USES_THE_ID = """- {do: read, name: id, value: {of: text, target: {css: p}}}
                 - {do: run, command: "echo order {{id}}"}
                 - {do: expect_output, text: {equals: "order A-17"}}"""


def test_a_value_of_the_page_goes_into_a_command_and_the_check_keeps_its_name(rig):
    result = on_page(rig, "<p>A-17</p>", USES_THE_ID)
    assert result.status == "pass" and "{{id}}" in result.observations[2].step.command


def test_a_value_of_the_page_never_becomes_shell_syntax(rig):
    result = on_page(rig, "<p>1; touch owned</p>", USES_THE_ID)
    assert result.status == "skip" and "not a plain word" in result.reason


def test_braces_around_any_other_name_are_text(rig):
    assert on_page(rig, "<p>Hi {{user}}</p>", '- {do: expect_text, text: "{{user}}", shown: false}').status == "fail"


def test_a_name_that_nothing_kept_proves_nothing(rig):
    assert run(rig, "- {do: expect, value: {of: kept, name: it}, matcher: differs, expected: 1}").status == "skip"


STORE = """<p id=out></p><button onclick='localStorage.on = 1'>On</button>
<script>out.append(localStorage.on ? 'Lit' : 'Dark')</script>"""


@pytest.mark.parametrize(("watcher", "status"), [("ann", "pass"), ("bo", "fail")])
def test_each_actor_has_a_browser_of_their_own(rig, watcher, status):
    steps = f"""- {{do: click, target: {{name: "On"}}}}
                - {{do: open, actor: {watcher}}}
                - {{do: expect_text, text: Lit, actor: {watcher}}}"""
    assert on_page(rig, STORE, steps, actors={"ann": {}, "bo": {}}).status == status


def test_an_error_of_any_actors_page_fails_the_item(rig):
    rig.app.pages["/bad"] = "<h1>Bad</h1><script>boom()</script>"
    steps = "- {do: open, url: /bad, actor: bo}\n- {do: expect_loaded, actor: bo}\n- {do: expect_text, text: Fine}"
    assert "boom is not defined" in on_page(rig, "<h1>Fine</h1>", steps).reason


EDITOR = """<div contenteditable role=textbox aria-label=Body oninput="menu.hidden = !this.innerText.endsWith('%s')"
>Draft</div><p id=menu hidden>Heading</p>"""


@pytest.mark.parametrize(("opens_on", "status"), [("Draft /he", "pass"), ("never", "fail")])
def test_typing_goes_on_at_the_cursor(rig, opens_on, status):
    steps = """- {do: click, target: {name: Body}}
               - {do: type, value: " /he"}
               - {do: expect_text, text: Heading}"""
    assert on_page(rig, EDITOR % opens_on, steps, kind="change").status == status


def test_typing_at_the_cursor_proves_no_absence_until_the_field_is_left(rig):
    page = """<label>Code <input onblur="said.textContent = 'Invalid code'"></label><p id=said></p>"""
    steps = """- {do: click, target: {name: Code}}
               - {do: type, value: abc}
               - {do: expect_text, text: Invalid code, shown: false}"""
    result = on_page(rig, page, steps)
    assert result.status == "skip" and "only until the field is left" in result.reason
