"""Results of commands that were never run, for what depends only on their text and output."""

import asyncio
from pathlib import Path

from runner.config import Config
from runner.project.detect.facts import Project
from runner.shell.judge.command import judge_command
from runner.shell.result import CommandResult
from runner.system.capture import Capture
from runner.system.processes import Completed
from runner.system.redaction import Redactor

NOWHERE = Project(Path(__file__).with_name("summaries"), [], Config(), "")


def result(command, stdout="", stderr="", code=0, *, project=NOWHERE, seconds=0.1, limit=1 << 20):
    captures = [Capture(Redactor(), limit) for _ in range(3)]
    for capture, text in zip(captures, (stdout, stderr, stdout + stderr), strict=True):
        capture.write(text.encode())

    async def no_changes():
        return []

    return CommandResult(command, Completed(code, False, *captures, seconds), project, changes=no_changes)


def judged(last, *steps, files=None):
    """The first outcome that is not ok, or else the last."""

    async def judge():
        for step in steps:
            if (found := await judge_command(step, last, steps, files)).outcome != "ok":
                break
        return found

    return asyncio.run(judge())
