"""A stand-in for GitHub on loopback: one private repository with one pull request, over REST and git.

A test sets attributes, injects faults, and reads `body`, `comments` and `requests` afterwards.
"""

import itertools
import re
import threading
from dataclasses import dataclass, field
from pathlib import Path

from tests.support import github_server
from tests.support.repository import git

REPO, NUMBER, BRANCH, AUTHOR = "acme/shop", 7, "feature", "author"
RUN_ID = 4200
TOKEN = "ghs_" + "StandIn0" * 5
ACTIONS_BOT = "github-actions[bot]"


@dataclass
class Rule:
    """Selects requests: those whose "METHOD /path" matches `pattern`, from the `nth` on, `times` times."""

    pattern: str = ""
    nth: int = 1
    times: float = 1
    seen: int = field(default=0, init=False)

    def selects(self, request):
        if not re.search(self.pattern, str(request)):
            return False
        self.seen += 1
        return self.nth <= self.seen < self.nth + self.times

    @property
    def fired(self):
        return self.seen >= self.nth


@dataclass
class Fault(Rule):
    status: int = 502
    retry_after: int | None = None  # seconds; makes the reply a secondary rate limit
    hang: float | None = None  # seconds of silence, after which the connection is dropped
    applied: bool = False  # the request takes effect although the caller sees a failure


