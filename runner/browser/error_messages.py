"""What an app's own report of a failure does not prove: a value that it quotes, or an absence on a page that broke."""

import re
from collections.abc import Sequence

from runner.browser.addresses import route_of
from runner.browser.lookahead import Lookahead
from runner.browser.page_reader import PageReader, Text
from runner.browser.record import ActionRecord, Contents
from runner.checks import conditions
from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectText
from runner.checks.matching import has_phrase, tidy
from runner.checks.outcome import StepFailed

_FAILED = (
    r"could ?n[o']t|can ?not|can't|unable to|fail(?:ed|ure)|error (?:while |when )?\w+ing|(?:was|were) ?n[o']t \w+ed"
    r"|(?:no|0) (?:\w+ ){1,2}(?:for|match(?:es|ing)?)|not found|does ?n[o']t exist"
)
_REFUSED = (
    r"errors?|wrong|invalid|not (?:a |an )?(?:valid|allowed|available)|unavailable|unknown|required|duplicate|denied"
    r"|rejected|too (?:long|short)|out of stock|(?:is|was|has) already|already (?:exists|in|on|taken)"
)
_FAILURE = re.compile(rf"\b(?:{_FAILED})\b", re.IGNORECASE)
_COMPLAINT = re.compile(rf"\b(?:{_FAILED}|{_REFUSED})\b", re.IGNORECASE)
_BREAKDOWN = re.compile(
    r"\W*(?:(?:(?:wh)?oops|sorry|error|\d{3})\W+)*(?:something (?:went|has gone) wrong"
    r"|(?:unexpected )?(?:application|internal server|server) error|(?:an )?(?:\w+ )?error (?:has )?occurred"
    r"|(?:we )?(?:failed to|unable to|could ?n[o']t) (?:load|fetch)|error (?:loading|fetching)"
    r"|(?:uncaught )?(?:type|reference|range)error: |traceback \(most recent"
    r"|fatal error|unhandled (?:runtime )?(?:error|exception))",
    re.IGNORECASE,
)
_NO_SUCH_PAGE = re.compile(r"\W*(?:404\W+(?:page )?|page )not found", re.IGNORECASE)
_LINES_OF_AN_ERROR_SCREEN = 6
_FAULTS = conditions.Stub | conditions.FailRequests | conditions.Offline


def errors_quoting(text: Text, step: ExpectText, typed: Sequence[str]) -> list[str]:
    """The lines in which the phrase is what a failure is about, as "Tea" is in "Could not add Tea".

    Any other phrase may be the very words of a message that the item expects, such as "at least 8 characters".
    """
    phrase = tidy(step.text).strip()
    values = [tidy(one) for one in typed if has_phrase(tidy(one), phrase, ignore_case=True)]
    if (step.within and "alert" in step.within.role) or not (values or _is_name(phrase)):
        return []
    own = re.compile("|".join(re.escape(one.strip()) for one in (*values, phrase)), re.IGNORECASE)

    def has_it(part: str) -> bool:
        return has_phrase(tidy(part), phrase, ignore_case=True)

    def quotes(line: str) -> bool:
        rest = own.sub("\0", tidy(line))
        if not values:
            return any("\0" in clause and _FAILURE.search(clause) for clause in re.split(r"[.!?,:;]\s| - ", rest))
        is_marked = any(
            one in line and has_it(one) and re.search(r"\w", own.sub("", tidy(one))) for one in text.get("errors", ())
        )
        return is_marked or any("\0" in part and _COMPLAINT.search(part) for part in re.split(r"[.!?]\s", rest))

    lines = dict.fromkeys(f"{text['sure']}\n{text['drawn']}".splitlines())
    return [line for line in lines if own.search(tidy(line)) and quotes(line)]


def _is_name(phrase: str) -> bool:
    return phrase[:1].isupper() and not _COMPLAINT.search(phrase)


async def require_working_page(reader: PageReader, step: Assertion, ahead: Lookahead) -> None:
    """`step` has held. It would on an app that broke down too, whatever the page's status."""
    context, action = reader.context, reader.action
    page = await context.call("contents")
    is_final = step.is_absence and not (step.transient or step.within_seconds or context.faults.holds_request)
    if is_final and (loss := _loss(page, action, step)):
        raise StepFailed("unproven", f"{step}, but {context.where} {loss}")
    if ahead.check.allow_status or ahead.check.error_pages or any(isinstance(one, _FAULTS) for one in ahead.steps):
        return
    signs = _signs_of_breakdown(page, action, context.url)
    meant = [*action.typed, *(one.text for one in ahead.steps if isinstance(one, ExpectText) and one.shown)]
    if signs and not any(has_phrase(line, tidy(one), ignore_case=True) for line in signs for one in meant if one):
        raise StepFailed("unproven", f"{step}, but {context.where} reports an error: {context.quote(signs[0])}")


def _loss(page: Contents, action: ActionRecord, step: Assertion) -> str:
    """How the page has lost more than the thing that was to go, with nothing in its place."""
    if not (earlier := action.page_before) or not set(page["lines"]) <= set(earlier["lines"]):
        return ""
    names = [target.name for one in (step, action.step) if one for target in one.targets()]
    names += [step.text] if isinstance(step, ExpectText) else []
    lost = (line for line in earlier["lines"] if line not in page["lines"])
    if all(any(has_phrase(line, tidy(name), ignore_case=True) for name in names if name) for line in lost):
        return ""
    if page["spinners"] > earlier["spinners"]:
        return "shows a spinner in place of what it had"
    return "" if page["lines"] or page["parts"] else "went blank"


def _signs_of_breakdown(page: Contents, action: ActionRecord, url: str) -> list[str]:
    """An error that the action brought, or one that is about all that the page has to say."""
    content = [line for line in page["lines"] if line not in page["shared"]]
    if len(content) > _LINES_OF_AN_ERROR_SCREEN and not (action.provokes and route_of(url) == route_of(action.url)):
        return []  # Another page may be about errors, as a manual or a log is.
    if not (action.provokes and action.page_before):
        return [line for line in content if _BREAKDOWN.match(line)]
    new = [line for line in page["lines"] if line not in action.page_before["lines"]]
    if set(page["lines"]) <= set(page["errors"]) & set(new):  # This holds in any language.
        return new
    return [line for line in new if _BREAKDOWN.match(line) or _NO_SUCH_PAGE.match(line)]
