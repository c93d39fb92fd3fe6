"""What a model may answer. Each item's entry is validated alone, so that one bad entry costs only its item."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from runner.agent.validate.wording import role_in
from runner.checks.check import Check, Claim, Step
from runner.checks.data import Data
from runner.checks.verdict import Skip
from runner.plan.item import Item
from runner.rules.reading import ParsedItem

MAX_STEPS = 80
Grounds = Literal["person", "after_merge", "needs", "no_user", "vague", "cannot"]
# The instructions describe these in a fifth of the characters that their schemas would take.
Described = Annotated[Any, WithJsonSchema({"type": "object", "additionalProperties": True})]


@dataclass(frozen=True)
class Task:
    """An item that the rules could not finish."""

    item: Item
    reading: ParsedItem
    setback: str = ""
    """An earlier Check for it, and why that proved too little."""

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


class Answers(BaseModel):
    items: list[Described] = Field(description="One entry for each item that was asked about")

    def by_number(self) -> dict[int, dict[str, Any]]:
        entries = (entry for entry in self.items if isinstance(entry, dict))
        return {int(number): entry for entry in entries if (number := str(entry.get("item"))[:9]).isdecimal()}


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    item: int
    steps: tuple[Step, ...] = Field(default=(), max_length=MAX_STEPS)
    skip: Grounds | None = None
    why: str = ""


class Draft(_Entry):
    """It has no `literal`, `builds_on` or `unchecked`: those are for code to say."""

    claims: tuple[Claim, ...] = ()
    user: str = ""
    signed_out: bool = False
    on_base: Literal["", "fails"] = ""

    @property
    def check(self) -> Check:
        return Check(
            claims=self.claims, steps=self.steps, user=self.user, signed_out=self.signed_out, on_base=self.on_base
        )


class Correction(_Entry):
    disproof: tuple[Step, ...] = Field(default=(), max_length=MAX_STEPS)


class Opinion(BaseModel):
    item: int
    gap: str = Field(default="", description="Empty if the steps prove the item; else what they miss, in a sentence")
    proves: bool


class Review(BaseModel):
    items: list[Opinion]
