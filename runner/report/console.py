"""All that the command prints: redacted, free of control codes, and unable to issue workflow commands."""

import io
import logging
import os
import secrets
import sys
from pathlib import Path
from typing import TextIO

from runner.system.capture import plain
from runner.system.redaction import Redactor


class Console(logging.Handler):
    """Messages share one stream, because Actions does not keep the order between two."""

    def __init__(self, redactor: Redactor, *, in_actions: bool, stdout_is_data: bool = False) -> None:
        super().__init__(logging.INFO)
        self.redactor = redactor
        self.in_actions = in_actions
        self._stdout_is_data = stdout_is_data
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Not every locale has the report's icons, and data must not lose a letter.
            sys.stdout.reconfigure(encoding="utf-8" if stdout_is_data else None, errors="replace")

    @property
    def stream(self) -> TextIO:
        return sys.stderr if self._stdout_is_data else sys.stdout

    def safe(self, text: str) -> str:
        return self.redactor(plain(text))

    def print(self, text: str) -> None:
        text = self.safe(text).rstrip("\n")
        if self.in_actions and ("::" in text or "##[" in text):
            token = secrets.token_hex(16)
            text = f"::stop-commands::{token}\n{text}\n::{token}::"
        _write(text, self.stream)

    def data(self, text: str) -> None:
        """Output for another program."""
        if text.startswith(("{", "[")):
            text = text.replace("##[", "#\\u0023[")  # The same JSON, which Actions does not take for a command.
        _write(self.redactor(text).rstrip("\n"), sys.stdout)

    def command(self, name: str, message: str = "", **properties: str) -> None:
        """A workflow command of the runner's own."""
        if self.in_actions:
            listed = ",".join(
                f"{key}={self._escaped(value).replace(':', '%3A').replace(',', '%2C')}"
                for key, value in properties.items()
            )
            _write(f"::{name}{' ' if listed else ''}{listed}::{self._escaped(message)}", self.stream)

    def emit(self, record: logging.LogRecord) -> None:
        self.print(record.getMessage())

    def _escaped(self, text: str) -> str:
        defused = self.safe(text)[:4000].replace("##[", "## [")
        return defused.replace("%", "%25").replace("\n", "%0A")


def _write(text: str, stream: TextIO) -> None:
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:
        # The reader has left, as `head` does. The run still has results to write and an exit status to give.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
