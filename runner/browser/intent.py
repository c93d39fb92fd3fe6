"""What a Check is about, as far as that changes how its page is treated."""

import re
from collections.abc import Sequence

from runner.browser.page_text import fits
from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks.assertions import Assertion
from runner.checks.check import Check, Step
from runner.checks.data import Data

CREDENTIALS = ("$email", "$password")
SIGN_OUT = re.compile(r"\b(log|sign)[-_ ]?(out|off)\b", re.IGNORECASE)
SIGN_IN = re.compile(r"\b(log|sign)[-_ ]?in\b", re.IGNORECASE)

_REFUSAL = re.compile(
    r"\b(errors?|invalid|incorrect|wrong|reject\w*|refus\w*|denied|forbidden|unauthori[sz]ed|required|fail(s|ed|ure)?"
    r"|validation|duplicate|already|taken|expired|too (many|long|short|large)|must|can(no|['’])t|blocked|4\d\d"
    r"|not (found|allowed|valid|permitted|match|exist))\b",
    re.IGNORECASE,
)
_NO_REFUSAL = re.compile(
    r"\b(no|without|never|zero|free of|not (show|display|log|see)|\w+n['’]t show)( \S+){1,3}", re.I
)
_ERROR_PAGES = {
    401: r"unauthori[sz]ed",
    403: r"forbidden|denied|permission|not (allowed|authori[sz]ed)",
    404: r"not[ -]found|(not|n['’]t) (be found|find|exist)",
}
_LEAVES = re.compile(
    r"\b(disappear|vanish|dismiss|clos|hid(e|ing)|fad|clear|remov|go(es)? away|gone|no longer"
    r"|until|loading|spinner)|\.\.\.|…",
    re.IGNORECASE,
)
_PASSING = re.compile(r"\b(while|during|briefly|spinner|skeleton|in flight|loading|saving)\b|\.\.\.|…", re.I)
_LETTER_CASE = re.compile(r"capital|\b(upper|lower|title|sentence)[- ]?case|\bcasing\b", re.IGNORECASE)


def is_absence(step: Assertion) -> bool:
    """It would hold on an empty page too."""
    match step:
        case expect.ExpectText(shown=False) | expect.ExpectElement(state="hidden") | expect.ExpectEvent(happened=False):
            return True
        case expect.ExpectCount():
            return step.how == "at most" or step.count == 0
        case expect.ExpectProperty(text=text) | expect.ExpectPage(text=text):
            return not (text.equals or text.contains or text.matches or text.json_subset)
    return isinstance(step, expect.ExpectFits)


def signs_out(step: Data) -> bool:
    if isinstance(step, act.Open):
        return bool(SIGN_OUT.search(step.url))
    return isinstance(step, act.Click) and bool(SIGN_OUT.search(f"{step.target.name} {step.target.css}"))


class Intent:
    def __init__(self, check: Check) -> None:
        self.check = check
        self.steps = (*check.prelude, *check.steps)
        self._later: Sequence[Step] = ()

    def foresee(self, step: Step, later: Sequence[Step]) -> None:
        """An exploring model adds steps that the Check did not begin with."""
        self._later = later
        self.steps += tuple(one for one in (step, *later) if one not in self.steps)

    @property
    def first_url(self) -> str:
        return next((step.url for step in self.steps if isinstance(step, act.Open)), "/")

    @property
    def next_step(self) -> Step | None:
        return next((step for step in self._later if not isinstance(step, act.Emulate)), None)

    @property
    def next_assertions(self) -> list[Assertion]:
        """Those that come before the next action."""
        found = []
        for step in self._later:
            if not isinstance(step, Assertion):
                break
            found.append(step)
        return [step for step in found if step.medium == "browser"]

    @property
    def minds_case(self) -> bool:
        return any(_LETTER_CASE.search(claim.text) for claim in self.check.claims)

    def is_kept(self, step: Assertion) -> bool:
        return self._kind(step) == "kept"

    def awaits_leaving(self, step: Assertion) -> bool:
        """The absence is that of something which goes away, not of something that should never appear."""
        if isinstance(step, expect.ExpectFits):
            return True
        return self._kind(step) == "change" or bool(_LEAVES.search(self._words(step)))

    def is_passing(self, step: Assertion) -> bool:
        """It is about the time while the page works, which is over once the page has settled."""
        return not is_absence(step) and bool(_PASSING.search(self._words(step)))

    def expects_status(self, status: int, request: str) -> bool:
        return any(
            isinstance(step, expect.ExpectEvent)
            and (step.happened, step.status) == (True, status)
            and (not step.name or fits([request], step.name))
            for step in self.steps
        )

    @property
    def expects_refusal(self) -> bool:
        return any(_REFUSAL.search(words) for words in self._affirmed())

    def expects_error_page(self, status: int) -> bool:
        pattern = rf"\b{status}\b|{_ERROR_PAGES.get(status, '(?!)')}"
        return any(re.search(pattern, words, re.IGNORECASE) for words in self._affirmed())

    def _affirmed(self) -> list[str]:
        """The claims and texts that say what is there. "Without errors" does not expect an error."""
        present = (
            step
            for step in self.steps
            if isinstance(step, Assertion) and not is_absence(step) and not isinstance(step, expect.ExpectLoaded)
        )
        return [_NO_REFUSAL.sub("", re.sub(r"(?<!\w)/\S+", "", self._words(step))) for step in present]

    def _kind(self, step: Assertion) -> str:
        known = step.claim is not None and 0 <= step.claim < len(self.check.claims)
        return self.check.claims[step.claim or 0].kind if known else ""

    def _words(self, step: Assertion) -> str:
        claim = self.check.claims[step.claim or 0].text if self._kind(step) else ""
        return f"{claim}\n{step.text if isinstance(step, expect.ExpectText) else ''}"
