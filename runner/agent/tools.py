"""What a model may do before it answers: read the source, see pages, and try steps on the running app."""

from collections.abc import Callable, Sequence
from typing import Protocol

from pydantic import BaseModel, Field

from runner.agent.answers import RULES_ONLY, Described
from runner.agent.briefing import PAGE_CHARACTERS
from runner.agent.checkout import Checkout, Reads, fit
from runner.agent.first_pages import FirstPages
from runner.agent.messages import Shown, Tool, describe_errors
from runner.agent.validate.scripts import why_refused
from runner.browser.snapshot import without_refs
from runner.checks.actions import Open
from runner.checks.check import Check, Claim
from runner.project.detect.facts import Project

_MAX_PAGES = 8
_MIN_LOOK = 8_000


class Visit(BaseModel):
    url: str
    user: str = ""
    signed_out: bool = False


class Look(Reads):
    pages: list[Visit] = Field(default=[], description="Routes of the app to take a snapshot of, each in a clean tab")


class View(BaseModel):
    """What to show once the steps are done."""

    snapshot: bool = Field(default=True, description="Of the page, if a step used it")
    screenshot: bool = Field(default=False, description="Of the viewport, as a picture")
    unfold: list[str] = Field(default=[], max_length=6, description="Refs whose part of the snapshot to show in full")
    html: list[str] = Field(default=[], max_length=6, description="Refs whose markup to show, for a css selector")
    logs: bool = Field(default=False, description="What the app's services have printed, and the mail that it sent")


class Trial(View):
    steps: list[Described] = Field(default=[], max_length=40)
    restart: Described | None = Field(
        default=None, description='Begin in a clean browser, with these fields of a check: {} or {"user": "admin"}'
    )


class Scratch(Protocol):
    """A browser and a shell whose doings prove nothing."""

    async def perform(self, check: Check, view: View, *, restart: bool) -> Shown:
        """Without `restart`, only the claims and steps of `check` are new."""

    async def visit(self, check: Check) -> str:
        """A snapshot from another, clean browser."""


class Tools:
    """Those of one conversation. All conversations offer the same ones, or they could not share a cached prefix."""

    def __init__(
        self,
        checkout: Checkout,
        project: Project,
        base_url: str | None,
        scratch: Scratch,
        *,
        room: int,
        claims: tuple[Claim, ...] | None = (),
        title: str = "",
        routes: Sequence[str] = (),
        on_shown: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`room` is the characters that all looks share. While `claims` is None, nothing may be tried.

        The visits to `routes` begin at once.
        """
        self._checkout, self._project, self._base_url, self._scratch = checkout, project, base_url, scratch
        self._room, self._claims, self._title, self._on_shown = room, claims, title, on_shown
        self.first_pages = FirstPages(routes, lambda route: self._page(Visit(url=route)))

    @property
    def all(self) -> list[Tool]:
        return [
            Tool("look", "Read, search and list files, and see pages. Ask for all you need at once.", Look, self._look),
            Tool("try", "Perform steps in your live browser and shell, and see what happens.", Trial, self._try),
        ]

    async def _page(self, visit: Visit) -> str:
        check = Check(steps=(Open(url=visit.url),), user=visit.user, signed_out=visit.signed_out)
        text = self._refusal(check) or without_refs(await self._scratch.visit(check))
        self._on_shown(text)
        return f"## page {visit.url}\n{text}"

    async def _look(self, wanted: Look) -> Shown:
        pages, first = [], self.first_pages
        for visit in wanted.pages[:_MAX_PAGES]:
            is_coming = visit.url in first.coming and not (visit.user or visit.signed_out)
            pages.append(await (first.take(visit.url) if is_coming else self._page(visit)))
        # Whatever is shown is sent again with each later request.
        text = fit([*pages, *self._checkout.serve(wanted)], max(self._room, _MIN_LOOK))
        self._room -= len(text)
        text += f"\n\n{fit(late, PAGE_CHARACTERS)}" if (late := first.arrived()) else ""
        room = f"All that a further `look` shows will be cut to {max(self._room, _MIN_LOOK):,} characters."
        return Shown(f"{self._title}{text}\n{room}")

    async def _try(self, trial: Trial) -> Shown:
        if self._claims is None:
            return Shown('Nothing is tried before the claims are fixed. Give such an item its claims and "explore".')
        setting = trial.restart if isinstance(trial.restart, dict) else {}
        setting = {name: value for name, value in setting.items() if name not in RULES_ONLY}
        try:
            check = Check.model_validate(setting | {"claims": self._claims, "steps": trial.steps})
        except ValueError as error:
            return Shown(f"{self._title}Nothing was done: {describe_errors(error)}")
        if why := self._refusal(check):
            return Shown(self._title + why)
        shown = await self._scratch.perform(check, trial, restart=trial.restart is not None)
        self._on_shown(shown.text)
        return Shown(self._title + shown.text, shown.picture)

    def _refusal(self, check: Check) -> str:
        for number, step in enumerate(check.steps, 1):
            is_foreign = step.medium in ("ci", "scenario")
            if why := "only the rules may use it" if is_foreign else why_refused(step, self._project, self._base_url):
                return f"Nothing was done, since step {number} is refused: {why}"
        return ""
