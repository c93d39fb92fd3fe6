"""The runner's one comment of each kind, and the state that it keeps in it."""

import contextlib
import json
import re
from dataclasses import dataclass
from typing import Any

from runner.github.api import Api, ApiError, retrying

MAX_CHARACTERS = 65_000
# Only the last line counts, so that nothing quoted in the report can pass for it.
_MARKER = re.compile(r"<!-- pr-test-runner:([\w./-]+) (\{[^\n]*\}) -->")


@dataclass(frozen=True)
class Comment:
    id: int
    url: str
    state: dict[str, Any]


def marker(kind: str, state: dict[str, Any] | None = None) -> str:
    data = json.dumps({"schema": 1} | (state or {}), separators=(",", ":")).replace(">", "\\u003e")
    return f"\n\n<!-- pr-test-runner:{kind} {data} -->"


class Comments:
    def __init__(self, api: Api, number: int, kind: str) -> None:
        self._api, self._number, self._kind = api, number, kind

    async def own(self) -> Comment | None:
        """Anyone can write the marker, so the author has to be the token's own."""
        marked = await self._marked()
        login = await self._api.own_login() if marked else None
        for comment, user in marked[::-1]:
            if user.get("login") == login if login else user.get("type") == "Bot":
                return comment
        return None

    async def upsert(self, report: str, state: dict[str, Any] | None = None) -> str:
        """Returns the comment's URL. `report` and the marker together must fit MAX_CHARACTERS."""
        return await self.write(report, state, await self.own())

    async def write(self, report: str, state: dict[str, Any] | None, existing: Comment | None) -> str:
        body = report.rstrip() + marker(self._kind, state)
        async for attempt in retrying():
            with attempt:
                if attempt.retry_state.attempt_number > 1 and not existing:
                    existing = await self.own()  # The post that failed may have been applied.
                url = (existing and await self._update(existing, body)) or await self._post(body)
        return url

    async def _update(self, comment: Comment, body: str) -> str | None:
        try:
            await self._api.once("PATCH", f"issues/comments/{comment.id}", body=body)
        except ApiError as error:
            if error.status == 404:  # Someone deleted it during the run.
                return None
            raise
        return comment.url

    async def _post(self, body: str) -> str:
        posted = await self._api.once("POST", f"issues/{self._number}/comments", body=body)
        with contextlib.suppress(ApiError):
            return await self._keep_newest(posted["user"]["login"]) or str(posted["html_url"])
        return str(posted["html_url"])

    async def _keep_newest(self, login: str) -> str | None:
        """Two runs that end together both find no comment, and both post. Returns the URL of the one that stays."""
        twins = [comment for comment, user in await self._marked() if user.get("login") == login]
        twins.sort(key=lambda comment: (str(comment.state.get("started_at", "")), comment.id))
        for comment in twins[:-1]:
            await self._api.once("DELETE", f"issues/comments/{comment.id}")
        return twins[-1].url if twins else None

    async def _marked(self) -> list[tuple[Comment, dict[str, Any]]]:
        """The comments of this kind, each with its author."""
        return [
            (Comment(data["id"], data["html_url"], state), data["user"] or {})
            for data in await self._api.pages(f"issues/{self._number}/comments")
            if (state := self._state_in(data.get("body") or "")) is not None
        ]

    def _state_in(self, body: str) -> dict[str, Any] | None:
        found = _MARKER.fullmatch(body.rstrip().rpartition("\n")[2])
        if not found or found[1] != self._kind:
            return None
        try:
            return dict(json.loads(found[2]))
        except ValueError:
            return {}
