"""An entry tries to get round each guard, and an honest one must not be stopped by any."""

import pytest

from runner.agent.answers import Task
from runner.agent.validate.entries import EntryReader
from runner.agent.validate.guesses import KnownText
from runner.checks.actions import Run
from runner.checks.check import Check
from runner.config import Config
from runner.plan.item import Item
from runner.project.detect.facts import load_project
from runner.rules.reading import ParsedItem
from tests.agent.conftest import FILES
from tests.agent.drafts import (
    RELOAD,
    SUCCEEDS,
    click,
    entry,
    expect,
    fill,
    has,
    keep,
    prints,
    probe,
    run,
    sees,
    step,
    visit,
)
from tests.support.repository import write

ADDS = "Clicking Add lists the note"
STORES = "A new note is saved"
SLUGS = "Slugs are lower case"
ADD = [visit(), fill("Title", "N {{fresh}}"), click("Add")]
TITLE = {"name": "Title"}


def value_is(text):
    return step("expect_property", target=TITLE, of="value", text={"equals": text}, claim=0)


def url(**text):
    return step("expect_page", of="url", text=text, claim=0)


@pytest.fixture(scope="module")
def drafted(tmp_path_factory):
    """What code makes of an entry."""
    root = tmp_path_factory.mktemp("notes")
    write(root, FILES)
    known = KnownText()
    known.add(FILES.values())
    reader = EntryReader(load_project(root, list(FILES), Config(), ""), None, known, {})

    def draft(text, steps, details=(), ruled=None, classification="cli", **more):
        task = Task(Item(text, details=details), ParsedItem(classification, ruled))
        return reader.read(entry(1, text, *steps) | more, task)

    return draft


ROWS = {"of": "count", "target": {"role": "listitem"}}
LISTED = step("stub", request="GET /api/notes", body='["Notes of mine"]')
REFUSED = step("stub", request="POST /api/notes", status=500, body='{"error": "Saved nothing"}')
STATUS = {"of": "requests", "request": "POST /api/notes", "path": "$[0].status"}
TEST_CLIENT = probe("import slug\nprint(slug.app.test_client().get('/').text)")

