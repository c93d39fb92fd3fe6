"""Whether a server that was already running is sure to serve this checkout as it is now."""

import contextlib
from pathlib import Path

import psutil

from runner.project.detect.facts import Project
from runner.project.detect.frameworks import framework_of
from runner.project.detect.scripts import Call
from runner.system import ports


def serves_checkout(process: psutil.Process, project: Project) -> bool:
    """It was started here, after the checkout last moved and, unless it reloads, after the last edit."""
    try:
        if not ports.works_in(process, project.root):
            return False
        files = [] if _reloads(process) else [project.root / file for file in project.files]
        return process.create_time() > max(map(_changed, [*_head_files(project.root), *files]), default=0)
    except psutil.Error:
        return False


def _reloads(process: psutil.Process) -> bool:
    lines = (" ".join(each.cmdline()).split() for each in (process, process.parent()) if each)
    frameworks = (framework_of(Call(tuple(words), "")) for words in lines if words)
    return any(framework and framework.reloads for framework in frameworks)


def _head_files(root: Path) -> list[Path]:
    """Git touches one of these whenever the checkout moves. In a linked worktree, `.git` names their folder."""
    for folder in (root, *root.parents):
        git = folder / ".git"
        if git.is_file():
            git = folder / git.read_text(errors="replace").removeprefix("gitdir:").strip()
        if git.is_dir():
            return [git / "HEAD", git / "logs/HEAD"]
    return []


def _changed(path: Path) -> float:
    with contextlib.suppress(OSError):
        return path.lstat().st_mtime
    return 0
