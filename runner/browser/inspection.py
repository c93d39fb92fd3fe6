"""What someone who explores a page may see of it, with no secret in it."""

import re
from collections.abc import Iterator

from runner.browser import evidence
from runner.browser.context import PageContext
from runner.browser.failures import playwright_error
from runner.browser.snapshot import outline
from runner.checks.outcome import StepFailed

_LAST_LINES = 12
_LINE_LIMIT = 240
_MARKUP_LIMIT = 2_500
_MARKUP = """element => {
  const copy = element.cloneNode(true);
  for (const part of copy.querySelectorAll("script, style, svg > *, input[type=hidden]")) part.remove();
  const around = [];
  for (let outer = element.parentElement; outer && around.length < 3; outer = outer.parentElement)
    around.unshift(outer.cloneNode(false).outerHTML.replace(/<\\/[\\w-]+>$/, ""));
  const {x, y, width, height} = element.getBoundingClientRect();
  return `${around.join("")}\\n${copy.outerHTML}`.replace(/^/, `box: ${[x, y, width, height].map(Math.round)}\\n`);
}"""


class Inspector:
    """A page that cannot be asked gives an explanation, or no picture."""

    def __init__(self, context: PageContext) -> None:
        self._context = context
        self._requests_told = self._lines_told = 0

    async def unfolded(self, ref: str) -> str:
        try:
            return outline(await evidence.aria_tree(self._context), ref)
        except (StepFailed, playwright_error()):
            return "The page does not answer."

    async def markup(self, ref: str) -> str:
        """With the opening tags around it."""
        try:
            async with self._context.responsive():
                text = await self._context.page.get_by_ref(ref).evaluate(_MARKUP, timeout=1000)
        except (StepFailed, playwright_error()):
            return f"There is no [ref={ref}] on the page now."
        return re.sub(r"[ \t]*\n\s*", "\n", self._context.redact(text))[:_MARKUP_LIMIT]

    async def screenshot(self) -> bytes | None:
        return await evidence.screenshot(self._context)

    def news(self) -> list[str]:
        """The requests, and the console's errors and warnings, since this was last asked."""
        requests, lines = list(self._requests()), self._context.events.console[self._lines_told :]
        self._requests_told, self._lines_told = len(self._context.traffic.exchanges), self._lines_told + len(lines)
        logged = [f"console {line.level}: {line.text}" for line in lines if line.level in ("uncaught", "error")]
        told = (*list(dict.fromkeys(requests))[-_LAST_LINES:], *list(dict.fromkeys(logged))[-_LAST_LINES:])
        return [self._context.redact(line)[:_LINE_LIMIT] for line in told]

    def _requests(self) -> Iterator[str]:
        traffic = self._context.traffic
        for one in traffic.exchanges[self._requests_told :]:
            if one.request.resource_type in ("document", "fetch", "xhr") or one.failure or (one.status or 0) >= 400:
                yield f"{traffic.label(one)} → {one.status or one.failure or 'no answer yet'}"
