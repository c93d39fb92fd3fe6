"""A scenario file, as it was read."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

DEFAULT_TIMEOUT = 120.0
MOST_STEPS = 2000

Role = Literal["setup", "test", "cleanup"]


@dataclass(frozen=True)
class Header:
    """The front matter."""

    name: str = ""
    description: str = ""
    category: str = ""
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    """The variables that must be set."""
    timeout: float = DEFAULT_TIMEOUT
    manual: bool = False


@dataclass(frozen=True)
class Block:
    """A fence that is to be run."""

    language: str
    code: str
    line: int = 0
    role: Role = "test"
    """`setup` and `cleanup` mark a step's own sub-sections of those names, whose failure is only a warning."""
    expectations: tuple[str, ...] = ()
    """Those that stand inside it."""
    clean: bool = False
    """A `browser clean` fence starts with empty storage, and not on the page that the fence before it left."""

    @property
    def is_only_comments(self) -> bool:
        return all(line.lstrip()[:1] in ("", "#") for line in self.code.splitlines())


@dataclass(frozen=True)
class Statement:
    """A paragraph or a bullet of an Expect."""

    text: str
    after: int = 0
    """How many of the step's test blocks come before it."""


@dataclass(frozen=True)
class Sample:
    """A fence of a step that is not run. It may show what the step prints."""

    text: str
    line: int = 0
    after: int = 0
    lead: str | None = None
    """The words of the Expect that announce it, which may be none. None if no Expect does."""


@dataclass
class ScenarioStep:
    label: str
    """Its number as written, such as `6b`."""
    title: str
    blocks: list[Block] = field(default_factory=list)
    expectations: list[Statement] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)
    """Its paragraphs besides the Expect."""

    @property
    def expect(self) -> str:
        leads = (sample.lead for sample in self.samples if sample.lead)
        return "\n".join([*(statement.text for statement in self.expectations), *leads]).strip()

    @property
    def tests(self) -> list[Block]:
        return [block for block in self.blocks if block.role == "test"]

    def expected_after(self, count: int) -> tuple[list[str], list[Sample]]:
        """What is to be judged once this many test blocks have run. An Expect that comes first waits for the last."""
        stated: list[Statement | Sample] = [
            *self.expectations,
            *(sample for sample in self.samples if sample.lead is not None),
        ]
        comes_first, last = any(each.after == 0 for each in stated), len(self.tests)

        def is_due(after: int) -> bool:
            return count == (last if comes_first or not after else after)

        texts = [statement.text for statement in self.expectations if is_due(statement.after)]
        return texts, [sample for sample in self.samples if is_due(sample.after)]


@dataclass
class Scenario:
    path: Path
    header: Header
    has_front_matter: bool = False
    setup: list[Block] = field(default_factory=list)
    steps: list[ScenarioStep] = field(default_factory=list)
    cleanup: list[Block] = field(default_factory=list)
    strays: list[Block] = field(default_factory=list)
    """Fences of commands that nothing runs, and that are not in a section of notes."""

    @property
    def name(self) -> str:
        return self.header.name or self.path.stem

    @property
    def blocks(self) -> list[Block]:
        return [*self.setup, *(block for step in self.steps for block in step.blocks), *self.cleanup]
