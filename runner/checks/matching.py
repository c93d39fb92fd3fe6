"""Whether a text is what an assertion expects."""

import json
import re

from pydantic import JsonValue

from runner.checks.assertions import Comparison

# Scripts written without spaces have no word boundaries to respect. Folding the case of these ranges would take 10 ms.
_WORD = r"(?-i:[^\W\u0e00-\u0eff\u2e80-\u9fff\uac00-\ud7af])"
# Thousands in the Western and the Indian way, or a decimal comma.
_NUMBER_WITH_COMMAS = re.compile(r"\d{1,3}(?:,\d{2})*(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d{3})*,\d{1,3}")
_LONGEST_NUMBER = 40


def has_phrase(text: str, phrase: str, *, ignore_case: bool = False, starts_line: bool = False) -> bool:
    """As whole words and numbers: "3" is in "1,2,3", but not in "13", "3.5" or "3,500". Spacing is free."""
    phrase = phrase.strip()
    opening = r"^\W*?" if starts_line else ""
    found = re.finditer(f"{opening}({_pattern(phrase)})", text, re.MULTILINE | (re.IGNORECASE if ignore_case else 0))
    return any(not (_joins_digits(text, one.start(1) - 1) or _joins_digits(text, one.end(1))) for one in found)


def has_phrase_between_commas(text: str, phrase: str) -> bool:
    """As if each comma parted two values. Only the text's format says whether "7,500" is one number or two."""
    return has_phrase(text.replace(",", ", "), phrase.replace(",", ", "))


def _pattern(phrase: str) -> str:
    body = r"\s+".join(re.escape(word) for word in phrase.split())
    before = f"(?<!{_WORD})" if re.match(_WORD, phrase) else ""
    after = f"(?!{_WORD})" if re.match(_WORD, phrase[-1:]) else ""
    if phrase[:1].isdigit():
        before += r"(?<!\d\.)(?<!(?<![\w)])[-−])"
    if phrase[-1:].isdigit():
        after += r"(?!\.\d)"
    return before + body + after


def _joins_digits(text: str, at: int) -> bool:
    """Whether a comma stands there inside one number, rather than between two values of a CSV row or a list."""
    if at < 1 or not re.fullmatch(r"\d,\d", text[at - 1 : at + 2]):
        return False
    start = max(0, at - _LONGEST_NUMBER)
    runs = re.finditer(r",?\d(?:[.,]?\d)*(?:,(?=\S))?", text[start : at + _LONGEST_NUMBER])
    return bool(_NUMBER_WITH_COMMAS.fullmatch(next(run[0] for run in runs if run.end() > at - start)))


def satisfies(text: str, wanted: Comparison) -> bool:
    return (
        (wanted.equals is None or text.split() == wanted.equals.split())
        and (wanted.contains is None or has_phrase(text, wanted.contains))
        and (wanted.lacks is None or not has_phrase(text, wanted.lacks))
        and (wanted.matches is None or re.search(wanted.matches, text, re.MULTILINE) is not None)
        and (wanted.json_subset is None or _holds_json(text, wanted.json_subset))
    )


def _holds_json(text: str, wanted: JsonValue) -> bool:
    try:
        return _includes(json.loads(text), wanted)
    except ValueError:
        return False


def _includes(found: JsonValue, wanted: JsonValue) -> bool:
    if isinstance(wanted, dict) and wanted:  # `{}` is a subset of every object, so it has to match exactly
        return isinstance(found, dict) and all(key in found and _includes(found[key], wanted[key]) for key in wanted)
    if isinstance(wanted, list):
        return isinstance(found, list) and len(found) == len(wanted) and all(map(_includes, found, wanted))
    return found == wanted and isinstance(found, bool) == isinstance(wanted, bool)
