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
    r"\b(disappear|vanish|dismiss|clos|hid(e|ing)|fad|clear|remov|go(es)? away|gone|no longer|until|loading|spinner)",
    re.IGNORECASE,
)
_PASSING = re.compile(r"\b(while(?! (signed|logged))|during|briefly|spinner|skeleton|in flight|loading|saving)\b", re.I)
_PROGRESS = re.compile(r"^\W*(loading|saving)\b|\.\.\.$|…$", re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|`[^`]*`')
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
    # "Signed in as Ada" is shown to a user, but "You must be signed in" to a visitor.
    is_signed_in = _SIGNED_IN.search(_QUOTED.sub("", claims)) or any(
        isinstance(step, ExpectText) and _SIGNED_IN.match(step.text) for step in present
    )
    match_case = bool(_LETTER_CASE.search(_QUOTED.sub("", claims)))
    return check.replace(
        steps=tuple(_qualified(step, check, match_case) for step in check.steps),
        signed_in=check.signed_in or (not check.signed_out and bool(is_signed_in)),
        allow_status=tuple(sorted({*check.allow_status, *(REFUSALS if is_refused else ())})),
        error_pages=tuple(sorted({*check.error_pages, *named})),
    )


def _qualified(step: Step, check: Check, match_case: bool) -> Step:
    if not (isinstance(step, Assertion) and step.medium == "browser"):
        return step
    # A verb inside the app's own text, as in "Could not remove", says nothing of how long that text stays.
    prose = _QUOTED.sub("", _claim_of(step, check))
    is_progress = any(map(_PROGRESS.search, re.split('["“”`\n]', _words(step, check))))
    if step.is_absence:  # What a change takes away was there before, so it may linger in any case.
        transient = check.kind_of(step) != "change" and (is_progress or bool(_LEAVES.search(prose)))
    else:
        transient = not isinstance(step, ExpectLoaded) and (is_progress or bool(_PASSING.search(prose)))
    return step.replace(
        transient=step.transient or (transient and step.lasting),
        match_case=step.match_case or (match_case and isinstance(step, ExpectText)),
    )


def _claim_of(step: Assertion, check: Check) -> str:
    return check.claims[step.claim].text if step.claim is not None and 0 <= step.claim < len(check.claims) else ""


def _words(step: Assertion, check: Check) -> str:
    return f"{_claim_of(step, check)}\n{step.text if isinstance(step, ExpectText) else ''}"
