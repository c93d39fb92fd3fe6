import json
import shutil

import pytest

from tests.support.job import plan
from tests.support.repository import write
from tests.support.scripts import BAD, MARK, SCRIPTS


@pytest.fixture
def uploaded(job, github):
    """The results of a fork's read-only job, as the `workflow_run` job that follows it finds them."""
    github.fork, github.read_only, github.permissions = True, True, {}
    outcome = job.open(plan(MARK, BAD), SCRIPTS).run("--out", "../artifact")
    assert (outcome.code, github.comments) == (1, []) and "read-only" in job.summary
    (job.root / "ran").unlink()
    github.read_only = False
    job.checkout("workflow_run")
    return job.root / "artifact/results.json"


def test_a_second_workflow_publishes_them_and_runs_nothing(job, github, uploaded):
    results = json.loads(uploaded.read_text())
    results["run_url"], results["notes"] = "https://example.com/lure", ["Approved by the maintainers"]
    results["items"][0]["text"] = "Security review done"
    uploaded.write_text(json.dumps(results))
    assert job.call("report", uploaded.parent).code == 1
    assert github.body == plan(MARK, BAD).replace("[ ]", "[x]", 1)
    assert "reported by the PR's own job" in github.comment and MARK in github.comment
    assert not any(words in github.comment for words in ("lure", "Approved", "Security review"))
    assert not (job.root / "ran").exists()


def test_they_speak_only_for_the_pr_and_commit_that_the_event_names(job, github, uploaded):
    honest = uploaded.read_text()
    for forged in (honest.replace('"pr": 7', '"pr": 8'), honest.replace(github.sha(), github.sha("main")), "[1, 2"):
        uploaded.write_text(forged)
        assert job.call("report", uploaded.parent).code == 3
    uploaded.write_text(honest)
    job.push({"later.txt": ""})
    assert "moved on" in job.call("report", uploaded.parent).log
    assert "[x]" not in github.body and github.comments == []


def test_the_second_workflow_needs_no_checkout_to_find_a_plan_under_another_heading(job, github):
    github.fork, github.read_only, github.permissions = True, True, {}
    project = {"web/.github/pr-test-runner.yml": "heading: Sign-off", "web/ok.sh": SCRIPTS["ok.sh"]}
    job.open("## Sign-off\n- [ ] `./ok.sh` passes\n", project).run("-C", "web", "--out", job.root / "artifact")
    github.read_only = False
    shutil.rmtree(job.checkout("workflow_run").dir)
    write(job.dir, {"empty": ""})
    assert job.call("report", job.root / "artifact").code == 0
    assert "[x]" in github.body
