"""Assertions that could not fail, whatever the app does."""

import re

from runner.agent.validate.steps import comparisons_of
from runner.checks import assertions as expect
from runner.checks.assertions import Comparison
from runner.checks.check import Step
from runner.checks.matcher import as_text
from runner.checks.reading import Reading
from runner.checks.sources.count import Count
from runner.checks.sources.duration import Duration
from runner.checks.sources.kept import Kept
from runner.checks.sources.url import Url
from runner.checks.target import Target
from runner.checks.values import Expect

_ALWAYS_THERE = re.compile(r"(?:(?:html|body|:root|\*|div|#root|#app|#__next)[\s>,]*)*", re.IGNORECASE)
_EXCLUDES = re.compile(r"(\(\?[a-z]+\))?(\^|\\A)\(\?!.*\w\w")  # an anchored lookahead, which says what `lacks` does
_UNRELATED = ("q", "/zq/7", "Lorem ipsum 12.\ndolor")
_UNREACHABLE_COUNT = 1000


def why_trivial(step: Step) -> str:
    """Empty if the assertion says something."""
    # An element, a header or a stored entry may be blank, so "not blank" says something about those.
    may_be_blank = isinstance(step, expect.ExpectProperty | expect.ExpectEvent) or any(
        getattr(step, name, "") for name in ("key", "header")
    )
    for comparison in comparisons_of(step):
        if why := _why_empty(comparison, may_be_blank):
            return why
    match step:
        case expect.ExpectText() if not step.text.strip():
            return "its text is empty"
        case expect.ExpectElement(state="visible" | "enabled" | "in the viewport") if _is_any_page(step.target):
            return "every page has that element"
        case expect.ExpectCount() if _is_any_count(step):
            return "any page has such a count"
        case expect.ExpectProperty() if _is_any_page(step.target) and _accepts_anything(step.text.matches):
            return "every page has that"
        case expect.ExpectShift(of="text") if _is_any_page(step.target):
            return "almost any action changes some text of the page"
        case expect.ExpectOrder() if len(step.texts) < 2 and not step.sorted:
            return "an order needs two texts, or `sorted`"
        case expect.ExpectPage(of="url", text=Comparison(contains="/", equals=None, matches=None, lacks=None)):
            return "every URL contains /"
        case expect.ExpectResponse(status=None, header="", text=None):
            return "it expects nothing of the response"
        case expect.ExpectTests() if step.passed + step.failed < 1:
            return "it holds when no test runs"
        case expect.ExpectEvent(event="request" | "console line", happened=True, name=None, content=None, status=None):
            return "it does not say which"
        case Expect():
            return _why_any_value(step)
    return ""


def _why_any_value(step: Expect) -> str:
    is_size = isinstance(step.value, Count | Duration) or step.value.take == "length"
    if step.matcher == "matches":
        may_be_blank = step.negated or any(step.targets()) or bool(step.value.path)
        return _why_empty(Comparison(matches=as_text(step.expected)), may_be_blank)
    if is_size and isinstance(step.expected, int | float):
        sizes = (0, 1, 2, round(step.expected), round(step.expected) + 1, _UNREACHABLE_COUNT)
        if all(step.compare(Reading(size)).outcome == "ok" for size in sizes if 0 <= size <= _UNREACHABLE_COUNT):
            return "any count or length would do"
    if step.matcher == "near" and isinstance(step.expected, int | float) and step.tolerance > abs(step.expected) > 0:
        return "its tolerance is larger than the value"
    if isinstance(step.value, Kept) and step.expected == f"{{{{{step.value.name}}}}}":
        return "it compares a value with itself"
    if isinstance(step.value, Url) and (step.matcher, step.expected) == ("contains", "/"):
        return "every URL contains /"
    return ""


def _why_empty(wanted: Comparison, may_be_blank: bool) -> str:
    try:
        matches_blank = re.search(wanted.matches or "", "") is not None
    except (re.error, OverflowError, RecursionError) as error:
        return f"its regular expression is invalid ({error})"
    any_text = wanted.matches is None or (_accepts_anything(wanted.matches) and (matches_blank or not may_be_blank))
    phrases = (wanted.contains or "").strip() or (wanted.lacks or "").strip()
    if any_text and not phrases and wanted.equals is None and wanted.json_subset is None:
        return "its comparison accepts any text"
    return ""


def _accepts_anything(pattern: str | None) -> bool:
    if pattern is None or _EXCLUDES.match(pattern):
        return False
    return all(re.search(pattern, text, re.MULTILINE) for text in _UNRELATED)


def _is_any_page(target: Target) -> bool:
    named = target.name or target.containing or target.near or target.within or target.frame
    return (
        not named and target.role in ("", "document", "generic") and bool(_ALWAYS_THERE.fullmatch(target.css.strip()))
    )


def _is_any_count(step: expect.ExpectCount) -> bool:
    if step.how == "at most":
        return step.count >= _UNREACHABLE_COUNT
    return (step.how == "at least" and step.count <= 0) or _is_any_page(step.target)
