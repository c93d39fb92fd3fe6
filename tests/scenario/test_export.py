import re
from pathlib import Path
from typing import get_args

import pytest

from runner.checks.check import Check, Claim, Step
from runner.checks.results import Result, RunResults
from runner.checks.values import Expect, Read
from runner.config import Config
from runner.project.detect.facts import load_project
from runner.scenario.check_fence import read_check, write_check
from runner.scenario.exporting import as_scenario
from runner.scenario.parsing import parse_scenario
from tests.scenario.samples import EXAMPLES, demo_app, evidence_in, fence, results, run, scenario
from tests.support.job import plan
from tests.support.model import ScriptedModel, answer, approve
from tests.support.repository import CONFIG, free_port

KINDS = get_args(get_args(Step)[0])


def one_of_each(text):
    """A step of every kind, with the text wherever one is required."""
    target = {"name": text, "nth": 0, "within": {"role": "row"}}
    comparison = {"equals": "", "json_subset": {text: [1, 1.5, None, "no"]}}
    by_name = {"target": target, "onto": target, "count": 0, "accept": False, "seconds": 1.5}
    for kind in KINDS:
        values = {"do": kind.model_fields["do"].default}
        for name, field in kind.model_fields.items():
            if field.is_required():
                choices = get_args(field.annotation)
                values[name] = (
                    text if field.annotation is str else choices[0] if choices else by_name.get(name, comparison)
                )
        if kind in (Read, Expect):
            values |= {"value": {"of": "file", "file": text}} | ({"name": "kept"} if kind is Read else {})
        yield kind.model_validate(values)


@pytest.mark.parametrize("text", ["", "no", "1.50", " a: [b] #c\n- 'd' \"e\"\n", "\x00\x85\u2028\ufeff\U0001f600"])
def test_a_check_fence_holds_every_kind_of_step(text):
    check = Check(claims=(Claim(text=text, kind="kept"),), steps=tuple(one_of_each(text)), user="no")
    assert read_check(write_check(check), "s.md", 1) == check


def test_a_check_survives_the_markdown_around_it():
    text = "a\n```\n## Step 2: b \u00a0\r\n\t{{fresh}} \u2028\n```bash\n##\u00a0x\n"
    check = Check(claims=(Claim(text=text),), steps=tuple(one_of_each(text)), literal=True)
    item = Result(text=text, status="pass", check=check)
    exported = as_scenario(RunResults(), [item], load_project(Path(), (), Config(), ""))
    (step,) = parse_scenario(exported, Path("s.md")).steps
    assert [read_check(block.code, "s.md", 1) for block in step.blocks] == [check]


def test_a_plan_becomes_a_regression_test_that_needs_no_model(job):
    items = [
        'On `/`, click the "Statistics" link → the URL is `/stats`',
        "`GET /api/books` returns 200",
        "The reading list offers the classic about the whale",
        "`./missing.sh` passes",
    ]
    steps = [{"do": "open", "url": "/"}, {"do": "expect_text", "text": "Moby-Dick", "claim": 0, "guessed": True}]
    job.local(demo_app() | {"plan.md": plan(*items)})
    with ScriptedModel(answer(items=[{"item": 3, "claims": [{"text": items[2]}], "steps": steps}]), approve) as model:
        assert job.run("--plan", "plan.md", *model.options).statuses[:3] == ["pass"] * 3
    job.env["PYTHONIOENCODING"] = "ascii"
    exported = job.call("export", "pr-test-results")
    del job.env["PYTHONIOENCODING"]
    assert fence(items[0], "browser clean") in exported.stdout and "missing.sh" in exported.stderr

    # The model's step once more, for a book that the list lacks: its guess is now held to.
    missed = "Step 4" + exported.stdout.partition("Step 3")[2].replace("Moby-Dick", "Emma")
    outcome, evidence = run(job, f"{exported.stdout}\n### {missed}")
    assert (outcome.code, results(evidence)) == (1, ["PASS", "PASS", "PASS", "FAIL"])
    assert any((job.dir / ".wicked-testing/evidence/r" / path).is_file() for path in evidence["steps"][3]["evidence"])


def test_the_examples_pass(job):
    outcome = job.local(demo_app()).call("scenario", "run", EXAMPLES / "scenarios", "--out", "out")
    assert outcome.code == 0, outcome.log
    assert [results(evidence_in(folder)) for folder in (job.dir / "out").iterdir()] == [["PASS", "PASS"]] * 2


def test_an_expect_about_a_page_is_asserted(job):
    steps = [
        fence("true") + '**Expect**: `/` shows "Persuasion"',
        fence("true") + '**Expect**: `/` shows "Ulysses"',
        fence('Go to /\nFill "Title" with "Emma"\nClick "Add"', "browser") + '**Expect**: "Emma" is shown',
        fence('Go to / and confirm "Persuasion" is shown', "browser") + '**Expect**: "Dune" is shown',
    ]
    assert results(run(job.local(demo_app()), scenario(*steps))[1]) == ["PASS", "FAIL", "PASS", "FAIL"]


def test_browser_fences_share_a_page_and_leave_unread_lines_to_a_model(job):
    add = 'Go to /\nFill "Title" with "Ulysses"\nClick "Add" and confirm "Ulysses" appears'
    vague = "The reading list offers the novel that was just added"
    fences = [
        fence(add, "browser"),
        fence('Confirm "Ulysses" is shown', "browser"),
        fence(vague, "browser"),
        fence('Go to / and confirm "Ulysses" is shown', "browser clean"),
        fence('Go to /\nClick "Nowhere"', "browser"),
        fence('Go to / and confirm "Persuasion" is shown', "browser"),
        "Expected:\n"
        + fence('Confirm "Persuasion" is shown\nAs editor, go to /\nConfirm "Persuasion" is shown', "browser"),
    ]
    job.local(demo_app() | {CONFIG: "timeouts: {expect: 1}\nserver: {command: 'false'}"})
    own_app = f"""PORT={(port := free_port())} python3 app.py &
BASE_URL=http://127.0.0.1:{port}
until curl --silent "$BASE_URL"; do sleep 0.1; done"""

    def draft(request):
        number = int(re.findall(r"Item (\d+)", request)[-1])
        assert 'Fill "Title" with "Ulysses"' in request
        steps = [
            {"do": "open", "url": "/"},
            {"do": "fill", "target": {"name": "Title"}, "value": "Ulysses"},
            {"do": "click", "target": {"name": "Add"}},
            {"do": "expect_text", "text": "Ulysses", "claim": 0},
        ]
        return answer(items=[{"item": number, "claims": [{"text": vague}], "steps": steps}])

    with ScriptedModel(draft, approve) as model:
        outcome, evidence = run(job, scenario(*fences, setup=own_app), *model.options)
    assert results(evidence) == ["PASS", "PASS", "PASS", "FAIL", "FAIL", "PASS", "SKIPPED"], outcome.log
    assert evidence["steps"][-1]["details"].startswith("requires auth") and evidence["steps"][-1]["asserted"]
