"""Whether an assertion expects what the task's `#期望` states."""

import re
from collections.abc import Callable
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
_COMPARED = re.compile(
    rf"(?:== |assertEqual\(.*, |(?<!not)\.to_?(?i:be|equal|strictequal|have_?(?:text|count|length|value))\()"
    rf"({_LITERAL})(?!\w)"
)
# They hold of many values: a bound, a type, or that there is a value at all.
_LOOSE = re.compile(
    r"(?:\.not\.to(?:Be|Equal|BeNull|BeUndefined|BeNaN)|^isinstance|^assert\.not\w*Equal"
    r"|\.toBe(?:Defined|Truthy|(?:Greater|Less)Than\w*|InstanceOf|TypeOf)"
    r"|\bassert(?:NotEqual|IsNotNone|IsInstance|(?:Greater|Less)(?:Equal)?))\("
    r"| (?:[<>]=?|!==?|is not) |^(?!(?:assert|expect|verify)[A-Z_])[\w.]+$"
)
_EXACT = re.compile(r" ===? |\babs\(|(?<!not)\.to_?(?:[hH]ave|[cC]ontain|Match)|By[A-Z]\w+\(|_by_\w+\(")
# They hold of more than one value, even beside an exact comparison.
_ALTERNATIVES = re.compile(
    r"==.*(?: or |\|\|).*==| in [(\[{]0, 0|^expect\(.*\)\.to\w+\(expect\.any(?:thing)?\(\w*\)\)$"
)
# They hold of any true value, or of any error, unless they are told which.
_UNCOMPARED = re.compile(
    r"(?![\w.]*(?:assert|expect|verify|check|isclose))(?:not )?[\w.]+\([^=]*\)|assert(?:\.ok)?\([^=]*\)"
)
# They look at a part of the value, and only at the literals that they are given.
_PARTIAL = re.compile(r"\.to(?:HaveProperty|MatchObject|Contain\w*|Match)\((?:[0{}\[\], ]|\w+:)*\)$")
# The value that is expected stands in for one that is missing, as in `cart.tax ?? 3`.
_DEFAULT = re.compile(rf"(?:\?\?|\|\||\bor|\.get\([^(),]+,|\bgetattr\([^()]+,[^(),]+,) *({_LITERAL})\)")
# How far a value may be off: as a distance, a share of the value, or the number of decimal places that must agree.
_NUMBER = r"(-?\d*\.?\d+(?:e-?\d+)?)\s*[,)]"
_TOLERANCES: list[tuple[str, Callable[[float, float], float]]] = [
    (rf"\b(?:abs|abs_tol|atol|delta)={_NUMBER}", lambda given, _: given),
    (rf"\babs\(.*\)(?: <=? |, |\.toBeLessThan\w*\(){_NUMBER}", lambda given, _: given),
    (rf"\.(?:closeTo|approximately)\(.*, {_NUMBER}", lambda given, _: given),
    (rf"(?:\b(?:rel|rel_tol|rtol)=|\bapprox\([^(),]+, ){_NUMBER}", lambda given, value: given * value),
    (rf"(?:\.toBeCloseTo\(.*, |\bplaces=){_NUMBER}", lambda given, _: 10 ** min(-given, 99) / 2),
]
_FAIR_SHARE = 0.05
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
    inner, values = _stated(stated)
    if not inner.strip() or expected is None:
        return "unknown"
    wanted = _value(expected)
    if wanted in values or _bare(expected) in (_bare(inner), _bare(f"[{inner}]")):
        return "same"
    if not values:
        return "same" if wanted and has_phrase(inner, wanted) else "unknown"
    # A step may assert other things on its way to the stated value, and a report may shorten a long one.
    in_code = _values_in(place.code)
    telling = wanted not in _UNTELLING or all(value in _UNTELLING for value in values)
    whole = re.fullmatch(_LITERAL, expected) and not re.search(r"…|\.\.\.", expected)
    overlapping = any(has_phrase(wanted, value) or has_phrase(value, wanted) for value in values if value and wanted)
    asserted_elsewhere = set(values) <= in_code and len(re.findall(r"\b(assert|expect)", place.code)) > 1
    return "different" if whole and telling and not overlapping and not asserted_elsewhere else "unknown"


