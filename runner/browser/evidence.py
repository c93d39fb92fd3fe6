"""What a page looks like, for a model or a reviewer, with no secret in it."""

import asyncio
import contextlib
import zipfile
from collections.abc import AsyncIterator

from runner.browser import scripts
from runner.browser.context import PageContext
from runner.browser.failures import playwright_error
from runner.browser.snapshot import outline
from runner.checks.outcome import StepFailed
from runner.workspace import Workspace

SNAPSHOT_LIMIT = 12_000
_LINE_LIMIT = 300
_LAST_LINES = 20
_TRACE_BYTES = 200_000_000
_SECONDS = 4


async def snapshot(context: PageContext) -> str:
    async with context.responsive():
        title = await context.page.title()
    status = f" (status {context.status})" if context.status >= 400 else ""
    heading = _bounded(context.redact(f"URL: {context.where}{status}\nTitle: {title}").splitlines())
    return f"{heading}\n{outline(await aria_tree(context))}"


async def aria_tree(context: PageContext) -> str:
    async with context.responsive():
        return context.redact(await context.page.aria_snapshot(mode="ai", timeout=context.timeouts.navigation * 1000))


async def diagnose(context: PageContext, workspace: Workspace, label: str) -> tuple[list[str], str]:
    evidence = workspace.evidence
    saved, page = [], ""
    if context.url:
        async with _if_possible():
            saved.append(evidence.save(f"{label}.png", await screenshot(context)))
            page = await snapshot(context)
    async with _if_possible():
        if trace := await _trace(context, workspace):
            saved.append(evidence.save(f"{label}-trace.zip", trace))
    console = [
        f"{line.level}: {line.text} {line.url}"
        for line in context.events.console
        if line.level not in ("debug", "info")
    ]
    network = [
        f"{context.traffic.label(one)} → {one.status or one.failure or 'no answer'}"
        for one in context.traffic.exchanges
        if one.request.resource_type in ("document", "fetch", "xhr") or one.failure or (one.status or 0) >= 400
    ]
    sections = {
        "Console": _bounded([context.redact(line) for line in console[-_LAST_LINES:]]),
        "Network": _bounded([context.redact(line) for line in network[-_LAST_LINES:]]),
        "Page": page,
    }
    return saved, "\n\n".join(f"{name}:\n{text}" for name, text in sections.items() if text)


def _bounded(lines: list[str]) -> str:
    kept, room = [], SNAPSHOT_LIMIT
    for line in lines:
        kept.append(line if len(line) <= _LINE_LIMIT else f"{line[:_LINE_LIMIT]}…")
        room -= len(kept[-1]) + 1
        if room < 0:
            kept[-1] = f"[… {len(lines) - len(kept) + 1} more lines]"
            break
    return "\n".join(kept)


@contextlib.asynccontextmanager
async def _if_possible() -> AsyncIterator[None]:
    """The page may hang, or the browser be gone."""
    with contextlib.suppress(TimeoutError, StepFailed, playwright_error()):
        async with asyncio.timeout(_SECONDS):
            yield


async def screenshot(context: PageContext) -> bytes:
    masks = []
    for frame in await context.frames():
        texts = await context.call("legibleTexts", frame=frame)
        secret = [index for index, text in enumerate(texts) if context.redact(text) != text]
        masks.append(frame.locator(scripts.selector("toCover", secret)))
    return await context.page.screenshot(mask=masks, mask_color="#444", timeout=_SECONDS * 1000)


async def _trace(context: PageContext, workspace: Workspace) -> bytes | None:
    """A trace cannot be redacted, so it is kept only if nothing in it would be."""
    if not context.tracing:
        return None
    context.tracing = False
    path = workspace.processes.private_folder() / "trace.zip"
    await context.playwright.tracing.stop(path=path)
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > _TRACE_BYTES:
            return None
        texts = (archive.read(name).decode(errors="replace") for name in archive.namelist())
        return None if any(context.redact(text) != text for text in texts) else path.read_bytes()
