import asyncio
import json

import pytest

from runner.checks.assertions import ExpectCi
from runner.github.api import Api
from runner.github.checks import CommitCheck, CommitChecks
from runner.github.ci import evaluate_ci, judge_checks
from tests.support.github import RUN_ID
from tests.support.repository import write

OWN = {"run_id": RUN_ID, "workflow": "Test plan"}
JOB = {"GITHUB_RUN_ID": str(RUN_ID), "GITHUB_JOB": "plan", "GITHUB_WORKFLOW": "Test plan", "RUNNER_NAME": "here"}


@pytest.fixture
def ci(job, github):
    job.publish("", {"a": ""})
    sha = github.sha()

    def evaluate(*names, timeout=0, environ=JOB, checks=None, **fields):
        api = Api(github.repo, github.token, github.url, github.url)
        step = ExpectCi(names=names, **fields)
        return asyncio.run(evaluate_ci(step, checks or CommitChecks(api, sha, environ, job.dir), timeout))

    return evaluate


def test_each_conclusion(ci, github):
    github.add_check("Run the plan", None, **OWN)
    assert "no checks" in ci().detail
    check = github.add_check("unit", None)
    assert ci().detail.startswith("CI pending: unit")
    outcomes = {
        "success": "ok",
        "failure": "false",
        "timed_out": "false",
        "cancelled": "unproven",
        "skipped": "unproven",
    }
    for conclusion, outcome in outcomes.items():
        check.update(status="completed", conclusion=conclusion)
        assert ci().outcome == outcome
    check.update(name="deploy", conclusion="skipped")
    github.add_status("coverage", "success")
    assert ci().detail == "succeeded: coverage"
    github.add_status("coverage", "error")
    assert ci().detail == "CI failed: coverage"


def test_a_platform_needs_a_check_that_succeeded_on_it(ci, github):
    github.add_check("test (ubuntu-latest)", "success")
    github.add_check("test (darwin)", "success")
    windows = github.add_check("test (windows-2025)", "skipped")
    assert ci(platforms=("linux", "macos")).ok
    assert ci(platforms=("linux", "windows")).outcome == "unproven"
    windows.update(conclusion="success")
    assert ci(platforms=("linux", "windows")).ok


def test_the_own_job_is_left_out_of_every_run_and_its_siblings_count(ci, github):
    github.add_check("Run the plan", "failure", run_id=1, workflow="Test plan")
    github.add_check("Run the plan", None, runner_name="here", **OWN)
    sibling = github.add_check("unit", None, runner_name="there", **OWN)
    assert ci().detail == "CI pending: unit"
    sibling.update(status="completed", conclusion="success")
    assert ci().detail == "succeeded: unit"
    github.add_check("Run the plan", "failure", run_id=2, workflow="CI")
    assert ci().outcome == "false"


def test_the_own_job_is_known_from_the_workflow_file_outside_actions(ci, github, job):
    github.add_check("Run the plan", "failure", **OWN)
    github.add_check("unit", "success")
    assert ci(environ={}).outcome == "false"
    workflow = "name: Test plan\njobs:\n  plan:\n    name: Run the plan\n    steps: [{uses: org/pr-test-runner@v1}]\n"
    write(job.dir, {".github/workflows/plan.yml": workflow, ".github/workflows/bad.yml": "[pr-test-runner run"})
    assert ci(environ={}).ok


def test_the_newest_check_of_a_name_decides_within_its_workflow(ci, github):
    github.add_check("build", "failure", run_id=1)
    github.add_check("build", "skipped", run_id=2)
    github.add_check("build", "success", run_id=3, workflow="Docs")
    assert ci().outcome == "false"
    github.add_check("build", "success", run_id=4)
    assert ci().ok


def test_a_workflow_without_jobs_is_not_overlooked(ci, github):
    github.add_check("unit", "success")
    run = github.add_workflow_run(2, name="E2E", status="queued")
    assert ci().detail == "CI pending: E2E workflow"
    run.update(status="completed", conclusion="startup_failure")
    assert ci().outcome == "false"


def test_named_checks(ci, github):
    github.add_check("Unit tests (3.12)", "success")
    github.add_check("Unit tests (3.13)", "failure")
    github.add_check("docs build", "success", run_id=2, workflow="Website")
    outcomes = {"unit-tests": "false", "Unit tests (3.12)": "ok", "website.yml": "ok", "build": "unproven"}
    assert {name: ci(name).outcome for name in outcomes} == outcomes


def test_it_waits_for_a_pending_check(ci, github, monkeypatch):
    monkeypatch.setattr("runner.github.ci._LONGEST_PAUSE", 0.01)
    check = github.add_check("unit", None)
    github.on("check-runs", lambda: check.update(status="completed", conclusion="success"), nth=2)
    assert ci(timeout=60).ok


