"""Whether a failure is the test's or the product's, and the evidence for that."""

import re
from dataclasses import dataclass

from runner.openspec.expectations import agreement, expected_by_test
from runner.openspec.reports import Outcome
from runner.openspec.results import Diagnosis
from runner.openspec.sources import Place, Sources
from runner.openspec.tasks import TaskTree, case_of

_ASSERTION = re.compile(r"AssertionError|^assert |^Failed: |^Error: .*\bexpect[.(]|^Expected\b", re.MULTILINE)
# Playwright leaves its own frames out of a stack, so its errors seem to be raised by the test.
_WAITING = re.compile(r"\b(locator|page|frame|request|apiRequestContext)\.\w+: |Time(out|d out)|timed out", re.I)
_SLIP = re.compile(
    r"\b(Reference|Name|UnboundLocal|Syntax|Indentation|Import|ModuleNotFound)Error\b|fixture .* not found"
)
_AMBIGUOUS = re.compile(r"strict mode violation|Found multiple elements")


@dataclass(frozen=True)
class Triage:
    tree: TaskTree
    sources: Sources

    def step(self, failure: Outcome) -> str | None:
        """The step to mark, if the tree has it. A test that is titled with a step's id needs no comment."""
        place = self.sources.failing_place(failure)
        step = ".".join((place.step if place else failure.task).split(".")[:4])
        return step if step.count(".") > 1 and {step, step.rpartition(".")[0]} <= self.tree.tasks.keys() else None

    def diagnose(self, failure: Outcome, passed_again: bool = False) -> Diagnosis:
        """Defects of the test are ruled out first. What remains is the product's."""
        if passed_again or failure.passed_on_retry:
            lesson = "It depends on timing or on leftover state; wait for the condition, and set up its own data."
            return _defect("it passed on a re-run with nothing changed", lesson)
        if _AMBIGUOUS.search(failure.message):
            return _defect("a locator matches several elements", "Narrow the locator to one element.")
        if origin := self._own_error(failure):
            return _defect(f"the error was raised by {origin}", "Mend the test before judging the product by it.")
        if mapping := self._bad_mapping(failure):
            return _defect(
                mapping, "Begin each test's title with its case id, and each step with a comment with its id."
            )
        return self._by_expectation(failure, self.sources.failing_place(failure))

    def _own_error(self, failure: Outcome) -> str | None:
        frames = self.sources.own_frames(failure)
        if frames and not self.sources.is_test(frames[0].file):
            return None
        if failure.status == "broken":
            return "a test file that cannot be loaded"
        if failure.in_fixture:
            return "a fixture"
        headline = failure.message.partition("\n")[0]
        if not frames or _ASSERTION.search(failure.message) or _WAITING.search(headline):
            return None
        own = frames[0] == failure.frames[0] or _SLIP.search(headline)
        return "the test's own code, not by an assertion" if own else None

    def _bad_mapping(self, failure: Outcome) -> str | None:
        case = case_of(failure.task)
        if failure.status == "broken" or self.step(failure):
            return None
        if case not in self.tree.tasks:
            return f"test_tasks.md has no case {case}" if case else "the test's title begins with no case id"
        if place := self.sources.failing_place(failure):
            return f"the failing code is commented as step {place.step}, which test_tasks.md does not have"
        frames = self.sources.own_frames(failure)
        elsewhere = not frames or not self.sources.is_test(frames[0].file)
        if not self.tree.steps(case) or (elsewhere and self.sources.commented_steps(failure)):
            return None
        return f"no comment with a step id of {case} precedes the failing code"

    def _by_expectation(self, failure: Outcome, place: Place | None) -> Diagnosis:
        tasks = self.tree.tasks.get(place.step, []) if place else []
        side = "修复前" if is_before_fix(failure) else "修复后"
        tasks = [task for task in tasks if side in task.text] or tasks
        stated = [task.expectation for task in tasks if task.expectation]
        if not place or not stated or not _ASSERTION.search(failure.message):
            why = "no assertion failed" if stated else "the task states no #期望 to compare with"
            return _suspected(f"nothing points at the test, but {why}")
        expected = expected_by_test(failure.message, place.statement)
        verdicts = {agreement(text, expected, place): text for text in stated}
        if "same" in verdicts:
            evidence = f"the failed assertion expects {expected}, as the task's #期望 {verdicts['same']} does"
            lesson = f"The product did not give {verdicts['same']} at {place.step}; change the product, not the test."
            return Diagnosis(classification="product_bug", evidence=evidence, lesson=lesson)
        if "unknown" in verdicts:
            return _suspected(f"nothing points at the test, but its assertion cannot be matched to #期望 {stated[0]}")
        evidence = f"the test expects {expected} where the task's #期望 is {stated[0]}"
        return _defect(evidence, f"Assert the value that the task states, {stated[0]}, or correct the task.")


def is_before_fix(outcome: Outcome) -> bool:
    return not is_after_fix(outcome) and _named(outcome, r"bug[-_]")


def is_after_fix(outcome: Outcome) -> bool:
    return _named(outcome, r"bug[-_]?fix(?![a-z])")


def _named(outcome: Outcome, prefix: str) -> bool:
    """In lower case only: titles carry ticket numbers such as BUG-001."""
    names = (outcome.file.name if outcome.file else "", outcome.title)
    return any(re.search(rf"(?<![A-Za-z]){prefix}", name) for name in names)


def _defect(evidence: str, lesson: str) -> Diagnosis:
    return Diagnosis(
        classification="test_defect", evidence=evidence, lesson=f"{evidence[0].upper()}{evidence[1:]}. {lesson}"
    )


def _suspected(evidence: str) -> Diagnosis:
    lesson = "The failure repeats and no defect of the test was found; reproduce it in the product to confirm."
    return Diagnosis(classification="product_bug", tentative=True, evidence=evidence, lesson=lesson)
