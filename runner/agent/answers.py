"""What a model may answer. Each item's entry is validated alone, so that one bad entry costs only its item."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from runner.agent.validate.wording import role_in
from runner.checks.check import Check, Claim, Step
from runner.checks.data import Data
from runner.checks.observation import Observation
from runner.checks.verdict import Skip
from runner.plan.item import Item
from runner.rules.reading import ParsedItem

MAX_STEPS = 80
RULES_ONLY = ("unchecked", "builds_on", "prelude", "literal")
"""The fields of a Check that are for code to say."""
Grounds = Literal["person", "after_merge", "needs", "no_user", "vague", "cannot"]
# The instructions describe these in a fifth of the characters that their schemas would take.
Described = Annotated[Any, WithJsonSchema({"type": "object", "additionalProperties": True})]


@dataclass(frozen=True)
class Task:
    """An item that the rules could not finish."""

    item: Item
    reading: ParsedItem
    follows_command: bool = False
    """It is the Expect of a scenario's step, whose command has run."""

    @property
    def user(self) -> str:
        """Whom the item names. Its Check runs as that user or not at all."""
        return (self.reading.check.user if self.reading.check else "") or role_in(self.item)

    @property
    def number(self) -> int:
        return self.item.index + 1


class Declined(Data):
    """Why there is no Check."""

    grounds: Grounds
    why: str = ""
    steps: tuple[Step, ...] = ()
    """The actions that lead to what a person should look at."""

    @property
    def lasts(self) -> bool:
        """It follows from the item's words, so asking again would give the same answer."""
        return self.grounds in ("person", "after_merge", "needs", "vague")

    @property
    def skip(self) -> Skip:
        why = " ".join(self.why.split())[:300]
        return {
            "person": Skip(why, "manual"),
            "after_merge": Skip("after merge", "manual"),
            "needs": Skip(f"needs {why.removeprefix('needs ') or 'something that this job lacks'}", "manual"),
            "no_user": Skip(why or "the item names a user who is not in login.users", "auth"),
            "vague": Skip(why or "it names nothing to do or to look at", "ambiguous"),
            "cannot": Skip(why or "the model found no way to check it"),
        }[self.grounds]


@dataclass(frozen=True)
class Proposal:
    """What code made of an entry: a Check that may run, a skip, or neither, which leaves the item to be explored."""

    check: Check | None = None
    declined: Declined | None = None
    claims: tuple[Claim, ...] = ()
    """Later entries for the item are held to these."""
    objections: list[str] = field(default_factory=list)
    writes: bool = False
    why: str = ""


@dataclass(frozen=True)
class Setback:
    """Why a Check that ran is not the last word."""

    kind: Literal["stuck", "weak", "unfair"]
    """It lost its way; it held and proved too little; or a review doubts that its failure is the app's."""
    why: str
    check: Check
    observations: tuple[Observation, ...]


class Answers(BaseModel):
    items: list[Described] = Field(description="One entry for each item that was asked about")

    def by_number(self) -> dict[int, dict[str, Any]]:
        entries = (entry for entry in self.items if isinstance(entry, dict))
        return {int(number): entry for entry in entries if (number := str(entry.get("item"))[:9]).isdecimal()}


class Entry(BaseModel):
    """All its other fields are those of a Check."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    item: int
    skip: Grounds | None = None
    explore: str | bool = ""
    why: str = ""
    writes: bool = False

    def check(self) -> Check:
        return Check.model_validate(self.model_extra or {})
