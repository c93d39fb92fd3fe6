"""A text has `expected` as whole words; a list has an entry that does, or that equals it."""

from pydantic import JsonValue

from runner.checks.matcher import Matcher, Want, as_text
from runner.checks.matchers.equals import are_equal
from runner.checks.matching import surely_has, trace_of
from runner.checks.outcome import StepFailed


def _holds(value: JsonValue, want: Want) -> bool:
    if not (phrase := as_text(want.expected)).strip() or want.expected is None:
        raise StepFailed("unproven", "the expected text is empty")
    if isinstance(value, list):
        return any(are_equal(entry, want.expected, want.prose) or _holds(entry, want) for entry in value)
    return value is not None and surely_has(as_text(value), phrase, prose=want.prose, match_case=want.match_case)


def _trace(value: JsonValue, want: Want) -> str:
    if isinstance(value, list):
        return next(filter(None, (_trace(entry, want) for entry in value)), "")
    text = "" if value is None else as_text(value)
    return trace_of(text, as_text(want.expected), absence=want.absence, match_case=want.match_case)


MATCHER = Matcher("contains", "does not contain", _holds, _trace)
