"""Performs one Check's commands and requests, and hands each assertion to its judge."""

import asyncio
import re

from runner.checks import assertions as expect
from runner.checks.actions import Probe, Request, Run
from runner.checks.assertion import Assertion
from runner.checks.check import Step
from runner.checks.observation import Observation
from runner.checks.outcome import StepOutcome, unproven
from runner.errors import EnvironmentFault
from runner.http.client import Requests
from runner.http.responses import Response, ResponseJudge
from runner.shell import probes, tools
from runner.shell.changes import Changes
from runner.shell.judge import exits, outputs, searches
from runner.shell.judge.files import judge_file
from runner.shell.judge.suites import judge_counts
from runner.shell.result import CommandResult
from runner.shell.run import run_command
from runner.shell.safety.refusals import refusal, refusal_of_code, refusal_of_url
from runner.workspace import Workspace

_SHOWN = 8_000
_LOGGED = 512 * 1024
_SERVER_ADVICE = "See the dev server's output in the reason."


class Commands:
    """One for each execution of a Check. `label` names its evidence files."""

    def __init__(self, site: Workspace, label: str) -> None:
        self._site, self._label = site, label
        self._changes = Changes(site.tree, label, undo=site.undo)
        self._requests = Requests(site, lambda url, origin: refusal_of_url(url, site.project, origin))
        self._responses = ResponseJudge(site.config, site.processes.redactor)
        self._last: CommandResult | Response | None = None
        self._folder = ""
        self._failure_expected = False

    async def perform(self, step: Step) -> Observation:
        """Raises EnvironmentFault where the machine keeps the step from showing anything."""
        redact = self._site.processes.redactor
        if isinstance(step, Assertion):
            found, output = await self._judge(step), ""
        else:
            self._last, self._failure_expected = None, False
            found, output = await self._act(step)
        if found.outcome != "ok" and self._uses_server(step) and (why := self._site.app.died()):
            raise EnvironmentFault(why, _SERVER_ADVICE)
        log = [self._site.evidence.save(f"{self._label}.log", _ends(output, _LOGGED))] if output.strip() else []
        return Observation(
            step=step,
            outcome=found.outcome,
            detail=redact(found.detail),
            note=found.note,
            output=_ends(output, _SHOWN),
            evidence=tuple(log),
        )

    async def sample(self, step: Assertion) -> bool | None:
        """Whether an assertion about a file holds now; None if that cannot be told."""
        if not isinstance(step, expect.ExpectFile):
            return None
        return {"ok": True, "false": False}.get((await judge_file(step, self._site, self._folder)).outcome)

    async def watch(self) -> None:
        """From now on, what changes in the checkout is the item's doing. Commands and requests imply it."""
        await self._changes.mark()

    async def close(self) -> str:
        """Undoes what changed, even if it is cancelled meanwhile. Gives a note for the report."""
        settling = asyncio.ensure_future(self._changes.settle())
        try:
            return await asyncio.shield(settling)
        except asyncio.CancelledError:
            await settling
            raise

    def _uses_server(self, step: Step) -> bool:
        last = self._last
        return isinstance(step, Request) or isinstance(last, Response) or bool(last and last.has_server)

    async def _act(self, step: Step) -> tuple[StepOutcome, str]:
        if why := self._refusal(step):
            return unproven(f"not run: {why}"), ""
        if isinstance(step, Request):
            return await self._request(step)
        assert isinstance(step, Run | Probe)
        run = step if isinstance(step, Run) else probes.as_run(step, self._site)
        ran = await run_command(self._site, self._changes, run)
        if isinstance(ran, StepOutcome):
            return ran, ""
        self._last, self._folder, output = ran, run.folder, ran.done.output.text
        if ran.done.timed_out:
            limit = self._site.config.timeouts.command
            return StepOutcome("timeout", ran.ending(f"it was still running after {limit:g} s")), output
        if isinstance(step, Probe) and (mistake := probes.own_mistake(step, ran)):
            return mistake, output
        if fault := self._site.environment.fault_in(run.command, ran.done):
            raise fault
        return StepOutcome(detail=ran.status), output

    def _refusal(self, step: Step) -> str | None:
        project, base_url = self._site.project, self._site.app.base_url
        match step:
            case Run():
                return refusal(step.command, project, step.folder, base_url)
            case Probe():
                inspect = refusal if step.language == "bash" else refusal_of_code
                return inspect(step.script, project, step.folder, base_url)
            case Request():
                is_absolute = re.match(r"https?://", step.url)
                return refusal_of_url(step.url if is_absolute else f"/{step.url}", project, base_url)
        return f"{step} is not a command"

    async def _request(self, step: Request) -> tuple[StepOutcome, str]:
        origin = await self._site.app.url()
        await self._changes.mark()
        answer = await self._requests.send(step, origin)
        if isinstance(answer, StepOutcome):
            if answer.outcome != "unproven":
                await asyncio.sleep(0.2)  # A server that is dying drops its connections before it is seen to end.
            return answer, ""
        self._last = answer
        return StepOutcome(detail=str(answer)), f"{answer}\n{self._responses.excerpt(answer, _SHOWN)}"

    async def _judge(self, step: Assertion) -> StepOutcome:
        if isinstance(step, expect.ExpectFile):
            return await judge_file(step, self._site, self._folder)
        if isinstance(self._last, CommandResult):
            return await self._judge_command(step, self._last)
        match step, self._last:
            case expect.ExpectResponse() as wanted, Response() as response:
                return self._responses.judge(wanted, response)
            case expect.ExpectOutput(text=text), Response() as response:
                return self._responses.judge(expect.ExpectResponse(text=text), response)
            case expect.ExpectExit(outcome="success"), Response() as response:
                return self._responses.judge(expect.ExpectResponse(), response)
        return unproven(f"no command was run of which it could be said that {step}")

    async def _judge_command(self, step: Assertion, ran: CommandResult) -> StepOutcome:
        match step:
            case expect.ExpectExit(outcome="success" | 0):
                return await self._judge_success(ran)
            case expect.ExpectExit(outcome="no_match"):
                return searches.judge_no_match(ran, self._site.root)
            case expect.ExpectExit(outcome=outcome):
                self._failure_expected = True
                return exits.judge_failure(ran, self._responses, outcome if isinstance(outcome, int) else None)
            case expect.ExpectOutput():
                return outputs.judge_output(step, ran, self._responses, failure_expected=self._failure_expected)
            case expect.ExpectTests():
                return judge_counts(step, ran)
            case expect.ExpectClean():
                return outputs.judge_clean(step, ran, await self._changes.since(ran.before))
            case expect.ExpectResponse() if ran.responses:
                return self._responses.judge(step, ran.responses[-1])
            case expect.ExpectResponse() if ran.code:
                return exits.judge_success(ran, self._responses)
        return unproven("the command shows no response's status and headers; `curl` does")

    async def _judge_success(self, ran: CommandResult) -> StepOutcome:
        found = exits.judge_success(ran, self._responses)
        if found.outcome == "ok" and any(map(tools.rewrites, ran.everything)):
            return outputs.judge_rewrites(await self._changes.since(ran.before)) or found
        return found


def _ends(text: str, length: int) -> str:
    """The beginning and, mostly, the end of a redacted text."""
    if len(text) <= length:
        return text
    return f"{text[: length // 4]}\n[… {len(text) - length:,} characters left out …]\n{text[-(length * 3 // 4) :]}"
