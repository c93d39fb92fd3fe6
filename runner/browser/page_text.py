"""Compares a page's text as a reader would, to whom typography makes no difference."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from difflib import get_close_matches

from runner.checks.assertions import Comparison
from runner.checks.comparing import satisfies
from runner.checks.matching import has_phrase, surely_has, tidy

_FIRST_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:,\d{3})*(?:\.\d+)?")
_NUMBER = re.compile(r"[^\w-]{0,3}(-?)\W{0,2}?(\d[\d,]*(?:\.\d+)?) ?[^\d]{0,8}")


def shows(texts: Sequence[str], phrase: str, *, mind_case: bool = False) -> bool:
    """Letter case matters little, but "Saved" is not found in "Not saved"."""
    return any(surely_has(text, phrase, prose=True, match_case=mind_case) for text in texts)


def mentions(texts: Sequence[str], phrase: str, *, mind_case: bool = False) -> bool:
    """For an absence: "An error occurred" is enough to show "Error"."""
    return any(has_phrase(text, tidy(phrase), ignore_case=not mind_case) for text in texts)


def fits(versions: Sequence[str], wanted: Comparison) -> bool:
    """Whether one version of a text is as wanted, and none has what it must lack."""
    phrases = {name: tidy(text) for name in ("equals", "contains") if (text := getattr(wanted, name))}
    if wanted.lacks and any(has_phrase(tidy(version), tidy(wanted.lacks)) for version in versions):
        return False
    return any(
        satisfies(version, wanted) or satisfies(tidy(version), wanted.replace(**phrases)) for version in versions
    )


def closest(text: str, phrase: str) -> str:
    """The line that is most like the phrase, if any is."""
    lines = [line for line in text.splitlines()[:2000] if len(line) < 200]
    return next(iter(get_close_matches(phrase, lines, 1, 0.55)), "")


def is_sorted(texts: Sequence[str], descending: bool) -> bool | None:
    """By number, by date or by the alphabet, as the texts call for. None if they are all alike."""
    keys = _numbers(texts) or _dates(texts) or [_alphabetic(text) for text in texts]
    if all(key == keys[0] for key in keys):
        return None
    return list(keys) == sorted(keys, reverse=descending)


def joined(facts: Sequence[Sequence[str] | None]) -> str:
    """One text for what was read of all matches of a target."""
    return "\n".join(versions[0] if versions else "" for versions in facts)


def has_shifted(before: str, now: str, how: str) -> bool | None:
    """None if a number is to rise or fall, and there was none."""
    if how == "differs":
        return before.split() != now.split()
    old, new = (_FIRST_NUMBER.search(text) for text in (before, now))
    if not (old and new):
        return False if old else None
    rise = float(new[0].replace(",", "")) - float(old[0].replace(",", ""))
    return rise > 0 if how == "increases" else rise < 0


def _numbers(texts: Sequence[str]) -> list[tuple[object, ...]]:
    found = [_NUMBER.fullmatch(text.strip()) for text in texts]
    return [(float(one[1] + one[2].replace(",", "")),) for one in found if one] if all(found) else []


def _dates(texts: Sequence[str]) -> list[tuple[object, ...]]:
    for form in ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%m/%d/%Y", "%d/%m/%Y"):
        try:
            return [(datetime.strptime(re.sub("[,.]", "", text.strip()), form),) for text in texts]
        except ValueError:
            continue
    return []


def _alphabetic(text: str) -> tuple[object, ...]:
    """Accents and case aside, with "Item 2" before "Item 10"."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return tuple(
        int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d{1,18})", plain.casefold()))
    )
