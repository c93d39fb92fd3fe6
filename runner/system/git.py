"""Git in a checkout. It runs as any other child, because the checkout's config and hooks can run programs."""

import os
import shlex
import shutil
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from runner.errors import RunnerError
from runner.system.processes import Completed, Processes

NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
NO_FILE, SUBMODULE = "000000", "160000"
"""File modes."""
PATHS_PER_CALL = 500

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
            command = next(word for word in map(str, args) if word[0] != "-" and "=" not in word)
            raise GitError(f"git {command} failed in {self.root}: {done.stderr.last_lines()}")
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

    async def submodule_paths(self) -> list[str]:
        entries = await self.paths("ls-files", "--stage") if (self.root / ".gitmodules").exists() else []
        return [entry.partition("\t")[2] for entry in entries if entry.startswith(SUBMODULE)]

    async def submodules(self) -> list["Git"]:
        """Those that are checked out, one level down."""
        folders = [self.root / path for path in await self.submodule_paths()]
        return [Git(self.processes, folder) for folder in folders if (folder / ".git").exists()]

    async def tracked_changes(self) -> list[str]:
        entries = await self.paths("status", "--porcelain", "--no-renames", "-uno")
        untouched = await self.untouched([entry[3:] for entry in entries if entry.startswith(" M")])
        return [entry[3:] for entry in entries if entry[3:] not in untouched]

    async def untouched(self, modified: Sequence[str]) -> dict[str, tuple[str, str]]:
        """Of files that git calls modified, those that are just as a checkout of HEAD leaves them: mode and blob.

        A file that was committed against .gitattributes (with CRLF, or outside Git LFS) always looks modified.
        """
        files = [path for path in modified if (self.root / path).is_file() and not (self.root / path).is_symlink()]
        on_disk, converted = await self.hash_files(files, "--no-filters"), await self.hash_files(files)
        found = {}
        for path in [path for path in files if on_disk[path] != converted[path]]:
            if not (entry := await self.optional("--literal-pathspecs", "ls-tree", "HEAD", "--", path)):
                continue
            mode, _, blob = entry.split()[:3]
            checked_out = await self.data("cat-file", "--filters", f"HEAD:{path}")
            is_same = on_disk[path] in (blob, await self("hash-object", "--stdin", stdin=checked_out))
            if is_same and mode == file_mode(self.root / path):
                found[path] = mode, blob
        return found

    async def hash_files(self, paths: Sequence[str], *options: str) -> dict[str, str]:
        blobs = []
        for start in range(0, len(paths), PATHS_PER_CALL):
            blobs += (await self("hash-object", *options, "--", *paths[start : start + PATHS_PER_CALL])).split()
        return dict(zip(paths, blobs, strict=True))

    async def set_entries(self, entries: Mapping[str, tuple[str, str]]) -> None:
        """Puts a mode and a blob into the index for each path."""
        lines = "".join(f"{mode} {blob}\t{path}\0" for path, (mode, blob) in entries.items())
        await self("update-index", "-z", "--index-info", stdin=os.fsencode(lines))


async def find_repository(processes: Processes, folder: Path) -> Git | None:
    top = await Git(processes, folder).optional("rev-parse", "--show-toplevel")
    if not top:
        return None
    git = Git(processes, Path(top))
    await _stand_in_for_lfs(git)
    return git


async def _stand_in_for_lfs(git: Git) -> None:
    """If the checkout's config names a Git LFS program that is not there, every git call gets a stand-in."""
    env = git.processes.env
    settings = await git.optional("config", "--get-regexp", r"^filter\.lfs\.(process|clean)$") or ""
    programs = [words[1] for line in settings.splitlines() if len(words := line.split()) > 1]
    stand_in = shlex.join([sys.executable, "-I", "-S", str(Path(__file__).with_name("lfs_filter.py"))])
    if programs and stand_in not in settings and not shutil.which(programs[-1], path=env.get("PATH")):
        count = int(env.get("GIT_CONFIG_COUNT") or 0)
        env[f"GIT_CONFIG_KEY_{count}"], env[f"GIT_CONFIG_VALUE_{count}"] = "filter.lfs.process", stand_in
        env["GIT_CONFIG_COUNT"] = str(count + 1)


def file_mode(path: Path) -> str:
    return "100755" if path.stat().st_mode & 0o100 else "100644"


def listed(paths: Collection[str]) -> str:
    """The first few, for a message."""
    more = f" and {len(paths) - 5} more" if len(paths) > 5 else ""
    return ", ".join(list(paths)[:5]) + more
