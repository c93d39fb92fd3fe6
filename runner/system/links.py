"""Using, as root, a file that running code under test could replace with a link to one of root's own."""

import os
import stat
from pathlib import Path

_USUAL_BYTES = 65_536


def read_unlinked(path: Path, limit: int) -> bytes | None:
    """The first `limit` bytes of the regular file at this real path; None if there is none, or a link leads there."""
    if (descriptor := _open(path, os.O_RDONLY)) is None:
        return None
    with os.fdopen(descriptor, "rb") as file:
        start = file.read(min(limit, _USUAL_BYTES))  # Room for all that is asked for is allocated at once.
        return start + file.read(limit - len(start)) if len(start) == _USUAL_BYTES else start


def rewrite_unlinked(path: Path, content: bytes) -> bool:
    """Replaces the content of such a file. Returns whether it could."""
    if (descriptor := _open(path, os.O_WRONLY)) is None:
        return False
    with os.fdopen(descriptor, "wb") as file:
        file.write(content)
        file.truncate()
    return True


def _open(path: Path, access: int) -> int | None:
    """A check before opening could be outrun, so Linux is asked afterwards which file was opened."""
    try:
        descriptor = os.open(path, access | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    opened = Path(f"/proc/self/fd/{descriptor}")
    if stat.S_ISREG(os.fstat(descriptor).st_mode) and (not opened.is_symlink() or opened.readlink() == path):
        return descriptor
    os.close(descriptor)
    return None