def mentions_value(stated: str, code: str) -> bool:
    values = _stated(stated)[1]
    return bool(values) and set(values) <= _values_in(code)


def asserts_another_value(stated: str, code: str) -> bool:
    """Whether the task states a plain value that the code lacks, while the code compares with a plain value."""
    values = [value for value in _stated(stated)[1] if value not in _UNTELLING]
    compared = [_value(found) for found in _COMPARED.findall(code)]
    is_there = any(value in _values_in(code) or has_phrase(code, value) for value in values)
    # A count of elements, say, is no rival to a stated text.
    rivals = [each for each in compared for value in values if each[:1].isdigit() == value[:1].isdigit()]
    return not is_there and any(each not in _UNTELLING for each in rivals)


def admits_other_values(stated: str, assertion: str) -> bool:
    """Whether the task states a plain value, and the assertion would hold without it too."""
    values = {value for value in _stated(stated)[1] if value not in _UNTELLING}
    defaults = {_value(found) for found in _DEFAULT.findall(assertion)} - {"0", ""}
    code = re.sub(_LITERAL, "0", " ".join(assertion.split()))
    is_named = any(value in _values_in(assertion) or has_phrase(assertion, value) for value in values)
    is_loose = _LOOSE.search(code) or (_UNCOMPARED.fullmatch(code) and not is_named)
    has_alternatives = len(values) == 1 and _ALTERNATIVES.search(code)
    is_weaker = (is_loose and not _EXACT.search(code)) or (_PARTIAL.search(code) and not is_named)
    is_too_wide = bool(values) and all(_tolerates_another(value, assertion) for value in values)
    return bool(values & defaults or has_alternatives or is_too_wide or (values and is_weaker))


def _tolerates_another(value: str, assertion: str) -> bool:
    """A tolerance is for rounding, or for a few pixels. One that lets 4 pass for 3 is not."""
    if not re.fullmatch(r"-?\d+(?:\.\d+)?", value):
        return False
    size, last_digit = abs(float(value)), 10 ** -len(value.partition(".")[2])
    code = f"{' '.join(assertion.split())})"
    is_the_limit = re.findall(_LITERAL, code) == [value]  # As in `abs(left - right) < 2`, for `#期望: [2]`.
    found = (width(float(given), size) for pattern, width in _TOLERANCES for given in re.findall(pattern, code))
    return not is_the_limit and any(width >= last_digit and width > _FAIR_SHARE * size for width in found)


def _stated(stated: str) -> tuple[str, list[str]]:
    """What is between the brackets of a `#期望`, and its values if it is nothing but values."""
    inner = re.sub(r"^[\[［【](.*)[\]］】].*$", r"\1", stated.strip()).translate(str.maketrans("“”‘’，", "\"\"'',"))
    is_literal = re.fullmatch(rf"\s*({_LITERAL})(\s*,\s*({_LITERAL}))*\s*", inner)
    return inner, [_value(found) for found in re.findall(_LITERAL, inner)] if is_literal else []


def _values_in(code: str) -> set[str]:
    return {_value(found) for found in re.findall(rf"(?<![\w.])(?:{_LITERAL})(?!\w)", code)}


def _value(literal: str) -> str:
    if re.fullmatch(r"-?\d+\.\d+", literal):
        return literal.rstrip("0").rstrip(".")
    return literal[1:-1] if literal[:1] in "'\"" else _SYNONYMS.get(literal, literal)


def _bare(text: str) -> str:
    return re.sub(r"[\s'\"]", "", text)
