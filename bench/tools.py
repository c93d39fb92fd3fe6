"""What both benchmarks need from the machine: a cache of installed packages, Chromium and scratch space."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from filelock import FileLock

CACHE = Path(os.environ.get("PR_TEST_RUNNER_BENCH_CACHE") or Path.home() / ".cache/pr-test-runner-bench")


def call(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise click.ClickException(f"`{' '.join(map(str, command))}` failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def installed(pins: str, install: Callable[[Path], None]) -> Path:
    """The folder that `install` filled for these pinned versions, made on first use."""
    folder = CACHE / "packages" / hashlib.sha256(pins.encode()).hexdigest()[:12]
    finished = folder / ".installed"
    with FileLock(folder.with_suffix(".lock")):
        if not finished.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            install(folder)
            finished.touch()
    return folder


def npm_packages(manifest: Path) -> Path:
    """A folder whose node_modules holds what the package.json asks for."""

    def install(folder: Path) -> None:
        shutil.copy(manifest, folder)
        call("npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", cwd=folder)

    return installed(manifest.read_text(), install)


def link_node_modules(packages: Path, project: Path) -> None:
    """Hard links cost no time, and unlike a symlink they keep each project's build caches apart."""
    shutil.copytree(packages / "node_modules", project / "node_modules", symlinks=True, copy_function=os.link)


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder with a meaningless name, on the same file system as the packages."""
    (CACHE / "work").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE / "work", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def chromium() -> str | None:
    """The system's Chromium, or None for the one that Playwright installed."""
    return shutil.which("chromium-headless-shell") or shutil.which("chromium")
