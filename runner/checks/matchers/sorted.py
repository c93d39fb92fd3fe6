"""A list is in `ascending` or `descending` order: by number, date or alphabet, as its entries call for."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime

from pydantic import JsonValue

from runner.checks.matcher import Matcher, Want, as_number, as_text, quote
from runner.checks.outcome import StepFailed

_AMOUNT = re.compile(r"\W{0,4}\d[\d.,]* ?([^\d]{0,8})")
_DATES = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%m/%d/%Y", "%d/%m/%Y")

Key = tuple[object, ...]


def _holds(value: JsonValue, want: Want) -> bool:
    if want.expected not in ("ascending", "descending"):
        raise StepFailed("unproven", "an order is `ascending` or `descending`")
    texts = [as_text(entry).strip() for entry in value] if isinstance(value, list) else []
    keys = _numbers(texts) or _dates(texts) or [_alphabetic(text) for text in texts]
    if len(set(keys)) < 2:
        raise StepFailed("unproven", f"{quote(value)} has too few different entries to be in any order")
    return keys == sorted(keys, reverse=want.expected == "descending")


def _numbers(texts: Sequence[str]) -> list[Key]:
    amounts = [_AMOUNT.fullmatch(text) for text in texts]
    if not all(amounts):
        return []
    # "900 KB" is less than "2 MB", and "50 minutes ago" later than "2 hours ago".
    if len({amount[1].casefold().rstrip("s.") for amount in amounts if amount}) > 1:
        raise StepFailed("unproven", f"{quote(list(texts))} are in different units, so their order is not known")
    try:
        return [(as_number(text),) for text in texts]
    except StepFailed:  # Versions, which the alphabetic key puts in order.
        return []


def _dates(texts: Sequence[str]) -> list[Key]:
    for form in _DATES:
        try:
            return [(datetime.strptime(re.sub("[,.]", "", text), form),) for text in texts]
        except ValueError:
            continue
    return []


def _alphabetic(text: str) -> Key:
    """Accents and case aside, with "Item 2" before "Item 10"."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    parts = re.split(r"(\d{1,18})", plain.casefold())
    return tuple(int(part) if index % 2 else part for index, part in enumerate(parts))


MATCHER = Matcher("is in order:", "is not in order:", _holds)
