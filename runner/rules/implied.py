"""Turns what a claim's words imply into fields of the Check, so that nothing below has to read them."""

import re

from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectLoaded, ExpectText
from runner.checks.check import Check, Step

REFUSALS = (400, 401, 403, 409, 413, 415, 422, 429)
"""How an app turns down what it was sent. A 404 or 405 is a broken request, whatever the page then says."""

_REFUSAL = re.compile(
    r"\b(errors?|invalid|incorrect|wrong|reject\w*|refus\w*|denied|forbidden|unauthori[sz]ed|required|fail(s|ed|ure)?"
    r"|validation|duplicate|already|taken|expired|too (many|long|short|large)|blocked"
    r"|not (allowed|valid|permitted|match))\b",
    re.IGNORECASE,
)
# In an app's message these object to the input. In an item they only say that something is expected.
_OBJECTION = re.compile(r"\b(must|can(no|['’])t)\b", re.IGNORECASE)
_DENIED = re.compile(r"\b(no|without|never|zero|free of|not (show|display|log|see)|\w+n['’]t show)( \S+){1,3}", re.I)
_ERROR_PAGES = {
    401: r"unauthori[sz]ed",
    403: r"forbidden|denied|permission|not (allowed|authori[sz]ed)",
    404: r"not[ -]found|(not|n['’]t) (be found|find|exist)",
}
_STATUS = re.compile(r"(?<![\w$€£#.,])4(?:0[0-9]|1[0-8]|2[2-9])(?![\w%]|[.,]\d)")
_LEAVES = re.compile(
    r"\b(disappear|vanish|dismiss|clos|hid(e|ing)|fad|clear|remov|go(es)? away|gone|no longer"
    r"|until|loading|spinner)|\.\.\.|…",
    re.IGNORECASE,
)
_PASSING = re.compile(r"\b(while|during|briefly|spinner|skeleton|in flight|loading|saving)\b|\.\.\.|…", re.I)
_LETTER_CASE = re.compile(r"capital|\b(upper|lower|title|sentence)[- ]?case|\bcasing\b", re.IGNORECASE)
_SIGNED_IN = re.compile(r"(?<!not )\b(logged|signed)[- ]in\b|\bafter (logging|signing) in\b", re.IGNORECASE)


def with_implied_fields(check: Check) -> Check:
    if not check.uses("browser"):
        return check
    on_page = [step for step in check.steps if isinstance(step, Assertion) and step.medium == "browser"]
    present = [step for step in on_page if not (step.is_absence or isinstance(step, ExpectLoaded))]
    # "Without errors" expects no error, and neither does the route /errors.
    affirmed = "\n".join(_DENIED.sub("", re.sub(r"(?<!\w)/\S+", "", _words(step, check))) for step in present)
    is_refused = _REFUSAL.search(affirmed) or any(
        isinstance(step, ExpectText) and _OBJECTION.search(step.text) for step in present
    )
    named = {status for status, words in _ERROR_PAGES.items() if re.search(words, affirmed, re.IGNORECASE)}
    named |= {int(status) for status in _STATUS.findall(affirmed)}
    claims = "\n".join(claim.text for claim in check.claims)
    return check.replace(
        steps=tuple(_qualified(step, check, bool(_LETTER_CASE.search(claims))) for step in check.steps),
        signed_in=check.signed_in or (not check.signed_out and bool(_SIGNED_IN.search(claims))),
        allow_status=tuple(sorted({*check.allow_status, *(REFUSALS if is_refused else ())})),
        error_pages=tuple(sorted({*check.error_pages, *named})),
    )


def _qualified(step: Step, check: Check, match_case: bool) -> Step:
    if not (isinstance(step, Assertion) and step.medium == "browser"):
        return step
    if step.is_absence:  # What a change takes away was there before, so it may linger in any case.
        transient = check.kind_of(step) != "change" and bool(_LEAVES.search(_words(step, check)))
    else:
        transient = not isinstance(step, ExpectLoaded) and bool(_PASSING.search(_words(step, check)))
    return step.replace(
        transient=step.transient or (transient and step.lasting),
        match_case=step.match_case or (match_case and isinstance(step, ExpectText)),
    )


def _words(step: Assertion, check: Check) -> str:
    claim = check.claims[step.claim].text if step.claim is not None and 0 <= step.claim < len(check.claims) else ""
    return f"{claim}\n{step.text if isinstance(step, ExpectText) else ''}"
