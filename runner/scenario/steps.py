"""Runs the blocks of one step, or of Setup or Cleanup."""

import re
import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from runner.checks.assertion import Assertion
from runner.checks.outcome import StepOutcome, refuted, unproven
from runner.checks.results import Result
from runner.engine.cache import CheckCache
from runner.engine.session import Session
from runner.errors import EnvironmentFault
from runner.scenario.checking import Checker, went_through
from runner.scenario.document import Block, Role, Sample, Scenario, ScenarioStep
from runner.scenario.expectations import Expected, is_remark, read_statements, variables_in
from runner.scenario.judging import Judged, judge_blocks
from runner.scenario.records import STDERR_BYTES, STDOUT_BYTES, StepRecord, StepResult, cut, now
from runner.scenario.shell import BlockRun, Shell, as_one
from runner.scenario.tools import Tooling, chat_command, tooling
from runner.shell.files import Files
from runner.shell.invocations import flattened, unfold
from runner.shell.run import for_test_runners
from runner.system.worktree import Change, Checkpoint

_COMMANDS = {
    "python": "python3 - <{file}",  # From stdin, so that the project's modules can be imported.
    "node": "node <{file}",
    "hurl": "hurl --test {file}",
    "k6": "k6 run {file}",
}
_SUFFIXES = {"bash": "sh", "python": "py", "node": "js", "hurl": "hurl", "k6": "js"}
# Read with no fallback, in bash or through the environment of Python, Node or k6.
_READS_BASE_URL = re.compile(
    r"\$\{?BASE_URL\b(?!:?[-=])"
    r"""|(?i:env\w*(?:\.get)?)[.\[(]["']?BASE_URL\b(?!["')\]]* *(?:,\s*["']|\|\||\?\?|or ))"""
)
_SETS_BASE_URL = re.compile(r"""BASE_URL=(?!"?\$\{?BASE_URL\b)""")
_ABOUT_CHANGES = re.compile(r"(?i)clean|warning|diff|change|drift")
_NOT_FOUND = 127
# Linux stamps files with a clock that lags by up to a tick: https://man7.org/linux/man-pages/man7/time.7.html
_TICK_NANOSECONDS = 10_000_000


@dataclass
class _Progress:
    """What the blocks of one step have done so far."""

    step: ScenarioStep
    seconds_left: float
    runs: list[BlockRun] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    judged: list[Judged] = field(default_factory=list)
    unjudged: list[BlockRun] = field(default_factory=list)
    """The shell blocks since the last Expect."""
    began: int = 0
    """When the first of those did, in nanoseconds."""
    checkout: Checkpoint | None = None
    unproved: StepOutcome | None = None
    """Set while the last thing done is a browser fence that expects nothing."""
    is_over: bool = False


