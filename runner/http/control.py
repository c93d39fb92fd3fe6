"""The control for a route: a made-up sibling. Where both answer alike, the answer says nothing about the route."""

import re
import secrets
from urllib.parse import urlsplit

from runner.http.responses import Response

_IDENTIFIER = re.compile(r"\d+|[0-9a-f-]{12,}", re.IGNORECASE)
# Nonces, tokens, times and counters differ between two answers of the same handler.
_VOLATILE = re.compile(r"[\w+/=-]{16,}|\d+")


def sibling_of(response: Response) -> str | None:
    """The URL to ask. None where no control is due: for the front page, or for an answer that any route may give."""
    if not (response.status < 300 or response.status in (400, 422)) or " " in response.url:
        return None
    try:
        address = urlsplit(response.address)
    except ValueError:
        return None
    segments = address.path.split("/")
    # An id is any route's to take, so the name before it is the one to make up.
    named = [at for at, segment in enumerate(segments) if segment and not _IDENTIFIER.fullmatch(segment)]
    if not named or segments[named[-1]].startswith("index.htm"):
        return None
    stem, dot, extension = segments[named[-1]].partition(".")
    segments[named[-1]] = f"{stem}-x{secrets.token_hex(3)}{dot}{extension}"
    return address._replace(path="/".join(segments)).geturl()


def answer_alike(response: Response, sibling: Response) -> bool:
    if _kind(sibling) != _kind(response):
        return False
    if response.body is None:  # HEAD, or `curl -o /dev/null`
        return response.headers.get("content-length") in (None, sibling.headers.get("content-length"))
    return _stable_body(response) == _stable_body(sibling)


def _kind(response: Response) -> tuple[int, str]:
    return response.status, response.headers.get("content-type", "")


def _stable_body(response: Response) -> str:
    """Without the path that was asked for, which a catch-all may repeat."""
    return _VOLATILE.sub("", (response.body or "").replace(urlsplit(response.address).path, ""))
