"""A number no further than `tolerance` from `expected`."""

from pydantic import JsonValue

from runner.checks.matcher import Matcher, Want, as_number


def _holds(value: JsonValue, want: Want) -> bool:
    return round(abs(as_number(value) - as_number(want.expected)), 9) <= want.tolerance


MATCHER = Matcher("is near", "is not near", _holds)
