"""Makes the checkout ready for a command: toolchains, dependencies and PATH, each once and only when needed."""

import asyncio
import contextlib
import logging
import os
import re
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from runner.errors import EnvironmentFault
from runner.project.dependencies import Dependencies, own_program_script
from runner.project.facts import Project
from runner.project.faults import find_fault
from runner.project.node import MANAGERS, package_at
from runner.project.programs import KNOWN, LANGUAGES, MANIFESTS
from runner.project.python import python_at
from runner.project.scripts import Call, folder_of
from runner.project.toolchains import Toolchains
from runner.project.tree import parent, upwards
from runner.project.workshop import Workshop
from runner.system.git import Git
from runner.system.processes import Completed, Processes

log = logging.getLogger(__name__)

_INSTALLS = re.compile(r"(npm|pnpm|yarn|bun|uv|poetry|pdm|pipenv|bundle) (install|i|ci|sync|lock)\b|yarn$")
_NEEDS_NOTHING = re.compile(r"\S+ (--version|-v|-V)$|python3? -m (venv|http\.server|json\.tool|py_compile)\b")
_STALE = re.compile(
    r"Cannot find (module|package) '[^./]|ModuleNotFoundError|Failed to resolve import \"[^./]|Can't resolve '[^./]"
    r"|Bundler::GemNotFound|Could not find gem|NODE_MODULE_VERSION|ERR_PNPM_OUTDATED|: (command )?not found"
)
_UNSEEDED = re.compile(
    r"no such table|relation \S+ does not exist|Table \S+ doesn't exist|unapplied migration|\bseed", re.I
)
_ABOUT_VARIABLES = re.compile(r"\.env\b|environment variable|\benv var", re.IGNORECASE)


