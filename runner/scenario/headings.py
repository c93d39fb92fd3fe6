"""What a heading of a scenario file begins."""

import re

from runner.scenario.document import Role

_NUMBER = r"\d+(?:\.\d+)*[a-z]?"
_WORD = r"(?:(?-i:[A-Z])\d*|one|two|three|four|five|six|seven|eight|nine|ten)(?=[*_`]*\s*(?:[:：.)]|[—–-]+\s|$))"
_NAMED_STEP = re.compile(
    r"[\W_]*(?P<kind>step|(?:test )?case|test|tc|check|scenario|phase|theme|步骤)[ #-]*"
    rf"(?P<label>{_NUMBER}|(?:(?<=step )|(?<=case )){_WORD})(?![a-z\d])[*_`\]]*"
    r"\s*(?:[:：.)]|[—–-]+\s)?\s*(?P<title>.*)",
    re.IGNORECASE,
)
_NUMBERED_STEP = re.compile(rf"[\W_]*(?P<label>{_NUMBER})(?:[.):：、]|\s[—–-]|(?<=\.\d)\s)\s*(?P<title>.*)")
_SECTION = re.compile(
    r"[\W_]*(?:(?P<setup>set[ -]?up|helpers?)|clean[ -]?up|tear[ -]?down)(?![^\W_])(?P<rest>.*)", re.IGNORECASE
)
_STEPS = re.compile(r"[\W_]*(test )?(steps|cases)\b", re.IGNORECASE)
_REMARK = re.compile(
    r"[\W_]*(?:expect|troubleshoot|debug|examples?\b|usage|how to|running\b|install|prereq|requirements|reference"
    r"|background|overview|see also|appendix)|.*\bnotes?\b",
    re.IGNORECASE,
)
_EXPECTED = re.compile(r"[\W_]*expect(?:ed|s|ations?)?(?: (?:output|stdout|results?|response|behaviou?r))?[\W_]*", re.I)


def step_heading(title: str, level: int) -> re.Match[str] | None:
    """With a `label` and a `title`. A file's title, such as "Test 3: Checkout", is none."""
    named = _NAMED_STEP.fullmatch(title)
    if level == 1:
        return named if says_step(title) else None
    return named or (_NUMBERED_STEP.fullmatch(title) if level <= 3 else None)


def says_step(title: str) -> bool:
    return _kind(title) == "step"


def may_group_steps(title: str) -> bool:
    return _kind(title) in ("scenario", "phase", "theme")


def lists_steps(title: str) -> bool:
    return _STEPS.match(title) is not None


def is_remark(title: str) -> bool:
    return _REMARK.match(title) is not None


def states_expectation(title: str) -> bool:
    """Unlike "Expected Outcome" or "Expected Benefits", with which real files sum up the whole scenario."""
    return _EXPECTED.fullmatch(title) is not None


def role_of(title: str, *, among_steps: bool = False) -> Role:
    """Among steps, "Cleanup removes the files" is something to test, and must not be let off as tidying."""
    found = _SECTION.match(title)
    if not found or (among_steps and re.match(r"[*_`]*\s+[^\W\d_]", found["rest"])):
        return "test"
    return "setup" if found["setup"] else "cleanup"


def _kind(title: str) -> str:
    return found["kind"].lower() if (found := _NAMED_STEP.fullmatch(title)) else ""
