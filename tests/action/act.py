"""Runs an example workflow under act, with the built image as the action and stand-ins for GitHub's own actions."""

import json
import os
import re
import subprocess
from pathlib import Path

from tests.action.step import IMAGE, PROJECT
from tests.support.repository import write

STAND_INS = Path(__file__).with_name("actions")


class Act:
    def __init__(self, job, engine):
        self.job, self.engine = job, engine
        self.artifacts = job.root / "artifacts"
        self.artifacts.mkdir()
        released = (PROJECT / "action.yml").read_text().replace("image: Dockerfile", f"image: docker://{IMAGE}")
        write(job.root, {"action/action.yml": released})

    def run(self, example, event, *, succeeds=True, **payload):
        """Fires `event` at examples/workflows/EXAMPLE.yml, and returns the log."""
        job = self.job.checkout(event, **payload)
        text = (PROJECT / f"examples/workflows/{example}.yml").read_text()
        # act names containers after the workflow, and tests run side by side.
        write(job.root, {"workflow.yml": re.sub(r"(?m)^name: ", f"name: {os.getpid()} ", text)})
        actions = {use: STAND_INS / name for use, name in re.findall(r"uses: (actions/([\w-]+)@\w+)", text)}
        actions["org/pr-test-runner@v1"] = job.root / "action"
        names = ("GITHUB_API_URL", "GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_REF", "GITHUB_RUN_ID")
        command = [
            *("act", event, "--workflows", job.root / "workflow.yml", "--eventpath", job.env["GITHUB_EVENT_PATH"]),
            *("--platform", f"ubuntu-latest={IMAGE}", "--secret", f"GITHUB_TOKEN={job.github.token}"),
            *("--container-daemon-socket", "-", "--container-options", f"--volume {self.artifacts}:/artifacts"),
            *("--pull=false", "--action-offline-mode", "--no-skip-checkout", "--no-cache-server", "--rm", "--json"),
            *(f"--env={name}={job.env[name]}" for name in names),
            *(f"--local-repository={use}={folder}" for use, folder in actions.items()),
        ]
        environment = {"PATH": job.env["PATH"], "HOME": job.env["HOME"], "DOCKER_HOST": self.engine}
        environment["ACT_DISABLE_VERSION_CHECK"] = "1"
        finished = subprocess.run(
            command, cwd=job.dir, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=1200
        )
        log = "\n".join(map(_message, finished.stdout.decode().splitlines()))
        assert (finished.returncode == 0) == succeeds, log
        return log


def _message(line):
    return json.loads(line)["msg"].rstrip() if line.startswith("{") else line
