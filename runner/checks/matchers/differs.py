"""Another value than `expected`, which is usually one that was kept before the action."""

from runner.checks.matcher import Matcher
from runner.checks.matchers.equals import holds

MATCHER = Matcher("differs from", "does not differ from", holds, inverted=True)
