"""The package, installed away from this checkout, carries all that it needs."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.job import plan
from tests.support.repository import commit, git

PROJECT = Path(__file__).parents[2]
UV = shutil.which("uv") or PROJECT / ".tools/bin/uv"


def uv(*arguments):
    subprocess.run([UV, "--quiet", *map(str, arguments)], check=True)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository with the files of the working tree, committed or not."""
    copy = tmp_path_factory.mktemp("source")
    for name in ("runner", "templates"):
        shutil.copytree(PROJECT / name, copy / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(PROJECT / name, copy)
    git(copy, "init", "--quiet")
    commit(copy, {})
    return copy


def as_wheel(source, scratch):
    uv("build", "--wheel", "--out-dir", scratch / "dist", source)
    return next((scratch / "dist").glob("*.whl"))


def as_git_url(source, scratch):
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("requirement", [as_wheel, as_git_url])
def test_an_installed_copy_runs_a_plan(job, source, requirement):
    environment = job.root / "environment"
    uv("venv", "--python", sys.executable, environment)
    uv("pip", "install", "--python", environment, "--no-deps", requirement(source, job.root))
    # Lends it the dependencies. Python reads no .pth file in a folder added so, which keeps this checkout out.
    packages = next(environment.glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    job.program, job.forked = environment / "bin/pr-test-runner", False

    job.local({"plan.md": plan("`./check.sh` passes"), "check.sh": "#!/bin/sh\n"})
    outcome = job.run("--plan", "plan.md")
    assert outcome.statuses == ["pass"]
    assert "check.sh" in (outcome.out / "report.html").read_text()
    assert job.call("init").code == 0
    assert not (packages / "templates").exists()
