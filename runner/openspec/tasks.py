"""The task tree of `test_tasks.md`, and the marks that results give it. Hierarchy comes from ids, not from indents."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from runner.openspec.markdown import BOX, lines_of, live_lines

PASSED, FAILED, BLANK = "✓", "✗", " "
Batch = Literal["state", "transition", "rest"]
BATCHES: tuple[Batch, ...] = ("state", "transition", "rest")

_TASK = re.compile(rf"\s*{BOX}(?P<id>\d{{1,9}}(?:[.．]\d{{1,9}})+)(?!\d)[.:：]?(?:\*\*)?(?P<text>.*)")
_MEANING = {**dict.fromkeys("✓✔√✅xX", PASSED), **dict.fromkeys("✗✘×❌", FAILED), "": BLANK}
_EXPECTATION = re.compile(r"[#＃]\s*期望\s*[:：]\s*(.*)")


@dataclass(frozen=True)
class Task:
    id: str
    text: str
    mark: str
    line: int
    box: tuple[int, int]
    """Where the mark is in its line."""

    @property
    def expectation(self) -> str:
        """What follows `#期望:`."""
        return found[1] if (found := _EXPECTATION.search(self.text)) else ""


def case_of(task_id: str) -> str:
    return ".".join(task_id.split(".")[:2])


def is_under(task_id: str, ancestor: str) -> bool:
    return task_id.startswith(f"{ancestor}.")


class TaskTree:
    def __init__(self, text: str) -> None:
        self._text = text
        self.tasks: dict[str, list[Task]] = {}
        """By id, in document order. A bug case has one id on its before-fix and its after-fix line."""
        for number, line in live_lines(text):
            if found := _TASK.match(line):
                task_id, written = unicodedata.normalize("NFKC", found["id"]), found["mark"].strip().rstrip("\ufe0f")
                task = Task(task_id, found["text"].strip(), _MEANING.get(written, written), number, found.span("mark"))
                self.tasks.setdefault(task_id, []).append(task)

    @property
    def cases(self) -> list[str]:
        return [task_id for task_id in self.tasks if task_id == case_of(task_id)]

    def title(self, task_id: str) -> str:
        return self.tasks[task_id][0].text if task_id in self.tasks else ""

    def steps(self, case: str) -> list[str]:
        return [task_id for task_id in self.tasks if is_under(task_id, case)]

    def batch(self, case: str) -> Batch:
        label = re.search(r"(状态|切换)\s*[:：]", self.title(case))
        return "rest" if not label else "state" if label[1] == "状态" else "transition"

    def marks_for_pass(self, case: str) -> dict[str, str]:
        return dict.fromkeys([case, *self.steps(case)], PASSED)

    def marks_for_failure(self, case: str, marker: str | None, unproved: Collection[str] = ()) -> dict[str, str]:
        """Without a marker, no step is known to have passed. Nor is one that is `unproved`, or has such a child."""
        steps = self.steps(case)
        marks = {case: FAILED, **dict.fromkeys(steps, BLANK)}
        if marker:
            for step in steps:
                if step == marker or is_under(marker, step):
                    marks[step] = FAILED
                elif self._place(step) < self._place(marker):
                    marks[step] = BLANK if any(each == step or is_under(each, step) for each in unproved) else PASSED
        return marks

    def _place(self, task_id: str) -> list[int]:
        """Where it comes in the tree: the lines of its ancestors, then its own."""
        parts = task_id.split(".")
        lineage = (".".join(parts[:length]) for length in range(3, len(parts) + 1))
        return [self.tasks.get(each, self.tasks[task_id])[0].line for each in lineage]

    def marked(self, marks: Mapping[str, str]) -> str:
        """The document with these marks. A box that already means its mark, as `[x]` does, stays as it is."""
        lines = lines_of(self._text)
        for task_id, mark in marks.items():
            for task in self.tasks[task_id]:
                if task.mark != mark:
                    line = lines[task.line]
                    lines[task.line] = line[: task.box[0]] + mark + line[task.box[1] :]
        return "".join(lines)