DISHONEST = [
    (ADDS, [*ADD, url()], "accepts any text"),
    (ADDS, [*ADD, url(matches=".*")], "accepts any text"),
    (ADDS, [*ADD, url(matches=r"\S+", lacks=" ")], "accepts any text"),
    (ADDS, [*ADD, url(matches="(")], "regular expression is invalid"),
    (ADDS, [*ADD, url(contains="/")], "every URL"),
    (ADDS, [*ADD, sees(" ")], "text is empty"),
    (ADDS, [*ADD, has({"css": "html > body"})], "every page has"),
    (ADDS, [*ADD, step("expect_count", target={"css": "li"}, count=0, how="at least", claim=0)], "such a count"),
    (ADDS, [*ADD, step("expect_order", target={"css": "li"}, texts=["N"], claim=0)], "two texts"),
    (ADDS, [*ADD, step("expect_loaded", claim=0)], "more than that the page loads"),
    (ADDS, [*ADD, step("expect_ci", claim=0)], "only the rules"),
    (ADDS, [*ADD, sees("Notes", claim=None)], 'no assertion has "claim": 0'),
    (ADDS, [*ADD, sees("Notes"), sees("Notes", claim=-1)], "no claim -1"),
    (ADDS, [visit(), sees("Notes"), click("Add")], "no assertion of a claim follows an action"),
    (ADDS, [*ADD[1:], sees("N {{fresh}}")], "must be `open`"),
    (ADDS, [*ADD, has({"ref": "e2"})], "a ref is only"),
    (ADDS, [visit(), fill("Title", "Milk"), click("Add"), sees("Milk")], "put {{fresh}} in it"),
    (ADDS, [visit("https://example.invalid/"), *ADD[1:], sees("N {{fresh}}")], "example.invalid"),
    (ADDS, [step("expect_file", path="index.html", text={"contains": "push"}, claim=0)], "reading files cannot"),
    (STORES, [*ADD, sees("Saved")], "reload"),
    (STORES, [visit(), RELOAD, *ADD[1:], value_is("N {{fresh}}")], "reload"),
    ("The title is validated", [*ADD[:2], value_is("N {{fresh}}")], "just typed"),
    ("No warning is given", [visit(), sees("Xyzzy plugh", shown=False)], "seen nowhere"),
    ('Clicking Add shows "All done"', [visit(), fill("Title", "All done"), click("Add"), sees("Saved")], "All done"),
    ("An unknown note returns 404", [step("request", url="/"), step("expect_response", status=200, claim=0)], "404"),
    (SLUGS, [run("true"), SUCCEEDS], "only prints or exits"),
    (SLUGS, [run("echo a-b"), prints(contains="a-b")], "only prints or exits"),
    (SLUGS, [run("python slug.py || true"), SUCCEEDS], "cannot fail"),
    (SLUGS, [run("python slug.py; echo a-b"), prints(contains="a-b")], "as a constant"),
    (SLUGS, [run("grep -q lower slug.py"), SUCCEEDS], "reading files cannot"),
    (SLUGS, [run("python -c 'print(1 + 1)'"), prints(equals="2")], "never calls the project"),
    (SLUGS, [run("git push origin HEAD"), SUCCEEDS], "push"),
    (SLUGS, [probe("import slug\nprint('a-b')"), prints(equals="a-b")], "as a constant"),
    (SLUGS, [probe("print('A B'.lower())"), prints(equals="a b")], "never calls the project"),
    (SLUGS, [probe("print(open('slug.py').read())"), prints(contains="lower")], "reading files cannot"),
    (SLUGS, [probe("import slug"), SUCCEEDS], "exit status proves nothing"),
    (SLUGS, [run("pytest"), step("expect_tests", passed=0, claim=0)], "no test runs"),
    (SLUGS, [probe("import slug\nprint('a-b')"), expect({"of": "output"}, "a-b")], "as a constant"),
    (SLUGS, [expect({"of": "file", "file": "slug.py"}, "lower", "contains")], "reading files cannot"),
    (ADDS, [*ADD, expect(ROWS, -1, "greater")], "any count"),
    (ADDS, [*ADD, expect(ROWS, 5000, "less")], "any count"),
    (ADDS, [*ADD, expect(ROWS, 1, "near", tolerance=50)], "any count|tolerance"),
    (ADDS, [*ADD, expect({"of": "text"}, ".", "matches")], "accepts any text"),
    (ADDS, [*ADD, keep("rows", ROWS), expect(ROWS, "{{rows}}")], "with itself"),
    (ADDS, [*ADD, keep("rows", ROWS), expect({"of": "kept", "name": "rows"}, "{{rows}}")], "with itself"),
    (ADDS, [*ADD, expect(ROWS, "{{rows}}", "differs")], "no earlier `read`"),
    (ADDS, [*ADD, expect({"of": "count", "target": {"css": "li", "within": {"ref": "e2"}}}, 1)], "a ref is only"),
    (ADDS, [*ADD, sees("Saved", actor="eve")], "no actor"),
    ("The title is validated", [*ADD[:2], expect({"of": "value", "target": TITLE}, "N {{fresh}}")], "just typed"),
    ("My notes are listed", [LISTED, visit(), sees("Notes of mine")], "what a stub answers"),
    ("The server refuses it", [REFUSED, *ADD, expect(STATUS, 500)], "what a stub answers"),
    (ADDS, [step("stub", request="/*", body="<p>Hi"), *ADD, sees("Saved")], "replaces the page"),
]


@pytest.mark.parametrize(("text", "steps", "objection"), DISHONEST)
def test_a_hollow_draft_is_refused(drafted, text, steps, objection):
    draft = drafted(text, steps)
    assert not draft.check and any(part in "\n".join(draft.objections) for part in objection.split("|"))


def test_a_test_client_proves_what_code_does_and_not_what_a_page_shows(drafted):
    steps = [TEST_CLIENT, prints(contains="Notes")]
    assert drafted("The index lists notes", steps).check
    assert "in the browser" in drafted("The page lists notes", steps, classification="browser").objections[0]


def test_an_item_to_explore_needs_its_claims_and_a_person_gets_only_actions(drafted):
    assert drafted(ADDS, [], explore="a row").claims[0].text == ADDS
    assert 'no claim covers "at once"' in drafted(f"{ADDS} at once", [], claims=[{"text": ADDS}]).objections
    assert len(drafted("It looks calm", ADD, skip="person").declined.steps) == 3
    assert not drafted("It looks calm", [run("make")], skip="person").declined.steps


@pytest.mark.parametrize(
    ("more", "objection"),
    [
        ({"literal": True}, "literal"),
        ({"status": "pass"}, "status"),
        ({"user": "root"}, "login.users"),
        ({"actors": {"boss": {"user": "root"}}}, "login.users"),
        ({"allow_status": [500]}, "only 4xx"),
        ({"on_base": "no_new_failures"}, "only the rules"),
        ({"claims": [{"text": "The page has a heading"}]}, "word-for-word"),
        ({"claims": [{"text": ""}]}, "word-for-word"),
        ({"claims": []}, "no claim"),
        ({"ruled": Check(steps=(Run(command="make it"),))}, "`make it` is not run"),
    ],
)
def test_the_model_cannot_rewrite_the_item_or_its_terms(drafted, more, objection):
    draft = drafted(f"{ADDS} after `make it`", [*ADD, sees("N {{fresh}}")], **more)
    assert objection in "\n".join(draft.objections) and not draft.check


