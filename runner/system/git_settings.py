"""The parts of a `.git` folder that hold credentials or run programs: cleaned for a run, and put back after it.

Later steps, checkout's own clean-up among them, run git here on the host with all of the job's rights.
"""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

_SETTINGS = ("config", "config.worktree", "commondir", "hooks")
# actions/checkout 4 and 5 store a header; 6 and 7 include a file under RUNNER_TEMP, as both do for an SSH key.
_CREDENTIAL_KEY = re.compile(r"http\..*extraheader|include(if\..*)?\.path|credential\..*|core\.sshcommand", re.I)
_USER_IN_URL = re.compile(r"(?<=://)[^/@\s]+@")


@contextlib.contextmanager
def guarded_git_settings(workspace: Path) -> Iterator[None]:
    """No process of the pull request may be alive when this is entered or left."""
    with contextlib.ExitStack() as undo:
        for git_dir in _git_dirs(workspace):
            saved = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="ptr-git-")))
            _copy_settings(git_dir, saved)
            undo.callback(_restore, git_dir, saved)
            _remove_credentials(git_dir / "config")
        yield


def _git_dirs(workspace: Path) -> list[Path]:
    """Those of every checkout in the workspace, and of their submodules."""
    found = []
    for folder, subfolders, files in os.walk(workspace):
        path = Path(folder)
        if ".git" in path.parts and {"HEAD", "config"} <= set(files):
            found.append(path)
            subfolders[:] = {"modules"} & set(subfolders)
        elif "node_modules" in subfolders:
            subfolders.remove("node_modules")
    return found


def _remove_credentials(config: Path) -> None:
    def git_config(*arguments: str) -> str:
        command = ["git", "config", "--file", str(config), *arguments]
        return os.fsdecode(subprocess.run(command, cwd="/", env={"PATH": os.defpath}, capture_output=True).stdout)

    for entry in git_config("--list", "--null").split("\0"):
        key, _, value = entry.partition("\n")
        if _CREDENTIAL_KEY.fullmatch(key):
            git_config("--unset-all", key)
        elif _USER_IN_URL.search(key):
            git_config("--remove-section", key.rpartition(".")[0])
        elif _USER_IN_URL.search(value):
            git_config("--replace-all", key, _USER_IN_URL.sub("", value))


def _restore(git_dir: Path, saved: Path) -> None:
    # A link or a `gitdir:` file on the way would lead git, and this function, to a place of the PR's choosing.
    for path in (*reversed(git_dir.parents), git_dir):
        if path.is_symlink() or not path.is_dir():
            _delete(path)
            path.mkdir()
    for name in _SETTINGS:
        _delete(git_dir / name)
    _copy_settings(saved, git_dir)


def _copy_settings(source: Path, target: Path) -> None:
    for name in _SETTINGS:
        path = source / name
        if path.is_dir() and not path.is_symlink():
            shutil.copytree(path, target / name, symlinks=True)
        elif os.path.lexists(path):
            shutil.copy2(path, target / name, follow_symlinks=False)


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
