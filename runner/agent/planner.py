"""The three questions that a model is asked about a plan: draft these, get these unstuck, veto any of these."""

import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter

from runner.agent.answers import Answers, Correction, Declined, Described, Draft, Review, Task
from runner.agent.briefing import Briefing, as_json, describe, routes_named_by
from runner.agent.change_info import ChangeInfo
from runner.agent.checkout import LOOK_CHARACTERS, Checkout, Reads, fit
from runner.agent.client import Conversation, ModelClient, ModelUnavailable, Tool, describe_errors
from runner.agent.validate import guards
from runner.agent.validate.frozen import keep_frozen
from runner.agent.validate.guesses import KnownText
from runner.agent.validate.normalise import normalise, with_probes_watched
from runner.agent.validate.scripts import why_refused
from runner.app.detect import find_services
from runner.checks.actions import Open
from runner.checks.check import Check, Step
from runner.checks.observation import Observation
from runner.plan.item import Item
from runner.project.detect.facts import Project
from runner.report.templates import render

log = logging.getLogger(__name__)

_MAX_VISITS = 10
_STUCK_VIEWS = 36_000
_MIN_LOOK = 8_000
# The tab is closed by the time that a draft runs, so these would only cost tokens.
_REFS_AND_WRAPPERS = re.compile(r"^ *- (?:generic|rowgroup) \[ref=\w+\]:?\n| \[ref=\w+\]", re.MULTILINE)


class Visit(BaseModel):
    url: str
    steps: list[Described] = Field(default=[], max_length=20, description="Browser actions to do before the snapshot")
    user: str = ""
    signed_out: bool = False


class Look(Reads):
    pages: list[Visit] = Field(default=[], description="Pages of the app to take a snapshot of, each in a clean tab")


@dataclass(frozen=True)
class Stuck:
    """A Check that could not find its way."""

    task: Task
    check: Check
    observations: Sequence[Observation]
    view: str
    """The snapshot of its page, or its command's output."""
    start: int
    """How many steps stay done. With none, the Check starts again."""
    complaint: str = ""
    """What was wrong with the last correction."""


