"""GitHub's REST API for one repository, with retries that know which calls are safe to repeat."""

import asyncio
import contextlib
import json
import time
from collections.abc import Mapping
from functools import cached_property
from http.client import HTTPException
from typing import TYPE_CHECKING, Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from runner.errors import RunnerError

if TYPE_CHECKING:
    from github.Requester import Requester

ATTEMPTS = 4
_PAGE_SIZE = 100
_MOST_PAGES = 50
_TIMEOUT = 15
_LONGEST_WAIT = 65


class ApiError(RunnerError):
    """`status` is 0 where no answer came."""

    def __init__(self, message: str, status: int, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after

    @property
    def passing(self) -> bool:
        if self.retry_after is not None:
            return self.retry_after <= _LONGEST_WAIT
        return self.status == 0 or self.status >= 500

    @property
    def forbidden(self) -> bool:
        return self.status == 403 and self.retry_after is None


def retrying() -> AsyncRetrying:
    return AsyncRetrying(
        retry=retry_if_exception(lambda error: isinstance(error, ApiError) and error.passing),
        stop=stop_after_attempt(ATTEMPTS),
        wait=_wait,
        reraise=True,
    )


class Api:
    """Paths are relative to `/repos/OWNER/NAME`."""

    def __init__(self, repo: str, token: str, api_url: str, server_url: str) -> None:
        self.repo, self.token, self.server_url = repo, token, server_url.rstrip("/")
        self._api_url = api_url.rstrip("/")
        self._turn = asyncio.Lock()  # PyGithub shares one connection object between calls.
        self._has_sent = False

    async def get(self, path: str, **query: Any) -> Any:
        return await retrying()(self._request, "GET", self._in_repo(path), query, None)

    async def pages(self, path: str, key: str | None = None, **query: Any) -> list[Any]:
        """Every entry of a listing. `key` names the list where the answer is an object."""
        entries: list[Any] = []
        for page in range(1, _MOST_PAGES + 1):
            answer = await self.get(path, per_page=_PAGE_SIZE, page=page, **query)
            found = answer[key] if key else answer
            entries += found
            if len(found) < _PAGE_SIZE or (key and len(entries) >= answer.get("total_count", float("inf"))):
                break
        return entries

    async def once(self, method: str, path: str, **body: Any) -> Any:
        """A write. It may have been applied even if it fails, so callers look again before they retry."""
        return await self._request(method, self._in_repo(path), None, body or None)

    async def own_login(self) -> str | None:
        """None for the tokens of Actions and Apps, which belong to no user."""
        if self.token.startswith("ghs_"):
            return None
        try:
            user: dict[str, str] = await retrying()(self._request, "GET", "/user", None, None)
        except ApiError as error:
            if error.forbidden:
                return None
            raise
        return user["login"]

    def _in_repo(self, path: str) -> str:
        return f"/repos/{self.repo}/{path.lstrip('/')}".rstrip("/")

    async def _request(self, method: str, path: str, query: dict[str, Any] | None, body: Any) -> Any:
        async with self._turn:
            return await asyncio.to_thread(self._send, method, path, query, body)

    def _send(self, method: str, path: str, query: dict[str, Any] | None, body: Any) -> Any:
        is_first, self._has_sent = not self._has_sent, True
        if is_first and method == "GET" and (answer := self._read_without_library(path, query)) is not None:
            return answer
        from github import GithubException

        try:
            return self._requester.requestJsonAndCheck(method, path, query, input=body)[1]
        except GithubException as error:
            raise _refusal(f"{method} {path}", error.status, error.headers or {}, error.data) from error
        except (OSError, ValueError) as error:  # No answer, or one that is cut short.
            raise ApiError(f"GitHub did not answer {method} {path}: {type(error).__name__}.", 0) from error

    def _read_without_library(self, path: str, query: dict[str, Any] | None) -> Any:
        """Most runs end after one read, with nothing to run, and loading PyGithub would be most of their time.

        Returns None for whatever needs more than a plain request, such as a redirect or another certificate store.
        """
        request = Request(f"{self._api_url}{path}?{urlencode(query or {})}".rstrip("?"))
        request.add_header("User-Agent", "pr-test-runner")
        request.add_unredirected_header("Authorization", f"token {self.token}")
        try:
            with urlopen(request, timeout=_TIMEOUT) as response:
                return json.load(response)
        except HTTPError as error:
            if error.code < 400 or error.url != request.full_url:
                return None
            headers, data = {name.lower(): value for name, value in error.headers.items()}, None
            with contextlib.suppress(OSError, ValueError, HTTPException):
                data = json.load(error)
            raise _refusal(f"GET {path}", error.code, headers, data) from error
        except (OSError, ValueError, HTTPException):
            return None

    @cached_property
    def _requester(self) -> "Requester":
        from github import Auth, Github

        # PyGithub's own retries repeat a POST, and its pauses are meant for thousands of calls, not for six.
        return Github(
            auth=Auth.Token(self.token),
            base_url=self._api_url,
            retry=None,
            timeout=_TIMEOUT,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester


def _refusal(call: str, status: int, headers: Mapping[str, str], data: object) -> ApiError:
    said = str(data.get("message", "")) if isinstance(data, dict) else ""
    advice = " Check the token, or run `gh auth login`." if status == 401 else ""
    message = f"GitHub answered {call} with {status}: {said[:300] or 'no message'}.{advice}"
    return ApiError(message, status, _retry_after(status, headers, said))


def _retry_after(status: int, headers: Mapping[str, str], message: str) -> float | None:
    """How long GitHub asks us to wait, if this is a rate limit."""
    if status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdigit():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0":
        return max(1.0, float(headers.get("x-ratelimit-reset", 0)) - time.time())
    return 60.0 if status == 429 or "rate limit" in message.lower() else None


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.retry_after if isinstance(error, ApiError) else None
    return 0.3 * 3.0 ** (state.attempt_number - 1) if asked is None else asked
