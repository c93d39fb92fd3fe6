"""Keeps the pictures of a comment in the repository, since GitHub has no API for attaching them.

They are one commit without parents under `refs/pr-test-runner/pictures/NUMBER`. That is no branch: it is not cloned,
starts no workflow or deployment, and shares no history with the PR. Each run replaces it.
"""

import base64
import contextlib
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from runner.github.api import Api, ApiError, retrying

_REFS = "pr-test-runner/pictures/"
_MOST_DELETIONS = 10


async def store_pictures(api: Api, number: int, files: Mapping[str, bytes]) -> dict[str, str]:
    """Returns the URL of each file. With none, it only deletes what is no longer shown."""

    async def create(kind: str, **body: Any) -> str:
        # Objects are named by their content, so creating one twice is harmless.
        created: dict[str, str] = await retrying()(api.once, "POST", f"git/{kind}", **body)
        return created["sha"]

    stored = [entry["ref"].removeprefix(f"refs/{_REFS}") for entry in await api.get(f"git/matching-refs/{_REFS}")]
    urls = {}
    if files:
        tree = []
        for path, content in files.items():
            blob = await create("blobs", content=base64.b64encode(content).decode(), encoding="base64")
            tree.append({"path": path, "mode": "100644", "type": "blob", "sha": blob})
        message = f"Pictures for the test plan of pull request {number}"
        commit = await create("commits", message=message, tree=await create("trees", tree=tree), parents=[])
        if str(number) in stored:
            await api.once("PATCH", f"git/refs/{_REFS}{number}", sha=commit, force=True)
        else:
            await api.once("POST", "git/refs", ref=f"refs/{_REFS}{number}", sha=commit)
        # The form that GitHub documents for comments. Unlike raw.githubusercontent.com, it is served with the
        # reader's session, and so shows in a private repository to those who may read it.
        urls = {path: f"{api.server_url}/{api.repo}/blob/{commit}/{quote(path)}?raw=true" for path in files}
    with contextlib.suppress(ApiError):  # The next run prunes what this one could not.
        await _prune(api, [name for name in stored if name != str(number) or not files], str(number))
    return urls


async def _prune(api: Api, names: list[str], own: str) -> None:
    still_open = {str(pull["number"]) for pull in await api.pages("pulls", state="open")} if names else set()
    for name in [name for name in names if name == own or name not in still_open][:_MOST_DELETIONS]:
        await api.once("DELETE", f"git/refs/{_REFS}{quote(name)}")
