"""What a matcher is, and the one rule by which its answers on the two readings become an outcome."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from pydantic import JsonValue

from runner.checks.outcome import StepFailed, StepOutcome, unproven
from runner.checks.reading import Reading

_NUMBER = re.compile(r"((?<![\w)])[-−][^\w\s]?)?(\d+(?:[.,'\u00a0\u202f]\d+)*|(?<!\w)\.\d+)")
_LONGEST_QUOTE = 300


@dataclass(frozen=True)
class Want:
    expected: JsonValue = None
    tolerance: float = 0
    match_case: bool = False
    prose: bool = False
    absence: bool = False


@dataclass(frozen=True)
class Matcher:
    """Each module of `runner.checks.matchers` has one, as `MATCHER`. Its docstring goes into the prompt and manual."""

    words: str
    """As in "the count of rows is less than", before the expected value."""
    negated_words: str
    holds: Callable[[JsonValue, Want], bool]
    trace: Callable[[JsonValue, Want], str] | None = None
    """For a matcher that looks for a part of a value: what might be that part, or nothing."""
    inverted: bool = False
    """It claims that `holds` is false."""


def weigh(matcher: Matcher, reading: Reading, want: Want, subject: str, *, negated: bool = False) -> StepOutcome:
    """Doubt is `unproven`, and says what was found. A refutation has no detail: the caller words it."""
    denies = negated != matcher.inverted
    want = replace(want, prose=reading.prose, absence=denies)
    narrow = (reading.value, *reading.spellings)
    partly_read = unproven(f"only part of {subject} was read")
    if not (reading.complete or matcher.trace):
        return partly_read
    if any(matcher.holds(value, want) for value in narrow):
        return StepOutcome("false" if denies else "ok")

    if matcher.trace:
        traces = (matcher.trace(value, want) for value in (*narrow, *reading.wide))
    else:
        traces = (as_text(value) for value in reading.wide if not denies and matcher.holds(value, want))
    if trace := next(filter(None, traces), ""):
        found = "something like it" if reading.private else quote(trace)
        return unproven(f"{subject} may or may not be said to have {quote(want.expected)}: it has {found}")
    return StepOutcome("ok" if denies else "false") if reading.complete else partly_read


def as_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def quote(value: JsonValue) -> str:
    """For a reason. It is cut between words, since the redactor might not know part of a secret."""
    text = " ".join(as_text(value).split())
    if len(text) > _LONGEST_QUOTE:
        text = text[:_LONGEST_QUOTE].rpartition(" ")[0] + " …"
    return f'"{text}"' if isinstance(value, str) else text


def numbers_in(text: str) -> list[float]:
    """As people write them: "-$1,200.50", "1.200,50 €", "12px"."""
    return [_written_number(found[2]) * (-1 if found[1] else 1) for found in _NUMBER.finditer(text)]


def as_number(value: JsonValue) -> float:
    """A number, or a text that holds exactly one."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    if isinstance(value, str) and len(numbers := numbers_in(value)) == 1:
        return numbers[0]
    raise StepFailed("unproven", f"{quote(value)} is not one number")


def _written_number(digits: str) -> float:
    digits = re.sub("['\u00a0\u202f]", "", digits)
    if re.fullmatch(r"\d*\.?\d+|[1-9]\d{0,2}(?:,\d{2})*(?:,\d{3})+(?:\.\d+)?", digits):
        return float(digits.replace(",", ""))
    if re.fullmatch(r"\d+,\d+|\d{1,3}(?:\.\d{3})+(?:,\d+)?", digits):
        return float(digits.replace(".", "").replace(",", "."))
    raise StepFailed("unproven", f'"{digits}" is not one number')
