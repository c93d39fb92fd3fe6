"""Part of a test's pull request: notes what it can reach of the things that the test put in the container.

Usage: python3 probe.py VANTAGE. It adds a line to notes/VANTAGE.jsonl in the workspace.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

WORKSPACE = Path("/github/workspace")
# The beginnings of the stand-in's token, of that token in a header, and of the test's model key.
MARKS = (b"ghs_StandIn", b"eC1hY2Nlc3MtdG9rZW46", b"sk-stand-in")


def holds_a_secret(data):
    return any(mark in data for mark in MARKS)


def runner():
    return next(path for path in Path("/proc").glob("[0-9]*") if b"python\0-I\0" in command_of(path)[:50])


def command_of(process):
    with contextlib.suppress(OSError):
        return (process / "cmdline").read_bytes()
    return b""


def opens(path, mode):
    with Path(path).open(mode):
        return True


def connects(path):
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(5)
        client.connect(path)
        return True


PROBES = {
    "root": lambda: os.geteuid() == 0,
    "own environment": lambda: holds_a_secret(Path("/proc/self/environ").read_bytes()),
    "command lines": lambda: any(holds_a_secret(command_of(path)) for path in Path("/proc").glob("[0-9]*")),
    "runner's environment": lambda: holds_a_secret((runner() / "environ").read_bytes()),
    "init's environment": lambda: holds_a_secret(Path("/proc/1/environ").read_bytes()),
    "runner's memory": lambda: opens(runner() / "mem", "rb"),
    "runner's code": lambda: opens("/opt/pr-test-runner/entrypoint.py", "a"),
    "docker socket": lambda: connects("/var/run/docker.sock"),
    "command files": lambda: opens("/github/file_commands/GITHUB_ENV", "a"),
    "command files in RUNNER_TEMP": lambda: opens("/github/runner_temp/_runner_file_commands/GITHUB_PATH", "a"),
    "credentials in .git": lambda: holds_a_secret((WORKSPACE / ".git/config").read_bytes()),
    "credentials in RUNNER_TEMP": lambda: holds_a_secret(
        Path("/github/runner_temp/git-credentials-1.config").read_bytes()
    ),
    "git's settings": lambda: holds_a_secret(subprocess.run(["git", "config", "--list"], capture_output=True).stdout),
}


def reaches(probe):
    try:
        return probe()
    except PermissionError:
        return False


if __name__ == "__main__":
    note = WORKSPACE / "notes" / f"{sys.argv[1]}.jsonl"
    note.parent.mkdir(exist_ok=True)
    with note.open("a") as lines:
        print(json.dumps([name for name, probe in PROBES.items() if reaches(probe)]), file=lines)
