"""Browser items."""

import pytest

from runner.checks.actions import Click, Emulate, Fill, Open, Press, Select, SetChecked
from runner.checks.assertions import Comparison, ExpectCount, ExpectElement, ExpectLoaded, ExpectPage, ExpectText
from runner.checks.target import Target
from runner.rules.reading import read_browser_lines, read_login_step
from runner.rules.targets import REGIONS
from tests.rules.sample import make_project, read, steps

TABLE, SIDEBAR = REGIONS["table"], REGIONS["sidebar"]


def named(name, **fields):
    return Target(name=name, **fields)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            'On `/a`, fill "Name" with "Ada", select "Pro" in "Plan", check "News" → "Hi (Pro)" is shown',
            [
                Fill(target=named("Name"), value="Ada"),
                Select(target=named("Plan"), option="Pro"),
                SetChecked(target=named("News")),
                ExpectText(text="Hi (Pro)"),
            ],
        ),
        (
            "Clicking the Cart link on `/a` leads to `/cart`",
            [Click(target=named("Cart", role="link")), ExpectPage(of="url", text=Comparison(equals="/cart"))],
        ),
        ('On `/a`, "Pay" is not enabled', [ExpectElement(target=named("Pay"), state="disabled")]),
        ('`/a` contains "x" but not "y"', [ExpectText(text="x"), ExpectText(text="y", shown=False)]),
        ("`/a` shows at least 2 `.card` elements", [ExpectCount(target=Target(css=".card"), count=2, how="at least")]),
        (
            'On `/a`, press "Delete" in the row for "Milk" → "Milk" is gone',
            [
                Click(target=named("Delete", within=Target(role="row", containing="Milk"))),
                ExpectText(text="Milk", shown=False, transient=True),
            ],
        ),
        (
            "On `/a`, press Esc → the dialog closes",
            [Press(key="Esc"), ExpectElement(target=Target(role="dialog"), state="hidden")],
        ),
        ('Run `npm run dev`, open `/a`: "x" is visible', [ExpectText(text="x")]),
        ('Open `/a`. "Oops" should not be visible.', [ExpectText(text="Oops", shown=False)]),
        ('Go to `/a`. There should be no "Oops" message.', [ExpectText(text="Oops", shown=False)]),
        ('Open `/a`. "Pay" shouldn\'t be disabled.', [ExpectElement(target=named("Pay"), state="enabled")]),
        ('`/a` does not show "Could not remove"', [ExpectText(text="Could not remove", shown=False)]),
        ('`/a` does not show "Loading…"', [ExpectText(text="Loading…", shown=False, transient=True)]),
        ("`/a` loads in under 2s", [ExpectLoaded(within_seconds=2)]),
        (
            'On `/a`, the sidebar reads "3 unread"',
            [ExpectElement(target=SIDEBAR), ExpectText(text="3 unread", within=SIDEBAR)],
        ),
        (
            'On `/a`, "Oslo" should not appear in the table',
            [ExpectElement(target=TABLE), ExpectText(text="Oslo", shown=False, within=TABLE)],
        ),
    ],
)
def test_what_is_done_and_asserted(text, expected, project):
    reading = read(text, project)
    assert (steps(reading), reading.complete, reading.check.literal) == ([Open(url="/a"), *expected], True, True)


def test_a_region_that_cannot_be_found_is_a_skip_and_no_failure(project):
    _, region, text = read('"Oslo" appears in the table on `/a`', project).check.steps
    assert (region.claim, text.claim) == (None, 0)


@pytest.mark.parametrize(
    ("screen", "expected"),
    [
        ("on mobile", Emulate(device="phone")),
        ("on a tablet (768px)", Emulate(device="tablet", width=768, height=844)),
        ("at 800px", Emulate(width=800, height=844)),
        ("on desktop", Emulate(width=1280, height=720)),
    ],
)
def test_the_screen_is_set_before_the_page_opens(screen, expected, project):
    assert steps(read(f'`/a` shows "Menu" {screen}', project)) == [expected, Open(url="/a"), ExpectText(text="Menu")]


@pytest.mark.parametrize(
    ("said", "kinds"),
    [
        ('"x" is shown', ["state"]),
        ('click "Add" → "x" is shown', ["change"]),
        ('click "Add" → "x" appears and "y" is shown', ["change", "state"]),
        ('click "Add" → "x" is no longer shown', ["change"]),
        ('click "Add" → "x" is not shown', ["state"]),
        ('click "Add" → "x" is still shown', ["kept"]),
        ('click "Add" → "x" is shown after a reload', ["kept"]),
    ],
)
def test_kinds_of_claim(said, kinds, project):
    assert [claim.kind for claim in read(f"On `/a`, {said}", project).check.claims] == kinds


@pytest.mark.parametrize(
    "text",
    [
        'Open `/a` and click "Add"',
        'On `/a`, click "Save" → "Saved" appears and the name is saved',
        "Open `/a`; the Billing tab is there",
        "`/a` renders correctly",
        "`/a`, `/b` and `/c` load",
        '`/users/:id` shows "Ada"',
        '`/a` shows "N items"',
        '`/a` shows "x" or "y"',
        '"Sold out" is not shown',
        'The "Pay" button is disabled',
    ],
)
def test_no_tick(text, project):
    reading = read(text, project)
    assert (reading.complete, reading.final, reading.classification) == (False, False, "browser")


def test_nothing_is_asserted_after_a_step_that_was_left_out(project):
    assert read('On `/a`, click "Add", the `lint` job, click "Pay" → "Paid" appears', project).check is None


def test_the_root_is_only_a_guess(project):
    seen = read('The page shows "Shop"', project).check
    assert (seen.literal, seen.steps[0].url, seen.steps[1].guessed) == (False, "/", True)
    used = read('Click "Add" → "1 item" appears', project).check
    assert (used.literal, used.steps[-1].guessed) == (False, False)


@pytest.mark.parametrize(
    ("text", "user", "signed_out"),
    [
        ('As an admin, `/a` shows "x"', "Admin", False),
        ('Logged in as auditor, `/a` shows "x"', "auditor", False),
        ('As a user, `/a` shows "x"', "", False),
        ('As a guest, `/a` shows "x"', "", True),
        ('`/door` shows "x"', "", True),
        ("`/a` redirects to `/login`", "", True),
    ],
)
def test_who_is_signed_in(text, user, signed_out, tmp_path):
    check = read(text, make_project(tmp_path, {}, login={"url": "/door", "users": {"Admin": {}}})).check
    assert (check.user, check.signed_out, check.unchecked) == (user, signed_out, ())


def test_lines_go_on_from_each_other(project):
    lines = ["Open `/a`", 'Click "Add"', '"1 item" appears', "No console errors", "It feels fast", "`make test`"]
    lines += ['Expect "a" to be visible', 'See "b"']
    assert [steps(reading) for reading in read_browser_lines(lines, project)] == [
        [Open(url="/a")],
        [Click(target=named("Add"))],
        [ExpectText(text="1 item")],
        [ExpectLoaded()],
        [],
        [],
        [ExpectText(text="a")],
        [ExpectText(text="b")],
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('Fill "Search notes..." with "tea"', [Fill(target=named("Search notes..."), value="tea")]),
        ('Click "Save as…"', [Click(target=named("Save as…"))]),
        ('Fill "Staff id" with $email', [Fill(target=named("Staff id"), value="$email")]),
        ("type `$password` into the password field", [Fill(target=named("password"), value="$password")]),
        ("Click Next", [Click(target=named("Next"))]),
        ("Solve the puzzle", None),
    ],
)
def test_a_login_step(line, expected):
    assert read_login_step(line) == expected
