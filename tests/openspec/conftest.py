import pytest


@pytest.fixture
def job(job):
    """The projects' own pytest starts in half the time without the plugins that this one has."""
    job.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    return job
