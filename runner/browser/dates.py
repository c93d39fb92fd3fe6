"""Turns a date or a time, as people write it, into the value that a field of that type takes."""

import re
from datetime import datetime

from runner.checks.outcome import StepFailed

FIELD_TYPES = ("date", "time", "datetime-local", "month")

_TIME = re.compile(
    r"(?<![\d./-])(?P<hour>\d{1,2})(?::(?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
    r" ?(?:(?P<half>[ap])\.?m\b\.?|(?(minute)|(?!)))"
)
_NAMED_DAYS = ("%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y", "%Y %m %d")
_MONTHS = ("%B %Y", "%b %Y", "%Y %m", "%m %Y")
_FILLERS = re.compile(r"(?<=\d)(st|nd|rd|th)\b|\b(of|at|the|(mon|tue|wed|thu|fri|sat|sun)[a-z]*)\b|[\W_]")


def field_value(text: str, field_type: str, locale: str) -> str:
    """Where day and month could be either way round, the locale decides, as it does in the field."""
    written = re.sub(r"(?<=\d)t(?=\d)", " ", " ".join(text.lower().split()))
    written = written.replace("noon", "12:00").replace("midnight", "0:00")
    clock = _TIME.search(written)
    time = _time(clock) if clock else ""
    rest = written.replace(clock[0], " ") if clock else written
    words = " ".join(_FILLERS.sub(" ", rest).replace("sept ", "sep ").split())
    numeric = ["%m %d %Y", "%d %m %Y"][:: 1 if locale == "en-US" and not re.search(r"\d\.\d", rest) else -1]
    date = _parsed(words, (*_NAMED_DAYS, *numeric))
    values = {
        "date": "" if clock else date,
        "time": "" if words else time,
        "datetime-local": f"{date}T{time}" if date and time else "",
        "month": "" if clock else _parsed(words, _MONTHS)[:7],
    }
    if not values[field_type] and text.strip():
        raise StepFailed(
            "unproven", f'"{text}" cannot be typed into a {field_type} field: write it as in 2031-03-15 14:30'
        )
    return values[field_type]


def _time(clock: re.Match[str]) -> str:
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    if hour > (12 if clock["half"] else 23) or max(minute, second) > 59:
        return ""
    hour = hour % 12 + 12 * (clock["half"] == "p") if clock["half"] else hour
    return f"{hour:02}:{minute:02}" + (f":{second:02}" if second else "")


def _parsed(words: str, forms: tuple[str, ...]) -> str:
    for form in forms:
        try:
            return datetime.strptime(words, form).date().isoformat()
        except ValueError:
            continue
    return ""