class GitHub:
    def __init__(self, directory):
        self.repo, self.number, self.token, self.author = REPO, NUMBER, TOKEN, AUTHOR
        self.title, self.body, self.state, self.merged = "Improve the shop", "", "open", False
        self.branch, self.default_branch = BRANCH, "main"
        self.fork = None  # True, the "owner/name" of someone else's fork, or "deleted"
        self.private, self.read_only = True, False
        self.token_login = ACTIONS_BOT  # a login without "[bot]" makes the token a personal one
        self.permissions = {AUTHOR: "write"}  # everyone else can read; None answers 404
        self.comments, self.check_runs, self.statuses, self.workflow_runs, self.jobs = [], [], [], [], []
        self.requests, self.git_requests, self.violations = [], [], []
        self.faults, self.hooks = [], []
        self.closing = threading.Event()
        self._ids = itertools.count(1)
        self.bare = Path(directory) / "shop.git"
        self.bare.mkdir(parents=True)
        git(self.bare, "init", "--quiet", "--bare", "--template=", "--initial-branch", self.default_branch)
        self._server = github_server.start(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
        assert not self.violations, "Not as GitHub's OpenAPI description says:\n" + "\n".join(self.violations)

    def sha(self, ref=None):
        """The commit at `ref`; by default the head of the pull request."""
        return git(self.bare, "rev-parse", ref or self.branch)

    def fail(self, pattern="", status=502, **options):
        """Injects a Fault: `fail("POST .*/comments", applied=True)`, `fail(nth=3, hang=20)`, `fail(retry_after=1)`.

        Only patterns that begin with "git" reach git requests, which read "git fetch" and "git push".
        """
        self.faults.append(Fault(pattern, status=status, **options))
        return self.faults[-1]

    def on(self, pattern, action, **options):
        """Calls `action()` just before a request is answered, as when a person acts during a run."""
        self.hooks.append((Rule(pattern, **options), action))
        return self.hooks[-1][0]

    def add_comment(self, body, login=None):
        self.comments.append({"id": next(self._ids), "body": body, "user": self.user(login or self.token_login)})
        return self.comments[-1]

    def add_check(self, name, conclusion, *, run_id=1, sha=None, workflow="CI", started_at=None, runner_name=None):
        """A job of a workflow run, with its check run. Without a conclusion it is still running."""
        ident, sha = next(self._ids), sha or self.sha()
        page = f"{self.url}/{self.repo}/actions/runs/{run_id}/job/{ident}"
        common = {
            "id": ident,
            "name": name,
            "head_sha": sha,
            "status": "completed" if conclusion else "in_progress",
            "conclusion": conclusion,
            "started_at": started_at or f"2026-01-01T{ident // 3600:02}:{ident // 60 % 60:02}:{ident % 60:02}Z",
            "html_url": page,
        }
        app = {"id": 15368, "slug": "github-actions"}
        self.check_runs.append(common | {"details_url": page, "check_suite": {"id": run_id}, "app": app})
        check_url = f"{self.url}/repos/{self.repo}/check-runs/{ident}"
        self.jobs.append(
            common
            | {"run_id": run_id, "workflow_name": workflow, "check_run_url": check_url, "runner_name": runner_name}
        )
        if not any(run["id"] == run_id for run in self.workflow_runs):
            self.add_workflow_run(run_id, name=workflow, head_sha=sha)
        return self.check_runs[-1]

    def add_workflow_run(self, run_id, **fields):
        name = fields.get("name", "CI")
        defaults = {
            "id": run_id,
            "name": name,
            "path": f".github/workflows/{name.lower().replace(' ', '-')}.yml",
            "workflow_id": sum(name.encode()),
            "check_suite_id": run_id,
            "event": "pull_request",
            "head_branch": self.branch,
            "head_sha": self.sha(),
            "url": f"{self.url}/repos/{self.repo}/actions/runs/{run_id}",
            "html_url": f"{self.url}/{self.repo}/actions/runs/{run_id}",
            "jobs_url": f"{self.url}/repos/{self.repo}/actions/runs/{run_id}/jobs",
            "pull_requests": [],
        }
        self.workflow_runs.append(defaults | fields)
        return self.workflow_runs[-1]

    def add_status(self, context, state, *, sha=None):
        self.statuses.append((sha or self.sha(), {"id": next(self._ids), "context": context, "state": state}))
        return self.statuses[-1][1]

    @property
    def comment(self):
        """The text of the one comment that was written with the token."""
        own = [comment["body"] for comment in self.comments if comment["user"]["login"] == self.token_login]
        assert len(own) == 1, f"expected one comment, found {len(own)}"
        return own[0]

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    @property
    def head_repo(self):
        return {None: self.repo, False: self.repo, True: f"{self.author}/shop", "deleted": None}.get(
            self.fork, self.fork
        )

    def user(self, login):
        return {"login": login, "id": sum(login.encode()), "type": "Bot" if login.endswith("[bot]") else "User"}

    def repository(self, name=None):
        name = name or self.repo
        owner, short_name = name.split("/")
        return {
            "id": sum(name.encode()),
            "name": short_name,
            "full_name": name,
            "owner": self.user(owner),
            "private": self.private,
            "fork": name != self.repo,
            "default_branch": self.default_branch,
            "url": f"{self.url}/repos/{name}",
            "html_url": f"{self.url}/{name}",
            "clone_url": f"{self.url}/{name}.git",
        }

    def pull(self):
        """The pull request as a list shows it, and as an event carries it."""
        api = f"{self.url}/repos/{self.repo}"
        return {
            "id": 1000 + self.number,
            "number": self.number,
            "title": self.title,
            "body": self.body,
            "state": self.state,
            "draft": False,
            "user": self.user(self.author),
            "author_association": "CONTRIBUTOR",
            "url": f"{api}/pulls/{self.number}",
            "issue_url": f"{api}/issues/{self.number}",
            "comments_url": f"{api}/issues/{self.number}/comments",
            "html_url": f"{self.url}/{self.repo}/pull/{self.number}",
            "head": self._end(self.branch, self.head_repo),
            "base": self._end(self.default_branch, self.repo),
        }

    def _end(self, branch, repo):
        owner = repo.split("/")[0] if repo else self.author
        repository = self.repository(repo) if repo else None
        return {
            "label": f"{owner}:{branch}",
            "ref": branch,
            "sha": self.sha(branch),
            "user": self.user(owner),
            "repo": repository,
        }
