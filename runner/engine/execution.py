"""One execution of a Check. Drafted, explored and replayed steps all go through `advance`."""

import re
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence

from runner.browser.session import BrowserSession
from runner.checks.actions import Action, Open, Probe, Request, Run
from runner.checks.assertion import Assertion
from runner.checks.assertions import Relative
from runner.checks.check import Check, Step
from runner.checks.matcher import quote
from runner.checks.observation import Before, Observation
from runner.checks.outcome import Outcome, StepFailed
from runner.checks.reading import Reading
from runner.checks.results import PlannedBy, Result
from runner.checks.source import Source
from runner.checks.sources.kept import Kept
from runner.checks.step import Medium
from runner.checks.values import Expect, Read
from runner.checks.verdict import decide
from runner.engine.actors import Actors, foreseen_by
from runner.engine.app_reader import AppReader
from runner.engine.filmstrip import Filmstrip, Taken, logs_of
from runner.engine.kept import Values, login_emails, names_in
from runner.engine.pages import Pages
from runner.engine.samples import Samples
from runner.errors import EnvironmentFault, MissingTool
from runner.plan.item import Item
from runner.shell.changes import Changes
from runner.shell.files import Files
from runner.shell.performer import Commands
from runner.shell.result import CommandResult
from runner.shell.run import CommandRunner
from runner.workspace import Workspace

Performer = Callable[[Step], Awaitable[Observation]]
_SENDS_DATA = re.compile(r"(?:\b|-X)(?i:post|put|patch|delete)\b|\s(?:-[a-zA-Z]*[dFT]\b|--(?:data|form|json))")


