"""An HTTP response, from a request or from `curl`."""

import contextlib
import html
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import urljoin, urlsplit

from runner.app.hosts import is_loopback, origin_of
from runner.checks.matchers.includes import parse_json
from runner.checks.reading import Reading
from runner.config import Config
from runner.system.capture import plain

BODY_LIMIT = 2 * 1024 * 1024

_LOGIN_PATH = re.compile(r"/(?:log[-_]?[io]n|sign[-_]?in|auth|authorize|sso|sso-api|sessions?/new)(?:[/.]|$)", re.I)


@dataclass(frozen=True)
class Response:
    url: str
    """As it was asked for: a route, or a URL with or without its scheme."""
    status: int
    headers: Mapping[str, str] = field(default_factory=dict)
    """With their names in lower case."""
    body: str | None = None
    """None where the command threw it away."""
    whole: bool = True
    redirects: tuple[str, ...] = ()
    """Where it was sent, whether or not it followed."""
    has_credentials: bool = False
    is_exact: bool = True
    """False where only the status's first digit is known."""
    origin: str = ""
    """Of the app, where `url` is a route."""
    sent: Mapping[str, str] = field(default_factory=dict)
    """The request's own headers."""
    seconds: float = 0
    login_url: str = ""
    redact: Callable[[str], str] = str

    def __str__(self) -> str:
        status = self.status if self.is_exact else f"{self.status // 100}xx"
        to = f", a redirect to {self.headers['location']}" if self.is_redirect else ""
        return f"{self.url} answered {status}{to}"

    @property
    def address(self) -> str:
        if self.origin:
            return f"{self.origin}/{self.url.lstrip('/')}"
        return self.url if re.match(r"https?://", self.url) else f"http://{self.url}"

    @property
    def is_redirect(self) -> bool:
        return 300 <= self.status < 400 and "location" in self.headers

    @property
    def location(self) -> str:
        """Its Location header: from the path on if it stays with the server that was asked, else the whole URL."""
        try:
            target = urljoin(self.address, self.headers.get("location", "").replace("\\", "/"))
        except ValueError:
            return self.headers["location"]
        here, there = (
            (scheme, "localhost" if is_loopback(host) else host, port)
            for scheme, host, port in map(origin_of, (self.address, target))
        )
        return urlsplit(target)._replace(scheme="", netloc="").geturl() or "/" if here == there else target

    @property
    def login_redirect(self) -> str:
        """The login page to which it was sent, unless that is what it asked for."""
        if self._is_login(self.url):
            return ""
        return next(filter(self._is_login, self.redirects), "").partition("?")[0]

    @property
    def asks_for_credentials(self) -> bool:
        return self.status == 401 and not self.has_credentials and not self._is_login(self.url)

    @property
    def reading(self) -> Reading:
        """Of its body. A client would read `\\u003c` in JSON, or `&amp;` in a page, as the character."""
        body, kind = self.body or "", self.headers.get("content-type", "").lower()
        decoded = html.unescape(body) if "html" in kind or "xml" in kind else body
        if "json" in kind and "\\" in body:
            with contextlib.suppress(ValueError):
                decoded = json.dumps(parse_json(body), ensure_ascii=False)
        return Reading(body, spellings=(decoded,) if decoded != body else (), complete=self.whole)

    def excerpt(self, length: int = 500) -> str:
        """The beginning of its body, redacted."""
        # Far more is redacted than is shown, so that no secret is cut in two before it is recognised.
        text = plain(self.redact((self.body or "").lstrip()[: length + 100_000])).strip()
        return text if len(text) <= length else f"{text[:length]}…"

    def _is_login(self, url: str) -> bool:
        is_configured = bool(self.login_url) and path_of(url) == path_of(self.login_url)
        return is_configured or _LOGIN_PATH.search(path_of(url)) is not None


def login_url(config: Config) -> str:
    return (config.login and config.login.url) or ""


def path_of(url: str) -> str:
    """Without a slash at its end."""
    try:
        return urlsplit(url if "://" in url or url.startswith("/") else f"//{url}").path.rstrip("/")
    except ValueError:
        return ""
