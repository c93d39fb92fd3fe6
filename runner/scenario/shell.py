"""A shell whose variables, functions, folder and background processes last from one block to the next.

Each block is a process of its own that starts from the state which the last one saved. So a block can `exit`, or be
killed with all that it started, and take nothing else with it.
"""

import asyncio
import contextlib
import secrets
import shlex
import signal
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import psutil

from runner.report.templates import render
from runner.scenario.signals import Signals
from runner.system.files import write_atomically
from runner.system.processes import Child, Processes, kill_marked

_BLOCK_MARK, _RUN_MARK = "SCENARIO_BLOCK_ID", "SCENARIO_SHELL_ID"
_OWN_SCRIPT_SECONDS = 30


@dataclass(frozen=True)
class Ran:
    code: int
    timed_out: bool
    seconds: float
    stdout: str
    """Redacted, as is `stderr`."""
    stderr: str
    raw: Mapping[str, str]
    """`stdout`, `stderr` and `output` with their secrets still in. Only for evaluating assertions."""
    signals: Signals
    truncated: bool


class Shell:
    def __init__(self, processes: Processes, root: Path) -> None:
        self._processes, self._root = processes, root
        self._folder = processes.scratch_folder()
        self._id = secrets.token_hex(8)
        # Some scenarios delete $TMPDIR, so it is neither the machine's nor the folder that holds the state.
        self._env = {"TMPDIR": str(processes.scratch_folder()), _RUN_MARK: self._id}
        (self._folder / "nowhere").mkdir()
        self._driver = self.write("driver.sh", render("scenario/block.sh"))
        self._state = ""
        self._children: list[Child] = []
        self._given = dict(processes.env)
        self._folders = set(processes.env.get("PATH", "").split(":"))

    def write(self, name: str, text: str) -> Path:
        write_atomically(self._folder / name, text)
        return self._folder / name

    async def run(self, script: str, name: str, timeout: float) -> Ran:
        """An EXIT trap that a block named `setup-…` sets is put off until `finish`."""
        number = len(self._children)
        after, mark, signals = self._folder / f"state-{number}", f"{self._id}-{number}", Signals()
        command = ["bash", self._driver, self.write(name, script), self._state, after, mark]
        began = time.monotonic()
        child = await self._processes.start(
            [*map(str, command)], cwd=self._root, env=self._env | {_BLOCK_MARK: mark}, on_output=signals.feed
        )
        self._children.append(child)
        child.stdin.close()
        ended = False
        try:
            ended = await child.wait(timeout)
        finally:
            if not ended:
                await _kill_tree(child, mark)
            if after.with_suffix(".whole").exists():
                self._state = str(after)
        # A process in the background may hold the pipes open, so their end is not awaited: only what is in them.
        await asyncio.sleep(0.01)
        return self._outcome(child, not ended, time.monotonic() - began, signals)

    def _outcome(self, child: Child, timed_out: bool, seconds: float, signals: Signals) -> Ran:
        raw = {"stdout": child.stdout.raw, "stderr": child.stderr.raw, "output": child.output.raw}
        signals.scan(f"{raw['stdout']}\n{raw['stderr']}")
        code = -signal.SIGKILL if child.code is None else child.code
        stdout, stderr = (stream.text.replace(f"{self._folder}/", "") for stream in (child.stdout, child.stderr))
        return Ran(
            124 if timed_out else 128 - code if code < 0 else code,
            timed_out,
            seconds,
            stdout,
            stderr,
            raw,
            signals,
            child.output.truncated,
        )

    async def lacking(self, programs: Iterable[str] = (), variables: Iterable[str] = ()) -> list[str]:
        """Those of the programs and variables that this shell, as it is now, does not have."""
        tests = {name: f"command -v -- {shlex.quote(name)} >/dev/null" for name in programs}
        tests |= {name: f'[ -n "${{{name}-}}" ]' if name.isidentifier() else "false" for name in variables}
        if not tests:
            return []
        script = "\n".join(f"{test} || echo {n}" for n, test in enumerate(tests.values()))
        answer = (await self.run(script, "look.sh", _OWN_SCRIPT_SECONDS)).raw["stdout"].split()
        return [name for n, name in enumerate(tests) if str(n) in answer]

    async def own_value(self, name: str) -> str:
        """A variable's value, if the scenario itself set it."""
        value = (await self.run(f'printf %s "${{{name}-}}"', "look.sh", _OWN_SCRIPT_SECONDS)).raw["stdout"]
        return "" if value == self._given.get(name) else value

    async def export(self, variables: Mapping[str, str]) -> None:
        """Each value, and each folder of PATH, is given once, so that what the scenario sets afterwards stands."""
        new = {name: value for name, value in variables.items() if name != "PATH" and self._given.get(name) != value}
        added = [folder for folder in variables.get("PATH", "").split(":") if folder and folder not in self._folders]
        self._given |= new
        self._folders.update(added)
        lines = [f"export {name}={shlex.quote(value)}" for name, value in new.items()]
        if added:
            lines.append(f'export PATH={shlex.quote(":".join(added))}:"$PATH"')
        if lines:
            await self.run("\n".join(lines), "export.sh", _OWN_SCRIPT_SECONDS)

    async def finish(self, timeout: float) -> None:
        """Runs the EXIT trap of Setup."""
        if self._state:
            await self.run('eval "${__ptr_deferred-}"', "exit-trap.sh", timeout)

    def close(self) -> None:
        """Ends whatever the blocks left running."""
        for child in self._children:
            child.signal(signal.SIGKILL)
            child.transport.close()
        if self._children:
            kill_marked(_RUN_MARK, self._id)


async def _kill_tree(child: Child, mark: str) -> None:
    """The process group, the descendants that left it, and the daemons that left their parents too."""
    descendants = []
    with contextlib.suppress(psutil.Error):
        descendants = psutil.Process(child.pid).children(recursive=True)
    try:
        await child.stop()
    finally:
        for process in descendants:
            with contextlib.suppress(psutil.Error):
                process.kill()
        kill_marked(_BLOCK_MARK, mark)
