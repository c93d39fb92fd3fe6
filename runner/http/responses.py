"""An HTTP response, from a request or from `curl`, and what it proves."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from runner.checks.assertions import Comparison, ExpectResponse
from runner.checks.comparing import claims_absence, compare
from runner.checks.outcome import StepOutcome, refuted, unproven
from runner.checks.reading import Reading
from runner.config import Config
from runner.system.capture import plain
from runner.system.redaction import Redactor

BODY_LIMIT = 2 * 1024 * 1024

_LOGIN_PATH = re.compile(r"/(?:log[-_]?[io]n|sign[-_]?in|auth|authorize|sso|sso-api|sessions?/new)(?:[/.]|$)", re.I)


@dataclass(frozen=True)
class Response:
    url: str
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

    def __str__(self) -> str:
        status = self.status if self.is_exact else f"{self.status // 100}xx"
        to = f", a redirect to {self.headers['location']}" if self.is_redirect else ""
        return f"{self.url} answered {status}{to}"

    @property
    def is_redirect(self) -> bool:
        return 300 <= self.status < 400 and "location" in self.headers


class ResponseJudge:
    """Remembers which response was expected to be an error: only then is its text evidence."""

    def __init__(self, config: Config, redactor: Redactor) -> None:
        self._login_path = _path(config.login.url) if config.login and config.login.url else None
        self._redact = redactor
        self._expected: Response | None = None

    def judge(self, step: ExpectResponse, response: Response) -> StepOutcome:
        if not response.is_exact:
            return unproven("only `curl` shows a response's status and headers")
        is_about_redirect = response.is_redirect and step.header.lower() == "location"
        if (step.status == response.status and response.status >= 300) or is_about_redirect:
            self._expected = response
        if wall := self._login_wall(response):
            return wall
        if step.status is not None and step.status != response.status:
            return refuted(self._described(response, f", not {step.status}"))
        if step.status is None and not step.header and step.text is None:
            return self.succeeded(response) or StepOutcome()
        found = self._header(step, response) if step.header else self._body(step.text, response)
        return self.doubt(response, step.text) or found if found.outcome == "ok" else found

    def succeeded(self, response: Response) -> StepOutcome | None:
        """None if it did."""
        return self._login_wall(response) or (refuted(self._described(response)) if response.status >= 400 else None)

    def doubt(self, response: Response, wanted: Comparison | None) -> StepOutcome | None:
        """Why a text that was as expected still proves nothing."""
        if response is self._expected:
            return None
        if wall := self._login_wall(response):
            return wall
        if claims_absence(wanted) and response.status >= 300:
            return unproven(f"{response}, so the absence of a text proves nothing")
        is_exact = wanted is not None and (wanted.equals is not None or wanted.json_subset is not None)
        # Error pages repeat the address that was asked for, and carry the site's usual headers and menus.
        if not is_exact and (response.status in (404, 405) or response.status >= 500):
            return unproven(f"{response}, and the item does not say that it should")
        return None

    def _login_wall(self, response: Response) -> StepOutcome | None:
        if response is self._expected or self._is_login(response.url):
            return None
        if login := next(filter(self._is_login, response.redirects), None):
            return StepOutcome("auth", f"{response.url} redirects to the login page, {login.partition('?')[0]}")
        if response.status == 401 and not response.has_credentials:
            return StepOutcome("auth", f"{response}, and the request carried no credentials")
        return None

    def _is_login(self, url: str) -> bool:
        return _path(url) == self._login_path or _LOGIN_PATH.search(_path(url)) is not None

    def _header(self, step: ExpectResponse, response: Response) -> StepOutcome:
        name = step.header.lower().strip(": ")
        if (value := response.headers.get(name)) is None:
            return refuted(f"{response} without a {step.header} header")
        if step.text is None:
            return StepOutcome()
        forms = {"content-type": value.partition(";")[0], "location": _path(value) or "/"}
        subject, shown = f"the {step.header} header", "" if name == "set-cookie" else self._redact(value)[:300]
        if name in forms and step.text.equals and compare(subject, Reading(forms[name]), step.text).outcome == "ok":
            return StepOutcome()
        return compare(subject, Reading(value), step.text, shown=shown)

    def _body(self, wanted: Comparison | None, response: Response) -> StepOutcome:
        if wanted is None:
            return StepOutcome()
        if response.body is None:
            return unproven("the command does not keep the response's body")
        subject = f"the body of {response.url} ({response.status})"
        return compare(
            subject, Reading(response.body, complete=response.whole), wanted, shown=self.excerpt(response, 500)
        )

    def excerpt(self, response: Response, length: int) -> str:
        text = plain(self._redact(response.body or "")).strip()
        return text if len(text) <= length else f"{text[:length]}…"

    def _described(self, response: Response, contrast: str = "") -> str:
        return f"{response}{contrast}\n{self.excerpt(response, 500)}".strip()


def _path(url: str) -> str:
    try:
        return urlsplit(url if "://" in url or url.startswith("/") else f"//{url}").path.rstrip("/")
    except ValueError:
        return ""
