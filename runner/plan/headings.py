"""Which lines name a plan, and which end one."""

import re
from collections.abc import Callable

_DECORATION = re.compile(r"<[^<>]{0,200}>|:[a-z0-9_+-]{1,40}:|\([^()]{0,80}\)")
_WORD = re.compile(r"[^\W\d_]+")
_PLAN = r"test ?plans?|testing plan"
_TESTING = r"testing|how to test(?: this| it)?"
_TOPIC = r"(?:testing|tests?|verification|validation|qa)"
_USUAL = (
    rf"(?:(?:manual|local|automated|review|{_TOPIC}) (?:and )?)?{_TOPIC}"
    r"(?: (?:steps|cases|plan|checklist|instructions|notes|guide|done|performed))?(?: for (?:humans?|reviewers?))?"
    r"|(?:how |steps |what )?to (?:test|verify|validate)(?: (?:this|it|the|these|changes?|pr|locally)){0,3}"
    r"|how (?:has|was|i) (?:this |it )?(?:been )?(?:tested|verified)(?: this| it)?"
)
_OTHER_SECTIONS = re.compile(r"(?:\w+ ){0,2}checklist|types? of changes?|screenshots?|related issues?|summary")
_FOOTER = re.compile(
    r"(?:\W{0,8}(?:generated (?:with|by)|made with|created (?:with|by)) \[?(?:claude|cursor|codex|copilot|devin|amp)"
    r"|\W{0,4}🤖|co-authored-by:|https://claude\.ai/code/"
    r"|<!--.{0,40}(?:auto-generated|cursor_|devin-review|greptile|copilot coding agent|ellipsis_hidden))",
    re.IGNORECASE,
)
_EMPHASISED = re.compile(r"\W{0,4}?(\*\*|__)[^*_].{0,200}\1:?")

Matcher = Callable[[str, bool], bool]
"""Takes a line, and whether it is a real heading."""


def title_of(line: str) -> str:
    """Its words, without markup, emoji, numbering, punctuation or a note in brackets."""
    return " ".join(_WORD.findall(_DECORATION.sub(" ", line[:300]))).casefold()


def as_setting(line: str) -> str:
    """The title as a value for `heading`: without what YAML or Markdown would take for markup."""
    return " ".join(re.findall(r"\w[\w'’&/-]*", _DECORATION.sub(" ", line[:300]).replace("_", " ")))


def names_the_plan(line: str, is_heading: bool = False) -> bool:
    return re.fullmatch(_PLAN, title_of(line)) is not None


def matchers(configured: str | None, *, in_file: bool) -> list[Matcher]:
    """In order of preference. In a file that is all plan, a title such as "Tests" heads only a part of it."""

    def names_configured(line: str, is_heading: bool) -> bool:
        return bool(wanted := title_of(configured or "")) and title_of(line) == wanted

    def mentions_the_plan(line: str, is_heading: bool) -> bool:
        return is_heading and re.fullmatch(rf"(?:{_PLAN}) .*|\w+ (?:\w+ )?(?:{_PLAN})", title_of(line)) is not None

    def names_a_fallback(line: str, is_heading: bool) -> bool:
        return re.fullmatch(_TESTING if in_file else _USUAL, title_of(line)) is not None

    return [names_the_plan, names_configured, mentions_the_plan, names_a_fallback]


def names_another_section(line: str) -> bool:
    return _OTHER_SECTIONS.fullmatch(title_of(line)) is not None and not re.search("test|manual|qa|verif", line.lower())


def is_footer(line: str) -> bool:
    return _FOOTER.match(line.strip()) is not None


def is_emphasised(line: str) -> bool:
    return _EMPHASISED.fullmatch(line.strip()) is not None