class Planner:
    def __init__(
        self,
        client: ModelClient,
        subject: ChangeInfo,
        project: Project,
        checkout: Checkout,
        base_url: str | None,
        scout: Callable[[Check], Awaitable[str]],
    ) -> None:
        self._client, self._subject, self._project, self._checkout = client, subject, project, checkout
        self._base_url, self._scout = base_url, scout
        self._seen = KnownText()
        self._seen.add(checkout.sources.values())

    async def draft(self, tasks: Sequence[Task], plan: Sequence[Item]) -> dict[int, Check | Declined]:
        """By item index. Drafts that code objects to are sent back once."""
        diff = await self._subject.diff()
        self._seen.add(diff.values())
        has_app = self._base_url or find_services(self._project)[0].command
        in_browser = has_app and any(task.reading.classification != "cli" for task in tasks)
        pages = [await self._visit(Visit(url=url)) for url in routes_named_by(tasks)] if in_browser else []
        prompt = Briefing(self._subject, self._project, self._checkout, self._client.redact).write(
            tasks, plan, diff, pages
        )
        conversation = self._converse()
        entries = (await conversation.ask(prompt, max_calls=4)).by_number()
        drafts = {task: self._read_draft(entries.get(task.number), task) for task in tasks}
        if refused := {task: found for task, (_, found) in drafts.items() if found}:
            try:
                again = (await conversation.ask(render("prompts/objections.md.j2", refused=refused), 2)).by_number()
            except ModelUnavailable as error:
                log.info("The refused drafts were not corrected: %s", error)
                again = {}
            drafts |= {task: self._read_draft(again[task.number], task) for task in refused if task.number in again}
        return {task.item.index: draft for task, (draft, _) in drafts.items()}

    async def explore(self, stuck: Sequence[Stuck]) -> dict[int, Check | Declined | str]:
        """By item index: the Check to go on with, why there is none, or what is wrong with the model's correction."""
        self._seen.add(one.view for one in stuck)
        limit = _STUCK_VIEWS // len(stuck)
        cases = [(describe(one.task.item, self._client.redact), one, fit([one.view], limit)) for one in stuck]
        prompt = render("prompts/stuck.md.j2", cases=cases, as_json=as_json)
        entries = (await self._converse().ask(prompt, max_calls=3)).by_number()
        return {one.task.item.index: self._read_correction(entries.get(one.task.number), one) for one in stuck}

    async def veto(self, executed: Sequence[tuple[Item, Check]]) -> dict[int, str]:
        """By item index: what a Check fails to prove. It is shown no page, no source, no output and no outcome."""
        cases = [(describe(item, self._client.redact), check) for item, check in executed]
        prompt = render("prompts/review.md.j2", cases=cases)
        review = await self._client.ask(render("prompts/reviewer.md.j2"), prompt, Review, max_calls=2)
        gaps = {opinion.item: opinion.gap or "no reason given" for opinion in review.items if not opinion.proves}
        reviewed = {opinion.item for opinion in review.items}
        return {
            item.index: " ".join(gaps.get(item.index + 1, "the review left it out").split())[:300]
            for item, _ in executed
            if item.index + 1 in gaps or item.index + 1 not in reviewed
        }

    def _converse(self) -> Conversation[Answers]:
        room = LOOK_CHARACTERS

        async def look(wanted: Look) -> str:
            # Whatever is shown is sent again with each later request, so all looks share one allowance.
            nonlocal room
            pages = [await self._visit(visit) for visit in wanted.pages[:_MAX_VISITS]]
            shown = fit([*pages, *self._checkout.serve(wanted)], max(room, _MIN_LOOK))
            room -= len(shown)
            return shown

        tool = Tool("look", "Read, search and list files, and see pages. Ask for all you need at once.", Look, look)
        return self._client.converse(render("prompts/planner.md.j2"), Answers, [tool])

    async def _visit(self, visit: Visit) -> str:
        try:
            steps = (Open(url=visit.url), *TypeAdapter(tuple[Step, ...]).validate_python(visit.steps))
        except ValueError as error:
            return f"## page {visit.url}\nInvalid steps: {describe_errors(error)}"
        if any(step.medium != "browser" for step in steps):
            return f"## page {visit.url}\nOnly browser steps are allowed here."
        if why := next(filter(None, (why_refused(step, self._project, self._base_url) for step in steps)), None):
            return f"## page {visit.url}\nRefused: {why}"
        snapshot = await self._scout(Check(steps=steps, user=visit.user, signed_out=visit.signed_out))
        snapshot = _REFS_AND_WRAPPERS.sub("", snapshot)
        self._seen.add([snapshot])
        return self._client.redact(f"## page {', then '.join([visit.url, *map(str, steps[1:])])}\n{snapshot}")

    def _read_draft(self, entry: dict[str, Any] | None, task: Task) -> tuple[Check | Declined, list[str]]:
        """What stands if the model does no better, and the objections to send back."""
        if entry is None:
            return Declined(grounds="cannot", why="the model's answer left this item out"), ["there is no entry for it"]
        try:
            draft = Draft.model_validate(entry)
        except ValueError as error:
            return _refusal([describe_errors(error)])
        if draft.skip:
            return Declined(grounds=draft.skip, why=draft.why), []
        check = normalise(draft.check, task)
        check = check.replace(steps=self._seen.mark(check.steps, check, task.item))
        if found := self._objections(check, task):
            return _refusal(found)
        return check, [f'no claim covers "{words}"' for words in check.unchecked]

    def _read_correction(self, entry: dict[str, Any] | None, stuck: Stuck) -> Check | Declined | str:
        if entry is None:
            return "there is no entry for it"
        try:
            correction = Correction.model_validate(entry)
            if correction.skip:
                return Declined(grounds=correction.skip, why=correction.why)
            check = stuck.check.replace(steps=self._corrected(correction, stuck))
        except ValueError as error:
            return describe_errors(error)
        return "; ".join(self._objections(check, stuck.task, refs=stuck.start > 0)) or check

    def _corrected(self, correction: Correction, stuck: Stuck) -> tuple[Step, ...]:
        old, item, at = stuck.check.steps, stuck.task.item, len(stuck.observations) - 1
        if correction.disproof:
            # The model has the page before it, so an element that it says should be there is no blind guess.
            disproof = self._seen.mark(correction.disproof, stuck.check, item, targets=False)
            return (*old[:at], *with_probes_watched(disproof), *old[at:])
        steps = with_probes_watched(correction.steps)
        steps = keep_frozen(old[stuck.start :], steps, stuck.observations[stuck.start :])
        marked = self._seen.mark(steps, stuck.check.replace(steps=(*old[: stuck.start], *steps)), item)
        return (*old[: stuck.start], *(step if step in old else new for step, new in zip(steps, marked, strict=True)))

    def _objections(self, check: Check, task: Task, refs: bool = False) -> list[str]:
        found = guards.objections(check, task, self._project, self._base_url, refs=refs)
        return [*found, *self._seen.unfounded_absences(check)]


def _refusal(found: list[str]) -> tuple[Declined, list[str]]:
    return Declined(grounds="cannot", why=f"the model's check was refused: {found[0]}"), found
