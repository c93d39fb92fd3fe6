"""A shell whose variables, functions, folder and background processes last from one block to the next.

Each block is a process of its own that starts from the state which the last one saved. So a block can `exit`, or be
killed with all that it started, and take nothing else with it.
"""

import asyncio
import contextlib
import os
import re
import secrets
import shlex
import signal
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from runner.app.app import App
from runner.project.detect.facts import Project
from runner.report.templates import render
from runner.scenario.document import Block, Role
from runner.scenario.signals import Signals
from runner.scenario.tracing import Trace, Tracer
from runner.shell import curl
from runner.shell.invocations import flattened, unfold
from runner.shell.result import CommandResult
from runner.system.capture import Capture
from runner.system.files import read_inside, write_atomically
from runner.system.processes import Child, Completed, Processes, kill_marked

_BLOCK_MARK, _RUN_MARK = "SCENARIO_BLOCK_ID", "SCENARIO_SHELL_ID"
_OWN_SCRIPT_SECONDS = 30


@dataclass(frozen=True)
class BlockRun:
    result: CommandResult
    role: Role
    signals: Signals
    trace: Trace


class Shell:
    """`declared` are the variables that the scenario requires."""

    def __init__(self, processes: Processes, project: Project, app: App, declared: Collection[str] = ()) -> None:
        self._processes, self._project, self._app = processes, project, app
        self._folder = processes.scratch_folder()
        self._id = secrets.token_hex(8)
        # Some scenarios delete $TMPDIR, so it is neither the machine's nor the folder that holds the state.
        self._env = {"TMPDIR": str(processes.scratch_folder()), _RUN_MARK: self._id}
        (self._folder / "nowhere").mkdir()
        self._driver = self.write("driver.sh", render("scenario/block.sh"))
        self._tracer = Tracer(declared)
        self._state = ""
        self._children: list[Child] = []
        self._given = dict(processes.env)
        self._path = processes.env.get("PATH", "")
        self._folders = set(self._path.split(":"))
        self._setup = ""
        self.cwd = project.root

    def write(self, name: str, text: str) -> Path:
        write_atomically(self._folder / name, text)
        return self._folder / name

    def without_own_folder(self, output: str) -> str:
        """Bash begins its messages with the path of the block's file."""
        return output.replace(f"{self._folder}/", "")

    async def run(self, script: str, name: str, timeout: float, role: Role, *, defers_trap: bool = False) -> BlockRun:
        """With `defers_trap`, an EXIT trap that the block sets is kept for `deferred_trap`."""
        self._setup += f"{script}\n" if role == "setup" else ""
        # A function of Setup may be what calls `curl`.
        calls = [call for code in (script, self._setup) for call in flattened(unfold(code, self._project, ""))]
        responses = self._processes.scratch_folder() if role != "cleanup" and curl.are_used(calls) else None
        if responses:
            curl.install(responses, calls, self._app, "", self._path)
        self.write(f"{name}-plain.sh", self._tracer.guarded_as_a_whole(script, role == "cleanup"))
        file = self.write(f"{name}.sh", self._tracer.rewrite(script, role == "cleanup"))
        signals, state = Signals(), f"state-{len(self._children)}"
        done = await self._start(file, timeout, "first" if defers_trap else role, responses or "", signals)
        signals.scan(f"{done.stdout.raw}\n{done.stderr.raw}")
        result = CommandResult(
            command=script,
            done=done,
            project=self._project,
            folder=os.path.relpath(self.cwd, self._project.root.resolve()),
            responses=curl.recorded(responses, self.cwd, self._processes.redactor, "") if responses else (),
            traced=True,
        )
        return BlockRun(result, role, signals, self._tracer.read(read_inside(self._folder, f"{state}.trace") or ""))

    async def _start(self, file: Path, timeout: float, role: str, first: Path | str, signals: Signals) -> Completed:
        number = len(self._children)
        after, mark = self._folder / f"state-{number}", f"{self._id}-{number}"
        began = time.monotonic()
        child = await self._processes.start(
            ["bash", self._driver, file, self._state, after, mark, role, first],
            cwd=self._project.root,
            env=self._env | {_BLOCK_MARK: mark},
            on_output=signals.feed,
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
                cwd, path, *_ = f"{read_inside(self._folder, f'{after.name}.place') or ''}\0".split("\0")
                self._state, self.cwd, self._path = str(after), Path(cwd or self._folder / "nowhere"), path
        seconds = time.monotonic() - began
        # A process in the background may hold the pipes open, so their end is not awaited: only what is in them.
        await asyncio.sleep(0.01)
        code = -signal.SIGKILL if child.code is None else child.code
        code = 124 if not ended else 128 - code if code < 0 else code
        return Completed(code, not ended, child.stdout, child.stderr, child.output, seconds)

    async def _ask(self, script: str) -> bytes:
        """Runs a script of the runner's own."""
        file = self.write("ask.sh", script)
        return (await self._start(file, _OWN_SCRIPT_SECONDS, "test", "", Signals())).stdout.data

    async def lacking(self, programs: Iterable[str]) -> list[str]:
        """Those of the programs that this shell, as it is now, does not have."""
        names = list(programs)
        tests = (f"command -v -- {shlex.quote(name)} >/dev/null || echo {n}" for n, name in enumerate(names))
        answer = (await self._ask("\n".join(tests))).split() if names else []
        return [name for n, name in enumerate(names) if str(n).encode() in answer]

    async def values(self, names: Iterable[str]) -> dict[str, str]:
        """Of those variables that are not blank. They are not redacted."""
        known = [name for name in names if name.isascii() and name.isidentifier()]
        script = "printf '%s\\0' " + " ".join(f'"${{{name}-}}"' for name in known)
        values = (await self._ask(script)).decode(errors="replace").split("\0") if known else []
        return {name: value for name, value in zip(known, values, strict=False) if value.strip()}

    async def own_value(self, name: str) -> str:
        """A variable's value, if the scenario itself set it."""
        value = (await self.values([name])).get(name, "")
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
            await self._ask("\n".join(lines))

    async def leave_out(self, blocks: Iterable[Block]) -> None:
        """Notes that they are not run. If one would have changed the folder, later ones may be in the wrong one."""
        if any(re.search(r"(?m)^[ \t]*(?:cd|pushd)\s|&& *cd\s", block.code) for block in blocks):
            await self._ask("__ptr_lost=1")

    async def deferred_trap(self) -> str:
        """The code of Setup's EXIT trap."""
        return (await self.values(["__ptr_deferred"])).get("__ptr_deferred", "") if "trap" in self._setup else ""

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


def as_one(results: Sequence[CommandResult]) -> CommandResult:
    """Blocks that ran in turn, with all their output and the status of the last."""
    last = results[-1]
    if len(results) == 1:
        return last
    streams = {name: Capture(last.done.output.redactor) for name in ("stdout", "stderr", "output")}
    for name, joined in streams.items():
        for capture in (getattr(result.done, name) for result in results):
            joined.write(capture.data.removesuffix(b"\n") + b"\n" if capture.size else b"")
            joined.size += capture.size - len(capture.data)
    seconds = sum(result.done.seconds for result in results)
    return replace(
        last,
        command="\n".join(result.command for result in results),
        done=Completed(
            last.code, last.done.timed_out, streams["stdout"], streams["stderr"], streams["output"], seconds
        ),
        responses=tuple(response for result in results for response in result.responses),
    )
