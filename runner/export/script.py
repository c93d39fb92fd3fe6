"""The body of one test while it is being written: its lines, its variables and each actor's page."""

import keyword
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from runner.checks.assertion import Assertion
from runner.checks.check import Check
from runner.checks.step import BaseStep
from runner.export.code import Code, call, form, literal, name

Kind = Literal["text", "number", "list", "json"]

# What the file itself names, and JavaScript's reserved words that are not Python's too.
_TAKEN = """
page browser expect test fresh entry value one devices process playwright new_context json os re time secrets pytest len
all abs csv io request api field named poll watch eventually throughout mentions containing fits rows some at
phrase label beside number contains includes extract pick tidy stored choose upload address sum_of
case catch const debugger default delete do enum export extends false function instanceof let new null super switch this
throw true typeof var void static interface package private protected public arguments eval undefined
"""


@dataclass(frozen=True)
class Value:
    code: Code
    kind: Kind


@dataclass
class Script:
    check: Check
    lines: list[Code] = field(default_factory=list)
    tabs: dict[str, tuple[Code, Code]] = field(default_factory=dict)
    """For each actor, its page and the `watch` of it."""
    kept: dict[str, Value] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=lambda: {"fresh": "fresh"})
    """By the name of a placeholder that no step keeps."""
    response: Code | None = None
    opened: list[Code] = field(default_factory=list)
    """The `watch` of each actor that has opened a page."""
    busy: list[Code] = field(default_factory=list)
    """Those whose page may still be answering an action."""
    began: Code | None = None
    """The variable with the time at which the last action began, if an assertion is timed from it."""
    is_repeating: bool = False
    """The lines are those of a loop, in which an assertion must hold at once."""
    _names: set[str] = field(default_factory=lambda: {*_TAKEN.split(), *keyword.kwlist})

    def page(self, step: BaseStep) -> Code:
        return self._tab(step)[0]

    def seen(self, step: BaseStep) -> Code:
        return self._tab(step)[1]

    def add(self, statement: Code) -> None:
        self.lines.append(Code(f"{statement.js};", statement.py))

    def do(self, action: Code) -> None:
        self.add(action.awaited)

    def settle(self, step: BaseStep) -> None:
        """Playwright retries until an assertion holds, and an absence holds of a page that is still loading."""
        if self.busy and not self.is_repeating:
            own = [self.seen(step)] if step.medium == "browser" and isinstance(step, Assertion) else []
            for watcher in dict.fromkeys([*self.busy, *own]):
                self.do(watcher.call("settled"))
            self.busy.clear()

    def timeout(self, step: Assertion) -> Code | None:
        if self.is_repeating:
            return literal(1)  # Playwright always finishes its first look, and takes 0 for no limit.
        if step.within_seconds and self.began:
            return call("time_left", self.began, step.within_seconds * 1000)
        return literal(step.within_seconds * 1000) if step.within_seconds else None

    @contextmanager
    def repeating(self, step: BaseStep, seconds: float) -> Iterator[None]:
        """What is written inside is run again and again for that long."""
        js, py = "await throughout({1}, async () => {{", "for _ in throughout({0}, {1}):"
        self.lines.append(form(js, py, self.page(step), seconds * 1000))
        start, self.is_repeating = len(self.lines), True
        try:
            yield
        finally:
            self.is_repeating = False
        self.lines[start:] = [Code(f"  {line.js}", f"    {line.py}") for line in self.lines[start:]]
        self.lines.append(Code("});", ""))

    def declare(self, wanted: str, value: Code, *, changes: bool = False) -> Code:
        stem = re.sub(r"^(?=\d|$)|[^A-Za-z0-9]+", "_", wanted)
        free = next(
            one for count in range(1, 1000) if (one := f"{stem}{count if count > 1 else ''}") not in self._names
        )
        self._names.add(free)
        self.add(form(("let" if changes else "const") + " {0} = {1}", "{0} = {1}", name(free), value))
        return name(free)

    def _tab(self, step: BaseStep) -> tuple[Code, Code]:
        return self.tabs.get(step.actor) or next(iter(self.tabs.values()))
