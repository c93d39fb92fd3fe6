"""A proposed change to the checkout, and those who propose one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from runner.checks.results import Result
from runner.system.worktree import Change, WorkTree


class FixDeclined(Exception):
    """A proposer's own finding that there should be no fix. The message is the item's reason."""


class ProposalUnusable(Exception):
    """The edits cannot be applied. It costs an attempt."""


@dataclass(frozen=True)
class Patch:
    text: str
    changes: Sequence[Change]
    before: str
    after: str

    @classmethod
    async def between(cls, tree: WorkTree, before: str, after: str) -> "Patch":
        return cls(await tree.patch(before, after), await tree.changes(before, after), before, after)

    @property
    def paths(self) -> list[str]:
        return [change.path for change in self.changes]

    def lines(self, sign: str) -> list[str]:
        """Those that it adds ("+") or removes ("-")."""
        found, in_hunk = [], False
        for line in self.text.split("\n"):
            in_hunk = line.startswith("@@") or (in_hunk and not line.startswith("diff --git "))
            if in_hunk and line.startswith(sign):
                found.append(line[1:])
        return found


@dataclass(frozen=True)
class Proposal:
    """The edits themselves are in the checkout."""

    summary: str
    only_formats: bool = False
    """Apart from `linted`."""
    linted: Patch | None = None
    """What linters changed before any formatter ran."""
    paths: Sequence[str] = ()
    """The files that it edited, where the proposer knows. Changes to others are somebody else's, and no part of it."""


class Proposer(Protocol):
    def applies_to(self, failure: Result) -> bool: ...

    async def propose(self, failure: Result, setbacks: Sequence[str]) -> Proposal | None:
        """Edits the checkout. `setbacks` say how earlier attempts ended. May raise FixDeclined."""

    async def veto(self, failure: Result, patch: Patch) -> str | None:
        """A reason to refuse the patch, beyond those of the guard."""