class StepRunner:
    def __init__(self, session: Session, scenario: Scenario, cache: CheckCache) -> None:
        workspace, self._header = session.workspace, scenario.header
        self._project, self._environment, self._app = workspace.project, workspace.environment, workspace.app
        self._tree, self._redact = workspace.tree, workspace.processes.redactor
        self._env = workspace.processes.env
        self.shell = Shell(workspace.processes, self._project, self._app, scenario.header.env)
        self._checker = Checker(session, scenario, cache, self.shell)
        self.missing: dict[str, None] = {}
        """The tools for want of which a step was skipped."""
        self.warnings: list[str] = []
        self.failed_setup = ""

    def blank(self, step: ScenarioStep, position: int) -> StepRecord:
        used = self._tooling(step)
        stated = {"label": step.label, "expect": step.expect, "executed_at": now()}
        return StepRecord(step=position, name=used.name, tool=used.tool, result="SKIPPED").replace(**stated)

    async def run(self, step: ScenarioStep, position: int) -> StepRecord:
        record = await self._run(step, position)
        if record.exit_code is None:
            await self.shell.leave_out(step.blocks)
        return record

    async def _run(self, step: ScenarioStep, position: int) -> StepRecord:
        record, used, began = self.blank(step, position), self._tooling(step), time.monotonic()
        if chat := next(filter(None, map(chat_command, step.blocks)), None):
            return record.replace(details=f"{chat} is a chat command, not a shell command")
        if step.tests and all(block.is_only_comments for block in step.tests):
            return record.replace(details="Nothing to run: the step's fence holds only comments")
        progress = _Progress(step, self._header.timeout)
        if not step.tests:
            if step.blocks or step.samples or not (result := await self._checker.follow_prose(step)):
                return record.replace(details="Nothing to run: the step has no shell or browser fence")
            _add_result(progress, result)
            return self._concluded(record, progress, began)
        fault = await self._prepare(step.blocks)
        if lacking := await self.shell.lacking(used.needs):
            self.missing |= dict.fromkeys(lacking)
            return record.replace(details=f"Tool '{lacking[0]}' not installed")
        if fault:
            return record.replace(result="FAIL", details=fault)
        tests = 0
        for number, block in enumerate(step.blocks, 1):
            name = f"step-{position}-{number}"
            if block.role != "test":
                if block.role == "cleanup" or not progress.is_over:
                    await self._run_aside(block, name, self._header.timeout, progress)
            elif not progress.is_over:
                await self._run_test(block, name, progress)
                statements, samples = step.expected_after(tests := tests + 1)
                is_last = tests == len(step.tests) or step.tests[tests].language not in _SUFFIXES
                if statements or samples or is_last or progress.is_over:
                    await self._judge(statements, samples, used.tool, progress)
        return self._concluded(record, progress, began)

    async def run_section(self, role: Role, blocks: list[Block], timeout: float) -> StepRecord:
        """Setup or Cleanup: every block runs, whatever became of the one before."""
        progress, began = _Progress(ScenarioStep("", role.capitalize()), timeout), time.monotonic()
        if role == "setup" and (fault := await self._prepare(blocks)):
            progress.judged.append(Judged(self._noted(refuted(fault), role, "")))
        for number, block in enumerate(blocks, 1):
            found = await self._run_aside(replace(block, role=role), f"{role}-{number}", timeout, progress)
            progress.judged.append(Judged(found))
        return self._concluded(self.blank(progress.step, 0), progress, began)

    def _tooling(self, step: ScenarioStep) -> Tooling:
        return tooling(step, self._header, self._env.get("PATH", ""))

    async def _prepare(self, blocks: Sequence[Block]) -> str | None:
        """Gives the shell the project's dependencies and, if it asks for $BASE_URL, the app. Says why it could not."""
        try:
            for block in blocks:
                if block.language in _SUFFIXES:
                    command = block.code if block.language == "bash" else _COMMANDS[block.language].format(file="file")
                    for_runners = for_test_runners(list(flattened(unfold(command, self._project, ""))), self._env)
                    await self.shell.export(await self._environment.ready(command) | for_runners)
                asks = _READS_BASE_URL.search(block.code) and not _SETS_BASE_URL.search(block.code)
                if asks and not await self.shell.values(["BASE_URL"]):
                    await self.shell.export({"BASE_URL": await self._app.url()})
        except EnvironmentFault as fault:
            return f"{fault.reason} {fault.advice}".strip()
        return None

    async def _run_test(self, block: Block, name: str, progress: _Progress) -> None:
        if block.language not in _SUFFIXES:
            for result in await self._checker.run(block, progress.step.title, progress.seconds_left):
                _add_result(progress, result)
                progress.is_over = not went_through(result)
            return
        if not progress.unjudged:
            progress.began = time.time_ns() - _TICK_NANOSECONDS
            progress.checkout = await self._tree.checkpoint() if _ABOUT_CHANGES.search(progress.step.expect) else None
        run = await self._in_shell(block, name, progress.seconds_left, progress)
        done = run.result.done
        progress.unjudged.append(run)
        progress.seconds_left = max(0.1, progress.seconds_left - done.seconds)
        progress.is_over = done.timed_out or bool(done.code == 0 and run.signals.skip)

    async def _run_aside(self, block: Block, name: str, timeout: float, progress: _Progress) -> StepOutcome:
        """A block that sets up or cleans up. Its failure is a warning."""
        if block.language in _SUFFIXES:
            run = await self._in_shell(block, name, timeout, progress)
            judged = await judge_blocks([run], run.result, Expected(), (), "", self._files(0))
        else:
            progress.results += (results := await self._checker.run(block, progress.step.title, timeout))
            # It only prepares, so it need not expect anything.
            judged = [Judged(_outcome_of(result)) for result in results if not went_through(result)]
        return self._noted(_worst(judged), block.role, progress.step.label)

    def _noted(self, found: StepOutcome, role: Role, label: str) -> StepOutcome:
        if found.outcome != "ok":
            self.warnings.append(f"{role.capitalize()}{label and f' of step {label}'} failed. {found.detail}")
            self.failed_setup = self.failed_setup or (found.detail if role == "setup" else "")
        return found

    async def _in_shell(self, block: Block, name: str, timeout: float, progress: _Progress) -> BlockRun:
        script = block.code
        if block.language != "bash":
            file = self.shell.write(f"{name}.{_SUFFIXES[block.language]}", block.code)
            script = _COMMANDS[block.language].format(file=shlex.quote(str(file)))
        is_first = block.role == "setup" and not progress.step.label
        progress.runs.append(await self.shell.run(script, name, timeout, block.role, defers_trap=is_first))
        return progress.runs[-1]

    async def _judge(self, statements: list[str], samples: list[Sample], tool: str, progress: _Progress) -> None:
        step, runs, progress.unjudged = progress.step, progress.unjudged, []
        if not runs:  # The Expect follows a browser fence, and goes on from its page.
            progress.judged += [Judged(unproven(f"The fence on line {each.line} was not run")) for each in samples]
            if (lines := [text for text in statements if not is_remark(text)]) and not progress.is_over:
                await self._run_test(Block("browser", "\n".join(lines)), "", progress)
            return
        for done in (run.result.done for run in runs):
            if done.code == _NOT_FOUND and re.search(rf"(?m): {re.escape(tool)}: command not found$", done.stderr.raw):
                self.missing[tool] = None
                progress.judged.append(Judged(unproven(f"Tool '{tool}' not installed")))
                return
        ran, files = as_one([run.result for run in runs]), self._files(progress.began)
        if before := progress.checkout:
            ran = replace(ran, changes=lambda: self._changes_since(before))
        expected = read_statements(statements, ran, await self.shell.values(variables_in(statements)))
        judged = await judge_blocks(runs, ran, expected, samples, f"{step.title}\n{step.expect}", files)
        progress.judged += judged
        progress.unproved = None
        if _worst(judged).outcome != "ok":
            return
        for clause in expected.visits:
            for result in await self._checker.run(Block("browser", clause), step.title, progress.seconds_left):
                _add_result(progress, result)
        if expected.unread:
            _add_result(progress, await self._checker.check_afterwards(expected.unread, step, ran, files))

    def _files(self, since: int) -> Files:
        """A scenario is trusted like a script, and may leave its files anywhere."""
        return Files(self._project, Path("/"), str(self.shell.cwd), since)

    async def _changes_since(self, before: Checkpoint) -> Sequence[Change]:
        return await self._tree.changes(before.files, (await self._tree.checkpoint()).files)

    def _concluded(self, record: StepRecord, progress: _Progress, began: float) -> StepRecord:
        worst = _worst([*progress.judged, Judged(progress.unproved or StepOutcome())])
        result = _result_of(worst)
        ran = [run.result.done for run in progress.runs]
        codes = [run.result.code for run in progress.runs if run.role == "test" or not record.step]
        observations = [seen for each in progress.results for seen in each.observations]
        told = [self._redact(f"{seen.step}: {seen.outcome}\n{seen.output}".rstrip() + "\n") for seen in observations]
        stdout, stderr = "".join([*(done.stdout.text for done in ran), *told]), "".join(d.stderr.text for d in ran)
        return record.replace(
            result=result,
            details=self.shell.without_own_folder(self._redact(worst.detail))[:2000] if result != "PASS" else "",
            exit_code=next(filter(None, codes), 0) if codes else None if result == "SKIPPED" else int(result == "FAIL"),
            stdout=cut(self.shell.without_own_folder(stdout), STDOUT_BYTES),
            stderr=cut(self.shell.without_own_folder(stderr), STDERR_BYTES),
            asserted=tuple(each.asserted for each in progress.judged if each.asserted),
            evidence=tuple(path for each in progress.results for path in each.evidence),
            duration_ms=round(1000 * (time.monotonic() - began)),
        )


def _add_result(progress: _Progress, result: Result) -> None:
    progress.results.append(result)
    # A fence may only lead the way, if something else in the step is asserted.
    only_acts = went_through(result) and result.check is not None and not result.check.claims
    progress.unproved = _outcome_of(result) if only_acts else None
    progress.judged.append(Judged(StepOutcome() if only_acts else _outcome_of(result)))
    asserted = (str(seen.step) for seen in result.observations if isinstance(seen.step, Assertion))
    progress.judged += [Judged(StepOutcome(), words) for words in asserted]


def _outcome_of(result: Result) -> StepOutcome:
    detail = f"{result.reason} {result.advice}".strip()
    return StepOutcome() if result.proved else refuted(detail) if result.status == "fail" else unproven(detail)


def _result_of(found: StepOutcome) -> StepResult:
    if found.outcome in ("false", "missing", "timeout", "environment"):
        return "FAIL"
    return "PASS" if found.outcome == "ok" else "SKIPPED"


def _worst(judged: Sequence[Judged]) -> StepOutcome:
    outcomes = (each.outcome for each in judged)
    return min(outcomes, key=lambda found: ("FAIL", "SKIPPED", "PASS").index(_result_of(found)), default=StepOutcome())
