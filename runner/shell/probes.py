"""Throwaway scripts that live outside the tree, and import the project's code as if they were in it."""

import os
import re
import shlex
from pathlib import Path

from runner.checks.actions import Probe, Run
from runner.checks.outcome import StepOutcome
from runner.shell.result import CommandResult
from runner.system.processes import Processes

_NODE_HOOKS = Path(__file__).with_name("probe_hooks.mjs")
# On the script's first line, so that its line numbers hold. Both kinds of import then work from the current folder.
_NODE_PRELUDE = (
    'import { createRequire as __createRequire } from "node:module"; '
    'globalThis.require = __createRequire(process.cwd() + "/"); '
)
_PYTHON_FRAME = re.compile(r'^ +File "(.+)", line \d+', re.MULTILINE)
_NODE_FRAME = re.compile(r"^ +at (?:.* \()?((?:file://)?/.+?):\d+:\d+", re.MULTILINE)
_CANNOT_LOAD = re.compile(r"ERR_MODULE_NOT_FOUND|ERR_UNKNOWN_FILE_EXTENSION|ERR_UNSUPPORTED_\w+|ImproperlyConfigured")


def as_run(step: Probe, root: Path, processes: Processes) -> Run:
    command = step.script
    if step.language == "python":
        folder = root / step.folder
        sources = os.pathsep.join(str(place) for place in (folder, folder / "src") if place.is_dir())
        script = _saved(processes, "pr_test_probe.py", step.script)
        command = f'PYTHONPATH={shlex.quote(sources)}"${{PYTHONPATH:+:$PYTHONPATH}}" python3 -B {script}'
    elif step.language == "node":
        hooks = _saved(processes, _NODE_HOOKS.name, _NODE_HOOKS.read_text(encoding="utf-8"))
        script = _saved(processes, "probe.mjs", _NODE_PRELUDE + step.script)
        command = f"node --no-warnings --import {hooks} --input-type=module <{script}"
    return Run(command=command, folder=step.folder, needs_server=step.needs_server)


def own_mistake(step: Probe, ran: CommandResult) -> StepOutcome | None:
    """A probe that breaks in its own lines has observed nothing. An error from the project's code is an observation."""
    errors = ran.done.stderr.raw[-20_000:]
    if not ran.code or step.language == "bash" or "AssertionError" in errors:
        return None
    frames = _PYTHON_FRAME.findall(errors) if step.language == "python" else _NODE_FRAME.findall(errors)
    is_foreign = re.compile(r"pr_test_probe|\[eval|probe_hooks|/lib/python|-packages/|node_modules/|^<").search
    is_raised = bool(frames) or "Error" in errors
    if is_raised and (_CANNOT_LOAD.search(errors) or all(map(is_foreign, frames))):
        return StepOutcome("stuck", ran.ending("the probe itself is at fault:"))
    return None


def _saved(processes: Processes, name: str, text: str) -> str:
    return shlex.quote(str(processes.scratch_file(name, text)))
