"""Git in a checkout. It runs as any other child, because the checkout's config and hooks can run programs."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from runner.errors import RunnerError
from runner.system.processes import Completed, Processes

_TIMEOUT = 300
_OUTPUT_LIMIT = 256 * 1024 * 1024


class GitError(RunnerError):
    pass


@dataclass(frozen=True)
class Git:
    processes: Processes
    root: Path
    env: Mapping[str, str] = field(default_factory=dict)
    trusted: bool = False

    async def attempt(self, *args: str | Path, stdin: bytes = b"") -> Completed:
        try:
            return await self.processes.run(
                ["git", "-c", "core.quotePath=false", *args],
                cwd=self.root,
                env={"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", **self.env},
                stdin=stdin,
                timeout=_TIMEOUT,
                limit=_OUTPUT_LIMIT,
                trusted=self.trusted,
            )
        except OSError as error:
            raise GitError(f"Cannot run git in {self.root}: {error}") from error

    async def data(self, *args: str | Path, stdin: bytes = b"") -> bytes:
        done = await self.attempt(*args, stdin=stdin)
        if not done.ok:
            raise GitError(f"git {args[0]} failed in {self.root}: {done.stderr.last_lines()}")
        return done.stdout.data

    async def __call__(self, *args: str | Path, stdin: bytes = b"") -> str:
        return (await self.data(*args, stdin=stdin)).decode(errors="replace").strip()

    async def optional(self, *args: str | Path) -> str | None:
        """The answer, or None where git has none."""
        done = await self.attempt(*args)
        return done.stdout.data.decode(errors="replace").strip() if done.ok else None

    async def paths(self, command: str, *args: str | Path) -> list[str]:
        return [os.fsdecode(name) for name in (await self.data(command, "-z", *args)).split(b"\0") if name]

    async def head(self) -> str:
        return await self("rev-parse", "HEAD")

    async def branch(self) -> str | None:
        return await self.optional("symbolic-ref", "--quiet", "--short", "HEAD")

    async def has(self, commit: str) -> bool:
        return (await self.attempt("cat-file", "-e", f"{commit}^{{commit}}")).ok

    async def tracked_changes(self) -> list[str]:
        return [entry[3:] for entry in await self.paths("status", "--porcelain", "--no-renames", "-uno")]


async def find_repository(processes: Processes, folder: Path) -> Git | None:
    top = await Git(processes, folder).optional("rev-parse", "--show-toplevel")
    return Git(processes, Path(top)) if top else None