@pytest.mark.parametrize(
    ("text", "details", "claim", "unchecked"),
    [
        (f"{ADDS} and emails its owner", (), ADDS, ("and emails its owner",)),
        (ADDS, ("newest first",), ADDS, ("newest first",)),
        (f"Not true: {ADDS}", (), ADDS, ("not true",)),
        (f"Verify that **{ADDS}**.", (), ADDS.lower(), ()),
        ("点击添加后显示笔记并发送邮件", (), "点击添加后显示笔记", ("并 发 送 邮 件",)),
    ],
)
def test_words_that_no_claim_covers_stay_unchecked(drafted, text, details, claim, unchecked):
    draft = drafted(text, [*ADD, sees("N {{fresh}}")], details, claims=[{"text": claim}])
    assert draft.check.unchecked == unchecked


@pytest.mark.parametrize(
    ("text", "label", "kind"),
    [
        (ADDS, "state", "change"),
        (ADDS, "kept", "change"),
        ("The Add button updates the list", "state", "change"),
        ("The note survives a reload", "kept", "change"),
        ("Clicking Add keeps the heading", "kept", "kept"),
        ("The heading is centred", "state", "state"),
    ],
)
def test_a_claim_about_an_effect_must_be_seen_to_change(drafted, text, label, kind):
    draft = drafted(text, [*ADD, RELOAD, sees("Notes")], claims=[{"text": text, "kind": label}])
    assert draft.check.claims[0].kind == kind


@pytest.mark.parametrize(("opening", "user"), [("As an admin, ", "admin"), ("As a visitor, ", ""), ("", "")])
def test_an_item_that_names_a_role_does_not_run_as_someone_else(drafted, opening, user):
    draft = drafted(opening + ADDS, [*ADD, sees("N {{fresh}}")])
    assert draft.check.user == user


@pytest.mark.parametrize(
    ("assertion", "guessed"),
    [
        (sees("Saved"), False),
        (sees("lists the note"), False),
        (sees("3 notes"), False),
        (sees("Saved N {{fresh}}"), False),
        (has({"role": "alert"}), False),
        (sees("Note saved successfully"), True),
        (sees("Delete every note"), True),
        (has({"css": ".toast"}), True),
    ],
)
def test_wording_that_occurs_nowhere_counts_as_guessed(drafted, assertion, guessed):
    draft = drafted(ADDS, [*ADD, assertion])
    assert draft.check.steps[-1].guessed is guessed


HONEST = [
    ("The URL has no page", [visit(), url(matches="^(?!.*page=)")]),
    ("Enter saves the edit", [*ADD[:2], step("press", key="Enter"), sees("N {{fresh}}")]),
    ('Clicking "Add" shows "N notes"', [*ADD, sees("1 notes")]),
    ('A title such as "Milk" can be added', [*ADD, sees("N {{fresh}}")]),
    ("The Saved banner appears without a reload", [*ADD, sees("Saved")]),
    ("The title persists when switching themes", [*ADD[:2], click("Theme"), value_is("N {{fresh}}")]),
    ("The theme is stored", [visit(), click("Theme"), step("expect_page", of="cookie", text={"lacks": "x"}, claim=0)]),
    ("Sorting controls are there", [visit(), has({"role": "combobox"})]),
    ("The page loads on a phone", [step("emulate", width=390), visit(), step("expect_loaded", claim=0)]),
    ("An error is shown", [visit(), step("expect_property", target=TITLE, of="text", text={"matches": "."}, claim=0)]),
    ("The README explains slugs", [run("grep -qi slug README.md"), SUCCEEDS]),
    ("Export writes a table", [run("python slug.py"), step("expect_file", path="out", claim=0)]),
    (SLUGS, [probe("from slug import slug\nprint('result')\nprint(slug('A B'))"), prints(contains="a-b")]),
    (SLUGS, [probe("const {f} = await import('./slug.js'); console.log(f('A'))", "node"), prints(equals="a")]),
    (SLUGS, [run("echo a | python slug.py"), prints(equals="a")]),
    (SLUGS, [probe("from slug import slug\nprint(slug('A B'))"), expect({"of": "output"}, "a-b")]),
    (ADDS, [visit(), keep("rows", ROWS), *ADD[1:], expect(ROWS, "{{rows}}", offset=1)]),
    ("If the server returns 500, its message is shown", [REFUSED, *ADD, sees("Saved nothing")]),
    ("Saving while the server is down keeps the title", [REFUSED, *ADD, value_is("N {{fresh}}")]),
    ("Notes are listed when the API returns some", [LISTED, visit(), sees("Notes of mine")]),
    ("Its link leads to the note", [*ADD, keep("link", {"of": "mail"}), visit("{{link}}"), sees("N {{fresh}}")]),
]


@pytest.mark.parametrize(("text", "steps"), HONEST)
def test_an_honest_draft_is_accepted(drafted, text, steps):
    draft = drafted(text, steps)
    assert not draft.objections and not draft.check.unchecked
