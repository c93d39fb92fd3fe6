"""Real git repositories and files for tests."""

import os
import socket
import subprocess
import textwrap
from pathlib import Path

CONFIG = ".github/pr-test-runner.yml"
_WITHOUT_PERSONAL_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_SYSTEM": os.devnull,
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.com",
}


def git(directory, *arguments):
    """Runs git, and returns what it printed."""
    command = ["git", "-c", "safe.directory=*", "-c", "gc.auto=0", *map(str, arguments)]
    environment = os.environ | _WITHOUT_PERSONAL_SETTINGS
    finished = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True, errors="replace")
    assert finished.returncode == 0, f"{command} failed:\n{finished.stderr}"
    return finished.stdout.strip()


def write(directory, files):
    """Writes {path: content}. Text is dedented, and executable if it has a shebang; None deletes the file."""
    for name, content in files.items():
        path = Path(directory, name)
        if content is None:
            path.unlink()
            continue
        data = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        if data.startswith(b"#!"):
            path.chmod(0o755)


def commit(directory, files, message="Change the project"):
    """Writes and commits files, and returns the commit's id."""
    write(directory, files)
    git(directory, "add", "--all")
    git(directory, "commit", "--quiet", "--allow-empty", "--message", message)
    return git(directory, "rev-parse", "HEAD")


def backed_up(directory, path):
    """The contents that the file has in the runner's backups of what it undid."""
    refs = git(directory, "for-each-ref", "--format=%(refname)", "refs/pr-test-runner-undone").split()
    shown = (
        subprocess.run(["git", "cat-file", "blob", f"{ref}:{path}"], cwd=directory, capture_output=True) for ref in refs
    )
    return [done.stdout for done in shown if done.returncode == 0]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
