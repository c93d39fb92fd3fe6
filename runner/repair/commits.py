"""Fix commits. They are made on a detached head, through the repository's hooks."""

import re
from collections.abc import Sequence
from dataclasses import replace

from runner.system.git import Git

_LONGEST_SUBJECT = 100
_BOT = {"NAME": "github-actions[bot]", "EMAIL": "41898282+github-actions[bot]@users.noreply.github.com"}
BOT_IDENTITY = {f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER") for part, value in _BOT.items()}
# In a commit message, these would close an issue, notify someone or switch CI off.
_ACTIVE = re.compile(r"[@#](?=\w)|\[(?=(?:skip|no) (?:ci|actions)\]|(?:ci|actions) skip\])", re.IGNORECASE)


class CommitRefused(Exception):
    pass


def fix_message(summary: str, item: str) -> str:
    """One line that commitlint's conventional rules accept: at most 100 characters, and no capital at its start."""
    summary = re.sub(r"^fix(\(\w+\))?:\s*", "", summary.strip(), flags=re.IGNORECASE)
    summary = re.sub(r"^[A-Z](?=[a-z]+\b)", lambda capital: capital[0].lower(), summary)
    room = _LONGEST_SUBJECT - len("fix:  (test plan: )")
    summary = _inert(summary, room - len(_inert(item, room // 2 - 5).encode()))
    return f"fix: {summary} (test plan: {_inert(item, room - len(summary.encode()))})"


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


def _inert(text: str, size: int) -> str:
    """Cut to `size` bytes, since hooks in `sh` count bytes."""
    line = _ACTIVE.sub(r"\g<0> ", " ".join("".join(c if c.isprintable() else " " for c in text).split()))
    if len(line.encode()) <= size:
        return line
    start = line.encode()[: size - len("…".encode())].decode(errors="ignore")
    words = start.rpartition(" ")[0]
    return (words if len(words) > len(start) // 2 else start) + "…"
