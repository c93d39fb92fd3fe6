"""Whether a text is what an assertion expects."""

import json
import re

from pydantic import JsonValue

from runner.checks.assertions import Comparison

# Scripts written without spaces have no word boundaries to respect. Folding the case of these ranges would take 10 ms.
_WORD = r"(?-i:[^\W\u0e00-\u0eff\u2e80-\u9fff\uac00-\ud7af])"


def phrase_pattern(phrase: str) -> str:
    """Matches the phrase as whole words and numbers: "3" is in neither "13" nor "3.5". Spacing is free."""
    phrase = phrase.strip()
    body = r"\s+".join(re.escape(word) for word in phrase.split())
    before = f"(?<!{_WORD})" if re.match(_WORD, phrase) else ""
    after = f"(?!{_WORD})" if re.match(_WORD, phrase[-1:]) else ""
    if phrase[:1].isdigit():
        before += r"(?<!\d[.,])(?<!(?<![\w)])[-−])"
    if phrase[-1:].isdigit():
        after += r"(?![.,]\d)"
    return before + body + after


def has_phrase(text: str, phrase: str, *, ignore_case: bool = False) -> bool:
    return re.search(phrase_pattern(phrase), text, re.IGNORECASE if ignore_case else 0) is not None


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
