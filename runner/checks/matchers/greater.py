"""A larger number, read as for `less`."""

from runner.checks.matcher import Matcher, as_number

MATCHER = Matcher("is greater than", "is at most", lambda value, want: as_number(value) > as_number(want.expected))
