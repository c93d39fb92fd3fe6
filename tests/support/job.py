"""A project with a pull request, checked out as Actions or a person would, and the real command run on it."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import psutil

from tests.support import fork_server
from tests.support.github import RUN_ID, GitHub
from tests.support.repository import commit, git, write

PROGRAMS = Path(sys.executable).parent
_INHERITED = ("PLAYWRIGHT_BROWSERS_PATH", "RUSTUP_HOME", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")


def plan(*items):
    """A pull request's body with these items, all unticked."""
    return "\n".join(["Makes the shop better.", "", "## Test plan", *(f"- [ ] {item}" for item in items), ""])


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str
    out: Path

    @property
    def log(self):
        return self.stdout + self.stderr

    @cached_property
    def results(self):
        assert (self.out / "results.json").exists(), f"no results were written:\n{self.log}"
        return json.loads((self.out / "results.json").read_text())

    @property
    def items(self):
        return self.results["items"]

    @property
    def statuses(self):
        return [item["status"] for item in self.items]

    @property
    def reasons(self):
        return [item["reason"] for item in self.items]


@dataclass
class Running:
    process: subprocess.Popen | fork_server.Fork
    logs: Path
    out: Path

    def signal(self, number):
        self.process.send_signal(number)

    def wait(self, timeout=180):
        code = self.process.wait(timeout)
        stdout, stderr = ((self.logs / name).read_text(errors="replace") for name in ("stdout", "stderr"))
        assert not re.search(r'File ".*/runner/.*\.py", line \d+', stderr), f"the runner crashed:\n{stderr}"
        return Outcome(code, stdout, stderr, self.out)


