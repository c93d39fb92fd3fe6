import gc
import os
import sys

import pytest
from xdist.scheduler import LoadFileScheduling

gc.set_threshold(50_000)  # As the command does: most objects are made by imports, and last.
# Where PYTHONDONTWRITEBYTECODE is set, every worker would compile every module. Root's files would litter a checkout.
sys.dont_write_bytecode &= "SUDO_UID" in os.environ
pytest.register_assert_rewrite("tests.support")

from tests.support.job import Job  # noqa: E402 - assertions are rewritten only in modules imported later


class _ByFixtures(LoadFileScheduling):
    """By file, but a folder whose files share a Chromium or the model's libraries stays with one worker."""

    def _split_scope(self, nodeid):
        folder = nodeid.partition("::")[0].rpartition("/")[0]
        return folder if folder in ("tests/agent", "tests/engine") else super()._split_scope(nodeid)


def pytest_xdist_make_scheduler(config, log):
    return _ByFixtures(config, log) if config.getvalue("dist") == "loadfile" else None


@pytest.fixture
def job(tmp_path):
    """A checkout, and the real command to run in it."""
    with Job(tmp_path, forked=True) as job:
        yield job


@pytest.fixture
def github(job):
    """The job's stand-in for GitHub. The test fails if a request or reply breaks GitHub's OpenAPI description."""
    return job.github
