"""Which errors of a page fail the item."""

import re

from runner.browser.context import PageContext
from runner.browser.event_log import Line
from runner.browser.intent import Intent
from runner.browser.network import Exchange

_ICON = re.compile(r"/(favicon[\w.-]*|apple-touch-icon[\w.-]*)(\?.*)?$")
_STATUS_LINE = "Failed to load resource: the server responded with a status of"
_GATEWAY = (407, 502, 503, 504)  # how a proxy says that a host is out of reach


def problems(window: PageContext, intent: Intent, period: tuple[float, float], signed_out: bool) -> list[str]:
    start, end = period
    refused = [one for one in window.traffic.exchanges if start <= one.began < end and (one.status or 0) >= 400]
    excused = [one for one in refused if _is_excused(one, window, intent, signed_out)]
    label = window.traffic.label
    found = [f"{label(one)} answered {one.status}" for one in refused if one not in excused]
    found += [f"{label(one)} was never answered" for one in window.traffic.unanswered() if one.writes]
    for line in (line for line in window.journal.console if start <= line.at < end):
        if line.level == "uncaught":
            found.append(f"uncaught {line.text}")
        elif line.level == "error" and not _is_noise(line, window, excused):
            resource = f" ({window.addresses.short(line.url)})" if line.text.startswith("Failed to load") else ""
            found.append(f"console error: {line.text}{resource}")
    ignored = window.addresses.site.config.ignore_console
    statuses = {f"{label(one)} answered {one.status}": one for one in refused if (one.status or 0) < 500}
    return [
        problem
        for problem in dict.fromkeys(found)
        if not any(text in problem or text in _console_line(statuses.get(problem)) for text in ignored)
    ]


def summary(found: list[str], window: PageContext) -> str:
    shown = [window.quote(problem, 200)[1:-1] for problem in found[:3]]
    return "; ".join(shown) + (f"; and {len(found) - 3} more" if len(found) > 3 else "")


def _console_line(exchange: Exchange | None) -> str:
    """As DevTools shows a 4xx, which is what people copy into `ignore_console`."""
    return f"{_STATUS_LINE} {exchange.status} ({exchange.reason}) {exchange.url}" if exchange else ""


def _is_excused(exchange: Exchange, window: PageContext, intent: Intent, signed_out: bool) -> bool:
    status = exchange.status or 0
    if _ICON.search(exchange.url) or intent.expects_status(status, window.traffic.label(exchange)):
        return True
    if window.addresses.is_third_party(exchange.url) and status in _GATEWAY:
        return True
    if status >= 500:
        return False
    if exchange.request.resource_type not in ("document", "fetch", "xhr"):
        return False
    if (signed_out and status in (401, 403)) or intent.expects_error_page(status):
        return True
    return status in intent.check.allow_status if exchange.provoked else exchange.is_page


def _is_noise(line: Line, window: PageContext, excused: list[Exchange]) -> bool:
    if line.text.startswith(_STATUS_LINE) or _ICON.search(line.url):
        return True  # the response itself is judged
    unreachable = re.search(r"net::ERR_|^WebSocket connection to", line.text)
    host = re.search(r"wss?://[^'\s]+", line.text)
    if unreachable and window.addresses.is_third_party(host[0] if host else line.url):
        return True
    # An app that logs the refusal which the item expects, as in "Request failed with status code 401".
    return any(re.search(rf"\b{one.status}\b", line.text) for one in excused if not _ICON.search(one.url))
