"""The example workflows, as they are, under act."""

import json
import subprocess
import sys

import pytest

from tests.action.project import BROWSER, COMMAND, FALSE, demo_files
from tests.support.job import plan
from tests.support.repository import free_port, git


def scenario(name, fence, code):
    return f"---\nname: {name}\n---\n## Steps\n### Step 1: Try it\n```{fence}\n{code}\n```\n"


def test_a_pull_request_is_ticked_and_gets_one_comment(job, github, act):
    body = plan(COMMAND, BROWSER, FALSE, "Manual: it looks calm")
    job.publish(body, demo_files())
    log = act.run("pull-request", "pull_request", succeeds=False)
    assert github.body == body.replace("[ ]", "[x]", 2), log
    assert "2 pass / 0 fixed / 1 fail / 1 skip" in github.comment and github.sha()[:7] in github.comment
    uploaded = act.artifacts / "pr-test-results"
    failure = json.loads((uploaded / "results.json").read_text())["items"][2]
    assert any((uploaded / path).read_bytes().startswith(b"\x89PNG") for path in failure["evidence"])


def test_a_dispatch_moves_from_the_default_branch_to_the_numbered_pull_request(job, github, act):
    job.publish(plan(COMMAND, BROWSER), demo_files())
    log = act.run("dispatch", "workflow_dispatch", inputs={"pr-number": "7"})
    assert github.body.count("[x]") == 2, log
    assert "2 pass" in github.comment and github.sha()[:7] in github.comment


def test_a_fork_is_ticked_by_the_second_workflow_of_the_pair(job, github, act):
    github.fork, github.read_only, github.permissions = True, True, {}
    body = plan(COMMAND, BROWSER)
    job.publish(body, demo_files())
    act.run("fork-run", "pull_request")
    assert (github.body, github.comments) == (body, [])

    github.read_only, fetches = False, len(github.git_requests)
    run = job.event("workflow_run")["workflow_run"] | {"conclusion": "success"}
    log = act.run("fork-report", "workflow_run", workflow_run=run)
    assert github.body == body.replace("[ ]", "[x]"), log
    assert "2 pass" in github.comment and len(github.git_requests) == fetches


@pytest.mark.parametrize(("permission", "ticked"), [("write", True), ("read", False)])
def test_a_comment_starts_a_run_only_for_a_writer(job, github, act, permission, ticked):
    job.publish(plan(COMMAND), demo_files())
    github.permissions["reviewer"] = permission
    log = act.run("comment", "issue_comment", comment={"body": "/test-plan", "user": github.user("reviewer")})
    assert ("[x]" in github.body) == ticked, log


def test_ci_items_are_decided_when_ci_has_ended(job, github, act):
    job.publish(plan("CI passes"))
    github.add_check("build", "success")
    log = act.run("after-ci", "workflow_run")
    assert "[x]" in github.body, log


def test_a_preview_deployment_is_tested_where_it_runs(job, github, act):
    job.publish(plan(BROWSER), demo_files(server={"command": "exit 1"}))
    port = free_port()
    with subprocess.Popen([sys.executable, "app.py"], cwd=job.author, env={"PORT": str(port)}) as preview:
        try:
            status = {"state": "success", "environment_url": f"http://127.0.0.1:{port}"}
            log = act.run("preview", "deployment_status", deployment={"sha": github.sha()}, deployment_status=status)
        finally:
            preview.kill()
    assert "[x]" in github.body and str(port) in github.comment, log


def test_scenarios_run_as_a_matrix_and_end_in_one_comment(job, github, act):
    scenarios = {
        "scenarios/adding.md": scenario("adding", "browser", BROWSER),
        "scenarios/broken.md": scenario("broken", "bash", "exit 4"),
    }
    job.publish(plan(), demo_files() | scenarios)
    log = act.run("scenarios", "pull_request", succeeds=False)
    results = [json.loads(path.read_text()) for path in act.artifacts.rglob("evidence.json")]
    assert {each["scenario"]: each["overall_result"] for each in results} == {"adding": "PASS", "broken": "FAIL"}, log
    assert "adding" in github.comment and "broken" in github.comment
    assert len(github.writes) == 1


def test_a_change_is_tested_and_its_task_file_pushed(job, github, act):
    tasks = "openspec/changes/totals/test_tasks.md"
    files = {
        tasks: "## 1 Unit tests\n\n- [ ] 1.1 adds up\n",
        "tests/unit/totals/test_totals.py": "def test_1_1_adds_up():\n    assert 1 + 2 == 3\n",
        "requirements.txt": "pytest\n",
    }
    job.publish(plan(), files)
    log = act.run("change", "workflow_dispatch", inputs={"change": "totals", "pr-number": "7"})
    assert "[✓] 1.1" in git(github.bare, "show", f"feature:{tasks}"), log
    assert "totals" in github.comment