class Environment:
    def __init__(
        self, project: Project, processes: Processes, keep: Callable[[str, str], object] | None = None
    ) -> None:
        """Tracked files that set-up changes are put back, once `keep` has been given the patch and a name for it."""
        self._project, self._processes, self._keep = project, processes, keep
        self._shop = Workshop(project.root, processes, project.config.timeouts.command)
        self._toolchains = Toolchains(project, self._shop)
        self._dependencies = Dependencies(project, self._shop, self._toolchains, self._install)
        self._outcomes: dict[tuple[str, str], EnvironmentFault | None] = {}
        self._fresh: set[tuple[str, str]] = set()
        self._mended: set[str] = set()
        self._folder = ""
        self._lock = asyncio.Lock()

    async def ready(self, command: str, folder: str = "") -> dict[str, str]:
        """The variables to run the command with. A set-up that failed is not tried again: its fault is repeated."""
        async with self._lock:
            setup = self._project.config.setup
            if setup and ("setup", "") not in self._outcomes:
                with self._remembered(("setup", "")):
                    await self._provide_tools(self._project.scripts.calls(setup, ""))
                    await self._install(setup, "", {})
            self._repeat_fault(("setup", ""))
            self._folder = folder
            calls = self._project.scripts.calls(command, folder)
            await self._provide_tools(calls)
            if not setup:
                await self._provide_dependencies(calls)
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
            try:
                done = [await self._copy_env(output), await self._reinstall(output), await self._seed(output)]
            except EnvironmentFault as fault:
                log.warning("%s", fault.reason)
                return None
        return " and ".join(filter(None, done)) or None

    def _language(self, call: Call) -> tuple[str, str] | None:
        """The language that a call needs, and the folder of the project in which it needs it."""
        if own := self._project.own_programs.get(call.words[0]):
            return own
        folder = folder_of(call)
        language = self._project.language_of(call.program, folder) or LANGUAGES.get(call.program)
        if language is None and call.program not in KNOWN and "/" not in call.words[0]:
            package = package_at(self._project, folder)
            if package and call.program in package.programs:
                language = "node"
            elif call.program in python_at(self._project, folder).dependencies:
                language = "python"
        if language and not self._project.nearest(folder, *MANIFESTS[language]):
            # As in `pytest api/tests`, where the manifest is in `api`.
            manifests = (
                self._project.nearest(f"{folder}/{word}".lstrip("/"), *MANIFESTS[language]) for word in call.words
            )
            folder = parent(next(filter(None, manifests), f"{folder}/"))
        return (language, folder) if language else None

    async def _provide_tools(self, calls: list[Call]) -> None:
        for language, folder in dict.fromkeys(filter(None, map(self._language, calls))):
            await self._toolchains.language(language, folder)
        for call in calls:
            if call.program in (*MANAGERS, "uv", "poetry", "pdm", "pipenv", "just"):
                await self._toolchains.program(call.program, folder_of(call))

    async def _provide_dependencies(self, calls: list[Call]) -> None:
        """A command that installs them itself is left to do so: that may be the very thing that the item tests."""
        lines = {call: " ".join(call.words) for call in calls}
        homes: dict[tuple[str, str], bool] = {}
        for call, line in lines.items():
            language, folder = self._language(call) or ("", "")
            home = self._dependencies.home(language, folder)
            if home is not None and (call.program not in LANGUAGES or not _NEEDS_NOTHING.match(line)):
                homes[language, home] = homes.get((language, home), True) and not _INSTALLS.match(line)
        command = "\n".join(lines.values())
        for key in (key for key, is_needed in homes.items() if is_needed):
            self._repeat_fault(key)
            if key not in self._outcomes or (
                "pytest" in command and key not in self._fresh and self._first_time(f"pytest {key}")
            ):
                with self._remembered(key):
                    if await self._dependencies.provide(*key, command, afresh=False):
                        self._fresh.add(key)
                self._first_time(f"pytest {key}") if "pytest" in command else None

    @contextlib.contextmanager
    def _remembered(self, key: tuple[str, str]) -> Iterator[None]:
        try:
            yield
        except EnvironmentFault as fault:
            self._outcomes[key] = fault
            raise
        self._outcomes[key] = None

    def _repeat_fault(self, key: tuple[str, str]) -> None:
        if fault := self._outcomes.get(key):
            raise fault

    def _first_time(self, what: str) -> bool:
        is_first = what not in self._mended
        self._mended.add(what)
        return is_first

    async def _install(self, command: str, folder: str, env: Mapping[str, str]) -> None:
        log.info("Setting up%s: %s", f" {folder}" if folder else "", command)
        async with self._tracked_files_kept():
            done = await self._shop.run(command, folder, self._shop.env(self._programs(folder)) | dict(env))
        if not done.ok:
            ending = "timed out" if done.timed_out else f"exited with status {done.code}"
            cause = self.fault_in_output(command, done.output.text, folder)
            advice = (
                cause.advice if cause else "Make that command work in a fresh checkout, or set `setup` in the config."
            )
            raise EnvironmentFault(f"set-up failed: `{command}` {ending}\n{done.output.last_lines()}".strip(), advice)

    @contextlib.asynccontextmanager
    async def _tracked_files_kept(self) -> AsyncIterator[None]:
        git = Git(self._processes, self._project.root)
        # `stash create` only records the files as they are. It prints nothing if they are as committed.
        before = await git.optional("stash", "create") if self._keep else None
        yield
        if self._keep and before is not None:
            patch = await git.data("diff-index", "--patch", "--binary", before or "HEAD")
            if patch:
                log.warning("Set-up changed tracked files. They are put back, and the patch is in the evidence.")
                self._keep("setup.patch", patch.decode(errors="replace"))
                await git("restore", "--source", before or "HEAD", "--worktree", "--", ":/")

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
        needs = list(filter(None, map(self._language, calls)))
        folders = dict.fromkeys([*(place for _, place in needs), folder])
        first = [path for place in folders for path in self._programs(place)]
        own = [self._own_programs] if any(call.words[0] in self._project.own_programs for call in calls) else []
        env = self._shop.env([*own, *first])
        for place in (place for language, place in needs if language == "python"):
            source = self._project.root / python_at(self._project, place).folder / "src"
            if virtualenv := self._dependencies.virtualenv(place):
                env.setdefault("VIRTUAL_ENV", str(virtualenv))
            elif python_at(self._project, place).is_package and source.is_dir():
                # The job's Python may hold a copy of the package from another commit.
                env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(source), self._processes.env.get("PYTHONPATH")]))
        return env

    @cached_property
    def _own_programs(self) -> Path:
        folder = self._processes.scratch_folder()
        for name in self._project.own_programs:
            with (folder / name).open("x") as script:
                script.write(own_program_script(self._project, name))
                os.fchmod(script.fileno(), 0o755)
        return folder

    async def _copy_env(self, output: str) -> str | None:
        git, copied = Git(self._processes, self._project.root), []
        for example in (path for name in (".env.example", ".env.sample") for path in self._project.find(name)):
            target = example.rpartition(".")[0]
            names = re.findall(r"^(?:export )?([A-Z][A-Z0-9_]{3,})=", self._project.read(example) or "", re.M)
            is_hinted = _ABOUT_VARIABLES.search(output) or any(name in output for name in names)
            if not is_hinted or os.path.lexists(self._project.root / target):
                continue
            if (await git.attempt("check-ignore", "--", target)).ok and (
                await self._shop.run(["cp", "--", example, target])
            ).ok:
                copied.append(f"copied {example} to {target}")
        return " and ".join(copied) or None

    async def _reinstall(self, output: str) -> str | None:
        if not _STALE.search(output):
            return None
        found = [
            key for key, fault in self._outcomes.items() if not fault and key not in self._fresh and key[0] != "setup"
        ]
        self._fresh.update(found)
        installed = [await self._dependencies.provide(*key, "", afresh=True) for key in found]
        return "installed the dependencies again" if any(installed) else None

    async def _seed(self, output: str) -> str | None:
        seed = self._project.config.login and self._project.config.login.seed
        if not seed or not _UNSEEDED.search(output) or not self._first_time("seed"):
            return None
        await self._install(seed, "", {})
        return "ran the seed"
