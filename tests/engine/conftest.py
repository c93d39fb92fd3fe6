import pytest

from tests.browser.harness import open_rig


@pytest.fixture(scope="package")
def shared_rig(tmp_path_factory):
    with open_rig(tmp_path_factory.mktemp("app")) as rig:
        yield rig


@pytest.fixture
def rig(shared_rig):
    shared_rig.app.pages.clear()
    shared_rig.app.requests.clear()
    return shared_rig
