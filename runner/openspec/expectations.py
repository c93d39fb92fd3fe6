"""Whether a failed assertion expects what the task's `#期望` states."""

import re
from typing import Literal

from runner.checks.matching import has_phrase
from runner.openspec.sources import Place

_LITERAL = r"""-?\d+(?:\.\d+)?|'[^']*'|"[^"]*"|true|false|null|undefined|True|False|None"""
_EXPECTED = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^Expected(?: (?:string|substring|value|length|count))?:\s+(?!not )(.+)$",  # Playwright
        r"expected .+?(?<! not) to (?:be close to|have a length of) \+?(-?[\d.]+)",  # Vitest
        r"expected .+?(?<! not) to (?:be|(?:deeply |strictly )?equal|contain|include) \+?(.+?)(?: // .*)?$",
        r"assert .+? (?:==|is) (?!not )(.+?)(?: ± .*)?$",  # pytest
        r"assert (.+?)(?<! not) in ",
        r"^AssertionError: .+? != (.+)$",  # unittest
    )
]
_SYNONYMS = {"True": "true", "False": "false", "None": "null"}
_UNTELLING = ("true", "false", "null", "undefined")

Agreement = Literal["same", "different", "unknown"]


def expected_by_test(message: str, statement: str) -> str | None:
    # pytest does not know which side is the expected one. It is the right, unless the code shows otherwise.
    is_reversed = re.match(rf"assert ({_LITERAL}|(?i:expect|want)\w*) == (?!({_LITERAL})(?!\w))", statement)
    if is_reversed and (left := re.search(r"assert (.+?) == ", message)):
        return left[1]
    reported = next((found[1].strip() for pattern in _EXPECTED if (found := pattern.search(message))), None)
    # pytest shows no values for an assertion in a helper module.
    written = re.fullmatch(rf"assert (?!not )[^=]+ == ({_LITERAL})(?:, .+)?", statement)
    return reported or (written[1] if written else None)


def agreement(stated: str, expected: str | None, place: Place) -> Agreement:
    """`different` only where both sides are plain values: prose cannot contradict a number."""
    inner = re.sub(r"^[\[［【](.*)[\]］】].*$", r"\1", stated.strip()).translate(str.maketrans("“”‘’，", "\"\"'',"))
    if not inner.strip() or expected is None:
        return "unknown"
    literal = re.fullmatch(rf"\s*({_LITERAL})(\s*,\s*({_LITERAL}))*\s*", inner)
    values = [_value(found) for found in re.findall(_LITERAL, inner)] if literal else []
    wanted = _value(expected)
    if wanted in values or _bare(expected) in (_bare(inner), _bare(f"[{inner}]")):
        return "same"
    if not literal:
        return "same" if wanted and has_phrase(inner, wanted) else "unknown"
    # A step may assert other things on its way to the stated value, and a report may shorten a long one.
    in_code = {_value(found) for found in re.findall(rf"(?<![\w.])(?:{_LITERAL})(?!\w)", place.code)}
    telling = wanted not in _UNTELLING or all(value in _UNTELLING for value in values)
    whole = re.fullmatch(_LITERAL, expected) and not re.search(r"…|\.\.\.", expected)
    overlapping = any(has_phrase(wanted, value) or has_phrase(value, wanted) for value in values if value and wanted)
    asserted_elsewhere = set(values) <= in_code and len(re.findall(r"\b(assert|expect)", place.code)) > 1
    return "different" if whole and telling and not overlapping and not asserted_elsewhere else "unknown"


def _value(literal: str) -> str:
    if re.fullmatch(r"-?\d+\.\d+", literal):
        return literal.rstrip("0").rstrip(".")
    return literal[1:-1] if literal[:1] in "'\"" else _SYNONYMS.get(literal, literal)


def _bare(text: str) -> str:
    return re.sub(r"[\s'\"]", "", text)
