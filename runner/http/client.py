"""Requests to the app. They reach no other host, even by a redirect."""

import asyncio
import contextlib
import functools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from runner.app.hosts import is_loopback
from runner.checks.actions import Request
from runner.checks.outcome import StepOutcome, refuted, unproven
from runner.http.responses import BODY_LIMIT, Response
from runner.workspace import Workspace

if TYPE_CHECKING:
    import ssl

    import httpx

_MOST_REDIRECTS = 10
_CREDENTIALS = {"authorization", "cookie", "x-api-key"}


class Requests:
    """Cookies last as long as it does, which is one Check."""

    def __init__(self, site: Workspace, refusal: Callable[[str, str], str | None]) -> None:
        """`refusal` says why a URL may not be asked, given the app's origin."""
        self._site, self._refusal = site, refusal
        self._cookies: httpx.Cookies | None = None

    async def send(self, step: Request, origin: str) -> Response | StepOutcome:
        import httpx

        is_route = not re.match(r"https?://|[\w.-]+:\d|localhost\b", step.url)
        url = f"{origin}/{step.url.lstrip('/')}" if is_route else self._site.app.rewrite(step.url)
        timeout = self._site.config.timeouts.navigation
        try:
            # A proxy of the job must not stand between the runner and its own machine.
            is_remote = not is_loopback(httpx.URL(origin).host)
            client = httpx.AsyncClient(cookies=self._cookies, verify=_trust(), trust_env=is_remote, timeout=None)
            async with client, asyncio.timeout(timeout):
                self._cookies = client.cookies
                headers = _content_type(step.body) | {name.lower(): value for name, value in step.headers.items()}
                request = client.build_request(step.method.upper(), url, headers=headers, content=step.body or None)
                return await self._exchange(client, request, step, origin)
        except TimeoutError:
            return StepOutcome("timeout", f"{step.url} did not answer within {timeout:g} s")
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, UnicodeError) as error:
            return unproven(f"the request could not be formed: {error}")
        except httpx.ConnectError as error:
            return StepOutcome("environment", f"cannot connect to {url}: {error}")
        except httpx.RequestError as error:
            return refuted(f"{step.url} gave no valid response: {error or type(error).__name__}")

    async def _exchange(
        self, client: "httpx.AsyncClient", request: "httpx.Request", step: Request, origin: str
    ) -> Response | StepOutcome:
        redirects: list[str] = []
        while len(redirects) <= _MOST_REDIRECTS:
            url = str(request.url)
            if why := self._refusal(url.partition("?")[0], origin) or self._stranger(url):
                return unproven(f"{f'the redirect to {url} was not followed' if redirects else 'not sent'}: {why}")
            self._set_app_headers(request, origin)
            answer = await client.send(request, stream=True)
            async with contextlib.aclosing(answer):
                if answer.next_request:
                    redirects.append(answer.headers["location"])
                if not (answer.next_request and step.follow_redirects):
                    body, whole = await _body(answer)
                    credentials = bool(_CREDENTIALS & set(request.headers))
                    headers = dict(answer.headers.items())
                    return Response(step.url, answer.status_code, headers, body, whole, tuple(redirects), credentials)
            request = answer.next_request
            request.url = request.url.join(self._site.app.rewrite(str(request.url)))
            request.headers["host"] = request.url.netloc.decode()
        return refuted(f"{step.url} redirects more than {_MOST_REDIRECTS} times")

    def _stranger(self, url: str) -> str | None:
        return self._site.app.stranger("/".join(url.partition("?")[0].split("/")[:3]))

    def _set_app_headers(self, request: "httpx.Request", origin: str) -> None:
        app = request.url.join(origin)
        is_app = (request.url.scheme, request.url.netloc) == (app.scheme, app.netloc)
        for name, value in self._site.app.headers.items():
            if is_app:
                request.headers.setdefault(name, value)
            else:
                request.headers.pop(name, None)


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
def _trust() -> "ssl.SSLContext":
    """Loading the certificates takes longer than a local request."""
    import httpx

    return httpx.create_ssl_context()
