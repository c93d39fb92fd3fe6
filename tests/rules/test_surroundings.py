"""Items within a plan: headings, parents, neighbours, sub-bullets and code."""

import json
import textwrap

import pytest

from runner.checks.actions import Emulate, Open
from runner.checks.assertions import ExpectText
from tests.rules.sample import FILES, read_markdown, steps
from tests.support.job import plan


def read_all(markdown, project):
    return read_markdown(textwrap.dedent(markdown), project)


def test_children_go_on_from_their_parent(project):
    parent, first, second = read_all(
        """
        - [ ] As admin, open `/cart` and click "Add"
          - [ ] "1 item" is shown
          - [ ] Click "Pay" → "Thanks" appears
        """,
        project,
    )
    assert not parent.complete
    for child in (first, second):
        assert (child.complete, child.check.builds_on, child.check.prelude) == (True, 0, parent.check.steps)
        assert (child.check.user, child.check.literal) == ("admin", True)


def test_items_go_on_from_a_bare_step_until_one_names_its_route(project):
    readings = read_all(
        """
        - [ ] Open `/cart` and click "Add"
        - [ ] "1 item" is shown
        - [ ] "Pay" is enabled
        - [ ] `/cart` shows "0 items"
        - [ ] "Pay" is disabled
        """,
        project,
    )
    assert [reading.check and reading.check.builds_on for reading in readings] == [None, 0, 1, None, None]
    assert [reading.complete for reading in readings] == [False, True, True, True, False]


def test_a_step_that_was_not_read_leaves_the_page_unknown(project):
    _, below = read_all('- [ ] Go to the billing screen\n- [ ] The page shows "Invoices"', project)
    assert below.check is None


def test_a_plain_bullet_gives_the_page(project):
    (child,) = read_all('- On `/cart`, on mobile:\n  - [ ] "Total" is shown', project)
    assert steps(child) == [Emulate(device="phone"), Open(url="/cart"), ExpectText(text="Total")]


def test_a_box_may_give_only_the_screen(project):
    parent, child = read_all('- [ ] On mobile:\n  - [ ] `/` shows "Menu"', project)
    assert (parent.check, steps(child)) == (None, [Emulate(device="phone"), Open(), ExpectText(text="Menu")])


@pytest.mark.parametrize(("above", "cause"), [("### After merge", "after merge"), ("**Manual**", "")])
def test_a_heading_may_leave_its_items_to_a_person(above, cause, project):
    (reading,) = read_markdown(f"## Test plan\n\n{above}\n\n- [ ] `npm test` passes\n", project)
    assert (reading.skip.kind, reading.skip.why, reading.check) == ("manual", cause, None)


def test_a_box_that_only_heads_others(project):
    parent, child = read_all("- [ ] Verify:\n  - [ ] `make test` passes", project)
    assert (str(parent.skip), parent.final, child.complete) == (
        "unproven: it only heads the items under it",
        True,
        True,
    )


def test_sub_bullets_are_claims(project):
    counted, vague = read_all("- [ ] `pytest`\n  - 12 passed\n- [ ] `pytest`\n  - dates are rounded", project)
    assert counted.complete
    assert steps(counted)[-1].passed == 12
    assert vague.check.unchecked == ("dates are rounded",)


@pytest.mark.parametrize(
    ("text", "fence", "code", "commands", "complete"),
    [
        ("Run:", "bash", "make lint\nmake test", ["set -e\nmake lint\nmake test"], True),
        ("From `web`, run:", "sh", "npm test", ["npm test"], True),
        ("Tests pass:", "", "pytest -q", ["pytest -q"], True),
        ("Smoke test", "sh", "./up.sh\n./smoke.sh", ["set -e\n./up.sh\n./smoke.sh"], True),
        ("Run:", "console", "$ make test\n3 passed", ["make test"], False),
        ("Run:", "bash", "make test  # should list the slow tests", ["make test  # should list the slow tests"], False),
        ("The log no longer says:", "", "fatal: no such ref", [], False),
        ("The README no longer suggests:", "bash", "make build", [], False),
        ("Run:", "bash", "make test\ngit push", [], False),
        ("Run:", "python", "print(1)", [], False),
    ],
)
def test_a_block_under_an_item(text, fence, code, commands, complete, project):
    block = textwrap.indent(f"```{fence}\n{code}\n```", "  ")
    (reading,) = read_markdown(f"- [ ] {text}\n{block}\n", project)
    assert reading.complete == complete
    assert (reading.check.commands if reading.check else []) == commands


def test_a_browser_block(project):
    (reading,) = read_all('- [ ] Check:\n  ```browser\n  Open `/`\n  "Shop" is shown\n  ```', project)
    assert (steps(reading), reading.complete) == ([Open(), ExpectText(text="Shop")], True)


def test_explain_says_how_each_item_is_read_and_runs_nothing(job):
    items = plan("`touch ran` succeeds", "The [bold] sidebar collapses") + "  - [x] Manually check the colours\n"
    job.local(FILES | {"plan.md": items})
    fields = ("checked", "parent", "classification", "commands", "complete")
    entries = json.loads(job.call("explain", "--plan", "plan.md", "--json").stdout)["items"]
    assert [tuple(entry[field] for field in fields) for entry in entries] == [
        (False, None, "cli", ["touch ran"], True),
        (False, None, "browser", [], False),
        (True, "The [bold] sidebar collapses", "manual", [], False),
    ]
    table = job.call("explain", "--plan", "plan.md").stdout
    for part in ("run `touch ran`", "[bold]", "model-api-key", "a person", "can decide 1 of 3 items"):
        assert part in table
    assert not (job.dir / "ran").exists()
