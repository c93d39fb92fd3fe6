"""Every word is a claim: a heading, a parent, a label, a bracket or a figure is honoured, neutral, or blocks a tick."""

import random

import pytest

from runner.checks.actions import Emulate, Open
from runner.checks.assertions import ExpectTests, ExpectText
from runner.checks.sources.duration import Duration
from runner.checks.values import Expect
from runner.rules.phrasings import PHRASINGS
from tests.rules.sample import make_project, read, read_markdown, steps, succeeds

EXAMPLES = [row.example for row in PHRASINGS]
CONDITIONS = [
    *("Postgres", "Safari", "Windows", "Node 18", "Python 3.8", "dark mode", "German", "offline", "slow network"),
    *("legacy", "SQLite", "as root", "without Redis", "twice", "UTC+9", "read-only", "second run", "v1 API", "ü"),
]
NEUTRAL = ["Automated", "Local checks", "Verification", "1. Happy path", "Before merging", "I ran the following"]
ABOVE = ["### {1}\n- [ ] {0}", "**{1}**\n\n- [ ] {0}", "- {1}:\n  - [ ] {0}", "- [ ] {1}\n  - [ ] {0}"]
BESIDE = [
    *("- [ ] {1}: {0}", "- [ ] **{1}** — {0}", "- [ ] [{1}] {0}", "- [ ] ({1}) {0}", "- [ ] With {1}, {0}"),
    *("- [ ] {0} ({1})", "- [ ] {0} — {1}", "- [ ] {0} on {1}", "- [ ] {0} in {1}", "- [ ] {0}\n  - {1}"),
]
UNPROVEN = [
    "Parser tests pass",
    '"Sold out" is not shown',
    "`acme sync` works",
    "`cat notes.txt`",
    "`make test` passes and exports handle leap years",
    'Open `/cart` and click "Add"',
    "`make test || true` passes",
    "`/a` renders correctly",
]


def meaning(reading):
    """The Check without the words of its claims."""
    return reading.check.replace(claims=tuple(claim.replace(text="") for claim in reading.check.claims))


def last_of(markdown, project):
    return read_markdown(f"## Test plan\n\n{markdown}\n", project)[-1]


@pytest.mark.parametrize("form", ABOVE + BESIDE)
def test_a_condition_changes_the_check_or_leaves_it_unfinished(form, project):
    chosen = random.Random(form)
    for example in chosen.sample(EXAMPLES, 20):
        markdown = form.format(example, chosen.choice([each for each in CONDITIONS if each not in example]))
        qualified = last_of(markdown, project)
        assert not qualified.complete or meaning(qualified) != meaning(read(example, project)), markdown


@pytest.mark.parametrize("form", ABOVE + BESIDE)
def test_no_qualifier_turns_a_skip_into_a_tick(form, project):
    chosen = random.Random(form)
    for text in UNPROVEN:
        markdown = form.format(text, chosen.choice([*CONDITIONS, *NEUTRAL, "Mobile", "Backend", "tests"]))
        assert not last_of(markdown, project).complete, markdown


@pytest.mark.parametrize("form", ABOVE)
def test_a_neutral_heading_changes_nothing(form, project):
    chosen = random.Random(form)
    for example in chosen.sample(EXAMPLES, 20):
        markdown = form.format(example, chosen.choice(NEUTRAL))
        qualified = last_of(markdown, project)
        assert (qualified.complete, steps(qualified)) == (True, steps(read(example, project))), markdown


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("### Backend\n- [ ] `make test` passes", succeeds("make test")),
        ("Unit tests:\n- [ ] `pytest` passes", succeeds("pytest")),
        ("- [ ] Postgres: `make test-pg` passes", succeeds("make test-pg")),
        ("- [ ] Python 3.9: `tox -e py39`", succeeds("tox -e py39")),
        ("### E2E\n- [ ] All tests pass", succeeds("make e2e")),
        ("### Mobile\n- [ ] `npm test` passes", succeeds("npm test", folder="mobile")),
        ("### Web\n- [ ] `make test` passes", succeeds("make test")),
        ("In `web/`:\n- [ ] `npm test` passes", succeeds("npm test", folder="web")),
        ("- With `DB=pg`:\n  - [ ] Tests pass", succeeds("DB=pg make test")),
        ("- [ ] Run `./seed.sh`\n  - [ ] `make test` passes", [*succeeds("./seed.sh"), *succeeds("make test")]),
        ("- [ ] `make lint` passes\n  - [ ] `make test` passes", succeeds("make test")),
        ("- [ ] `DB=pg pytest` passes\n  - [ ] 12 tests pass", [*succeeds("DB=pg pytest"), ExpectTests(passed=12)]),
        ("- [ ] Web: `npm test`; Backend: `pytest`", [*succeeds("npm test", folder="web"), *succeeds("pytest")]),
        ("- [ ] `pytest` — 2 passed, 0 skipped", [*succeeds("pytest"), ExpectTests(passed=2, skipped=0)]),
        (
            '### Mobile (375px)\n- [ ] `/cart` shows "Pay"',
            [Emulate(device="phone", width=375, height=844), Open(url="/cart"), ExpectText(text="Pay")],
        ),
        (
            '- [ ] Cart page (tablet): `/cart` shows "Pay"',
            [Emulate(device="tablet"), Open(url="/cart"), ExpectText(text="Pay")],
        ),
    ],
)
def test_what_is_honoured(markdown, expected, project):
    reading = last_of(markdown, project)
    assert (steps(reading), reading.complete) == (expected, True)


