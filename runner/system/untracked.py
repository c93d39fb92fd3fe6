"""Files of a checkout that its commit does not hold: found, and moved out of the way while the commit is tested."""

import contextlib
import logging
import os
import shutil
from collections.abc import AsyncIterator, Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from runner.errors import RunnerError
from runner.system.git import Git, listed

log = logging.getLogger(__name__)

_DEPENDENCIES = "node_modules .venv venv vendor .bundle .yarn .pnp.* .pnpm-store .tox .husky .terraform *.egg-info"
_SETTINGS = ".env .env.* *.env .envrc .dev.vars .flaskenv .secrets .npmrc *.local.toml gha-creds-*.json"
_OF_TOOLS = "__pycache__ .*cache *.log *.swp .DS_Store .idea .vscode .claude .cursor .direnv .wicked-testing"
_INCIDENTAL = f"{_SETTINGS} {_OF_TOOLS} pr-test-results"
_ASIDE = "pr-test-runner-aside"


async def untracked(git: Git, *, ignored_too: bool, but: Collection[Path] = ()) -> list[str]:
    """Files and whole folders, less other repositories and the paths `but`."""
    options = ("--others", "--directory", "--no-empty-directory", *([] if ignored_too else ["--exclude-standard"]))
    waiting, found = [git.root / name for name in await git.paths("ls-files", *options)], []
    while waiting:
        path = waiting.pop()
        if path in but or os.path.lexists(path / ".git"):
            continue
        if not path.is_symlink() and any(other.is_relative_to(path) for other in but):
            waiting += path.iterdir()
        else:
            found.append(path.relative_to(git.root).as_posix())
    return sorted(found)


def is_content(path: Path) -> bool:
    """Whether it may be a source file or a build, and so could pass for a part of the commit."""
    is_incidental = _is_named(path, _INCIDENTAL) and not _is_named(path, "*.example *.sample *.template")
    return not (is_incidental or is_dependency(path))


def may_be_apps(path: Path) -> bool:
    """Whether it may be the app's settings, data or build, and not what a package manager, cache or editor keeps."""
    return not (_is_named(path, _OF_TOOLS) or is_dependency(path))


def is_dependency(path: Path) -> bool:
    """Whether a package manager made it, from a manifest."""
    return _is_named(path, _DEPENDENCIES) or os.path.lexists(path / "pyvenv.cfg")


@contextlib.asynccontextmanager
async def set_aside(git: Git, paths: Sequence[str], *, disposable: bool = False) -> AsyncIterator[None]:
    """Moves them into the git folder, where no tool finds them and `git clean` spares them, and back afterwards.

    If something else has taken a path meanwhile, the old file stays there, unless it is `disposable`.
    """
    if not paths:
        yield
        return
    folder = await _aside(git) / str(os.getpid())
    log.info("Setting aside %s, which the commit does not hold. Until the run ends, see %s", listed(paths), folder)
    try:
        try:
            for path in paths:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(git.root / path, folder / path)
        except OSError as error:
            raise RunnerError(f"Cannot set an untracked file aside: {error}. Commit it, or ignore it.") from error
        yield
    finally:
        git.processes.end_all()  # In the container, none may swap a folder for a link while root moves files into it.
        if folder.is_dir() and folder.resolve() == folder:
            _move_back(folder, git.root)
            if disposable:
                shutil.rmtree(folder, ignore_errors=True)
            elif folder.exists():
                log.warning("Other files have taken the place of some that were set aside. Those are in %s", folder)


async def put_back_after_crash(git: Git) -> None:
    """What a run that was killed had set aside."""
    for folder in (await _aside(git)).glob("[0-9]*"):
        import psutil

        if folder.name.isdigit() and (int(folder.name) == os.getpid() or not psutil.pid_exists(int(folder.name))):
            _move_back(folder, git.root)
            if folder.exists():
                log.warning("An earlier run set files aside whose place is taken now. They are in %s", folder)
                folder.rename(folder.with_name(f"left-{folder.name}-{folder.stat().st_mtime_ns}"))


async def _aside(git: Git) -> Path:
    return Path(await git("rev-parse", "--absolute-git-dir")).resolve() / _ASIDE


def _move_back(source: Path, target: Path) -> None:
    for path in list(source.iterdir()):
        place = target / path.name
        if not os.path.lexists(place):
            shutil.move(path, place)
        elif all(folder.is_dir() and not folder.is_symlink() for folder in (path, place)):
            _move_back(path, place)
    with contextlib.suppress(OSError):  # It is not empty.
        source.rmdir()


def _is_named(path: Path, patterns: str) -> bool:
    return any(fnmatchcase(path.name, pattern) for pattern in patterns.split())
