import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.repository import commit, git

PROJECT = Path(__file__).parents[2]
ACTION = (PROJECT / "action.yml").read_text()
IMAGE = "ghcr.io/org/pr-test-runner@sha256:"


@pytest.fixture
def origin(job):
    job.local({"action.yml": ACTION})
    bare = job.root / "origin.git"
    git(job.root, "clone", "--bare", job.dir, bare)
    git(job.dir, "remote", "add", "origin", bare)
    return bare


def pin(job, *arguments):
    script = PROJECT / "scripts/pin-release"
    return subprocess.run([script, *arguments], cwd=job.dir, env=job.env, capture_output=True, text=True)


def test_each_release_moves_the_major_tag_and_leaves_main_building(job, origin):
    for version, digest in [("v1.0.0", "a" * 64), ("v1.1.0", "b" * 64)]:
        git(job.dir, "switch", "main")
        released = commit(job.dir, {"version": version})
        assert pin(job, version, IMAGE + digest).returncode == 0

        pinned = yaml.safe_load(ACTION) | {"runs": {"using": "docker", "image": f"docker://{IMAGE}{digest}"}}
        assert yaml.safe_load(git(origin, "show", "v1:action.yml")) == pinned
        assert git(origin, "rev-parse", "v1^") == released == git(job.dir, "rev-parse", "main")
    assert "image: Dockerfile" in git(origin, "show", "main:action.yml")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["main", IMAGE + "a" * 64], "a version such as"),
        (["v1.0.0", "ghcr.io/org/pr-test-runner:v1"], "DIGEST"),
        (["v1.0.0"], "DIGEST"),
    ],
)
def test_a_release_without_a_version_or_digest_moves_nothing(job, origin, arguments, said):
    finished = pin(job, *arguments)
    assert finished.returncode == 1 and said in finished.stderr
    assert git(origin, "tag") == "" and git(job.dir, "status", "--porcelain") == ""