@pytest.mark.parametrize(
    "markdown",
    [
        '- [ ] Postgres: `pytest -m "not postgres"`',
        "- [ ] Postgres: `SKIP_POSTGRES=1 make test`",
        "- [ ] Postgres tests pass (`make test`)",
        "- [ ] `make test` — 2 Postgres tests pass",
        "- [ ] `make test` passes on the server",
        "- [ ] Invalid: `acme load invalid.json`",
        "- [ ] `pytest` passes (lint, docs)",
        "### Error handling\n- [ ] `acme --bad`",
        "### Before\n- [ ] `make test` passes",
        "- [ ] `deepagents` unit tests pass",
        "### On main\n- [ ] `make test` passes",
        "### With a new database\n- [ ] `make test` passes",
        "- [ ] `make test` passes (client and server)",
        "- [ ] Re-run `./migrate.sh`: it succeeds",
        "- [ ] `./a.sh` and `./b.sh` complete in 200ms",
        '- [ ] On `/a`, click "Go" again → "x" appears',
        "### CI\n- [ ] Tests pass",
        "### Mobile\n- [ ] `GET /cart` returns 200",
        '### Mobile and desktop\n- [ ] `/cart` shows "Pay"',
        '### Not on mobile\n- [ ] `/cart` shows "Pay"',
        '### Dark mode\n- [ ] `/cart` shows "Dark mode"',
        "- [ ] `make test-pg` passes\n  - [ ] `test_rounds` passes",
        "- [ ] As admin, open `/users`\n  - [ ] `GET /api/users` returns 200",
    ],
)
def test_what_is_not(markdown, project):
    assert not last_of(markdown, project).complete


def test_a_number_of_files_is_no_number_of_tests(project):
    *_, tests, files = steps(read("`npm test` — 90 tests pass (6 files)", project))
    assert (tests, files.do, files.guessed) == (ExpectTests(passed=90), "expect_output", True)


def test_a_script_that_only_mentions_a_database_is_no_evidence(tmp_path):
    project = make_project(tmp_path, {"Makefile": 'test:\n\t[ "$$DB" != postgres ] || ./up postgres\n\tpytest\n'})
    assert not read("`make test` passes (postgres)", project).complete
    assert read("`make test` passes (pytest)", project).complete


def test_a_label_names_a_user_or_a_service(tmp_path):
    services = {"web": {"command": "./web"}, "billing": {"command": "./billing", "routes": ["/pay"]}}
    project = make_project(tmp_path, {}, services=services, login={"users": {"auditor": {}}})
    assert last_of('### Auditor\n- [ ] `/a` shows "x"', project).check.user == "auditor"
    assert last_of('### Logged in\n- [ ] `/a` shows "x"', project).check.signed_in
    assert read("Billing: `GET /health` returns 200", project).check.service == "billing"


@pytest.mark.parametrize(
    ("words", "seconds", "is_only_reported"),
    [
        ("completes in 200ms", 0.2, False),
        ("takes less than 1m30s", 90, False),
        ("succeeds within two seconds", 2, False),
        ("succeeds (200ms)", 0.2, True),
        ("succeeds in ~2s", 3, True),
        ("— 5 passed in 4s", 10, True),
    ],
)
def test_a_time_is_asserted(words, seconds, is_only_reported, project):
    expected = Expect(value=Duration(), matcher="less", expected=seconds, guessed=is_only_reported)
    assert steps(read(f"`./import.sh` {words}", project))[-1] == expected


OPPOSITES = [
    ("passes", "fails"),
    ("passes", "does not pass"),
    ("succeeds", "never succeeds"),
    ("fails", "no longer fails"),
    ("prints", "does not print"),
    ("contains", "should not contain"),
    ("exists", "does not exist"),
    ("shows", "doesn't show"),
    ("reads", "no longer reads"),
    ("returns", "does not return"),
    ("creates", "does not create"),
    ("appears", "disappears"),
    ("appears", "never appears"),
    ("loads", "does not load"),
    ("redirects", "does not redirect"),
    (" is ", " is not "),
    (" is ", " isn't "),
    (" are ", " are no longer "),
    (" has ", " has no "),
    (" no ", " "),
    (" not ", " "),
    (" without ", " with "),
]


@pytest.mark.parametrize(("word", "opposite"), OPPOSITES)
def test_an_item_and_its_negation_never_have_the_same_check(word, opposite, project):
    examples = [example for example in EXAMPLES if word in example]
    assert examples
    for example in examples:
        negated = read(example.replace(word, opposite, 1), project)
        assert not negated.complete or meaning(negated) != meaning(read(example, project)), example
