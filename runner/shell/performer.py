"""Performs one Check's commands and requests, and hands each assertion to the judge."""

import asyncio
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from runner.checks.actions import Probe, Request, Run
from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectFile
from runner.checks.check import Step
from runner.checks.observation import Observation
from runner.checks.outcome import Outcome, StepFailed, StepOutcome, unproven
from runner.checks.reading import Reading
from runner.checks.source import Source
from runner.errors import EnvironmentFault
from runner.http.client import Requests
from runner.http.judge import spells_out_body
from runner.http.responses import Response
from runner.shell import probes
from runner.shell.changes import Changes
from runner.shell.crashes import never_started
from runner.shell.files import Files
from runner.shell.judge.command import doubt_about_reading, judge_command
from runner.shell.judge.completion import ran_to_its_end
from runner.shell.reader import Last, ShellReader, response_of
from runner.shell.result import CommandResult
from runner.shell.run import CommandRunner
from runner.shell.safety.refusals import refusal, refusal_of_code, refusal_of_url
from runner.system.evidence import Evidence
from runner.system.worktree import Checkpoint

_SHOWN = 8_000
_LOGGED = 512 * 1024
_POLL = 0.1
# Linux stamps files with a clock that lags by up to a tick: https://man7.org/linux/man-pages/man7/time.7.html
_TICK = 0.01


