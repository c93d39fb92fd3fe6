"""Whether the project's sources have changed since the runner last built it."""

import contextlib
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from runner.system.files import read_inside

STAMP = "last-build.json"
_NOT_SOURCE = ("tests/", "openspec/", "test-results/", "playwright-report/")


def is_built(root: Path, files: Iterable[str], out: Path) -> bool:
    """Not if something that was there after the build, such as `dist`, is gone. A fresh checkout never is."""
    with contextlib.suppress(ValueError, KeyError, TypeError):
        stamp = json.loads(read_inside(out, STAMP) or "")
        return stamp["sources"] == _fingerprint(root, files, out) and all((root / n).exists() for n in stamp["entries"])
    return False


def stamp(root: Path, files: Iterable[str], out: Path) -> str:
    entries = sorted(path.name for path in root.iterdir())
    return json.dumps({"schema": 1, "sources": _fingerprint(root, files, out), "entries": entries})


def _fingerprint(root: Path, files: Iterable[str], out: Path) -> str:
    """By time and not by content: a file that was changed and changed back may have been built in between."""
    digest = hashlib.sha256()
    for file in files:
        if not file.startswith(_NOT_SOURCE) and not (root / file).is_relative_to(out):
            with contextlib.suppress(OSError):
                status = (root / file).lstat()
                digest.update(repr((file, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()
