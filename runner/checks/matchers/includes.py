"""The value is JSON that has `expected` in it. Objects may have more keys; lists must match entry for entry."""

import json
from typing import NoReturn

from pydantic import JsonValue

from runner.checks.matcher import Matcher, Want


def parse_json(text: str) -> JsonValue:
    """Raises ValueError for all that a browser's `JSON.parse` refuses, such as the NaN that Python accepts."""
    try:
        parsed: JsonValue = json.loads(text, parse_constant=_refuse)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error
    return parsed


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def _includes(found: JsonValue, wanted: JsonValue) -> bool:
    if isinstance(wanted, dict) and wanted:  # `{}` is a subset of every object, so it has to match exactly
        return isinstance(found, dict) and all(key in found and _includes(found[key], wanted[key]) for key in wanted)
    if isinstance(wanted, list):
        return isinstance(found, list) and len(found) == len(wanted) and all(map(_includes, found, wanted))
    return found == wanted and isinstance(found, bool) == isinstance(wanted, bool)


def _holds(value: JsonValue, want: Want) -> bool:
    try:
        return _includes(parse_json(value) if isinstance(value, str) else value, want.expected)
    except ValueError:
        return False


MATCHER = Matcher("includes", "does not include", _holds)
