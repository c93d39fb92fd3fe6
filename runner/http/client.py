"""Requests to the app. They reach no other host, even by a redirect."""

import asyncio
import contextlib
import functools
import re
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from runner.app.app import App
from runner.app.hosts import is_loopback, origin_of
from runner.checks.actions import Request
from runner.checks.outcome import StepFailed
from runner.config import Config
from runner.http.control import answer_alike, sibling_of
from runner.http.responses import BODY_LIMIT, Response, login_url
from runner.system.redaction import Redactor

if TYPE_CHECKING:
    import ssl

    import httpx

_MOST_REDIRECTS = 10
_CREDENTIALS = {"authorization", "cookie", "x-api-key"}
_ABOUT_THE_BODY = {"content-type", "content-length"}


class Requests:
    """Cookies last as long as it does, which is one Check."""

    def __init__(self, app: App, config: Config, redact: Redactor, refusal: Callable[[str], str | None]) -> None:
        """`refusal` says why a URL that is not the app's may not be asked."""
        self._app, self._config, self._redact, self._refusal = app, config, redact, refusal
        self._cookies: httpx.Cookies | None = None

    async def send(self, step: Request, *, keep_cookies: bool = True) -> Response:
        """Raises StepFailed where there is no response."""
        import httpx

        is_route = not re.match(r"https?://|[\w.-]+:\d|localhost\b", step.url)
        route = f"/{step.url.lstrip('/')}"
        origin = await self._app.url_for(route if is_route else step.url)
        url = origin + route if is_route else self._app.rewrite(step.url)
        timeout = self._config.timeouts.navigation
        try:
            # A proxy of the job must not stand between the runner and its own machine.
            is_local = is_loopback(origin_of(url)[1])
            # The certificate of a dev server is self-signed.
            verify = _tls(verified=not (is_local and self._app.owns(url)))
            client = httpx.AsyncClient(cookies=self._cookies, verify=verify, trust_env=not is_local, timeout=None)
            async with client, asyncio.timeout(timeout):
                self._cookies = client.cookies if keep_cookies else self._cookies
                headers = _content_type(step.body) | {name.lower(): value for name, value in step.headers.items()}
                request = client.build_request(step.method.upper(), url, headers=headers, content=step.body or None)
                response = await self._exchange(client, request, step)
        except TimeoutError:
            raise StepFailed("timeout", f"{step.url} did not answer within {timeout:g} s") from None
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, UnicodeError) as error:
            raise StepFailed("unproven", f"the request could not be formed: {error}") from error
        except httpx.ConnectError as error:
            raise StepFailed("environment", f"cannot connect to {url}: {error}") from error
        except httpx.RequestError as error:
            raise StepFailed("false", f"{step.url} gave no valid response: {error or type(error).__name__}") from error
        return replace(response, origin=origin) if is_route else replace(response, url=url)

    async def catch_all(self, response: Response) -> str:
        """A made-up URL that the app answers just as it did this request. Empty if the route is real."""
        if not (self._app.owns(response.address) and (url := sibling_of(response))):
            return ""
        # Whatever the request was, its control is a GET, which changes nothing.
        headers = {name: value for name, value in response.sent.items() if name not in _ABOUT_THE_BODY}
        try:
            control = Request(url=url, headers=headers, follow_redirects=bool(response.redirects))
            return url if answer_alike(response, await self.send(control, keep_cookies=False)) else ""
        except StepFailed:
            return ""

    async def _exchange(self, client: "httpx.AsyncClient", request: "httpx.Request", step: Request) -> Response:
        redirects: list[str] = []
        began = time.monotonic()
        while len(redirects) <= _MOST_REDIRECTS:
            url = str(request.url)
            is_app = self._app.owns(url)
            if not is_app and (why := self._refusal(url.partition("?")[0]) or self._stranger(url)):
                what = f"the redirect to {url} was not followed" if redirects else "not sent"
                raise StepFailed("unproven", f"{what}: {why}")
            for name, value in self._app.headers.items():
                if is_app:
                    request.headers.setdefault(name, value)
                else:
                    request.headers.pop(name, None)
            answer = await client.send(request, stream=True)
            async with contextlib.aclosing(answer):
                if answer.next_request:
                    redirects.append(answer.headers["location"])
                if not (answer.next_request and step.follow_redirects):
                    body, whole = await _body(answer)
                    return Response(
                        url=step.url,
                        status=answer.status_code,
                        headers=dict(answer.headers.items()),
                        body=None if request.method == "HEAD" else body,
                        whole=whole,
                        redirects=tuple(redirects),
                        has_credentials=bool(_CREDENTIALS & set(request.headers)),
                        sent={name.lower(): value for name, value in step.headers.items()},
                        seconds=time.monotonic() - began,
                        login_url=login_url(self._config),
                        redact=self._redact,
                    )
            request = answer.next_request
            request.url = request.url.join(self._app.rewrite(str(request.url)))
            request.headers["host"] = request.url.netloc.decode()
        raise StepFailed("false", f"{step.url} redirects more than {_MOST_REDIRECTS} times")

    def _stranger(self, url: str) -> str | None:
        return self._app.stranger("/".join(url.partition("?")[0].split("/")[:3]))


async def _body(answer: "httpx.Response") -> tuple[str, bool]:
    """Its text, and whether that is all of it. An event stream has no end, so its first events stand for it."""
    data, whole = bytearray(), True
    async for chunk in answer.aiter_bytes():
        data += chunk
        if len(data) > BODY_LIMIT or "event-stream" in answer.headers.get("content-type", ""):
            whole = False
            break
    return data[:BODY_LIMIT].decode(answer.encoding or "utf-8", errors="replace").removeprefix("\ufeff"), whole


def _content_type(body: str) -> dict[str, str]:
    if body.lstrip().startswith(("{", "[")):
        return {"content-type": "application/json"}
    return {"content-type": "application/x-www-form-urlencoded"} if re.match(r"[\w.\[\]-]+=", body) else {}


@functools.cache
def _tls(*, verified: bool) -> "ssl.SSLContext":
    """Loading the certificates takes longer than a local request."""
    import httpx

    return httpx.create_ssl_context(verify=verified)
