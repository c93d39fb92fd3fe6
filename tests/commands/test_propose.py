import json
import re

import pytest

from runner.plan.parsing import parse_plan
from runner.report.templates import render
from tests.support.job import plan
from tests.support.model import ScriptedModel, answer
from tests.support.repository import commit, git, write

FILES = {"cart.py": "def total(): return 0\n", ".env": "STRIPE=private-value\n"}
GOOD = "`GET /api/cart` returns 200"


def test_a_pull_request_gets_one_suggestion_and_is_not_edited(job, github):
    job.open(body := plan("`true` passes"), FILES)
    drafted = [
        "`true` passes",
        f"- [x] {GOOD}",
        "Make sure nothing is broken",
        "`git push --force` succeeds",
        "Manual: it looks right",
    ]
    drafted += [f"The total of {count} books is right\n```\n@ann" for count in range(6)]
    with ScriptedModel(answer(items=drafted), answer(items=[])) as model:
        assert job.call("propose", *model.options).code == 0
        (comment,) = github.comments
        offered = re.findall(r"^- \[(.)\] (.*)", comment["body"], re.MULTILINE)
        assert offered == [(" ", GOOD), *((" ", f"The total of {count} books is right ``` @ann") for count in range(4))]
        assert "````markdown" in comment["body"] and github.body == body
        assert "def total" in model.texts[0] and "private-value" not in model.texts[0]

        job.call("propose", *model.options)
        assert [GOOD in one["body"] for one in github.comments] == [False]


def test_an_untrusted_author_gets_no_model_call(job, github):
    github.permissions.clear()
    with ScriptedModel(answer(items=[GOOD])) as model:
        outcome = job.open("No plan", FILES).call("propose", *model.options)
    assert outcome.code == 3 and "approve: " in outcome.log
    assert model.requests == [] and github.comments == []


def test_a_local_branch_gets_a_plan_for_all_its_work_committed_or_not(job):
    job.local({"old.py": "UNCHANGED = 1\n"})
    git(job.dir, "switch", "--quiet", "--create", "cart")
    commit(job.dir, {"cart.py": "COMMITTED = 1\n"}, "Add a cart")
    write(job.dir, {"new.py": "UNTRACKED = 1\n"})
    with ScriptedModel(answer(items=[GOOD])) as model:
        outcome = job.call("propose", *model.options)
    assert [item.text for item in parse_plan(outcome.stdout).items] == [GOOD]
    assert [word in model.texts[0] for word in ("Add a cart", "COMMITTED", "UNTRACKED", "UNCHANGED")] == [True] * 3 + [
        False
    ]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ([], "needs a model"),
        (["--model=openai:any"], "Nothing has changed"),
        (["--model=openai:any", "--base=gone"], "no history"),
    ],
)
def test_it_says_why_it_cannot_propose(job, options, said):
    outcome = job.local(FILES).call("propose", *options)
    assert outcome.code == 3 and said in outcome.log


def test_the_wordings_that_models_and_agents_are_taught_run_without_a_model(job):
    job.local({"plan.md": render("proposal/wordings.md.j2")})
    items = json.loads(job.call("explain", "--plan", "plan.md", "--json").stdout)["items"]
    assert len(items) > 3 and all(item["complete"] for item in items)


def test_init_adds_the_guide_for_agents_only_when_asked_and_only_once(job):
    job.local({"CLAUDE.md": "# Rules\r\nBe kind."})
    assert "--agent-guide" in job.call("init").log and (job.dir / "CLAUDE.md").read_bytes() == b"# Rules\r\nBe kind."
    for _ in range(2):
        job.call("init", "--agent-guide")
    text = (job.dir / "CLAUDE.md").read_bytes().decode()
    assert text.startswith("# Rules\r\nBe kind.\r\n\r\n## Test plans\r\n") and text.count("## Test plans") == 1
    assert not (job.dir / "AGENTS.md").exists()
