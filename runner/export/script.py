"""The body of one test while it is being written: its lines, its variables and each actor's page."""

import keyword
import re
from dataclasses import dataclass, field
from typing import Literal

from runner.checks.check import Check
from runner.checks.step import BaseStep
from runner.export.code import Code, form, name

Kind = Literal["text", "number", "list", "json"]

# What the file itself names, and JavaScript's reserved words that are not Python's too.
_TAKEN = """
page browser expect test fresh entry value devices process playwright new_context json os re time secrets pytest len all
abs field named poll watch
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
    is_settled: bool = False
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
        if not self.is_settled and step.medium == "browser":
            self.do(self.seen(step).call("settled"))
            self.is_settled = True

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
