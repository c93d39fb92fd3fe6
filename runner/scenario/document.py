"""A scenario file, as it was read."""

from dataclasses import dataclass, field
from pathlib import Path

DEFAULT_TIMEOUT = 120.0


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
    role: str = "test"
    """`setup` and `cleanup` mark a step's own sub-sections of those names, which decide nothing."""
    expectations: tuple[str, ...] = ()
    clean: bool = False
    """A `browser clean` fence starts with empty storage, and not on the page that the fence before it left."""

    @property
    def is_only_comments(self) -> bool:
        return all(line.lstrip()[:1] in ("", "#") for line in self.code.splitlines())


@dataclass
class ScenarioStep:
    label: str
    """Its number as written, such as `6b`."""
    title: str
    blocks: list[Block] = field(default_factory=list)
    expectations: list[str] = field(default_factory=list)
    samples: list[str] = field(default_factory=list)
    """Fences that show what the output should be like."""

    @property
    def expect(self) -> str:
        return "\n".join(self.expectations).strip()


@dataclass
class Scenario:
    path: Path
    header: Header
    has_front_matter: bool = False
    setup: list[Block] = field(default_factory=list)
    steps: list[ScenarioStep] = field(default_factory=list)
    cleanup: list[Block] = field(default_factory=list)
    strays: list[Block] = field(default_factory=list)
    """Fences that could run, but are no part of Setup, a step or Cleanup."""

    @property
    def name(self) -> str:
        return self.header.name or self.path.stem

    @property
    def blocks(self) -> list[Block]:
        return [*self.setup, *(block for step in self.steps for block in step.blocks), *self.cleanup]
