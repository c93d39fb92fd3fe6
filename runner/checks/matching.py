"""Whether a text has a phrase: surely (the narrow reading), or possibly (the wide one)."""

import re
import unicodedata
from collections.abc import Iterator

# Scripts written without spaces have no word boundaries to respect. Folding the case of these ranges would take 10 ms.
_WORD = r"(?-i:[^\W\u0e00-\u0eff\u2e80-\u9fff\uac00-\ud7af])"
# Thousands in the Western and the Indian way, or a decimal comma.
_NUMBER_WITH_COMMAS = re.compile(r"\d{1,3}(?:,\d{2})*(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d{3})*,\d{1,3}")
_LONGEST_NUMBER = 40
_QUANTITY = re.compile(r"\W?\d{1,3}(?:\.\d{1,2})?\W?")
# Unicode's Default_Ignorable_Code_Point: https://www.unicode.org/reports/tr44/#Default_Ignorable_Code_Point
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff\U000e0000-\U000e0fff]"
)
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’ʼ", "'") | dict.fromkeys("“”„", '"') | dict.fromkeys("‐‑–—−", "-") | {"…": "..."}
)
_NEGATION = re.compile(r"(?:\b(?:not|cannot|never|no longer)|n['’]t) (?:(?:yet|be|been) )?\Z", re.IGNORECASE)
_LONGEST_QUOTE = 120


def visible(text: str) -> str:
    """Without the characters that nobody sees."""
    return text if text.isascii() else unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def tidy(text: str) -> str:
    """As a person would type it."""
    return visible(text).translate(_TYPOGRAPHY)


def has_phrase(text: str, phrase: str, *, ignore_case: bool = False) -> bool:
    """As whole words and numbers: "3" is in "1,2,3", but not in "13", "3.5" or "3,500". Spacing is free."""
    return any(_whole_words(text, phrase.strip(), ignore_case))


def surely_has(text: str, phrase: str, *, prose: bool = False, match_case: bool = False) -> bool:
    """As a whole value, which "2.4.0" is not in "2.4.0-beta.1", nor "admin" in "non-admin", nor "ready" in "not ready".

    In prose, letter case matters little, but "Saved" is not surely in "Not saved".
    """
    fold = tidy if prose else visible
    text, phrase = fold(text), fold(phrase).strip()
    ignore_case = prose and not match_case
    for found in _whole_words(text, phrase, ignore_case):
        starts_line = not re.search(r"\w", text[text.rfind("\n", 0, found.start()) + 1 : found.start()][-200:])
        is_spelt_alike = found[0].split() == phrase.split() or phrase.islower() or starts_line
        is_negated = found[0][:1].islower() and _NEGATION.search(text, max(0, found.start() - 20), found.start())
        is_part = _continues(text, found) or (prose and _continues_in_prose(text, found))
        if is_spelt_alike and not is_negated and not is_part:
            return True
    return False


def trace_of(text: str, phrase: str, *, absence: bool, match_case: bool = False) -> str:
    """The words in which the phrase may be said to occur: as any substring, in any case. Empty if there are none.

    Another number is no trace of one, as "13 offers" is none of "3 offers". Where an absence is to be proved,
    that goes only for quantities: the first digits of a key, a card or an address are a trace of it.
    """
    text, words = _compatible(text), _compatible(phrase).split()
    if not words:
        return ""
    before = r"(?<!\d)(?<!\d\.)(?<!(?<![\w)])-)" if _is_number(words[0][0], words[0], absence) else ""
    after = r"(?!\.?\d)" if _is_number(words[-1][-1], words[-1], absence) else ""
    pattern = before + r"\s*".join(map(re.escape, words)) + after
    for found in re.finditer(pattern, text, 0 if match_case else re.IGNORECASE):
        start, end = found.span()
        # "Inactive" is another word than "Active", while "accessToken" may well be a "token".
        if words[0][0].isupper() and found[0][0].islower() and text[start - 1 : start].isalpha():
            continue
        # Nor is "Nancy" a "NaN", whose capitals are its spelling.
        is_longer = text[start - 1 : start].isalpha() or text[end : end + 1].isalpha()
        if is_longer and re.search("[a-z][A-Z]", phrase) and not re.search("[a-z][A-Z]|[A-Z]{2}", found[0]):
            continue
        if not absence and (_joins_digits(text, start - 1) or _joins_digits(text, end)):
            continue
        return _words_around(text, start, end)
    return ""


