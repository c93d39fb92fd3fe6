"""Runs the blocks of one step, or of Setup or Cleanup."""

import contextlib
import re
import shlex
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from runner.checks.assertion import Assertion
from runner.checks.results import Result
from runner.engine.cache import CheckCache
from runner.engine.session import Session
from runner.errors import EnvironmentFault
from runner.scenario.checking import Checker
from runner.scenario.document import Block, Scenario, ScenarioStep
from runner.scenario.judging import Judgement, judge
from runner.scenario.records import STDERR_BYTES, STDOUT_BYTES, StepRecord, StepResult, cut, now
from runner.scenario.shell import Ran, Shell
from runner.scenario.tools import Tooling, chat_command, tooling

_COMMANDS = {
    "python": "python3 - <{file}",  # From stdin, so that the project's modules can be imported.
    "node": "node <{file}",
    "hurl": "hurl --test {file}",
    "k6": "k6 run {file}",
}
_SUFFIXES = {"bash": "sh", "python": "py", "node": "js", "hurl": "hurl", "k6": "js"}
_BASE_URL = re.compile(r"\$\{?BASE_URL\b(?!:?[-=])")
_SEVERITY = {"PASS": 0, "SKIPPED": 1, "FAIL": 2}


@dataclass
class StepState:
    """What the blocks of one step have done so far."""

    seconds_left: float
    runs: list[Ran] = field(default_factory=list)
    judged: list[Ran] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    verdicts: list[Judgement] = field(default_factory=list)

    @property
    def is_over(self) -> bool:
        skipped = any(ran.code == 0 and ran.signals.skip for ran in self.runs)
        return skipped or self.seconds_left <= 0 or any(verdict.result != "PASS" for verdict in self.verdicts)