class Execution:
    def __init__(
        self,
        item: Item,
        check: Check,
        workspace: Workspace,
        pages: Pages,
        performers: Mapping[Medium, Performer],
        pictures: Taken = "none",
    ) -> None:
        self.observations: list[Observation] = []
        self._item, self._check, self._performers = item, check, performers
        self._app, self._timeouts, self._redact = workspace.app, workspace.config.timeouts, workspace.processes.redactor
        label = f"item-{item.index + 1}"
        self._commands = commands_in(workspace, label)
        self._actors = Actors(pages, label, self._timeouts.browser)
        self._app_reader = AppReader(self._app, self._timeouts.expect)
        self.values = Values(login_emails(workspace))
        self._samples = Samples()
        self._film = Filmstrip(workspace, label, self.values, pictures, may_scroll=item.index not in pages.built_on)
        self._on_empty_page: dict[str, Reading | None] = {}
        """What each script gave before the app was opened; None if it threw."""
        self._seconds = 0.0
        self._wrote_earlier = False

    @property
    def changed_server_data(self) -> bool:
        in_browser = any(session.changed_server_data for session in self._actors.sessions.values())
        return in_browser or self._wrote_earlier or any(_writes(seen.step) for seen in self.observations)

    def continue_from(self, ran: CommandResult, files: Files) -> None:
        self._commands.continue_from(ran, files)

    async def advance(self, steps: Sequence[Step]) -> bool:
        """Performs steps until one does not go through, and says whether all did."""
        began = time.monotonic()
        try:
            for position, step in enumerate(steps):
                later = steps[position + 1 :]
                await self._film.before(step, len(self.observations), self._session_of(step))
                self.observations.append(await self._observe(step, later))
                await self._film.after(self.observations, later, self.browser)
                if not self.observations[-1].ok:
                    return False
            return True
        finally:
            self._seconds += time.monotonic() - began

    def revise(self, check: Check) -> None:
        """Goes on with another Check, on the page as it is."""
        self._check, self._wrote_earlier = check, self.changed_server_data
        self._actors.continue_with(check)

    @property
    def browser(self) -> BrowserSession | None:
        """The one that was last used."""
        return self._actors.current

    async def settle_files(self) -> str:
        """Undoes what commands have changed so far, where the run does that. Gives a note of it."""
        return await self._commands.close()

    async def snapshot(self) -> str:
        return self.values.unfill(await self._actors.snapshot())

    async def page_errors(self) -> str:
        """What would fail the Check if it ended now."""
        found = await self._actors.page_errors(all_held=False)
        return self._redact(found.detail) if found.outcome == "false" else ""

    async def conclude(self, check: Check, planned_by: PlannedBy, at_rest: Callable[[], None] | None = None) -> Result:
        """`at_rest` is called early if the item has passed, and what is left to do cannot bear on another."""
        began = time.monotonic()
        await self._fail_on_page_errors()
        if self.observations and not self.observations[-1].ok and check.needs_app:
            await self._film.caught_up()
            self.observations[-1] = await self._explained(self.observations[-1])
        note = await self._commands.close()
        result = self._item.blank_result().judged(check, self.observations)
        logs = logs_of(self._actors.sessions, self._app, self._app_reader.marks["start"]) if check.needs_app else {}
        if at_rest and result.proved and await self._actors.are_at_rest():
            at_rest()
        pictures = await self._film.finish(self.observations, self.browser)
        return result.replace(
            pictures=pictures,
            evidence=(*(picture.path for picture in pictures), *result.evidence),
            logs=logs,
            planned_by=planned_by,
            reason="; ".join(filter(None, [result.reason, note])) if result.proved else result.reason,
            duration_ms=round(1000 * (self._seconds + time.monotonic() - began)),
        )

    async def close(self) -> None:
        self._film.abandon()
        await self._commands.close()
        went_through = len(self.observations) >= len(self._check.steps) and all(seen.ok for seen in self.observations)
        await self._actors.leave(self._item.index, self.values.fresh, usable=went_through)

    async def _observe(self, step: Step, later: Sequence[Step]) -> Observation:
        try:
            if step.medium == "browser":
                await self._take_turn(step)
            if isinstance(step, Action):
                await self._take_samples(step, later)
                await self._film.caught_up()
                self._app_reader.begin_action()
                return await self._perform(step, later)
            if isinstance(step, Read):
                return await self._keep(step)
            return await self._evaluate(step, later)
        except StepFailed as failed:
            detail = self._redact(failed.detail)
            return Observation(step=step, outcome=failed.outcome, detail=detail, advice=failed.advice)
        except EnvironmentFault as fault:
            seen = Observation(step=step, outcome="environment", detail=fault.reason, advice=fault.advice)
            return seen.replace(missing_tool=isinstance(fault, MissingTool))
        except TimeoutError:
            detail = f"the browser item took more than {self._timeouts.browser:g} s"
            return Observation(step=step, outcome="timeout", detail=detail)

    async def _take_turn(self, step: Step) -> None:
        """Gets the step's actor a browser, at the page on which the Check begins."""
        name = self._check.actor_of(step)
        if name in self._actors.sessions:
            self._actors.current = self._actors.sessions[name]
            return
        start = await self._actors.enter(name, self._check)
        self._actors.current, self.values.fresh = start.tab, start.fresh or self.values.fresh
        for one in self._check.for_actor(name).steps:
            if isinstance(one, Expect) and one.needs_control:
                self._on_empty_page[repr(one.value)] = await self._read_now(one.value, one)
        for position, earlier in enumerate(start.to_repeat):
            seen = await self._perform(earlier, (*start.to_repeat[position + 1 :], *self._check.steps))
            if seen.outcome in ("auth", "environment", "timeout"):
                raise StepFailed(seen.outcome, seen.detail, seen.advice)
            if not seen.ok:
                raise StepFailed("unproven", f"the step that it builds on failed: {seen.detail}")

    async def _take_samples(self, action: Action, later: Sequence[Step]) -> None:
        previous = next((seen.step for seen in reversed(self.observations) if not isinstance(seen.step, Read)), None)
        self._samples.begin(action, follows_assertion=isinstance(previous, Assertion))
        unread = {step.name for step in later if isinstance(step, Read)}
        is_last = bool(later) and isinstance(later[0], Assertion)
        for step in self._samples.due(later, self._check):
            if unread and names_in(step) & unread:
                continue
            session = self._session_of(step)
            found: Outcome | Reading | None
            if step.medium == "command":
                found = await self._commands.sample(self.values.fill(step))
            elif not (session and session.url):
                continue
            elif isinstance(step, Relative) and step.earlier:
                found = await self._read_now(step.earlier, step)
            else:
                patient = is_last and self._check.kind_of(step) == "kept" and step in _leading_assertions(later)
                async with self._actors.clock():
                    found = await session.sample(self.values.fill(step), patient)
            if found is not None:
                self._samples.add(step, found, session.url if session else "", before=action)

    async def _keep(self, step: Read) -> Observation:
        reading = self.values.kept[step.name] = await self._read(step.value, step, wait=True)
        if reading.private and isinstance(reading.value, str):
            self._redact.add(reading.value)
        detail = "" if reading.private else self.values.unfill(self._redact(f"it is {quote(reading.value)}"))
        return Observation(step=step, detail=detail)

    async def _evaluate(self, step: Step, later: Sequence[Step]) -> Observation:
        assert isinstance(step, Assertion)
        if (step.within_seconds or step.for_seconds) and step.medium not in ("browser", "app"):
            raise StepFailed(
                "unproven", "only a page, a log or mail can be watched over time; `duration` times a command"
            )
        session = self._session_of(step)
        if isinstance(step, Relative) and step.earlier:
            earlier = self._samples.value_before(step, session.url if session else "", same_page=step.needs_same_page)
            if earlier is None:
                raise StepFailed("unproven", f"{step.earlier} was not read before an action")
            seen = await self._perform(step.against(earlier.value), later)
            return seen.replace(step=step.with_targets(seen.step.targets()), before="false" if step.moves else "true")

        seen = await self._perform(step, later)
        if not seen.ok:
            return seen
        before = self._samples.before(step, self._check.kind_of(step), session.url if session else "")
        if isinstance(step, Expect) and isinstance(step.value, Kept):
            before = await self._before_of_kept(step)
        if isinstance(step, Expect) and step.needs_control and step.claim is not None and before != "false":
            self._require_control(step)
        self._samples.held(step)
        return seen.replace(before=before)

    def _require_control(self, step: Expect) -> None:
        empty = self._on_empty_page.get(repr(step.value))
        was_tried = repr(step.value) in self._on_empty_page
        if not was_tried or (empty and self.values.fill(step).compare(empty).outcome == "ok"):
            raise StepFailed("unproven", f"it was never seen to be false, not even on an empty page: {step}")

    async def _before_of_kept(self, step: Expect) -> Before:
        """Of two values read on either side of an action, the earlier is compared with itself."""
        steps = [seen.step for seen in self.observations]
        names = names_in(step)
        reads = {one.name: at for at, one in enumerate(steps) if isinstance(one, Read) and one.name in names}
        if step.claim is not None and any(
            isinstance(one, Read) and one.value.needs_control and one.name in names for one in steps
        ):
            raise StepFailed("unproven", "a script's value needs a control, so `expect` must call the script itself")
        if not any(isinstance(one, Action) for one in steps[min(reads.values()) : max(reads.values())]):
            return "unknown"
        earlier = self.values.with_kept(dict.fromkeys(reads, self.values.kept[min(reads, key=reads.__getitem__)]))
        return "true" if (await earlier.fill(step).judge(earlier.kept)).outcome == "ok" else "false"

    async def _perform(self, step: Step, later: Sequence[Step]) -> Observation:
        """The Observation has the step as it was written, with durable targets in place of refs."""
        filled = self.values.fill(step)
        if isinstance(filled, Open | Request) and self._check.service and filled.url.startswith("/"):
            filled = filled.replace(url=await self._app.url(self._check.service) + filled.url)
        if step.medium == "command":
            seen = await self._commands.perform(filled, self.values.fill_all(later))
        elif session := self._session_of(step):
            foreseen = foreseen_by(self._check.actor_of(step), later, self._check)
            async with self._actors.clock():
                seen = await session.perform(filled, self.values.fill_all(foreseen))
        elif isinstance(filled, Expect):
            found = await (self._app_reader.judge(filled) if step.medium == "app" else filled.judge(self.values.kept))
            seen = Observation(step=filled, outcome=found.outcome, detail=self._redact(found.detail))
        else:
            seen = await self._performers[step.medium](filled)
        targets = (
            used.map_text(self.values.unfill) if written.has_ref else written
            for written, used in zip(step.targets(), seen.step.targets(), strict=True)
        )
        return seen.replace(step=step.with_targets(targets))

    async def _read(self, source: Source, step: Assertion, *, wait: bool) -> Reading:
        source = self.values.fill(source)
        if session := self._session_of(step):
            async with self._actors.clock():
                return await session.read(source, wait)
        if source.medium == "command":
            return await self._commands.read(source)
        return await (self._app_reader.read(source) if source.medium == "app" else source.get(self.values.kept))

    async def _read_now(self, source: Source, step: Assertion) -> Reading | None:
        try:
            return await self._read(source, step, wait=False)
        except StepFailed as failed:
            if failed.outcome in ("auth", "environment", "timeout"):
                raise
            return None

    def _session_of(self, step: Step | Assertion) -> BrowserSession | None:
        return self._actors.sessions.get(self._check.actor_of(step)) if step.medium == "browser" else None

    async def _fail_on_page_errors(self) -> None:
        """An error of the page fails the item, however well its flow went."""
        if not self._actors.sessions:
            return
        if (last := self.observations[-1]).outcome not in ("ok", "missing", "stuck", "false"):
            return
        error = await self._actors.page_errors(all_held=last.ok)
        if error.ok:
            self.observations[-1] = last.replace(note="; ".join(filter(None, [last.note, error.note])))
        elif last.ok:
            self.observations.append(error)
        elif error.outcome == "false" and error.detail not in last.detail:
            # A step that would only have been a skip gives way to the error, which leads as the likely cause.
            blamed = last if decide(self._check, self.observations).status == "fail" else error
            self.observations[-1] = blamed.replace(detail=f"{error.detail}\n{last.detail}")

    async def _explained(self, seen: Observation) -> Observation:
        """With what the app's log says and what the page showed."""
        if self._actors.sessions and seen.outcome != "auth" and (why := self._app.died()):
            seen = seen.replace(outcome="environment", detail=why, advice="See the dev server's output in the reason.")
        elif seen.outcome in ("false", "missing", "unproven", "timeout"):
            diagnosis = await self._app.diagnose(self._app_reader.marks["start"])
            seen = seen.replace(detail="\n".join(filter(None, [seen.detail, diagnosis.quote])))
            if diagnosis.advice:
                seen = seen.replace(outcome="environment", advice=diagnosis.advice)
        return await self._actors.with_evidence(seen)


def commands_in(workspace: Workspace, label: str) -> Commands:
    tree = workspace.tree
    runner = CommandRunner(workspace.project, workspace.environment, workspace.app, workspace.processes, tree.root)
    return Commands(runner, Changes(tree, label, undo=workspace.undo), workspace.evidence, label)


def _leading_assertions(steps: Sequence[Step]) -> Sequence[Step]:
    return steps[: next((at for at, step in enumerate(steps) if isinstance(step, Action)), len(steps))]


def _writes(step: Step) -> bool:
    """Whether a request or a command may change data on the server."""
    match step:
        case Request():
            return step.method.upper() not in ("GET", "HEAD")
        case Run(command=text, needs_server=True) | Probe(script=text, needs_server=True):
            return _SENDS_DATA.search(text) is not None
    return False