class Commands:
    """One for each execution of a Check. `label` names its evidence files."""

    def __init__(self, runner: CommandRunner, changes: Changes, evidence: Evidence, label: str) -> None:
        self._runner, self._changes, self._evidence, self._label = runner, changes, evidence, label
        self._app, self._project, self._processes = runner.app, runner.project, runner.processes
        self._requests = Requests(self._app, self._project.config, self._processes.redactor, self._refusal_of_url)
        self._files = Files(self._project, runner.top)
        self._last: Last = None
        self._claimed: list[Assertion] = []
        self._catch_all: str | None = None

    async def perform(self, step: Step, later: Sequence[Step] = ()) -> Observation:
        """Raises EnvironmentFault where the machine keeps the step from showing anything."""
        found, output = StepOutcome(), ""
        try:
            if isinstance(step, Assertion):
                found = await self._judge(step, later)
            else:
                found, output = await self._act(step)
            if made := self._runner.environment.scaffold.named_in(_paths_in(step)):
                found = unproven(f"the runner made `{made}` for the app, so that it is there shows nothing")
        except StepFailed as failed:
            found = StepOutcome(failed.outcome, failed.detail)
            if isinstance(step, Request) and failed.outcome != "unproven":
                await asyncio.sleep(0.2)  # A server that is dying drops its connections before it is seen to end.
        last = self._last
        asked_app = isinstance(step, Request) or isinstance(last, Response) or (last and last.has_server)
        if found.outcome != "ok" and asked_app and (why := self._app.died()):
            raise EnvironmentFault(why, "See the dev server's output in the reason.")
        ran = last if isinstance(last, CommandResult) and isinstance(step, Run) else None
        log = [self._evidence.save(f"{self._label}.log", _ends(output, _LOGGED))] if output.strip() else []
        return Observation(
            step=step,
            outcome=found.outcome,
            detail=self._processes.redactor(found.detail),
            note=found.note,
            output=_ends(output, _SHOWN),
            evidence=tuple(log),
            never_started=ran is not None and ran.code != 0 and never_started(output),
            whole_output=output.replace(f"{self._files.top}/", "") if ran and ran_to_its_end(ran) else None,
        )

    async def read(self, source: Source) -> Reading:
        """For a `read` step. Raises StepFailed."""
        try:
            if doubt := doubt_about_reading(source, self._last, self._claimed):
                raise StepFailed(doubt.outcome, doubt.detail)
            return await source.get(ShellReader(self._last, self._files))
        except StepFailed as failed:
            raise StepFailed(failed.outcome, self._processes.redactor(failed.detail)) from None

    async def sample(self, step: Assertion) -> Outcome | None:
        """How an assertion about a file stands now. None for one about what an action gave."""
        return (await judge_command(step, None, files=self._files)).outcome if step.lasting else None

    def continue_from(self, ran: CommandResult, files: Files) -> None:
        """For a Check without a `run` of its own, about a command that the caller ran."""
        self._last, self._files = ran, files

    async def watch(self) -> None:
        """From now on, what changes in the checkout is the item's doing. Commands and requests imply it."""
        await self._begin()

    async def close(self) -> str:
        """Undoes what changed, even if it is cancelled meanwhile. Gives a note for the report."""
        settling = asyncio.ensure_future(self._changes.settle())
        try:
            return await asyncio.shield(settling)
        except asyncio.CancelledError:
            await settling
            raise

    async def _act(self, step: Step) -> tuple[StepOutcome, str]:
        """Gives its output too."""
        self._last, self._claimed, self._catch_all = None, [], None
        if not isinstance(step, Run | Probe | Request):
            return unproven(f"{step} is not a command"), ""
        if why := self._refusal(step):
            return unproven(f"not run: {why}"), ""
        if isinstance(step, Request):
            await self._app.url_for(step.url)
            await self._begin()
            self._last = response = await self._requests.send(step)
            return StepOutcome(detail=str(response)), f"{response}\n{response.excerpt(_SHOWN)}"

        run = step if isinstance(step, Run) else probes.as_run(step, self._project.root, self._processes)
        env = await self._runner.prepare(run)
        before = await self._begin()
        self._files = replace(self._files, folder=run.folder)
        self._last = ran = replace(await self._runner.run(run, env), changes=lambda: self._changes.since(before))
        output = ran.done.output.text
        if ran.done.timed_out:
            limit = self._project.config.timeouts.command
            return StepOutcome("timeout", ran.ending(f"it was still running after {limit:g} s")), output
        if isinstance(step, Probe) and (mistake := probes.own_mistake(step, ran)):
            return mistake, output
        if fault := self._runner.environment.fault_in(run.command, ran.done):
            raise fault
        return StepOutcome(detail=ran.status), output

    async def _begin(self) -> Checkpoint:
        """The set-up is over, so what is written from here on is the action's doing."""
        now = time.time_ns()
        self._files = replace(self._files, since=now)
        before = await self._changes.mark()
        await asyncio.sleep(_TICK - (time.time_ns() - now) / 1e9)
        return before

    def _refusal(self, step: Run | Probe | Request) -> str | None:
        if isinstance(step, Request):
            return self._refusal_of_url(step.url if re.match(r"https?://", step.url) else f"/{step.url}")
        if isinstance(step, Run):
            return refusal(step.command, self._project, step.folder, self._app.base_url)
        inspect = refusal if step.language == "bash" else refusal_of_code
        return inspect(step.script, self._project, step.folder, self._app.base_url)

    def _refusal_of_url(self, url: str) -> str | None:
        return refusal_of_url(url, self._project, self._app.base_url)

    async def _judge(self, step: Assertion, later: Sequence[Step]) -> StepOutcome:
        self._claimed.append(step)
        following = takewhile(lambda each: isinstance(each, Assertion), later)
        claimed = [*self._claimed, *(each for each in following if isinstance(each, Assertion))]
        found = await judge_command(step, self._last, claimed, self._files)
        if step.lasting:
            return await self._judge_over_time(step, found, claimed)
        response = response_of(self._last)
        if found.outcome != "ok" or response is None or any(spells_out_body(each, response) for each in claimed):
            return found
        # Between repeats of one request, as for a rate limit, a control would use up one of them.
        if any(isinstance(each, Request) and each.url == response.url for each in later):
            return found
        if self._catch_all is None:
            self._catch_all = await self._requests.catch_all(response)
        if self._catch_all:
            return unproven(f"{response}, but so did {self._catch_all}, which is made up: a catch-all answers both")
        return found

    async def _judge_over_time(self, step: Assertion, found: StepOutcome, claimed: Sequence[Assertion]) -> StepOutcome:
        """A file may be written after the action has returned, and may change again."""
        began = self._files.since / 1e9 if self._files.since else time.time()
        if step.within_seconds and found.outcome == "ok" and time.time() > began + step.within_seconds:
            return unproven(f"it holds now, but {step.within_seconds:g} s were over before it could be looked at")
        while found.outcome != "ok" and time.time() + _POLL < began + (step.within_seconds or 0):
            await asyncio.sleep(_POLL)
            found = await judge_command(step, self._last, claimed, self._files)
        end = time.monotonic() + (step.for_seconds or 0)
        while found.outcome == "ok" and time.monotonic() < end:
            await asyncio.sleep(_POLL)
            found = await judge_command(step, self._last, claimed, self._files)
        return found


def _paths_in(step: Step) -> str:
    """The text in which it may name files."""
    if isinstance(step, Run | Probe):
        return step.command if isinstance(step, Run) else step.script
    return step.path if isinstance(step, ExpectFile) else ""


def _ends(text: str, length: int) -> str:
    """The beginning and, mostly, the end of a redacted text."""
    if len(text) <= length:
        return text
    return f"{text[: length // 4]}\n[… {len(text) - length:,} characters left out …]\n{text[-(length * 3 // 4) :]}"