class StepRunner:
    def __init__(self, session: Session, scenario: Scenario, cache: CheckCache) -> None:
        self._site, self._scenario = session.site, scenario
        self.shell = Shell(self._site.processes, self._site.root)
        self._checker = Checker(session, scenario, cache)
        self.missing: dict[str, None] = {}
        """The tools for want of which a step was skipped."""

    def blank(self, step: ScenarioStep, position: int) -> StepRecord:
        used = self._tooling(step)
        stated = {"label": step.label, "expect": step.expect, "executed_at": now()}
        return StepRecord(step=position, name=used.name, tool=used.tool, result="SKIPPED").replace(**stated)

    async def run(self, step: ScenarioStep, position: int) -> StepRecord:
        record, used = self.blank(step, position), self._tooling(step)
        if not any(block.role == "test" for block in step.blocks):
            return record.replace(details="Nothing to run: the step has no shell or browser fence")
        if all(block.is_only_comments for block in step.blocks if block.role == "test"):
            return record.replace(details="Nothing to run: the step's fence holds only comments")
        if chat := next(filter(None, map(chat_command, step.blocks)), None):
            return record.replace(details=f"{chat} is a chat command, not a shell command")
        fault = await self._prepare(step)
        if lacking := await self.shell.lacking(used.needs):
            self.missing |= dict.fromkeys(lacking)
            return record.replace(details=f"Tool '{lacking[0]}' not installed")
        if fault:
            return record.replace(result="FAIL", details=fault)
        return await self._run_blocks(step, record, f"step-{position}", self._scenario.header.timeout)

    async def run_section(self, name: str, blocks: list[Block], timeout: float, prepare: bool = True) -> StepRecord:
        """Setup or Cleanup: every block runs, whatever became of the one before."""
        step = ScenarioStep("", name, blocks)
        fault = await self._prepare(step) if prepare else None
        record = await self._run_blocks(step, self.blank(step, 0).replace(tool=""), name.lower(), timeout)
        return record.replace(result="FAIL", details=fault) if fault else record

    def _tooling(self, step: ScenarioStep) -> Tooling:
        return tooling(step, self._scenario.header, self._site.processes.env.get("PATH", ""))

    async def _prepare(self, step: ScenarioStep) -> str | None:
        """Gives the shell the project's dependencies and, if it asks for $BASE_URL, the app. Says why it could not."""
        try:
            for block in step.blocks:
                if block.language in _SUFFIXES:
                    command = block.code if block.language == "bash" else _COMMANDS[block.language].format(file="file")
                    await self.shell.export(await self._site.environment.ready(command))
                asks = block.language == "bash" and _BASE_URL.search(block.code) and "BASE_URL=" not in block.code
                if asks and await self.shell.lacking(variables=["BASE_URL"]):
                    await self.shell.export({"BASE_URL": await self._site.app.url()})
        except EnvironmentFault as fault:
            return f"{fault.reason} {fault.advice}".strip()
        return None

    async def _run_blocks(self, step: ScenarioStep, record: StepRecord, name: str, timeout: float) -> StepRecord:
        began, done = time.monotonic(), StepState(timeout)
        blocks = (part for block in step.blocks for part in self._checker.parts(block))
        for number, block in enumerate(blocks, 1):
            always = block.role == "cleanup" or not record.step
            if done.is_over and not always:
                continue
            seconds, block_began = timeout if always else done.seconds_left, time.monotonic()
            if block.language in _SUFFIXES:
                done.runs.append(await self._in_shell(block, f"{name}-{number}", seconds))
                done.judged += done.runs[-1:] if block.role == "test" or done.runs[-1].timed_out else []
                done.seconds_left = 0 if done.runs[-1].timed_out else max(0.1, seconds - time.monotonic() + block_began)
            else:
                done.verdicts.append(await self._as_item(block, record.name, seconds, done.results))
        return self._concluded(step, record, done).replace(duration_ms=round(1000 * (time.monotonic() - began)))

    async def _in_shell(self, block: Block, name: str, timeout: float) -> Ran:
        script = block.code
        if block.language != "bash":
            file = self.shell.write(f"{name}.{_SUFFIXES[block.language]}", block.code)
            script = _COMMANDS[block.language].format(file=shlex.quote(str(file)))
        return await self.shell.run(script, f"{name}.sh", timeout)

    async def _as_item(self, block: Block, title: str, timeout: float, results: list[Result]) -> Judgement:
        try:
            async with self._own_app():
                results.append(result := await self._checker.run(block, title, timeout))
        except EnvironmentFault as fault:
            return Judgement("FAIL", f"{fault.reason} {fault.advice}".strip())
        except TimeoutError:
            return Judgement("FAIL", f"Timed out after {timeout:.0f}s")
        asserted = tuple(str(seen.step) for seen in result.observations if isinstance(seen.step, Assertion))
        verdict: StepResult = "PASS" if result.proved else "FAIL" if result.status == "fail" else "SKIPPED"
        return Judgement(verdict, f"{result.reason} {result.advice}".strip(), asserted)

    @contextlib.asynccontextmanager
    async def _own_app(self) -> AsyncIterator[None]:
        """A scenario that starts the app itself says so by setting BASE_URL to a local address."""
        server = self._site.app
        usual, own = server.base_url, await self.shell.own_value("BASE_URL")
        if re.fullmatch(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?(/\S*)?", own):
            server.base_url = own.rstrip("/")
        try:
            yield
        finally:
            server.base_url = usual

    def _concluded(self, step: ScenarioStep, record: StepRecord, done: StepState) -> StepRecord:
        redact, verdicts = self._site.processes.redactor, list(done.verdicts)
        if done.judged:
            verdicts.insert(0, judge(step, record.tool, done.judged, redact))
        worst = max(verdicts, key=lambda verdict: _SEVERITY[verdict.result], default=None)
        worst = worst or Judgement("SKIPPED", next(filter(None, (ran.signals.skip for ran in done.runs)), ""))
        self.missing |= dict.fromkeys(filter(None, [worst.missing_tool]))
        observations = [seen for result in done.results for seen in result.observations]
        told = [f"{seen.step}: {seen.outcome}\n{seen.output}".rstrip() + "\n" for seen in observations]
        failed = int(worst.result == "FAIL") if not done.judged and worst.result != "SKIPPED" else None
        return record.replace(
            result=worst.result,
            details=redact(worst.details)[:2000],
            exit_code=next((ran.code for ran in done.judged if ran.code), 0) if done.judged else failed,
            stdout=cut("".join([*(ran.stdout for ran in done.runs), *map(redact, told)]), STDOUT_BYTES),
            stderr=cut("".join(ran.stderr for ran in done.runs), STDERR_BYTES),
            asserted=tuple(said for verdict in verdicts for said in verdict.asserted),
            evidence=tuple(path for result in done.results for path in result.evidence),
        )
