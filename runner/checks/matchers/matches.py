"""The regular expression `expected` is found in the text. `^` and `$` match at each line."""

import re

from pydantic import JsonValue

from runner.checks.matcher import Matcher, Want, as_text
from runner.checks.outcome import StepFailed


def _search(value: JsonValue, want: Want) -> re.Match[str] | None:
    try:
        return None if value is None else re.search(as_text(want.expected), as_text(value), re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise StepFailed("unproven", f"`{want.expected}` is not a regular expression: {error}") from error


def _trace(value: JsonValue, want: Want) -> str:
    return (found[0] or "a match") if (found := _search(value, want)) else ""


MATCHER = Matcher("matches", "does not match", lambda value, want: _search(value, want) is not None, _trace)
