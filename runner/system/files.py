"""Reading and writing where the code under test may have planted links."""

import io
import os
import tempfile
from pathlib import Path

from runner.errors import RunnerError
from runner.system.links import read_unlinked

MAX_FILE_BYTES = 5_000_000


def inside(root: Path, path: str | Path) -> Path | None:
    """The real path, unless it leads out of `root`."""
    try:
        real = (root / path).resolve()
    except (OSError, RuntimeError, ValueError):
        return None
    return real if real.is_relative_to(root.resolve()) else None


def read_inside(root: Path, path: str | Path) -> str | None:
    """The text of a file of the checkout; None if it is missing, outside, or too large to be source."""
    # Detection asks for many files that are not there, and to resolve a path takes a call for each of its parts.
    real = inside(root, path) if os.path.lexists(root / path) else None
    return read_real(real) if real else None


def read_real(real: Path) -> str | None:
    """As `read_inside`, for a path whose folder is resolved already. None for a link."""
    content = read_unlinked(real, MAX_FILE_BYTES + 1)
    if content is None or len(content) > MAX_FILE_BYTES:
        return None
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", errors="replace").read()


def read_document(path: Path) -> str:
    """A file that the user named, with its line endings as they are."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise RunnerError(f"{path} is larger than {MAX_FILE_BYTES // 1_000_000} MB, which is the limit.")
        return decode_document(path.read_bytes(), str(path))
    except OSError as error:
        raise RunnerError(f"Cannot read {path}: {error.strerror}.") from error


def decode_document(content: bytes, name: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise RunnerError(f"{name}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replaces the file in one step, keeping its mode and owner. A link at `path` is replaced, not followed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    exists = path.is_file() and not path.is_symlink()
    like = (path if exists else path.parent).stat()
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name[:50]}.", delete=False) as draft:
        draft.write(content.encode(errors="replace") if isinstance(content, str) else content)
        os.fchmod(draft.fileno(), like.st_mode & 0o777 if exists else 0o644)
        if os.geteuid() == 0:
            os.fchown(draft.fileno(), like.st_uid, like.st_gid)
    Path(draft.name).replace(path)
