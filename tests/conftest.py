import gc

import pytest

gc.set_threshold(50_000)  # As the command does: most objects are made by imports, and last.
pytest.register_assert_rewrite("tests.support")

from tests.support.job import Job  # noqa: E402 - assertions are rewritten only in modules imported later


@pytest.fixture
def job(tmp_path):
    """A checkout, and the real command to run in it."""
    with Job(tmp_path, forked=True) as job:
        yield job


@pytest.fixture
def github(job):
    """The job's stand-in for GitHub. The test fails if a request or reply breaks GitHub's OpenAPI description."""
    return job.github
