"""Tells the redactor what a checkout keeps private, in `.env` files, and what it says in public, in tracked files."""

import io
from pathlib import Path

from runner.system.files import MAX_FILE_BYTES, read_inside
from runner.system.git import Git, find_repository
from runner.system.links import read_unlinked
from runner.system.processes import Processes

_NAMES = (".env", ".env.*", "*.env", ".envrc", ".dev.vars", ".flaskenv", ".secrets")


async def learn_secrets(processes: Processes, folder: Path) -> None:
    """Call it again after anything that may have written a `.env` file."""
    redactor = processes.redactor
    if git := await find_repository(processes, folder):
        wanted = (f":(glob)**/{name}" for name in _NAMES)
        untracked = await git.paths("ls-files", "--others", "-x", "node_modules", "-x", ".venv", "--", *wanted)
        paths = [git.root / path for path in untracked]
    else:
        paths = [path for name in _NAMES for path in folder.glob(name)]
    for path in paths:
        from dotenv import dotenv_values

        text = _read(git, path)
        for interpolate in (False, True) if "${" in text else (False,):
            variables = dotenv_values(stream=io.StringIO(text), interpolate=interpolate)
            redactor.add_environment(variables, is_private=True)
    if git and (private := [value for value in redactor.private_values if "\n" not in value]):
        search = ("grep", "--no-color", "--no-line-number", "--no-column", "-I", "-F", "-w", "-o", "-h", "-f", "-")
        found = await git.attempt(*search, stdin="\n".join(private).encode(errors="replace"))
        redactor.add_public("\n".join(set(found.stdout.data.decode(errors="replace").splitlines())))


def _read(git: Git | None, path: Path) -> str:
    """People link one `.env` into several checkouts. In the container, root must not follow such a link."""
    if git and git.processes.account:
        return read_inside(git.root, path) or ""
    return (read_unlinked(path.resolve(), MAX_FILE_BYTES) or b"").decode("utf-8-sig", errors="replace")
