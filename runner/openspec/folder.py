"""Where a change's documents are, and which change a name means."""

import contextlib
import fcntl
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from runner.errors import RunnerError
from runner.system.files import MAX_FILE_BYTES, inside, write_atomically
from runner.system.links import read_unlinked

CHANGES = "openspec/changes"
EXPERIENCE = "openspec/test_experience.md"
_BOM = "\ufeff"


@dataclass(frozen=True)
class Change:
    root: Path
    name: str

    @property
    def tasks(self) -> str:
        return f"{CHANGES}/{self.name}/test_tasks.md"

    @property
    def knowledge(self) -> str:
        return f"{CHANGES}/{self.name}/knowledge.md"

    @property
    def documents(self) -> tuple[str, str, str]:
        return self.tasks, self.knowledge, EXPERIENCE

    def read(self, document: str) -> str:
        """With its line endings as they are. Only the task tree has to exist."""
        return self._stored(document).removeprefix(_BOM)

    def edit(self, document: str, change: Callable[[str], str]) -> bool:
        """Reads, changes and replaces a document while other runners wait. Returns whether it changed."""
        path = self._path(document)
        try:
            with _turn(path.parent):
                stored = self._stored(document)
                old = stored.removeprefix(_BOM)
                if (new := change(old)) != old:
                    write_atomically(path, _BOM + new if stored != old else new)
        except OSError as error:
            raise RunnerError(f"Cannot write {document}: {error.strerror}.") from error
        return new != old

    def _stored(self, document: str) -> str:
        path = self._path(document)
        if not path.exists():
            if document == self.tasks:
                raise RunnerError(f"There is no {document}. Write the change's cases there.")
            return ""
        content = read_unlinked(path, MAX_FILE_BYTES + 1)
        if content is None or len(content) > MAX_FILE_BYTES:
            raise RunnerError(f"Cannot read {document}. It has to be a file of up to {MAX_FILE_BYTES // 10**6} MB.")
        try:
            return content.decode()
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise RunnerError(f"{document}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error

    def _path(self, document: str) -> Path:
        path = inside(self.root, document)
        if path is None or ".git" in path.relative_to(self.root.resolve()).parts:
            raise RunnerError(f"{document} is a link that leads out of the project's files. Make it a plain file.")
        return path


@contextlib.contextmanager
def _turn(folder: Path) -> Iterator[None]:
    """Locks the folder: the file itself is replaced, and a lock file would be litter in the user's tree."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def resolve_change(root: Path, given: str) -> Change:
    """By exact match, then by initials, then by prefix."""
    folder = root / CHANGES
    if not folder.is_dir():
        raise RunnerError(f"There is no {CHANGES} in {root}. Name the project's folder with --working-directory.")
    names = sorted(path.name for path in folder.iterdir() if path.is_dir() and not path.name.startswith("."))
    names = [name for name in names if name != "archive"]
    wanted = given.strip().removeprefix("./").removeprefix(f"{CHANGES}/").rstrip("/")
    matches = (
        [name for name in names if name == wanted]
        or [name for name in names if _initials(name) == wanted.lower()]
        or [name for name in names if wanted and name.lower().startswith(wanted.lower())]
    )
    if len(matches) == 1:
        return Change(root, matches[0])
    problem = f'Several changes match "{given}"' if matches else f'No change matches "{given}"'
    candidates = ", ".join(matches or names)
    raise RunnerError(f"{problem}. Name one of: {candidates}" if candidates else f"{problem}: {CHANGES} holds none.")


def _initials(name: str) -> str:
    return "".join(word[0] for word in re.split(r"[-_\s]+", name.lower()) if word)
