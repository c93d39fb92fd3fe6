"""The general steps: `read` keeps a value, and `expect` compares one."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import Field, JsonValue, field_validator

from runner.checks.assertion import Assertion
from runner.checks.matcher import Want, as_number, as_text, quote, weigh
from runner.checks.matchers import MATCHERS
from runner.checks.outcome import StepFailed, StepOutcome, refuted, unproven
from runner.checks.reading import Reading
from runner.checks.sources import AnySource
from runner.checks.step import Medium

_EMPTY: tuple[JsonValue, ...] = ("", [], 0, None)
_LONG_LIST = 5


class _OfValue(Assertion):
    value: AnySource

    @property
    def medium(self) -> Medium:  # type: ignore[override]
        return self.value.medium

    @property
    def lasting(self) -> bool:  # type: ignore[override]
        return self.value.lasting


class Read(_OfValue):
    """Keeps a value under a name. Later steps use it as `{{name}}`, or as the source `kept`. It proves nothing."""

    do: Literal["read"] = "read"
    name: str = Field(pattern=r"^[A-Za-z_]\w*$")
    claim: None = None

    def describe(self) -> str:
        return f"keep {self.value} as {{{{{self.name}}}}}"


class Expect(_OfValue):
    """Compares a value with `expected`: a literal, or `"{{name}}"` for a kept value."""

    do: Literal["expect"] = "expect"
    matcher: str = "equals"
    expected: JsonValue = None
    negated: bool = False
    each: bool = False
    """The value is a list that is not empty, and every entry is compared."""
    offset: float = 0
    """Added to the number that is expected, for "one more than before"."""
    tolerance: float = Field(default=0, ge=0)
    """For `near`."""

    @field_validator("matcher")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in MATCHERS:
            raise ValueError(f"a matcher is one of {', '.join(MATCHERS)}")
        return name

    @property
    def needs_control(self) -> bool:
        return self.value.needs_control

    @property
    def is_absence(self) -> bool:
        if self.each or MATCHERS[self.matcher].inverted:
            return False
        empties = _EMPTY if self.value.take or not MATCHERS[self.matcher].trace else ("",)
        return any(self.compare(Reading(empty)).outcome == "ok" for empty in empties)

    @property
    def only_finds(self) -> bool:
        """Once it holds, it goes on holding whatever is added to the value."""
        return bool(MATCHERS[self.matcher].trace) and not (self.negated or self.each or self.value.take == "last")

    def describe(self) -> str:
        matcher = MATCHERS[self.matcher]
        expected = f'"{self.expected}"' if isinstance(self.expected, str) else as_text(self.expected)
        expected += f" {'+' if self.offset > 0 else '-'} {abs(self.offset):g}" if self.offset else ""
        expected += f" ± {self.tolerance:g}" if self.tolerance else ""
        words = matcher.negated_words if self.negated else matcher.words
        return f"{'each of ' * self.each}{self.value} {words} {expected}"

    async def judge(self, reader: Any) -> StepOutcome:
        """One look, through the reader of the source's medium."""
        try:
            return self.compare(await self.value.get(reader))
        except StepFailed as failed:
            if failed.outcome in ("environment", "timeout", "auth"):
                raise
            return StepOutcome(failed.outcome, failed.detail)

    def compare(self, reading: Reading) -> StepOutcome:
        if not self.each:
            return self._compare_one(reading, str(self.value))
        if not (isinstance(reading.value, list) and reading.value and reading.complete):
            return unproven(f"{self.value} is not a whole list with entries to compare")
        lists = [wide for wide in reading.wide if isinstance(wide, list) and len(wide) == len(reading.value)]
        outcomes = [
            self._compare_one(
                replace(reading, value=entry, spellings=(), wide=tuple(wide[at] for wide in lists)),
                f"entry {at + 1} of {self.value}",
            )
            for at, entry in enumerate(reading.value)
        ]
        return min(outcomes, key=lambda found: (found.outcome != "false", found.outcome == "ok"))

    def _compare_one(self, reading: Reading, subject: str) -> StepOutcome:
        matcher = MATCHERS[self.matcher]
        try:
            expected = as_number(self.expected) + self.offset if self.offset else self.expected
            want = Want(expected, self.tolerance, self.match_case)
            found = weigh(matcher, reading, want, subject, negated=self.negated)
        except StepFailed as failed:
            return unproven(f"{subject} could not be compared" + ("" if reading.private else f": {failed.detail}"))
        seen = "something else" if reading.private else quote(reading.value)
        if found.outcome == "false":
            words = matcher.negated_words if self.negated else matcher.words
            hint = "" if reading.private or self.matcher != "equals" else _first_difference(reading.value, expected)
            return refuted(f"{subject} is {seen}; expected that it {words} {quote(expected)}{hint}")
        return found if found.detail or reading.private else StepOutcome(detail=f"it is {seen}")


def _first_difference(found: JsonValue, expected: JsonValue) -> str:
    """Two long lists may look the same as far as they are quoted."""
    if not (isinstance(found, list) and isinstance(expected, list)) or len(found) < _LONG_LIST:
        return ""
    for number, (one, other) in enumerate(zip(found, expected, strict=False), 1):
        if one != other:
            return f". Entry {number} is {quote(one)}, not {quote(other)}"
    return f". It has {len(found)} entries, not {len(expected)}" if len(found) != len(expected) else ""
