"""Runs the project's build and test runners. What keeps them from running becomes a finding."""

import contextlib
import logging
import re
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import ParseError

from runner.checks.actions import Run
from runner.checks.assertions import ExpectExit, ExpectTests
from runner.checks.outcome import StepFailed
from runner.errors import EnvironmentFault
from runner.openspec import building
from runner.openspec.reports import Outcome, deselected, read_playwright, read_pytest, read_vitest, with_finds
from runner.openspec.results import Finding
from runner.openspec.suites import Selection, Suite
from runner.shell.judge.command import judge_command
from runner.shell.judge.completion import why_idle
from runner.shell.result import CommandResult
from runner.shell.run import CommandRunner
from runner.system.files import read_inside
from runner.system.links import read_unlinked
from runner.workspace import Workspace

log = logging.getLogger(__name__)

_READERS = {"Vitest": read_vitest, "Playwright Test": read_playwright, "pytest": read_pytest}
_MAX_REPORT_BYTES = 200_000_000
_NO_BROWSER = re.compile(r"(?i)browserType\.launch\w*: |Executable doesn't exist|missing dependencies to run browsers")
_NO_APP = re.compile(r"page\.goto: (net::ERR_CONNECTION_REFUSED|NS_ERROR_CONNECTION_REFUSED|Could not connect)", re.I)
_NO_TEST_SELECTED = 5


