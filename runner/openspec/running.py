"""Runs a change's tests in batches, and applies each batch to the task tree before the next."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from runner.errors import RunnerError
from runner.openspec.applying import apply_results
from runner.openspec.cases import Tested, all_passed, deciding, failure_result, first_failure
from runner.openspec.folder import Change
from runner.openspec.proof import Proof
from runner.openspec.reports import Outcome
from runner.openspec.results import Applied, CaseResult
from runner.openspec.sources import Sources
from runner.openspec.suites import Selection, Suite, find_suites
from runner.openspec.tasks import BATCHES, Batch, TaskTree
from runner.openspec.testing import Tester
from runner.openspec.triage import Triage
from runner.workspace import Workspace


@dataclass
class Failure:
    test: Tested
    result: CaseResult


class ChangeRun:
    """Keeps its results as it goes, so that a run that is cut short can report what is known."""

    def __init__(self, change: Change, workspace: Workspace, out: Path, base_url: str | None) -> None:
        self.change, self.workspace = change, workspace
        self.tree = TaskTree(change.read(change.tasks))
        if not self.tree.cases:
            raise RunnerError(f"{change.tasks} has no case. Write each as `- [ ] 1.1 title`, with its steps under it.")
        self.triage = Triage(self.tree, Sources(workspace.root))
        self._proof = Proof(self.tree, self.triage.sources)
        self.tester = Tester(workspace, out, base_url)
        self.suites = find_suites(workspace.project, change.name)
        self.applied: list[Applied] = []
        self.failures: list[Failure] = []
        self._others: list[CaseResult] = []
        self._broken: set[str | None] = set()

    async def perform(self) -> None:
        earlier: list[str] = []
        for batch in BATCHES:
            cases = [case for case in self.tree.cases if self.tree.batch(case) == batch]
            if cases or batch == "rest":
                await self._run_batch(batch, Selection(cases, all_but=tuple(earlier) if batch == "rest" else None))
            earlier += cases

    def results(self, interruption: str = "") -> list[CaseResult]:
        """In the tree's order, and then the tests that belong to no case."""
        known = [*(failure.result for failure in self.failures), *self._others]
        by_case = {result.case: result for result in known}
        cases = [by_case.get(case) or self._unrun(case, interruption) for case in self.tree.cases]
        return [*cases, *(result for result in known if not result.case)]

    async def passes_now(self, test: Tested, label: str) -> bool:
        outcomes = await self.tester.run(test.suite, Selection([test.case]), label) or []
        return all_passed(deciding([Tested(test.suite, outcome) for outcome in outcomes], test.case))

    async def _run_batch(self, batch: Batch, selection: Selection) -> None:
        tests, stopped = await self._test(self.suites, selection, f"{batch} batch")
        self._note_strays(tests, everything=selection.all_but is not None)
        tests += self._absent(selection.cases, tests)
        failed = {case: test for case in selection.cases if (test := first_failure(deciding(tests, case), self.triage))}
        failures = [Failure(test, failure_result(test, self.triage)) for test in failed.values()]
        others = [self._unfailed(case, tests, stopped) for case in selection.cases if case not in failed]
        unproved = [step for case in failed for step in self._proof.unproved_steps(case, _outcomes(tests, case))]
        self._apply(batch, [result.case for result in others if result.status == "pass"], failures, unproved)
        self.failures += failures
        self._others += others
        suites = [suite for suite in self.suites if any(test.suite is suite for test in failed.values())]
        again, _ = await self._test(suites, Selection(list(failed)), f"{batch} batch, failures again")
        for failure in failures:
            if all_passed([test for test in again if test.identity == failure.test.identity]):
                failure.result = failure_result(failure.test, self.triage, passed_again=True)

    async def _test(
        self, suites: Sequence[Suite], selection: Selection, label: str
    ) -> tuple[list[Tested], list[Suite]]:
        """The tests that ran, and the suites that could not."""
        tests, stopped = list[Tested](), list[Suite]()
        for suite in suites:
            if suite.files_for(selection):
                outcomes = await self.tester.run(suite, selection, label)
                tests += [Tested(suite, outcome) for outcome in outcomes or ()]
                stopped += [suite] if outcomes is None else []
        return tests, stopped

    def _absent(self, cases: Collection[str], tests: Sequence[Tested]) -> list[Tested]:
        outcomes = [test.outcome for test in tests]
        return [
            Tested(suite, outcome)
            for suite in self.suites
            for case in cases
            for file in suite.files_naming(case)
            for outcome in self._proof.absent(case, self.triage.sources.root / file, outcomes)
        ]

    def _note_strays(self, tests: Sequence[Tested], everything: bool) -> None:
        """Files that do not load, and tests of no case. They mark nothing, but their failures count."""
        for test in {
            test.identity: test for test in sorted(tests, key=lambda t: t.outcome.status == "failed")
        }.values():
            status, file = test.outcome.status, self.triage.sources.relative(test.outcome.file)
            is_stray = everything and test.case not in self.tree.tasks
            if (status == "broken" and file not in self._broken) or (status == "failed" and is_stray):
                self._broken |= {file} if status == "broken" else set()
                self.failures.append(Failure(test, failure_result(test, self.triage)))
            elif status == "passed" and is_stray and test.case:
                self.tester.notes[f'The test "{test.outcome.title}" passed, but there is no case {test.case}.'] = None

    def _unfailed(self, case: str, tests: Sequence[Tested], stopped: Sequence[Suite]) -> CaseResult:
        """It passes only if every one of its tests ran, and they assert what it states."""
        own = deciding(tests, case)
        if any(suite.files_naming(case) for suite in stopped):
            return self._unrun(case, "its suite could not be run")
        if any(file in self._broken for suite in self.suites for file in suite.files_naming(case)):
            return self._unrun(case, "its test file could not be loaded")
        if all_passed(own):
            gap = self._proof.gap(case, _outcomes(tests, case))
            return self._unrun(case, "").replace(status="skip" if gap else "pass", reason=gap and f"unproven: {gap}")
        if not own:
            return self._unrun(case, "no test's title begins with its id")
        return self._unrun(case, next((test.outcome.message for test in own if test.outcome.message), "skipped"))

    def _unrun(self, case: str, why: str) -> CaseResult:
        title, batch = self.tree.title(case), self.tree.batch(case)
        return CaseResult(case=case, title=title, status="skip", batch=batch, reason=f"not run: {why}")

    def _apply(self, batch: Batch, successes: list[str], failures: Sequence[Failure], unproved: list[str]) -> None:
        if successes or failures:
            cases, steps = [each.result.case for each in failures], [each.result.step for each in failures]
            if errors := apply_results(self.change, successes, cases, steps, unproved=unproved):
                raise RunnerError(f"{self.change.tasks} changed during the run: {errors[0].error_msg}. Run it again.")
            self.applied.append(
                Applied(batch=batch, successes=tuple(successes), failures=tuple(cases), fail_steps=tuple(steps))
            )


def _outcomes(tests: Sequence[Tested], case: str) -> list[Outcome]:
    return [test.outcome for test in deciding(tests, case)]
