"""A step's outputs, summary and annotations. Outside GitHub Actions they go nowhere."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from runner.errors import RunnerError
from runner.report.console import Console


class Actions:
    def __init__(self, environ: Mapping[str, str], console: Console) -> None:
        self._environ = environ
        self._console = console

    @property
    def run_url(self) -> str | None:
        parts = [self._environ.get(name) for name in ("GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID")]
        return "{}/{}/actions/runs/{}".format(*parts) if all(parts) else None

    def output(self, name: str, value: object) -> None:
        text = self._console.redactor(str(value))
        delimiter = secrets.token_hex(16)
        is_one_line = "\n" not in text and "\r" not in text
        self._append("GITHUB_OUTPUT", f"{name}={text}" if is_one_line else f"{name}<<{delimiter}\n{text}\n{delimiter}")

    def results_folder(self, out: Path) -> None:
        """Relative to the workspace, which has another path in the container than in later steps."""
        workspace = Path(self._environ.get("GITHUB_WORKSPACE", "/")).resolve()
        self.output("results-dir", out.relative_to(workspace) if out.is_relative_to(workspace) else out)

    def summary(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", self._console.redactor(markdown))

    def annotate(self, level: Literal["error", "warning", "notice"], title: str, message: str) -> None:
        self._console.command(level, message, title=title)

    def _append(self, variable: str, text: str) -> None:
        if path := self._environ.get(variable):
            try:
                with Path(path).open("a", encoding="utf-8", errors="replace") as file:
                    file.write(f"{text}\n")
            except OSError as error:
                raise RunnerError(f"Cannot write to ${variable}: {error}") from error
