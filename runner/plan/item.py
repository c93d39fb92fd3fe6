"""One box of a test plan."""

import hashlib
import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runner.checks.results import Result


@dataclass(frozen=True)
class Block:
    """Fenced code under an item."""

    language: str
    code: str


@dataclass(frozen=True)
class Item:
    text: str
    """Its Markdown without the box, lines joined by a space."""
    index: int = 0
    checked: bool = False
    raw_line: str = ""
    offset: int = 0
    """Where the character inside its box is in the document."""
    parent: "Item | None" = None
    """The nearest box that it is nested under."""
    context: tuple[str, ...] = ()
    """The bullets that it is nested under, with or without boxes, outermost first."""
    labels: tuple[str, ...] = ()
    """The sub-headings and lead-in lines that it stands under, such as "After merge"."""
    details: tuple[str, ...] = ()
    """Bullets without boxes under it. They belong to what it says."""
    blocks: tuple[Block, ...] = ()
    repeat: int = 0
    """How many identical items come before it."""

    @property
    def digest(self) -> str:
        """Covers all that the item says. The same in any run, ticked or not, wherever it has moved."""
        blocks = [(block.language, block.code) for block in self.blocks]
        identity = json.dumps([self.text, self.context, self.labels, self.details, blocks, self.repeat])
        return hashlib.sha256(identity.encode()).hexdigest()

    @property
    def key(self) -> str:
        return self.digest[:16]

    def blank_result(self) -> "Result":
        from runner.checks.results import Result  # Slow to load, and a run with nothing to do needs none.

        parent = self.context[-1] if self.context else None
        return Result(text=self.text, raw_line=self.raw_line, parent=parent, key=self.key, was_checked=self.checked)
