"""What a page looks like, for a model or a reviewer, with no secret in it."""

import asyncio
import contextlib
import re
import zipfile
from collections import Counter
from collections.abc import AsyncIterator

from runner.browser.context import PageContext
from runner.browser.failures import playwright_error
from runner.browser.pictures import secret_boxes, shoot
from runner.browser.snapshot import outline
from runner.checks.outcome import StepFailed
from runner.system.redaction import MASK
from runner.workspace import Workspace

SNAPSHOT_LIMIT = 12_000
_LINE_LIMIT = 300
_LAST_LINES = 30
_TRACE_BYTES = 200_000_000
_SECONDS = 4
_TOKEN_IN_QUERY = re.compile(r"([?&#][\w.-]{1,40}=)[\w%.~+/-]{20,}")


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
    """The path of a trace, if one is kept; and what a fixer should know of the page."""
    saved, sections = [], logs(context)
    if context.url:
        async with _if_possible():
            sections["Page"] = await snapshot(context)
    async with _if_possible():
        if trace := await _trace(context, workspace):
            saved.append(workspace.evidence.save(f"{label}-trace.zip", trace))
    return saved, "\n\n".join(f"{name}:\n{text}" for name, text in sections.items())


def logs(context: PageContext) -> dict[str, str]:
    """The page's last console lines and requests, by title."""
    console = [f"{line.level}: {line.text} {line.url}" for line in context.events.console if line.level != "debug"]
    network = [
        f"{context.traffic.label(one)} → {one.status or one.failure or 'no answer'}{' (injected)' * one.is_injected}"
        for one in context.traffic.exchanges
        if one.request.resource_type in ("document", "fetch", "xhr") or one.failure or (one.status or 0) >= 400
    ]
    found = {"Console": console, "Network": network}
    return {title: last_lines(_folded(list(map(context.redact, lines)))) for title, lines in found.items() if lines}


def _folded(lines: list[str]) -> list[str]:
    """An error of every page load would crowd out the rest. A line that repeats stands where it last came."""
    times = Counter(reversed(lines))
    return [line if times[line] == 1 else f"[{times[line]} times] {line}" for line in reversed(times)]


def last_lines(redacted: list[str]) -> str:
    """A long value in a query may be a session that the redactor was never told of."""
    left_out = [f"[{len(redacted) - _LAST_LINES} earlier lines]"] if len(redacted) > _LAST_LINES else []
    return _bounded([*left_out, *(_TOKEN_IN_QUERY.sub(rf"\1{MASK}", line) for line in redacted[-_LAST_LINES:])])


async def screenshot(context: PageContext, *, whole_page: bool = False) -> bytes | None:
    shot = await shoot(context, whole_page=whole_page)
    return shot.render(secret_boxes(shot, context.redact)) if shot else None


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
