"""Results as they come: a spinner in a terminal, a log group for each item under Actions."""

import textwrap
from typing import TYPE_CHECKING

from runner.checks.results import Result
from runner.report.console import Console

if TYPE_CHECKING:
    from rich.status import Status

ICONS = {"pass": "✅", "fixed": "🔧", "fail": "❌", "skip": "⏭️"}


class LiveProgress:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._spinner: Status | None = None

    def started(self, text: str) -> None:
        if self._console.stream.isatty():
            from rich.status import Status
            from rich.text import Text

            self.stop()
            self._spinner = Status(Text(textwrap.shorten(self._console.safe(text), 72, placeholder="…")))
            self._spinner.start()

    def finished(self, result: Result) -> None:
        self.stop()
        headline = f"{ICONS[result.status]} {result.text}"
        if result.duration_ms:
            headline += f" ({result.duration_ms / 1000:.1f} s)"
        if self._console.in_actions:
            self._console.command("group", headline)
            for seen in result.observations:
                self._console.print(f"{seen.step}: {seen.outcome}\n{seen.output}")
            self._console.command("endgroup")
        else:
            self._console.print(headline)
        if result.reason:
            self._console.print(textwrap.indent(result.reason, "   "))

    def stop(self) -> None:
        if self._spinner:
            self._spinner.stop()
            self._spinner = None
