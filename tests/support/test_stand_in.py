"""The stand-in must be able to fail a test, or the tests that rely on it prove nothing."""

import base64

import httpx
import pytest

from tests.support import github_routes
from tests.support.job import plan
from tests.support.repository import commit, git


@pytest.fixture
def api(job):
    github = job.clone(plan("Works"), {"a.txt": "a\n", "logo.png": b"\0"}).github
    headers = {"Authorization": f"Bearer {github.token}"}
    with httpx.Client(base_url=f"{github.url}/repos/{github.repo}", headers=headers, trust_env=False) as client:
        yield client


def test_every_read_is_answered_as_described(api, github):
    comment = github.add_comment("Hello")
    github.add_check("build", "success", run_id=5)
    github.add_status("deploy", "pending")
    github.token_login = "maintainer"
    values = {"owner": "acme", "repo": "shop", "pull_number": 7, "issue_number": 7, "comment_id": comment["id"]}
    values |= {"ref": "feature", "commit_sha": github.sha(), "basehead": "main...feature", "username": "author"}
    values |= {"run_id": 5, "attempt_number": 1}
    for method, template in github_routes.ROUTES:
        if method == "GET":
            full_ref = {"ref": "heads/feature"} if "/git/" in template else {}
            reply = api.get(github.url + template.format(**values | full_ref))
            assert reply.status_code == 200 and reply.json(), template
    assert github.violations == []


@pytest.mark.parametrize(
    ("method", "path", "body", "said"),
    [
        ("GET", "/pulls?state=merged", None, "'merged' is not one of"),
        ("GET", "/pulls?branch=feature", None, "unknown query parameter"),
        ("PATCH", "/pulls/7", {"text": "new"}, "'text' was unexpected"),
        ("GET", "/pull/7", None, "no such operation"),
    ],
)
def test_a_request_that_github_would_not_understand_is_a_violation(api, github, method, path, body, said):
    api.request(method, path, json=body)
    assert said in github.violations.pop()


def test_a_reply_that_github_would_not_give_is_a_violation(api, github):
    github.add_check("build", "green")
    api.get("/commits/feature/check-runs")
    assert "green" in github.violations.pop()


def test_a_fault_can_hide_a_write_that_happened(api, github):
    github.fail("POST .*/comments", applied=True, nth=2)
    statuses = [api.post("/issues/7/comments", json={"body": "Hi"}).status_code for _ in range(3)]
    assert statuses == [201, 502, 201]
    assert len(api.get(api.get("/issues/7/comments?per_page=2").links["next"]["url"]).json()) == 1


def test_git_needs_the_token(job, api, github, monkeypatch):
    monkeypatch.setenv("GIT_TERMINAL_PROMPT", "0")
    sha = commit(job.dir, {"b.txt": "b\n"})
    with pytest.raises(AssertionError, match="could not read Username"):
        git(job.dir, "fetch")
    credential = base64.b64encode(f"x-access-token:{github.token}".encode()).decode()
    git(job.dir, "-c", f"http.extraHeader=Authorization: basic {credential}", "push")
    assert github.sha() == sha
