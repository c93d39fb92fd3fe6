"""From the outcomes of tests to the result of each case."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from runner.openspec.markdown import by_number
from runner.openspec.reports import Outcome
from runner.openspec.results import CaseResult
from runner.openspec.suites import Selection, Suite
from runner.openspec.tasks import case_of
from runner.openspec.triage import Triage, is_after_fix, is_before_fix

_TELLING_LINE = re.compile(r"(Expected|Received|Locator|Error)\b.*")


@dataclass(frozen=True)
class Tested:
    suite: Suite
    outcome: Outcome

    @property
    def case(self) -> str:
        return case_of(self.outcome.task)

    @property
    def identity(self) -> tuple[object, str]:
        """The same for one test in each browser, and in a re-run."""
        return self.outcome.file, self.outcome.title


def deciding(tests: Sequence[Tested], case: str) -> list[Tested]:
    """A bug's before-fix test expects the bug, so it has no say once there is an after-fix test."""
    own = [test for test in tests if test.case == case]
    is_fixed = any(is_after_fix(test.outcome) for test in own)
    return [test for test in own if not (is_fixed and is_before_fix(test.outcome))]


def first_failure(tests: Sequence[Tested], triage: Triage) -> Tested | None:
    """Of several, the one at the earliest step, since the steps before the marker are marked as passed."""
    failures = [test for test in tests if test.outcome.status == "failed"]
    return min(failures, key=lambda test: by_number(triage.step(test.outcome) or "0"), default=None)


def all_passed(tests: Sequence[Tested]) -> bool:
    """A test may be skipped in one browser, if it passed in another."""
    passed = {test.identity for test in tests if test.outcome.status == "passed"}
    excused = (
        test.identity in passed and test.suite.runner == "Playwright Test"
        for test in tests
        if test.outcome.status == "skipped"
    )
    return bool(passed) and all(excused) and all(test.outcome.status != "failed" for test in tests)


def failure_result(test: Tested, triage: Triage, passed_again: bool = False) -> CaseResult:
    outcome, sources = test.outcome, triage.sources
    case = test.case if test.case in triage.tree.tasks else ""
    place, file = sources.failing_place(outcome), sources.relative(outcome.file)
    frame = place.frame if place else next(iter(sources.own_frames(outcome)), None)
    selection = Selection([test.case]) if test.case else Selection((), all_but=())
    return CaseResult(
        case=case,
        title=triage.tree.title(case) if case else outcome.title,
        status="fail",
        batch=triage.tree.batch(case),
        reason=_observation(outcome.message.replace(f"{sources.root}/", "")),
        step=triage.step(outcome),
        location=f"{sources.relative(frame.file)}:{frame.line}" if frame else file or "",
        reproduce=test.suite.reproduction(selection, [file] if file in test.suite.files else []),
        diagnosis=triage.diagnose(outcome, passed_again),
    )


def _observation(message: str) -> str:
    """One line, the same in each run of the same failure, since it is committed."""
    first, *rest = (line.strip() for line in message.split("\n"))
    line = "; ".join([first.removesuffix(" // Object.is equality"), *filter(_TELLING_LINE.fullmatch, rest)])
    return re.sub(r"\b0x[0-9a-f]{6,}", "0x…", " ".join(line.split()))[:300]
