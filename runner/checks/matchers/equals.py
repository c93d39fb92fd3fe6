"""The same value. Spacing is free, and a text that is just a number equals that number."""

import math
import re

from pydantic import JsonValue

from runner.checks.matcher import Matcher, Want, as_number
from runner.checks.matching import tidy, visible

_ONE_NUMBER = re.compile(r"\W*\d+(?:,\d{3})*(?:\.\d+)?(?:px|\W*)")


def are_equal(value: JsonValue, expected: JsonValue, prose: bool) -> bool:
    match value, expected:
        case str(), str():
            fold = tidy if prose else visible
            return fold(value).split() == fold(expected).split()
        case (bool(), _) | (_, bool()):
            return value is expected
        case (str(text), int(number) | float(number)) | (int(number) | float(number), str(text)):
            return _ONE_NUMBER.fullmatch(text) is not None and are_equal(as_number(text), number, prose)
        case (float(one), int(other) | float(other)) | (
            int(other),
            float(one),
        ):
            return math.isclose(one, other, rel_tol=1e-12)  # A sum of prices is not exact in binary.
        case list(), list():
            return len(value) == len(expected) and all(map(are_equal, value, expected, [prose] * len(value)))
        case dict(), dict():
            return value.keys() == expected.keys() and all(are_equal(value[key], expected[key], prose) for key in value)
    return value == expected


def holds(value: JsonValue, want: Want) -> bool:
    return are_equal(value, want.expected, want.prose)


MATCHER = Matcher("is", "is not", holds)