def _compatible(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", tidy(text))


def _is_number(edge: str, word: str, absence: bool) -> bool:
    return edge.isdigit() and (not absence or _QUANTITY.fullmatch(word) is not None)


def _words_around(text: str, start: int, end: int) -> str:
    """No word is cut, since the redactor might not know part of a secret."""
    left = text[max(0, start - _LONGEST_QUOTE) : start]
    right = text[end : end + _LONGEST_QUOTE]
    lead, tail = re.split(r"\s", left)[-1], re.split(r"\s", right)[0]
    if _LONGEST_QUOTE in (len(lead), len(tail)):
        return f"…{text[start:end]}…"
    return lead + text[start:end] + tail


def _whole_words(text: str, phrase: str, ignore_case: bool) -> Iterator[re.Match[str]]:
    # A phrase that ends in a mark, such as "sk_live_", is meant as the start of something.
    word = r"\w" if text.isascii() and phrase.isascii() else _WORD  # The same there, and far quicker to compile.
    before = f"(?<!{word})" if phrase[:1].isalnum() and re.match(word, phrase) else ""
    after = f"(?!{word})" if phrase[-1:].isalnum() and re.match(word, phrase[-1:]) else ""
    if re.match(r"\d+\.\d", phrase):
        before = f"(?:{before}|(?<=\\bv))"
    if phrase[:1].isdigit():
        before += r"(?<!\d\.)(?<!(?<![\w)])[-−])"
    if phrase[-1:].isdigit():
        after += r"(?!\.\d)"
    pattern = before + r"\s+".join(map(re.escape, phrase.split())) + after
    for found in re.finditer(pattern, text, re.IGNORECASE if ignore_case else 0):
        if not (_joins_digits(text, found.start() - 1) or _joins_digits(text, found.end())):
            yield found


def _continues(text: str, found: re.Match[str]) -> bool:
    """Whether a mark joins the match to more of the same value: a compound, a version, a date, a file name."""
    words = found[0].split()
    if not words:
        return False
    before = text[max(0, found.start() - 2) : found.start()] + found[0][0]
    after = found[0][-1] + text[found.end() : found.end() + 2]
    return bool(
        re.fullmatch(r"[^\W_]-[^\W\d_]|\d[-:/]\d|[^\d]?[-−][$€£¥₹]", before)
        or re.fullmatch(r"[^\W_]-[^\W_]|[^\W_]@[^\W\d_]|\d[:/]\d|\d[+~][^\W_]", after)
        or ("." in words[-1].rstrip(".") and re.fullmatch(r"[^\W_]\.[^\W_]", after))
    )


def _continues_in_prose(text: str, found: re.Match[str]) -> bool:
    """Whether it is a part of a fraction, "1 / 5", or a name that was not filled in: "cart.title", "{{ title }}"."""
    before = text[max(0, found.start() - 4) : found.start() + 1]
    after = text[found.end() - 1 : found.end() + 4]
    is_variable = re.search(r"(?:\{\{ ?|[$%#]\{).\Z", before) and re.match(r". ?\}", after)
    return bool(
        is_variable or re.search(r"(?:[^\W\d]\.[a-z]|\d / \d)\Z", before) or re.match(r"[^\W\d]\.[a-z]|\d / \d", after)
    )


def _joins_digits(text: str, at: int) -> bool:
    """Whether a comma stands there inside one number, rather than between two values of a CSV row or a list."""
    if at < 1 or not re.fullmatch(r"\d,\d", text[at - 1 : at + 2]):
        return False
    start = max(0, at - _LONGEST_NUMBER)
    runs = re.finditer(r",?\d(?:[.,]?\d)*(?:,(?=\S))?", text[start : at + _LONGEST_NUMBER])
    return bool(_NUMBER_WITH_COMMAS.fullmatch(next(run[0] for run in runs if run.end() > at - start)))