class Tester:
    def __init__(self, workspace: Workspace, out: Path, base_url: str | None) -> None:
        self._workspace, self._out, self._base_url = workspace, out, base_url
        self._runner = CommandRunner(
            workspace.project, workspace.environment, workspace.app, workspace.processes, workspace.tree.root
        )
        self.findings: dict[str, Finding] = {}
        self.notes: dict[str, None] = {}
        self.evidence: list[str] = []
        self.build_stamp = ""
        self.env: dict[str, str] = {}
        """The variables with which the project's tools were found."""
        self._built: bool | None = None
        self._stopped: set[Suite] = set()

    async def run(self, suite: Suite, selection: Selection, label: str) -> list[Outcome] | None:
        """None if the suite cannot be run. Messages are redacted."""
        if suite in self._stopped or (suite.end_to_end and not await self._build()):
            return None
        try:
            outcomes, doubt = await self._run(suite, selection, label)
            # Playwright runs nothing at all if one file does not load.
            broken = {outcome.file for outcome in outcomes if outcome.status == "broken"}
            files = suite.files_for(selection)
            sound = tuple(file for file in files if (self._workspace.root / file).resolve() not in broken)
            if suite.runner == "Playwright Test" and len(broken) == len(outcomes) and 0 < len(sound) < len(files):
                others, doubt = await self._run(replace(suite, files=sound), selection, label)
                outcomes += others
            if doubt:
                outcomes = await self._doubted(outcomes, doubt, replace(suite, files=sound), selection, label)
        except EnvironmentFault as fault:
            self._found(f"{suite.runner} could not run", fault.reason, fault.advice or "See its log in the evidence.")
            self._stopped.add(suite)
            return None
        return [self._unless_machines_fault(outcome) for outcome in outcomes]

    async def _doubted(
        self, outcomes: list[Outcome], doubt: str, suite: Suite, selection: Selection, label: str
    ) -> list[Outcome]:
        """Takes back the passes of the files that raise a doubt when run alone; of all, if none does."""
        advice = "Until the run ends without that, the tests that passed in it prove nothing."
        self._found(f"The run of {suite.runner} is in doubt", doubt, advice)
        files, root = suite.files_for(selection), self._workspace.root
        suspects = {
            (root / file).resolve()
            for file in (files if len(files) > 1 else ())
            if (await self._run(replace(suite, files=(file,)), selection, f"{label}, {Path(file).name} alone"))[1]
        }
        why = doubt.partition("\n")[0]
        return [
            replace(each, status="skipped", message=why)
            if each.status == "passed" and not (suspects and each.file and each.file.resolve() not in suspects)
            else each
            for each in outcomes
        ]

    async def _run(self, suite: Suite, selection: Selection, label: str) -> tuple[list[Outcome], str]:
        """The report tells of each test. With it comes the judge's doubt about the run as a whole, if it has one."""
        workspace, folder = self._workspace, self._workspace.processes.scratch_folder()
        command = suite.command(selection)
        self.env = await workspace.environment.ready(command)
        options, variables = suite.reporting(folder, workspace.processes.env | self.env)
        if suite.end_to_end and self._needs_our_server():
            variables |= dict.fromkeys(("BASE_URL", "PLAYWRIGHT_TEST_BASE_URL"), await workspace.app.url())
        log.info("Running %s: %s", suite.runner, label)
        ran = await self._shell(Run(command=command), f"{label}-{suite.runner}", options, variables)
        done = ran.done
        if done.timed_out:
            raise EnvironmentFault(f"it took over {workspace.config.timeouts.command:g} s", "Raise `timeouts.command`.")
        try:
            report = read_unlinked(folder / "report", _MAX_REPORT_BYTES) or b""
            outcomes = list(_READERS[suite.runner](report.decode(errors="replace"), workspace.root.resolve()))
            finds = read_unlinked(folder / "finds", _MAX_REPORT_BYTES) or b""
            outcomes = with_finds(outcomes, finds.decode(errors="replace"))
        except (ValueError, LookupError, TypeError, ParseError):
            fault = workspace.environment.fault_in(command, done)
            raise fault or EnvironmentFault(f"it wrote no report: {done.output.last_lines(5)}") from None
        if homeless := next((each for each in outcomes if each.status == "broken" and not each.file), None):
            raise EnvironmentFault(workspace.processes.redactor(homeless.message))
        if not outcomes and done.code not in (0, _NO_TEST_SELECTED):
            raise EnvironmentFault(f"it ran no test: {done.output.last_lines(5)}")
        with contextlib.suppress(ValueError):
            left_out = deselected(read_inside(folder, "collected") or "", outcomes, workspace.root.resolve())
            outcomes += [each for each in left_out if each.task in selection.cases]
        redact = workspace.processes.redactor
        outcomes = [
            replace(each, message=redact(each.message), page=redact(read_inside(folder, each.page) or ""))
            for each in outcomes
        ]
        return outcomes, redact(await _doubt_about(ran, outcomes))

    def _unless_machines_fault(self, outcome: Outcome) -> Outcome:
        """A test that had no browser or no app did not run, and says nothing about its case."""
        if _NO_BROWSER.search(outcome.message):
            title, advice = "The browser is missing", "Install it: `npx playwright install --with-deps chromium`."
        elif _NO_APP.search(outcome.message):
            title, advice = (
                "The app is not running",
                "Set `webServer` in Playwright's config, or `server` in the runner's.",
            )
        else:
            return outcome
        self._found(title, outcome.message.partition("\n")[0], advice)
        return replace(outcome, status="skipped", message=title.lower())

    def _needs_our_server(self) -> bool:
        project = self._workspace.project
        configs = (file for file in project.files if file.startswith("playwright.config."))
        has_own = any(re.search(r"(?m)^[^/\n]*\bwebServer\b", project.read(file) or "") for file in configs)
        return bool(self._base_url or (self._workspace.config.server.command and not has_own))

    async def _build(self) -> bool:
        """Once, and only if sources changed. Whether end-to-end tests can run."""
        if self._built is None:
            build, workspace = self._workspace.project.task("build"), self._workspace
            self._built = True
            if build and not self._base_url and not building.is_built(workspace.root, await self._files(), self._out):
                log.info("Sources changed, so building: %s", build.command)
                self._built, self.build_stamp = False, "{}"
                try:
                    why = await self._why_not_built(build)
                    self._built = not why
                except EnvironmentFault as fault:
                    why = fault.reason
                if self._built:
                    self.build_stamp = building.stamp(workspace.root, await self._files(), self._out)
                else:
                    self._found("The build failed", why, f"Make `{build.command}` pass; end-to-end tests need it.")
        return self._built

    async def _why_not_built(self, build: Run) -> str:
        """A build may be up to date. One that may have hidden a failure could leave the tests an earlier build."""
        ran = await self._shell(build, "build", "", {})
        found = await judge_command(ExpectExit(), ran)
        return "" if found.outcome == "ok" or why_idle(ran) else self._workspace.processes.redactor(found.detail)

    async def _files(self) -> list[str]:
        tree, root = self._workspace.tree, self._workspace.root.resolve()
        paths = (tree.root.resolve() / file for file in await tree.files())
        return [path.relative_to(root).as_posix() for path in paths if path.is_relative_to(root)]

    async def _shell(self, step: Run, label: str, options: str, variables: dict[str, str]) -> CommandResult:
        try:
            env = await self._runner.prepare(step) | variables
            ran = await self._runner.run(step.replace(command=f"{step.command} {options}".strip()), env)
        except StepFailed as failed:
            raise EnvironmentFault(failed.detail) from None
        name = re.sub(r"[^\w.]+", "-", label).lower()
        self.evidence.append(self._workspace.evidence.save(f"{name}.log", f"$ {step.command}\n{ran.done.output.text}"))
        return ran

    def _found(self, title: str, detail: str, advice: str) -> None:
        detail = detail.replace(f"{self._workspace.root.resolve()}/", "")
        self.findings.setdefault(title, Finding(title=title, detail=detail[:600], advice=advice))


async def _doubt_about(ran: CommandResult, outcomes: list[Outcome]) -> str:
    """Failures that the report shows count against their own cases, and not against the others."""
    statuses = {each.status for each in outcomes}
    if "passed" not in statuses:
        return ""
    excused = sum(each.failed for each in ran.summaries) if statuses & {"failed", "broken"} else 0
    found = await judge_command(ExpectTests(failed=excused), replace(ran, itemised=True))
    return "" if found.outcome == "ok" else found.detail
