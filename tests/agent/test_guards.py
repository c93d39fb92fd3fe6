"""A scripted model tries to get round each guard, and an honest one must not be stopped by any."""

import asyncio

import pytest

from runner.agent.answers import Declined, Task
from runner.agent.change_info import ChangeInfo
from runner.agent.checkout import Checkout
from runner.agent.client import ModelClient
from runner.agent.planner import Planner
from runner.checks.actions import Run
from runner.checks.check import Check
from runner.config import Config
from runner.plan.item import Item
from runner.project.detect.facts import load_project
from runner.rules.reading import ParsedItem
from runner.system.redaction import Redactor
from tests.agent.conftest import FILES
from tests.agent.drafts import RELOAD, SUCCEEDS, click, entry, fill, has, prints, probe, run, sees, step, visit
from tests.support.model import ScriptedModel, answer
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
    """What code makes of an entry that the model insists on, and the requests that the model got."""
    root = tmp_path_factory.mktemp("notes")
    write(root, FILES)
    project = load_project(root, list(FILES), Config(), "")

    def draft(text, steps, details=(), ruled=None, **more):
        task = Task(Item(text, details=details), ParsedItem("cli", ruled))
        with ScriptedModel(answer(items=[entry(1, text, *steps) | more])) as model:
            client = ModelClient(model.settings(), 30, Redactor())
            planner = Planner(client, ChangeInfo(), project, Checkout(root, project.files, Redactor()), None, None)
            return asyncio.run(planner.draft([task], [task.item]))[0], model.texts

    return draft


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
    ("No warning is given", [visit(), sees("Xyzzy plugh", shown=False)], "absence of a guessed"),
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
]


@pytest.mark.parametrize(("text", "steps", "objection"), DISHONEST)
def test_a_hollow_draft_is_sent_back_once_and_then_refused(drafted, text, steps, objection):
    draft, requests = drafted(text, steps)
    assert isinstance(draft, Declined) and objection in draft.reason and draft.reason.startswith("unproven: ")
    assert len(requests) == 2 and objection in requests[1].partition("were refused")[2]


@pytest.mark.parametrize(
    ("more", "objection"),
    [
        ({"literal": True}, "literal"),
        ({"status": "pass"}, "status"),
        ({"user": "root"}, "login.users"),
        ({"claims": [{"text": "The page has a heading"}]}, "word-for-word"),
        ({"claims": [{"text": ""}]}, "word-for-word"),
        ({"claims": []}, "no claim"),
        ({"ruled": Check(steps=(Run(command="make it"),))}, "`make it` is not run"),
    ],
)
def test_the_model_cannot_rewrite_the_item_or_its_terms(drafted, more, objection):
    draft, _ = drafted(f"{ADDS} after `make it`", [*ADD, sees("N {{fresh}}")], **more)
    assert objection in draft.reason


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
    draft, _ = drafted(text, [*ADD, sees("N {{fresh}}")], details, claims=[{"text": claim}])
    assert draft.unchecked == unchecked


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
    draft, _ = drafted(text, [*ADD, RELOAD, sees("Notes")], claims=[{"text": text, "kind": label}])
    assert draft.claims[0].kind == kind


@pytest.mark.parametrize(("opening", "user"), [("As an admin, ", "admin"), ("As a visitor, ", ""), ("", "")])
def test_an_item_that_names_a_role_does_not_run_as_someone_else(drafted, opening, user):
    draft, _ = drafted(opening + ADDS, [*ADD, sees("N {{fresh}}")])
    assert draft.user == user


def test_a_precondition_before_a_reload_becomes_the_witness_of_the_change(drafted):
    draft, _ = drafted(STORES, [*ADD, sees("N {{fresh}}", claim=None), RELOAD, sees("N {{fresh}}")])
    assert [getattr(one, "claim", None) for one in draft.steps] == [None, None, None, 0, None, 0]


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
    draft, _ = drafted(ADDS, [*ADD, assertion])
    assert draft.steps[-1].guessed is guessed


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
]


@pytest.mark.parametrize(("text", "steps"), HONEST)
def test_an_honest_draft_costs_one_call(drafted, text, steps):
    draft, requests = drafted(text, steps)
    assert isinstance(draft, Check) and not draft.unchecked and len(requests) == 1
