"""A live browser and shell for a model to try things in. Nothing that happens here is evidence."""

import asyncio
import logging
import sys
from dataclasses import replace

from runner.agent.briefing import as_json
from runner.agent.messages import Shown, clip
from runner.agent.tools import View
from runner.browser.snapshot import without_repeats
from runner.checks.assertion import Assertion
from runner.checks.check import Check, Step
from runner.checks.matcher import as_text
from runner.checks.observation import Observation
from runner.checks.values import Read
from runner.engine.execution import Execution
from runner.engine.session import Session
from runner.plan.item import Item
from runner.system.evidence import Evidence

log = logging.getLogger(__name__)

_ITEM = Item(text="", index=sys.maxsize)
"""It comes after every item, any of which may meet the data that it leaves."""
_OUTPUT = 4_000
_VALUE = 2_000
_BEFORE = {"true": "already true", "false": "false", "became true": "false at first"}


class Scratch:
    """Its browser stays open between calls, and other work may use the app meanwhile."""

    def __init__(
        self, session: Session, lock: asyncio.Lock, setting: Check | None = None, *, isolate: bool = False
    ) -> None:
        """`setting` says who uses the browser. With `isolate`, a visit sees the data that Checks will start from."""
        self._session, self._lock, self._isolate = session, lock, isolate
        self._workspace = replace(session.workspace, evidence=Evidence(session.workspace.processes))
        self._execution: Execution | None = None
        self._setting = setting or Check()
        self._mark = session.workspace.app.mark()
        self._last_snapshot = ""

    async def perform(self, check: Check, view: View, *, restart: bool) -> Shown:
        async with self._lock:
            if restart:
                await self.aclose()
                self._setting = check
            check = self._setting.replace(claims=check.claims, steps=tuple(map(_as_trial, check.steps)))
            execution = self._execution = self._execution or self._start(check)
            execution.revise(check)
            try:
                lines = await self._advance(execution, check.steps)
                shown = await self._show(execution, check, view)
            finally:
                # Undoing a change to files later would undo what other work has done since.
                if (note := await execution.settle_files()) and not self._workspace.undo:
                    log.warning("A model tried a command, and %s", note)
                if execution.changed_server_data or check.uses("command"):
                    self._session.note_changed_data(_ITEM.index)
            if any(seen.outcome in ("timeout", "environment") for seen in execution.observations[-1:]):
                await self.aclose()
                lines.append("Your browser was closed. The next `try` begins in a clean one.")
        return Shown(execution.values.unfill("\n".join([*lines, shown.text])), shown.picture)

    async def visit(self, check: Check) -> str:
        async with self._lock:
            if self._isolate:
                await self._session.restore_data()
            execution = self._start(check)
            try:
                problem = "" if await execution.advance(check.steps) else f"{execution.observations[-1].detail}\n"
                # A draft can declare an error unrelated only if it has seen it.
                errors = await execution.page_errors()
                return problem + (f"Errors of the page: {errors}\n" if errors else "") + await execution.snapshot()
            finally:
                await execution.close()

    async def aclose(self) -> None:
        execution, self._execution, self._last_snapshot = self._execution, None, ""
        if execution:
            await execution.close()

    def _start(self, check: Check) -> Execution:
        return Execution(_ITEM, check, self._workspace, self._session.pages, self._session.performers)

    async def _advance(self, execution: Execution, steps: tuple[Step, ...]) -> list[str]:
        """An assertion that does not hold is news, and the steps go on. After an action that fails, they cannot."""
        first = len(execution.observations)
        while (done := len(execution.observations) - first) < len(steps):
            await execution.advance(steps[done:])
            last = execution.observations[-1]
            if not last.ok and not (isinstance(last.step, Assertion) and last.outcome not in ("timeout", "auth")):
                break
        observed = execution.observations[first:]
        lines = [self._line(execution, at, steps[at], seen) for at, seen in enumerate(observed)]
        return [*lines, "The later steps were not done."] if len(observed) < len(steps) else lines

    def _line(self, execution: Execution, at: int, step: Step, seen: Observation) -> str:
        detail, redact = seen.detail, self._workspace.processes.redactor
        if isinstance(step, Read) and seen.ok and not (reading := execution.values.kept[step.name]).private:
            detail = clip(redact(as_text(reading.value)), _VALUE)
        lasting = [as_json(new) for old, new in zip(step.targets(), seen.step.targets(), strict=True) if old != new]
        parts = [
            f"{at + 1}. {step.do}: {seen.outcome}",
            detail,
            f"{_BEFORE[seen.before]} before the action" if seen.before in _BEFORE else "",
            f"lasting target: {' and '.join(lasting)}" if lasting else "",
        ]
        output = f"\n{_ends(seen.output)}" if seen.output and step.medium == "command" else ""
        return "; ".join(filter(None, parts)) + output

    async def _show(self, execution: Execution, check: Check, view: View) -> Shown:
        parts, picture = [], None
        if browser := execution.browser:
            parts += browser.inspector.news()
            is_due = check.uses("browser") or not (check.steps or view.unfold or view.html or view.logs)
            if view.snapshot and is_due:
                snapshot = await execution.snapshot()
                parts.append(without_repeats(snapshot, self._last_snapshot))
                self._last_snapshot = snapshot
            parts += [f"## {ref}\n{await browser.inspector.unfolded(ref)}" for ref in view.unfold]
            parts += [f"## markup of {ref}\n{await browser.inspector.markup(ref)}" for ref in view.html]
            picture = await browser.inspector.screenshot() if view.screenshot else None
        elif view.screenshot or view.unfold or view.html:
            parts.append("No page is open.")
        if view.logs:
            app, redact = self._workspace.app, self._workspace.processes.redactor
            logs, mail, self._mark = app.logs_since(self._mark), app.mail_since(self._mark), app.mark()
            parts.append(f"## log\n{_ends(logs.text) if logs else 'The log of this app cannot be read.'}")
            newest = (mail or [])[-3:]
            parts += [clip(redact(f"## mail to {one.to}: {one.subject}\n{one.text}"), _VALUE) for one in newest]
        return Shown("\n".join(parts), picture)


def _as_trial(step: Step) -> Step:
    """A script's control is taken as a browser opens, which a live one has long since done."""
    return step.replace(claim=None) if isinstance(step, Assertion) and step.needs_control else step


def _ends(text: str) -> str:
    return text if len(text) <= _OUTPUT else f"{text[: _OUTPUT // 2]}\n[…]\n{text[-_OUTPUT // 2 :]}"
