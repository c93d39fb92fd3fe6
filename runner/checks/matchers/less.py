"""A smaller number; `negated`, "at least". A text with one number, such as "$1,200.50" or "12px", is that number."""

from runner.checks.matcher import Matcher, as_number

MATCHER = Matcher("is less than", "is at least", lambda value, want: as_number(value) < as_number(want.expected))
