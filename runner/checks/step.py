"""What all steps of a Check have in common."""

from collections.abc import Iterable, Iterator
from typing import ClassVar, Literal, Self, TypeVar

from runner.checks.data import Data
from runner.checks.target import Target

Medium = Literal["command", "browser", "app", "kept", "ci", "scenario"]
"""What performs a step: the shell, a page, the app's logs and mail, a kept value, GitHub, or a scenario file."""

AnyData = TypeVar("AnyData", bound=Data)


class BaseStep(Data):
    medium: ClassVar[Medium] = "browser"

    actor: str = ""
    """A name from the Check's `actors`. Empty for the first."""

    def describe(self) -> str:
        """The step in words, for reviewers."""
        raise NotImplementedError

    def __str__(self) -> str:
        return f"{self.actor}: {self.describe()}" if self.actor else self.describe()

    def targets(self) -> Iterator[Target]:
        """The elements that it names, without their containers."""
        return _targets_in(self)

    def with_targets(self, targets: Iterable[Target]) -> Self:
        """A copy with these in place of its `targets`."""
        return _with_targets(self, iter(targets))


def _targets_in(data: Data) -> Iterator[Target]:
    for _, value in data:
        if isinstance(value, Target):
            yield value
        elif isinstance(value, Data):
            yield from _targets_in(value)


def _with_targets(data: AnyData, targets: Iterator[Target]) -> AnyData:
    parts = {
        name: next(targets) if isinstance(value, Target) else _with_targets(value, targets)
        for name, value in data
        if isinstance(value, Data)
    }
    return data.replace(**parts)
