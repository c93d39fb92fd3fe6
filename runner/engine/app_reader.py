"""Reads the app's logs and mail for a Check, and waits for them as a page is waited for."""

import asyncio
import html
import re
import time

from runner.app.app import App
from runner.checks.outcome import StepFailed, StepOutcome
from runner.checks.readers import Event, Since
from runner.checks.reading import Reading
from runner.checks.source import Source
from runner.checks.values import Expect

_POLL_SECONDS = 0.05
# Mail is often sent from a queue, after the request that caused it has been answered.
_QUIET_SECONDS = 2.0
_LINK = re.compile(r"""https?://[^\s<>"']*[^\s<>"'.,;:!?)\]]""")


class AppReader:
    def __init__(self, app: App, patience: float) -> None:
        self._app, self._patience = app, patience
        self.marks = {"start": app.mark(), "action": app.mark()}
        self._acted_at = time.monotonic()

    def begin_action(self) -> None:
        self.marks["action"], self._acted_at = self._app.mark(), time.monotonic()

    async def log(self, service: str, since: Since) -> Reading:
        if service and service not in self._app.services:
            raise StepFailed("unproven", f"the app has no service `{service}`, only {', '.join(self._app.services)}")
        if (logs := self._app.logs_since(self.marks[since], service)) is None:
            raise StepFailed("unproven", "the runner did not start the app, so it cannot read its log")
        return Reading(logs.raw, complete=logs.is_whole)

    async def mail(self, since: Since) -> list[Event]:
        if (sent := self._app.mail_since(self.marks[since])) is None:
            raise StepFailed("unproven", "the app is not known to send its mail to the runner's SMTP server")
        return [
            {
                "from": mail.sender,
                "to": ", ".join(mail.to),
                "subject": mail.subject,
                "text": mail.text or mail.html,
                "links": list(dict.fromkeys(_LINK.findall(f"{mail.text} {html.unescape(mail.html)}"))),
            }
            for mail in sent
        ]

    async def read(self, source: Source) -> Reading:
        deadline = time.monotonic() + self._patience
        while True:
            try:
                reading = await source.get(self)
                if reading.value not in ("", []) or time.monotonic() > deadline:
                    return reading
            except StepFailed as failed:
                if failed.outcome != "missing" or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(_POLL_SECONDS)

    async def judge(self, step: Expect) -> StepOutcome:
        """Logs and mail only grow, so all but a plain presence must still hold once the app has had its time."""
        deadline = self._acted_at + step.within_seconds if step.within_seconds else time.monotonic() + self._patience
        while (found := await step.judge(self)).outcome != "ok":
            if step.is_absence or time.monotonic() > deadline:
                return found
            await asyncio.sleep(_POLL_SECONDS)
        if step.within_seconds and time.monotonic() > deadline + _POLL_SECONDS:
            return StepOutcome("unproven", f"it holds, but was first looked at after {step.within_seconds:g} s")
        if step.only_finds and not step.for_seconds:
            return found
        await asyncio.sleep(step.for_seconds or min(_QUIET_SECONDS, self._patience))
        return await step.judge(self)
