"""Reading, as root, a file that running code under test could replace with a link to one of root's secrets."""

import os
import stat
from pathlib import Path


def read_unlinked(path: Path, limit: int) -> bytes | None:
    """The first `limit` bytes of the regular file at this real path; None if there is none, or a link leads there.

    A check before opening could be outrun, so Linux is asked afterwards which file was opened.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        opened = Path(f"/proc/self/fd/{descriptor}")
        if not stat.S_ISREG(os.fstat(descriptor).st_mode) or (opened.is_symlink() and opened.readlink() != path):
            return None
        with os.fdopen(descriptor, "rb", closefd=False) as file:
            return file.read(limit)
    finally:
        os.close(descriptor)
