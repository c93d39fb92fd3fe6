"""What a source of values is, and how a part of a value is picked out."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal

from pydantic import JsonValue

from runner.checks.data import Data
from runner.checks.matcher import as_number, as_text, numbers_in, quote
from runner.checks.matchers.includes import parse_json
from runner.checks.outcome import StepFailed
from runner.checks.reading import Reading
from runner.checks.step import Medium
from runner.checks.target import Target

_TAKEN = {"number": "the number in", "length": "the length of", "sum": "the sum of"}


class Source(Data):
    """Each subclass in `runner.checks.sources` is one. Its docstring and fields go into the prompt and the manual."""

    medium: ClassVar[Medium] = "browser"
    """It decides what `read` is given: a `Page`, the `Shell`, the `App` or the `KeptValues` of `readers.py`."""
    lasting: ClassVar[bool] = True
    """It is a state that can be read before an action too, not what one action gave."""
    needs_control: ClassVar[bool] = False

    csv: bool = False
    """Read the text as CSV: a list with an object for each row, keyed by the header."""
    path: str = ""
    """A JSON path (RFC 9535), such as `$.items[*].price`. One that can match several values gives a list."""
    pattern: str = ""
    """A regular expression. The value becomes its first group in the first match, or in each entry of a list."""
    take: Literal["", "number", "length", "sum", "first", "last"] = ""
    """Applied last: the first number in a text, the length of a list or text, or a list's sum, first or last entry."""

    async def read(self, reader: Any) -> Reading:
        raise NotImplementedError

    def describe(self) -> str:
        """What is read, in words: "the box of the Save button"."""
        raise NotImplementedError

    def __str__(self) -> str:
        words = self.describe() + (" as CSV" if self.csv else "")
        words = f"`{self.path}` of {words}" if self.path else words
        words = f"`{self.pattern}` in {words}" if self.pattern else words
        return f"{_TAKEN.get(self.take, f'the {self.take} of')} {words}" if self.take else words

    async def get(self, reader: Any) -> Reading:
        """The value, after `csv`, `path`, `pattern` and `take`."""
        reading = await self.read(reader)
        if not (self.csv or self.path or self.pattern or self.take):
            return reading
        if not reading.complete:
            raise StepFailed("unproven", f"only part of {self.describe()} was read")
        try:
            return replace(reading, value=self._part(reading.value), spellings=(), wide=self._parts(reading.wide))
        except StepFailed as failed:
            detail = f"{self} could not be read" if reading.private else f"{self.describe()}: {failed.detail}"
            # What a person might get may have the part that the narrow reading lacks.
            raise StepFailed("unproven" if self._parts(reading.wide) else failed.outcome, detail) from None

    def _parts(self, values: Sequence[JsonValue]) -> tuple[JsonValue, ...]:
        parts = []
        for value in values:
            try:
                parts.append(self._part(value))
            except StepFailed:
                continue
        return tuple(parts)

    def _part(self, value: JsonValue) -> JsonValue:
        if self.csv:
            value = _rows(as_text(value))
        if self.path:
            value = _at_path(value, self.path)
        if self.pattern:
            value = _matched(value, self.pattern)
        return _taken(value, self.take) if self.take else value


class ElementSource(Source):
    """A source that reads elements of the page."""

    target: Target
    all: bool = False
    """Give a list, with a value for each visible match. Otherwise all matches must read alike."""

    def of_matches(self, readings: Sequence[Reading]) -> Reading:
        return of_matches(self.target, readings, as_list=self.all)


def of_matches(target: Target, readings: Sequence[Reading], *, as_list: bool) -> Reading:
    if not readings:
        raise StepFailed("missing", f"{target} is not on the page")
    if as_list:
        has_wide = any(reading.wide for reading in readings)
        widest = [reading.wide[0] if reading.wide else reading.value for reading in readings]
        return Reading(
            [reading.value for reading in readings],
            wide=(widest,) if has_wide else (),
            complete=all(reading.complete for reading in readings),
            prose=readings[0].prose,
            private=any(reading.private for reading in readings),
        )
    if any(reading.value != readings[0].value for reading in readings):
        raise StepFailed("stuck", f"{target} could be any of {len(readings)}, which read differently")
    return readings[0]


def _rows(text: str) -> JsonValue:
    header = text.partition("\n")[0]
    try:
        return [dict(row) for row in csv.DictReader(io.StringIO(text), delimiter=max(",;\t", key=header.count))]
    except csv.Error as error:
        raise StepFailed("false", f"it is not CSV: {error}") from error


def _at_path(value: JsonValue, path: str) -> JsonValue:
    import jsonpath_rfc9535 as jsonpath

    try:
        query = jsonpath.compile(path)
        found: list[Any] = query.find(parse_json(value) if isinstance(value, str) else value).values()
    except jsonpath.JSONPathError as error:
        raise StepFailed("unproven", f"`{path}` is not a JSON path: {error}") from error
    except ValueError as error:
        raise StepFailed("false", f"it is not JSON: {quote(value)}") from error
    if not query.singular_query():
        return found
    if not found:
        raise StepFailed("missing", f"it has nothing at `{path}`: {quote(value)}")
    only: JsonValue = found[0]
    return only


def _matched(value: JsonValue, pattern: str) -> JsonValue:
    if isinstance(value, list):
        return [_matched(entry, pattern) for entry in value]
    try:
        found = re.search(pattern, as_text(value), re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise StepFailed("unproven", f"`{pattern}` is not a regular expression: {error}") from error
    if not found:
        raise StepFailed("missing", f"`{pattern}` is not found in {quote(value)}")
    return found[1 if found.re.groups else 0]


def _taken(value: JsonValue, take: str) -> JsonValue:
    match take, value:
        case "number", list():
            return [_taken(entry, take) for entry in value]
        case "number", _ if numbers := numbers_in(as_text(value)):
            return int(numbers[0]) if numbers[0].is_integer() else numbers[0]
        case "length", list() | str() | dict():
            return len(value)
        case "sum", list():
            return round(sum(map(as_number, value)), 9)
        case (("first" | "last"), list()) if value:
            return value[0 if take == "first" else -1]
    raise StepFailed("missing", f"{quote(value)} has no {take}")
