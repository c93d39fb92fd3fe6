"""Fix commits. They are made on a detached head, through the repository's hooks."""

import contextlib
import re
import textwrap
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace

from runner.system.git import Git

_BOT = {"NAME": "github-actions[bot]", "EMAIL": "41898282+github-actions[bot]@users.noreply.github.com"}
BOT_IDENTITY = {f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER") for part, value in _BOT.items()}
# In a commit message, these would close an issue, notify someone or switch CI off.
_ACTIVE = re.compile(r"[@#](?=\w)|\[(?=(?:skip|no) (?:ci|actions)\]|(?:ci|actions) skip\])", re.IGNORECASE)


class CommitRefused(Exception):
    pass


def fix_message(summary: str, item: str) -> str:
    summary = re.sub(r"^fix(\(\w+\))?:\s*", "", summary.strip(), flags=re.IGNORECASE)
    return f"fix: {_inert(summary, 72)} (test plan: {_inert(item, 60)})"


async def is_fix_commit(git: Git, commit: str) -> bool:
    return re.fullmatch(r"fix: .* \(test plan: .*\)", await git("log", "-1", "--format=%s", commit)) is not None


async def commit(git: Git, paths: Sequence[str], message: str, env: dict[str, str]) -> str:
    """Commits these paths alone. `env` lets hooks find the project's tools."""
    if not await git.optional("config", "user.email"):
        env = env | BOT_IDENTITY
    git = replace(git, env=env)
    await git("--literal-pathspecs", "add", "--", *paths)
    done = await git.attempt("commit", "--quiet", "--cleanup=verbatim", "--message", message)
    if not done.ok:
        raise CommitRefused(f"the commit was refused by a hook\n{done.output.last_lines()}".strip())
    return await git.head()


async def move_head(git: Git, target: str) -> None:
    """Moves the head and the index, and no branch and no file."""
    await git("update-ref", "--no-deref", "HEAD", target)
    await git("reset", "--quiet")


@contextlib.asynccontextmanager
async def detached(git: Git) -> AsyncIterator[str]:
    """Yields the head commit, and comes back to it. Commits made meanwhile stay in the repository, on no branch."""
    branch, start = await git.optional("symbolic-ref", "--quiet", "HEAD"), await git.head()
    try:
        await move_head(git, start)
        yield start
    finally:
        await move_head(git, start)
        if branch:
            await git("symbolic-ref", "HEAD", branch)


def _inert(text: str, width: int) -> str:
    line = _ACTIVE.sub(r"\g<0> ", " ".join("".join(c if c.isprintable() else " " for c in text).split()))
    return line if len(line) <= width else textwrap.wrap(line, width - 1)[0] + "…"
