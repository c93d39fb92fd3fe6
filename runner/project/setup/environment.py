"""Makes the checkout ready for a command: toolchains, dependencies and PATH, each once and only when needed."""

import asyncio
import contextlib
import logging
import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from runner.errors import EnvironmentFault
from runner.project.detect.facts import Project
from runner.project.detect.files import upwards
from runner.project.detect.node import MANAGERS
from runner.project.detect.programs import MANIFESTS
from runner.project.detect.python import python_at
from runner.project.detect.scripts import Call, folder_of
from runner.project.setup import needs, recovery
from runner.project.setup.dependencies import Dependencies
from runner.project.setup.diagnosis import find_fault
from runner.project.setup.needs import Need
from runner.project.setup.own_programs import write_own_programs
from runner.project.setup.tool_path import ToolPath
from runner.project.setup.toolchains import Toolchains
from runner.system.processes import Completed, Processes
from runner.system.worktree import WorkTree

log = logging.getLogger(__name__)

_CONFIGURED = Need("setup", "")
# What these run decides which dependencies are needed, so they must be there before anything is installed.
_RUNNERS = (*MANAGERS, "uv", "poetry", "pdm", "pipenv")


class Environment:
    def __init__(self, project: Project, processes: Processes, tree: WorkTree | None = None) -> None:
        """With `tree`, tracked files that set-up changes are put back."""
        self._project, self._processes, self._tree = project, processes, tree
        self._shop = ToolPath(project.root, processes, project.config.timeouts.command)
        self._toolchains = Toolchains(project, self._shop)
        self._dependencies = Dependencies(project, self._shop, self._toolchains, self._install)
        self._outcomes: dict[Need, EnvironmentFault | None] = {}
        self._fresh: set[tuple[str, str]] = set()
        self._seeded = False
        self._folder = ""
        self._lock = asyncio.Lock()

    async def ready(self, command: str, folder: str = "") -> dict[str, str]:
        """The variables to run the command with. A set-up that failed is not tried again: its fault is repeated."""
        async with self._lock:
            setup = self._project.config.setup
            if setup and self._is_due(_CONFIGURED):
                with self._remembered(_CONFIGURED):
                    await self._provide_tools(self._project.scripts.calls(setup, ""))
                    await self._install(setup, "", {})
            self._folder = folder
            calls = self._project.scripts.calls(command, folder)
            await self._provide_tools(calls)
            for need in [] if setup else needs.dependencies(self._project, calls):
                if self._is_due(need):
                    with self._remembered(need):
                        await self._provide(need, afresh=False)
            for call in calls:
                if not self._has(call.words[0], call.folder):
                    await self._toolchains.program(call.words[0], call.folder)
            return self._variables(calls, folder)

    def fault_in(self, command: str, done: Completed) -> EnvironmentFault | None:
        return None if done.ok else self.fault_in_output(command, done.output.text, self._folder)

    def fault_in_output(self, command: str, output: str, folder: str) -> EnvironmentFault | None:
        return find_fault(self._project, command, folder, output, lambda program: self._has(program, folder))

    async def mend(self, output: str) -> str | None:
        """Does, once each, what may cure a failure with this output. Says what it did, if anything."""
        async with self._lock:
            done = await recovery.copy_env_files(self._project, self._shop, output)
            if done:  # set-up may have failed for want of that file
                self._outcomes = {need: fault for need, fault in self._outcomes.items() if not fault}
            try:
                if recovery.STALE_DEPENDENCIES.search(output) and await self._reinstall():
                    done.append("installed the dependencies again")
                if recovery.UNSEEDED.search(output) and await self._seed():
                    done.append("ran the seed")
            except EnvironmentFault as fault:
                log.warning("%s", fault.reason)
        return " and ".join(done) or None

    async def _provide_tools(self, calls: list[Call]) -> None:
        for language, folder in needs.languages(self._project, calls):
            await self._toolchains.language(language, folder)
        for call in calls:
            if call.program in _RUNNERS:
                await self._toolchains.program(call.program, folder_of(call))

    async def _provide(self, need: Need, afresh: bool) -> bool:
        installed = await self._dependencies.provide(need, afresh)
        if installed:
            self._fresh.add((need.language, need.home))
        return installed

    def _is_due(self, need: Need) -> bool:
        if fault := self._outcomes.get(need):
            raise fault
        return need not in self._outcomes

    @contextlib.contextmanager
    def _remembered(self, need: Need) -> Iterator[None]:
        try:
            yield
        except EnvironmentFault as fault:
            self._outcomes[need] = fault
            raise
        self._outcomes[need] = None

    async def _install(self, command: str, folder: str, env: Mapping[str, str]) -> None:
        log.info("Setting up%s: %s", f" {folder}" if folder else "", command)
        async with self._tree.tracked_files_restored("set-up") if self._tree else contextlib.nullcontext():
            done = await self._shop.run(command, folder, self._shop.env(self._programs(folder)) | dict(env))
        if not done.ok:
            ending = "timed out" if done.timed_out else f"exited with status {done.code}"
            cause = self.fault_in_output(command, done.output.text, folder)
            advice = (
                cause.advice if cause else "Make that command work in a fresh checkout, or set `setup` in the config."
            )
            raise EnvironmentFault(f"set-up failed: `{command}` {ending}\n{done.output.last_lines()}".strip(), advice)

    def _programs(self, folder: str) -> list[Path]:
        virtualenv = self._dependencies.virtualenv(folder)
        packages = (place for place in upwards(folder) if self._project.first(place, "package.json"))
        modules = [self._project.root / place / "node_modules/.bin" for place in packages]
        return [*modules, *([virtualenv / "bin"] if virtualenv else [])]

    def _has(self, program: str, folder: str) -> bool:
        return (
            "/" in program or program in self._project.own_programs or self._shop.has(program, self._programs(folder))
        )

    def _variables(self, calls: list[Call], folder: str) -> dict[str, str]:
        used = needs.languages(self._project, calls)
        folders = dict.fromkeys([*(place for _, place in used), folder])
        first = [path for place in folders for path in self._programs(place)]
        own = [self._own_programs] if any(call.words[0] in self._project.own_programs for call in calls) else []
        env = self._shop.env([*own, *first])
        for place in (place for language, place in used if language == "python"):
            source = self._project.root / python_at(self._project, place).folder / "src"
            if virtualenv := self._dependencies.virtualenv(place):
                env.setdefault("VIRTUAL_ENV", str(virtualenv))
            elif python_at(self._project, place).is_package and source.is_dir():
                # The job's Python may hold a copy of the package from another commit.
                env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(source), self._processes.env.get("PYTHONPATH")]))
        return env

    @cached_property
    def _own_programs(self) -> Path:
        return write_own_programs(self._project, self._processes.scratch_folder())

    async def _reinstall(self) -> bool:
        """Those that this run has not installed itself, whether or not the command was seen to need them."""
        used = [need for need, fault in self._outcomes.items() if not fault]
        at_root = [Need(name, "") for name in ("node", "python", "ruby") if self._project.first("", *MANIFESTS[name])]
        installed = False
        for need in [] if self._project.config.setup else [*used, *at_root]:
            if (need.language, need.home) not in self._fresh and not self._outcomes.get(need):
                self._fresh.add((need.language, need.home))
                await self._toolchains.language(need.language, need.home)
                installed |= await self._provide(need, afresh=True)
        return installed

    async def _seed(self) -> bool:
        login = self._project.config.login
        if self._seeded or not login or not login.seed:
            return False
        self._seeded = True
        await self._install(login.seed, "", {})
        return True
