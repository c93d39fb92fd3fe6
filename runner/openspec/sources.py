"""From a failure's stack to the step that failed, through the comments in the tests."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from runner.openspec.reports import Frame, Outcome
from runner.openspec.tasks import case_of
from runner.system.files import read_inside

_STEP_ID = r"\s*(\d+\.\d+(?:\.\d+)+)(?!\d)"
_COMMENT = re.compile(rf"\s*(?://+|#+|/?\*+){_STEP_ID}")
_TRAILING_COMMENT = re.compile(rf"\s(?://|#){_STEP_ID}")
_ANY_COMMENT = re.compile(r"\s*(//|#|/?\*|@)")
_DEFINITION = re.compile(
    r"(export\s+)?(async\s+)?(def|function|class)\b|(export\s+)?const\s.*(=>|function\b)"
    r"|\s*(async\s+)?def test|\s*(it|test)(\.(only|each|concurrent|(before|after)\w+))*\(|\s*(before|after)(Each|All)\("
)
_FOREIGN = {"node_modules", "site-packages", "dist-packages", ".venv"}
_TEST_CODE = re.compile(r"(^|/)(tests?|e2e|__tests__|__mocks__)/|\.(spec|test)\.\w+$|(^|/)(conftest|test_[^/]*)\.py$")


@dataclass(frozen=True)
class Place:
    """A line of a test, and the step whose comment stands above that."""

    step: str
    frame: Frame
    statement: str
    code: str
    """All of the step's code, without comments."""


class Sources:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._lines = functools.cache(lambda file: self.text(file).split("\n"))

    def relative(self, file: Path | None) -> str | None:
        """None for a file that is not the project's own."""
        if file is None or not (real := file.resolve()).is_relative_to(self.root) or not real.is_file():
            return None
        path = real.relative_to(self.root)
        return None if _FOREIGN & set(path.parts) else path.as_posix()

    def is_test(self, file: Path) -> bool:
        return _TEST_CODE.search(self.relative(file) or "") is not None

    def own_frames(self, outcome: Outcome) -> list[Frame]:
        return [frame for frame in outcome.frames if self.relative(frame.file)]

    def text(self, file: Path | None) -> str:
        return (read_inside(self.root, file) if file else None) or ""

    def failing_place(self, outcome: Outcome) -> Place | None:
        return self.place_of(self.own_frames(outcome), outcome.task)

    def place_of(self, stack: Sequence[Frame], task: str) -> Place | None:
        """Helpers carry the comments of other cases, so the stack is walked outward until one is this case's."""
        for frame in stack:
            lines = self._lines(frame.file)
            if frame.line > len(lines) or not (found := _comment_above(lines, frame.line - 1)):
                continue
            start, step = found
            if case_of(step) == case_of(task):
                return Place(step, frame, _without_comment(lines[frame.line - 1]), _code_from(lines, start))
        return None

    def commented_steps(self, outcome: Outcome) -> dict[str, str]:
        """The code of each step of the test's case that its file has a comment for."""
        lines = self._lines(outcome.file)
        found = ((number, _COMMENT.match(line)) for number, line in enumerate(lines))
        return {
            comment[1]: _code_from(lines, number).strip()
            for number, comment in found
            if comment and case_of(comment[1]) == case_of(outcome.task)
        }


def _comment_above(lines: list[str], start: int) -> tuple[int, str] | None:
    """It does not look into the function above, whose last comment says nothing about this one."""
    if trailing := _TRAILING_COMMENT.search(lines[start]):
        return start, trailing[1]
    left_function = False
    for number in range(start, -1, -1):
        line = lines[number]
        if comment := _COMMENT.match(line):
            return number, comment[1]
        if left_function and not _ANY_COMMENT.match(line):
            return None
        left_function = left_function or _DEFINITION.match(line) is not None
    return None


def _code_from(lines: list[str], start: int) -> str:
    following = range(start + 1, len(lines))
    end = next((n for n in following if _COMMENT.match(lines[n]) or _DEFINITION.match(lines[n])), len(lines))
    return "\n".join(_without_comment(line) for line in lines[start:end] if not _ANY_COMMENT.match(line))


def _without_comment(line: str) -> str:
    return re.sub(r"\s(//|#)\s.*", "", line).strip()