def test_items_share_three_calls(ci, github):
    github.add_check("Run the plan", None, **OWN)
    github.add_check("unit", "success")
    checks = CommitChecks(Api(github.repo, github.token, github.url, github.url), github.sha(), JOB)
    assert ci(checks=checks).ok and ci("unit", checks=checks).ok
    assert len(github.requests) == 3


def test_missing_permissions(ci, github):
    github.add_check("unit", "success")
    github.fail("/actions/", status=403, times=9)
    assert ci().ok
    github.fail("check-runs", status=403)
    seen = ci()
    assert seen.outcome == "unproven" and "checks: read" in seen.detail


@pytest.mark.parametrize(
    ("checks", "claim", "outcome"),
    [
        ({"labeler": "success"}, {}, "unproven"),
        ({"lint": "success", "test": "skipped"}, {}, "unproven"),
        ({"unit": "success", "e2e": "skipped", "deploy": "skipped"}, {}, "ok"),
        ({"test (3.12)": "success", "test (3.13)": "skipped"}, {}, "unproven"),
        ({"linux": "success", "windows": "skipped"}, {"every_leg": True}, "unproven"),
        ({"linux": "success", "windows": "success", "deploy": "skipped"}, {"every_leg": True}, "ok"),
        ({"labeler": "success", "test": "skipped"}, {"tasks": ("test",)}, "unproven"),
        ({"build": "success", "Test report": "success"}, {"tasks": ("test",)}, "unproven"),
        ({"unit": "success", "e2e": "skipped"}, {"tasks": ("test",)}, "unproven"),
        ({"pytest": "success", "lint": "failure"}, {"tasks": ("test",)}, "ok"),
        ({"pytest": "success", "lint": "failure"}, {"tasks": ("test", "lint")}, "false"),
        ({"unit": "success"}, {"tasks": ("e2e",)}, "unproven"),
        (
            {"test (ubuntu)": "success", "lint (windows)": "success"},
            {"tasks": ("test",), "platforms": ("windows",)},
            "unproven",
        ),
        ({"test (20.x)": "success", "test (22.x)": "skipped"}, {"platforms": ("node 20",)}, "ok"),
        ({"test (3.12)": "success"}, {"platforms": ("3.1",)}, "unproven"),
    ],
)
def test_the_claim_needs_a_check_that_is_its_subject_and_ran(checks, claim, outcome):
    found, detail, _ = judge_checks(ExpectCi(**claim), [CommitCheck(*each) for each in checks.items()], 0)
    assert found == outcome, detail


def test_a_job_goes_by_its_key_and_a_test_job_must_have_run_its_tests(ci, github, job):
    github.add_check("Smoke keccak", "success", workflow="CI")
    step = {"run": "npm test"}
    workflow = {"name": "CI", "jobs": {"smoke-test": {"name": "Smoke ${{ matrix.crate }}", "steps": [step]}}}
    write(job.dir, {".github/workflows/ci.yml": json.dumps(workflow)})
    assert ci("CI / smoke-test", platforms=("keccak",)).ok
    step["continue-on-error"] = True
    write(job.dir, {".github/workflows/ci.yml": json.dumps(workflow)})
    assert ci("smoke-test").outcome == "unproven"


@pytest.mark.parametrize(("leg", "outcome"), [("pairing", "unproven"), ("keccak", "false")])
def test_a_failure_of_another_leg_does_not_refute_a_claim_about_one(leg, outcome):
    checks = [CommitCheck("smoke (pairing)", "success"), CommitCheck("smoke (keccak)", "failure")]
    assert judge_checks(ExpectCi(names=("smoke",), platforms=(leg,)), checks, 0)[0] == outcome


def test_the_steps_of_a_job_tell_whether_it_ran_the_tests(ci, github, job):
    github.add_check("main", "success")

    def outcome(step, conclusion=None):
        workflow = {"name": "CI", "jobs": {"main": {"runs-on": "ubuntu-24.04", "steps": [{"run": "npm ci"}, step]}}}
        write(job.dir, {".github/workflows/ci.yml": json.dumps(workflow)})
        github.jobs[-1]["steps"] = [{"name": "Run npm test", "conclusion": conclusion}] if conclusion else []
        return ci(tasks=("test",), platforms=("linux",)).outcome

    assert outcome({"run": "npm test"}) == "ok"
    assert outcome({"run": "npm test", "if": "env.CHANGED"}, "success") == "ok"
    assert outcome({"run": "npm test", "if": "env.CHANGED"}, "skipped") == "unproven"
    assert outcome({"run": "npm test", "continue-on-error": True}, "success") == "unproven"
    assert outcome({"run": "npm test || true"}) == "unproven"
    assert outcome({"run": "uv run ruff check src tests\ntox -e lint\nnpx playwright install"}) == "unproven"
    assert outcome({"run": "uv run --frozen tox -e py312"}) == "ok"
    assert outcome({"name": "Test", "run": "echo no tests yet"}) == "unproven"
