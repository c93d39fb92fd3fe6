import os
import sys

import pytest

from runner.system.links import read_unlinked, rewrite_unlinked
from tests.support.repository import write


@pytest.fixture
def folder(tmp_path):
    write(tmp_path, {"real/file": "content"})
    (tmp_path / "file-link").symlink_to("real/file")
    (tmp_path / "folder-link").symlink_to("real")
    os.mkfifo(tmp_path / "pipe")
    return tmp_path.resolve()


@pytest.mark.parametrize("limit", [4, 65_536, 100_000, 1_000_000])
def test_a_regular_file_is_read_up_to_the_limit(folder, limit):
    content = os.urandom(200_000)
    write(folder, {"real/file": content})
    assert read_unlinked(folder / "real/file", limit) == content[:limit]


def test_a_regular_file_is_rewritten(folder):
    assert rewrite_unlinked(folder / "real/file", b"new")
    assert (folder / "real/file").read_text() == "new"


@pytest.mark.skipif(sys.platform != "linux", reason="only the container relies on it")
@pytest.mark.parametrize("name", ["file-link", "folder-link/file", "pipe", "real", "missing"])
def test_anything_else_is_neither_read_nor_written(folder, name):
    assert read_unlinked(folder / name, 100) is None
    assert not rewrite_unlinked(folder / name, b"new")
    assert (folder / "real/file").read_text() == "content"
