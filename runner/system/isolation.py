"""In the container: lends the workspace to an unprivileged user, hides the job's credentials, and undoes both."""

import contextlib
import os
import pwd
import signal
import stat
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from runner.errors import RunnerError
from runner.system.git_settings import guarded_git_settings
from runner.system.processes import Account, kill_processes_of

USER_VARIABLE = "PR_TEST_RUNNER_USER"
_COMMAND_FILES = ("GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STATE", "GITHUB_STEP_SUMMARY")
_DOCKER_SOCKET = Path("/var/run/docker.sock")


@contextlib.contextmanager
def isolated(environ: Mapping[str, str], uploads: Sequence[Path] = ()) -> Iterator[Account | None]:
    """Yields the account for everything that the pull request controls; None outside the container.

    `uploads` are the folders that later steps send elsewhere, as an artifact or a cache.
    """
    name = environ.get(USER_VARIABLE)
    if not name or os.geteuid() != 0:
        yield None
        return
    account = _account(name)
    workspace = Path(environ.get("GITHUB_WORKSPACE") or Path.cwd()).resolve()
    if workspace == workspace.parent or not workspace.is_dir():
        raise RunnerError("The container has no workspace. Mount the project, and name it with `--workdir`.")
    undo = contextlib.ExitStack()
    try:
        for path in _private_paths(environ, needed=[workspace, account.home, Path(tempfile.gettempdir())]):
            undo.enter_context(_closed(path, account))
        undo.enter_context(_owner_kept(workspace, account))
        undo.enter_context(guarded_git_settings(workspace))
        for folder in uploads:
            undo.callback(_remove_links, folder.absolute(), workspace)
        undo.callback(kill_processes_of, account)
        for uid in {0, workspace.stat().st_uid}:
            _chown(workspace, uid, str(account.uid))
        yield account
    finally:
        with _uninterrupted():
            undo.close()


def _account(name: str) -> Account:
    try:
        entry = pwd.getpwnam(name)
    except KeyError:
        raise RunnerError(f"{USER_VARIABLE} names `{name}`, but the image has no such user. Do not set it.") from None
    if entry.pw_uid == 0:
        raise RunnerError(f"{USER_VARIABLE} must name an unprivileged user. Do not set it.")
    return Account(name, entry.pw_uid, entry.pw_gid, Path(entry.pw_dir))


def _private_paths(environ: Mapping[str, str], needed: Sequence[Path]) -> set[Path]:
    """What holds credentials or steers later steps. A folder stays open if something `needed` lies in it."""
    files = [Path(environ[name]) for name in _COMMAND_FILES if environ.get(name)]
    folders = [Path(environ[name]) for name in ("RUNNER_TEMP", "HOME") if environ.get(name)]
    # The socket is the host's own file, but the folder around it belongs to the container.
    folders += [path.parent for path in (*files, _DOCKER_SOCKET)]
    real = {path.resolve() for path in (*files, *folders) if path.is_file() or path.is_dir()}
    return {path for path in real if not any(other.is_relative_to(path) for other in needed)}


@contextlib.contextmanager
def _closed(path: Path, account: Account) -> Iterator[None]:
    """Only the rights of "others" are taken away, so the host loses nothing if the container is killed."""
    before = path.stat()
    if before.st_uid == account.uid or before.st_gid == account.gid:
        raise RunnerError(f"{path} cannot be hidden from id {account.uid}, which owns it. Run the job as another user.")
    path.chmod(stat.S_IMODE(before.st_mode) & ~stat.S_IRWXO)
    try:
        yield
    finally:
        if before.st_uid != 0:
            _chown(path, 0, f"{before.st_uid}:{before.st_gid}")
        path.chmod(stat.S_IMODE(before.st_mode))


@contextlib.contextmanager
def _owner_kept(workspace: Path, account: Account) -> Iterator[None]:
    before = workspace.stat()
    try:
        yield
    finally:
        for uid in (0, account.uid):
            _chown(workspace, uid, f"{before.st_uid}:{before.st_gid}")
        workspace.chmod(stat.S_IMODE(before.st_mode))


def _chown(top: Path, from_uid: int, owner: str) -> None:
    """Files of third users, such as a database's volume, stay theirs. Links are not followed."""
    command = ["/bin/chown", "--recursive", "--no-dereference", "--silent", f"--from={from_uid}", owner, str(top)]
    subprocess.run(command, env={}, check=False)  # a file on a read-only mount is no reason to stop


def _remove_links(folder: Path, workspace: Path) -> None:
    """An upload follows links, on the host and with the job's rights."""
    for path in (*reversed(folder.parents), folder):
        if path.is_relative_to(workspace) and path.is_symlink():
            path.unlink()
    if folder.is_dir() and folder.is_relative_to(workspace) and folder != workspace:
        subprocess.run(["/usr/bin/find", str(folder), "-type", "l", "-delete"], env={}, check=False)


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """A cancelled job is signalled twice, and the second signal must not leave the workspace half returned."""
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