class Job:
    """`root` is scratch space; `dir` is the checkout inside it; `author` is the clone that the PR is pushed from.

    With `forked`, commands skip their imports: see fork_server.py.
    """

    def __init__(self, root, *, forked=False):
        self.forked = forked
        self.root, self.dir, self.author = root, root / "checkout", root / "author"
        self.program = PROGRAMS / "pr-test-runner"
        self._cleanup = contextlib.ExitStack()
        (root / "home").mkdir()
        # Chromium makes a socket in TMPDIR, and pytest's paths are too long for one.
        short = self._cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        browsers = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache") / "ms-playwright"
        self.env = {
            "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(root / "home"),
            "TMPDIR": short,
            "LANG": "C.UTF-8",
            "MISE_OFFLINE": "1",
            "PLAYWRIGHT_BROWSERS_PATH": str(browsers),
        } | {name: os.environ[name] for name in _INHERITED if name in os.environ}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    @cached_property
    def github(self):
        return self._cleanup.enter_context(GitHub(self.root / "github"))

    def open(self, body, files=None, base=None, event="pull_request"):
        """Opens a pull request that adds `files` to `base`, and prepares an Actions job for `event`."""
        self.publish(body, files, base)
        return self.checkout(event)

    def clone(self, body, files=None, base=None, branch=None):
        """The same pull request, in a person's full clone that is on `branch` (by default the PR's)."""
        self.publish(body, files, base)
        git(self.root, "clone", "--quiet", "--branch", branch or self.github.branch, self.github.bare, self.dir)
        git(self.dir, "remote", "set-url", "origin", f"{self.github.url}/{self.github.repo}.git")
        self.env |= self._access()
        return self

    def local(self, files):
        """A repository that has nothing to do with GitHub."""
        git(self.root, "init", "--quiet", "--initial-branch", "main", self.dir)
        commit(self.dir, files)
        return self

    def publish(self, body, files=None, base=None):
        github = self.github
        github.body = body
        git(self.root, "init", "--quiet", "--initial-branch", github.default_branch, self.author)
        commit(self.author, {"README.md": "# Shop\n"} | (base or {}), "Start the project")
        git(self.author, "switch", "--quiet", "--force-create", github.branch)
        commit(self.author, files or {})
        git(self.author, "push", "--quiet", "--all", github.bare)

    def push(self, files, message="Change the project"):
        """The author pushes another commit, on top of whatever the branch now holds."""
        git(self.author, "pull", "--quiet", "--ff-only", self.github.bare, self.github.branch)
        sha = commit(self.author, files, message)
        git(self.author, "push", "--quiet", self.github.bare, self.github.branch)
        return sha

    def push_to_base(self, files):
        """Something else is merged after the PR's branch was cut."""
        git(self.author, "switch", "--quiet", self.github.default_branch)
        commit(self.author, files, "Merge another change")
        git(self.author, "push", "--quiet", self.github.bare, self.github.default_branch)
        git(self.author, "switch", "--quiet", self.github.branch)

    def checkout(self, event="pull_request", *, sparse=(), submodules=False, **payload):
        """What actions/checkout and the Actions runner leave for a new job; `payload` is added to the event.

        `sparse` and `submodules` are checkout's inputs. It keeps no credentials, as `persist-credentials: false` asks.
        """
        github = self.github
        is_on_merge = event in ("pull_request", "merge_group")
        ref = self._merge_ref(event) if is_on_merge else f"refs/heads/{github.default_branch}"
        if not self.dir.exists():
            git(self.root, "init", "--quiet", self.dir)
            git(self.dir, "remote", "add", "origin", f"{github.url}/{github.repo}")
        with_access = ("-c", f"url.{github.bare.as_uri()}.insteadOf={github.url}/{github.repo}")
        if sparse:
            git(github.bare, "config", "uploadpack.allowFilter", "true")
            git(self.dir, "sparse-checkout", "set", "--cone", *sparse)
        git(
            self.dir,
            *with_access,
            "fetch",
            "--quiet",
            "--depth=1",
            *["--filter=blob:none"] * bool(sparse),
            "origin",
            ref,
        )
        target = ["--detach"] if is_on_merge else ["-B", github.default_branch]
        git(self.dir, *with_access, "checkout", "--quiet", "--force", *target, git(self.dir, "rev-parse", "FETCH_HEAD"))
        if submodules:
            git(self.dir, "-c", "protocol.file.allow=always", "submodule", "update", "--init", "--force", "--depth=1")
        event_json = json.dumps(self.event(event) | payload)
        write(self.root, {"actions/event.json": event_json, "actions/output": "", "actions/summary": ""})
        self.env |= self._access() | {
            "CI": "true",
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTOR": github.author,
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(self.root / "actions/event.json"),
            "GITHUB_JOB": "test-plan",
            "GITHUB_OUTPUT": str(self.root / "actions/output"),
            "GITHUB_REF": ref,
            "GITHUB_REPOSITORY": github.repo,
            "GITHUB_RUN_ATTEMPT": "1",
            "GITHUB_RUN_ID": str(RUN_ID),
            "GITHUB_SHA": git(self.dir, "rev-parse", "HEAD"),
            "GITHUB_STEP_SUMMARY": str(self.root / "actions/summary"),
            "GITHUB_WORKFLOW": "Test plan",
            "GITHUB_WORKSPACE": str(self.dir),
        }
        return self

    def event(self, name):
        github = self.github
        payload = {"repository": github.repository(), "sender": github.user(github.author)}
        if name.startswith("pull_request"):
            return payload | {"action": "opened", "number": github.number, "pull_request": github.pull()}
        if name == "issue_comment":
            issue = {"number": github.number, "pull_request": {"url": github.pull()["url"]}}
            comment = {"body": "/test-plan", "user": payload["sender"]}
            return payload | {"action": "created", "issue": issue, "comment": comment}
        if name == "merge_group":
            group = {"head_ref": self._queue_ref(), "head_sha": git(github.bare, "rev-parse", self._queue_ref())}
            group |= {"base_ref": f"refs/heads/{github.default_branch}", "base_sha": github.sha(github.default_branch)}
            return payload | {"action": "checks_requested", "merge_group": group}
        if name == "workflow_run":
            run = {"id": RUN_ID - 1, "event": "pull_request", "head_sha": github.sha(), "head_branch": github.branch}
            run["head_repository"] = github.repository(github.head_repo)
            run["pull_requests"] = [] if github.fork else [github.pull()]  # GitHub leaves it empty for a fork
            return payload | {"action": "completed", "workflow_run": run}
        return payload

    def _access(self):
        url = self.github.url
        return {"GITHUB_TOKEN": self.github.token, "GITHUB_API_URL": url, "GITHUB_SERVER_URL": url}

    def _merge_ref(self, event):
        bare, base, head = self.github.bare, self.github.default_branch, self.github.branch
        tree = git(bare, "merge-tree", "--write-tree", base, head)
        merge = git(bare, "commit-tree", "-p", base, "-p", head, "-m", "Merge", tree)
        ref = self._queue_ref() if event == "merge_group" else f"refs/pull/{self.github.number}/merge"
        git(bare, "update-ref", ref, merge)
        return ref

    def _queue_ref(self):
        base = self.github.default_branch
        return f"refs/heads/gh-readonly-queue/{base}/pr-{self.github.number}-{self.github.sha(base)}"

    def start(self, *arguments):
        """Starts `pr-test-runner ARGUMENTS` in the checkout, and returns at once."""
        logs = Path(tempfile.mkdtemp(prefix="log-", dir=self.root))
        command = [self.program, *map(str, arguments)]
        if self.forked and not any(name.startswith("PYTHON") for name in self.env):
            process = fork_server.start(command[1:], self.dir, self.env, logs)
        else:
            with (logs / "stdout").open("w") as stdout, (logs / "stderr").open("w") as stderr:
                process = subprocess.Popen(
                    command, cwd=self.dir, env=self.env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
                )
        self._cleanup.callback(_stop, process)
        out = command[command.index("--out") + 1] if "--out" in command else "pr-test-results"
        return Running(process, logs, self.dir / out)

    def call(self, *arguments, timeout=180):
        return self.start(*arguments).wait(timeout)

    def run(self, *arguments, timeout=180):
        return self.call("run", *arguments, timeout=timeout)

    @property
    def summary(self):
        return (self.root / "actions/summary").read_text()

    @property
    def outputs(self):
        """The step's outputs, read as the Actions runner reads them."""
        entries = re.finditer(
            r"(?ms)^([\w-]+)(?:<<(\S+)\n(.*?)\n\2|=(.*?))$", (self.root / "actions/output").read_text()
        )
        return {entry[1]: entry[3] if entry[2] else entry[4] for entry in entries}


def _stop(process):
    """Ends a command that a failed test left running, with its descendants."""
    if process.poll() is None:
        for descendant in psutil.Process(process.pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                descendant.kill()
        process.kill()
        process.wait()
