"""What an execution leaves for reviewers: its logs, and pictures before actions and after assertions."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Literal

from runner.app.app import App, Mark
from runner.browser.evidence import last_lines, logs
from runner.browser.pictures import Shot, secret_boxes, shoot
from runner.browser.session import BrowserSession
from runner.checks import actions as act
from runner.checks.assertion import Assertion
from runner.checks.check import Step
from runner.checks.observation import Observation
from runner.checks.picture import Picture
from runner.checks.values import Read
from runner.engine.kept import Values
from runner.workspace import Workspace

Taken = Literal["all", "failures", "none"]

MOST_PICTURES = 12
_BLUE, _GREEN, _RED, _AMBER = "#0969da", "#1a9f47", "#e5231b", "#d48a00"
# What filling a field did is seen in the picture before the next of these.
_MATTERS = (act.Click, act.Press, act.Drag, act.Navigate)


@dataclass(frozen=True)
class _Frame:
    shot: Shot
    picture: Picture
    colour: str
    about: Sequence[Step]


class Filmstrip:
    """Nothing here raises, and no picture is taken between an action and the assertions that follow it."""

    def __init__(self, workspace: Workspace, label: str, values: Values, taken: Taken, *, may_scroll: bool) -> None:
        """`may_scroll` says that no later item goes on from this one's page."""
        self._workspace, self._label, self._values, self._may_scroll = workspace, label, values, may_scroll
        self._only_failures, self._is_off = taken == "failures", taken == "none"
        self._frames: list[_Frame] = []
        self._taking: asyncio.Task[None] | None = None

    async def before(self, step: Step, position: int, session: BrowserSession | None) -> None:
        if self._taking and session and isinstance(step, act.Action):
            return  # The picture of what was just seen serves, and need only be done when the action begins.
        await self.caught_up()
        if isinstance(step, _MATTERS) and not (self._shows_result_of(position - 1) or self._only_failures):
            self._taking = asyncio.create_task(self._take(session, position, f"About to {step}", _BLUE, [step]))

    async def after(self, seen: Sequence[Observation], later: Sequence[Step], session: BrowserSession | None) -> None:
        await self.caught_up()
        last, position = seen[-1], len(seen) - 1
        if not last.ok:
            is_false = last.outcome in ("false", "missing")
            what = "Failed: expected that" if is_false and isinstance(last.step, Assertion) else "Stopped at:"
            await self._take(session, position, f"{what} {last.step}", _RED if is_false else _AMBER, [last.step])
        elif not (self._only_failures or (later and isinstance(later[0], Assertion))):
            asserted = takewhile(lambda step: isinstance(step, Assertion), (one.step for one in reversed(seen)))
            if held := [step for step in asserted if step.medium == "browser" and not isinstance(step, Read)][::-1]:
                caption = f"Seen: {'; '.join(map(str, held))}"
                self._taking = asyncio.create_task(self._take(session, position, caption, _GREEN, held))

    async def caught_up(self) -> None:
        """A picture is taken while the caller goes on. Until this returns, the caller must only read the page."""
        if taking := self._taking:
            self._taking = None
            await taking

    def abandon(self) -> None:
        if self._taking:
            self._taking.cancel()

    async def finish(self, seen: Sequence[Observation], session: BrowserSession | None) -> tuple[Picture, ...]:
        """Call it once the verdict is known: it may scroll the page."""
        await self.caught_up()
        last = self._frames[-1] if self._shows_result_of(len(seen) - 1) else None
        if not last and seen and not (seen[-1].ok and self._only_failures):
            await self._take(session, len(seen) - 1, "The page at the end", _RED, [])
        elif last and last.shot.has_mark_out_of_view and self._may_scroll and session:
            shot = await shoot(session.context, self._values.fill_all(last.about), reveal=True)
            if shot and shot.marks:
                self._frames[-1] = _Frame(shot, last.picture, last.colour, last.about)
        return tuple(map(self._save, self._frames))

    def _save(self, frame: _Frame) -> Picture:
        """Only now are the masks known, since a later step may have met a secret."""
        render = partial(frame.shot.render, secret_boxes(frame.shot, self._workspace.processes.redactor), frame.colour)
        name = f"{self._label}-step-{(frame.picture.step or 0) + 1}{'-before' * (frame.colour == _BLUE)}.png"
        return frame.picture.replace(path=self._workspace.evidence.save_later(name, render))

    def _shows_result_of(self, position: int) -> bool:
        return any(frame.picture.step == position and frame.colour != _BLUE for frame in self._frames[-1:])

    async def _take(
        self, session: BrowserSession | None, position: int, caption: str, colour: str, about: Sequence[Step]
    ) -> None:
        if not (session and session.context.url) or self._is_off:
            return
        if not (shot := await shoot(session.context, self._values.fill_all(about))):
            self._is_off = True  # Each further try would wait as long.
            return
        picture = Picture(path="", caption=caption, page=session.context.where.partition("?")[0], step=position)
        self._frames.append(_Frame(shot, picture.map_text(session.context.redact), colour, about))
        if len(self._frames) > MOST_PICTURES:
            del self._frames[MOST_PICTURES // 3]  # How it began and how it ended say most.


def logs_of(sessions: Mapping[str, BrowserSession], app: App, start: Mark) -> dict[str, str]:
    found = {
        f"{title} of {actor}" if len(sessions) > 1 else title: text
        for actor, session in sessions.items()
        for title, text in logs(session.context).items()
    }
    printed = app.logs_since(start)
    return found | ({"App log": last_lines(printed.text.splitlines())} if printed and printed.text.strip() else {})
