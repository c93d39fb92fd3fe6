"""Browser items."""

import pytest

from runner.rules.reading import read_browser_lines, read_login_step
from tests.rules.sample import make_project, read, steps


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            'On `/a`, fill "Name" with "Ada", select "Pro" in "Plan", uncheck "News" → "Hi (Pro)" is shown',
            'open /a; fill "Name" with "Ada"; select "Pro" in "Plan"; uncheck "News"; the page shows "Hi (Pro)"',
        ),
        ("Clicking the Cart link on `/` leads to `/cart`", 'open /; click the "Cart" link; the url is "/cart"'),
        ('The "Menu" button on `/` is hidden at 800px', 'use a 800×844 viewport; open /; the "Menu" button is hidden'),
        ('On `/a`, "Pay" is not enabled', 'open /a; "Pay" is disabled'),
        ('`/a` contains "x" but not "y"', 'open /a; the page shows "x"; the page does not show "y"'),
        ("`/a` shows at least 2 `.card` elements", "open /a; there are at least 2 of the `.card`"),
        (
            'On `/a`, press "Delete" in the row for "Milk" → "Milk" is gone',
            'open /a; click the "Delete" element in the row containing "Milk";'
            ' the page does not show "Milk", in the end',
        ),
        ("On `/a`, press Esc → the dialog closes", "open /a; press Esc; the dialog is hidden"),
        ('Run `npm run dev`, open `/a`: "x" is visible', 'open /a; the page shows "x"'),
    ],
)
def test_what_is_done_and_asserted(text, expected, project):
    reading = read(text, project)
    assert (steps(reading), reading.complete, reading.check.literal) == (expected, True, True)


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
        "open /a",
        'click "Add"',
        'the page shows "1 item"',
        "the page loads with content and without errors",
        "",
        "",
        'the page shows "a"',
        'the page shows "b"',
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('Fill "Staff id" with $email', 'fill "Staff id" with "$email"'),
        ("type `$password` into the password field", 'fill "password" with "$password"'),
        ("Click Next", 'click "Next"'),
        ("Solve the puzzle", None),
    ],
)
def test_a_login_step(line, expected):
    found = read_login_step(line)
    assert (found and "; ".join(map(str, found))) == expected
