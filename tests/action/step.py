"""Starts the image with the mounts, variables and owners that the Actions runner gives a container action."""

import base64
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

from tests.support.job import Running
from tests.support.repository import git, write

PROJECT = Path(__file__).parents[2]
IMAGE = "localhost/pr-test-runner:test"
HOST_USER = 1001
COMMAND_FILES = ("GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STATE", "GITHUB_STEP_SUMMARY")


class Step:
    def __init__(self, job):
        self.job, self.temp = job, job.root / "runner_temp"
        self.name = f"pr-test-runner-{uuid.uuid4().hex}"
        write(self.temp, {f"_runner_file_commands/{name}": "" for name in COMMAND_FILES})
        (self.temp / "_github_home").mkdir()
        # Stands in for Docker's socket. Nothing is behind it, and anyone may connect, as on a careless host.
        self.socket_path = Path(tempfile.mkdtemp(dir=job.env["TMPDIR"]), "docker.sock")
        self.socket = socket.create_server(str(self.socket_path), family=socket.AF_UNIX)
        self.socket_path.chmod(0o666)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()
        subprocess.run(["podman", "rm", "--force", "--ignore", "--time=0", self.name], capture_output=True)

    def store_credentials(self):
        """Leaves the token where every version of actions/checkout does when `persist-credentials` is on."""
        github, stored = self.job.github, "git-credentials-1.config"
        key = f"http.{github.url}/.extraheader"
        header = "AUTHORIZATION: basic " + base64.b64encode(f"x-access-token:{github.token}".encode()).decode()
        git(self.job.dir, "config", key, header)
        git(self.job.dir, "config", "--file", self.temp / stored, key, header)
        git(self.job.dir, "config", "includeIf.gitdir:/github/workspace/.git.path", f"/github/runner_temp/{stored}")

    def command_file(self, name):
        return (self.temp / "_runner_file_commands" / name).read_text()

    def start(self, inputs=None, env=None):
        job = self.job
        (self.temp / "_github_workflow").mkdir(exist_ok=True)
        shutil.copy(job.env["GITHUB_EVENT_PATH"], self.temp / "_github_workflow/event.json")
        subprocess.run(["chown", "-hR", f"{HOST_USER}:{HOST_USER}", job.dir, self.temp], check=True)
        mounts = {
            self.socket_path: "/var/run/docker.sock",
            self.temp: "/github/runner_temp",
            self.temp / "_github_home": "/github/home",
            self.temp / "_github_workflow": "/github/workflow",
            self.temp / "_runner_file_commands": "/github/file_commands",
            job.dir: "/github/workspace",
        }
        command = ["podman", "run", "--rm", "--name", self.name, "--workdir", "/github/workspace"]
        command += [f"--volume={source}:{target}" for source, target in mounts.items()]
        command += [f"--env={name}={value}" for name, value in (self._variables(inputs or {}) | (env or {})).items()]
        logs = Path(tempfile.mkdtemp(prefix="log-", dir=job.root))
        with (logs / "stdout").open("w") as stdout, (logs / "stderr").open("w") as stderr:
            process = subprocess.Popen([*command, IMAGE], stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
        return Running(process, logs, job.dir / "pr-test-results")

    def run(self, inputs=None, env=None):
        return self.start(inputs, env).wait()

    def _variables(self, inputs):
        standard = {name: value for name, value in self.job.env.items() if name.startswith("GITHUB_")}
        inputs = {"github-token": standard.pop("GITHUB_TOKEN")} | inputs
        return {
            **standard,
            **{name: f"/github/file_commands/{name}" for name in COMMAND_FILES},
            **{f"INPUT_{name.upper()}": value for name, value in inputs.items()},
            "CI": "true",
            "HOME": "/github/home",
            "RUNNER_TEMP": "/github/runner_temp",
            "GITHUB_WORKSPACE": "/github/workspace",
            "GITHUB_EVENT_PATH": "/github/workflow/event.json",
        }

    def foreign_files(self):
        """What the host's user would be unable to clean up."""
        paths = [path for top in (self.job.dir, self.temp) for path in (top, *top.rglob("*"))]
        return [path for path in paths if (os.lstat(path).st_uid, os.lstat(path).st_gid) != (HOST_USER, HOST_USER)]
