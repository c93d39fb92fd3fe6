import pytest

from tests.browser.harness import open_rig

ENVIRON = {
    "QA_EMAIL": "qa@example.com",
    "QA_PASSWORD": "c0rrect-h0rse-9",
    "ADMIN_EMAIL": "boss@example.com",
    "WRONG_PASSWORD": "n0t-the-0ne",
    "STRANGER_EMAIL": "who@example.com",
    "SERVICE_TOKEN": "s3rvice-t0ken-value",
}


@pytest.fixture(scope="package")
def shared_rig(tmp_path_factory):
    with open_rig(tmp_path_factory.mktemp("app"), ENVIRON) as rig:
        rig.session.workspace.processes.redactor.add(ENVIRON["SERVICE_TOKEN"])
        yield rig


@pytest.fixture
def rig(shared_rig):
    shared_rig.app.pages.clear()
    shared_rig.app.requests.clear()
    shared_rig.session.changed_data.clear()
    shared_rig.configure()
    return shared_rig
