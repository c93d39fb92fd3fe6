"""Has Vite compile the first page's modules. It does so on demand, and a large app's take longer than a page may."""

import asyncio
import contextlib
import re

import httpx

_IMPORTS = re.compile(r"""(?:\bfrom|\bimport|<script type="module" src=)\s*["'](/[^/"'\s][^"'\s]*)["']""")
_AT_ONCE = 6


async def compile_modules(origin: str, patience: float) -> None:
    """Goes on for as long as answers come within `patience`. Whatever fails is left for the browser to find."""
    seen, turn = {"/"}, asyncio.Semaphore(_AT_ONCE)

    async def fetch(client: httpx.AsyncClient, tasks: asyncio.TaskGroup, path: str) -> None:
        with contextlib.suppress(httpx.HTTPError, httpx.InvalidURL):
            async with turn:
                answer = await client.get(origin + path, headers={"Accept": "text/html" if path == "/" else "*/*"})
            if not limit.expired():
                limit.reschedule(asyncio.get_running_loop().time() + patience)
            # The dependencies are bundled all at once.
            for imported in set() if "/node_modules/" in path else set(_IMPORTS.findall(answer.text)) - seen:
                seen.add(imported)
                tasks.create_task(fetch(client, tasks, imported))

    with contextlib.suppress(TimeoutError):
        async with (
            asyncio.timeout(patience) as limit,
            httpx.AsyncClient(verify=False, trust_env=False, timeout=None) as client,
            asyncio.TaskGroup() as tasks,
        ):
            tasks.create_task(fetch(client, tasks, "/"))
