"""One life of the server command: from its start, through proof that the port is its own, to its end."""

import asyncio
import contextlib
import logging
import re
import secrets
import time
from collections.abc import Callable, Mapping

import psutil

from runner.app import hosts, ports
from runner.app.detect import Launch
from runner.errors import EnvironmentFault
from runner.project.detect.frameworks import SERVICE_PORTS
from runner.system.processes import Child, Processes, kill_marked

log = logging.getLogger(__name__)

_MARK = "DEV_SERVER_ID"
_LOOK_AROUND = 0.25
_SETTLED = 2.0
"""Seconds for which a server must listen elsewhere, and only there, before a guessed port is given up."""
_SETTLED_IF_RECOGNISED = 20.0
"""A recognised server is more likely slow to start than misread, and the other port that of its API."""
_FIRST_RANDOM_PORT = 32768
_STOP_TIMEOUT = 60
_BROKEN_CODE = re.compile(r"\b(Syntax|Indentation|Name|Type|Reference|Attribute)Error\b|error\[E\d+\]|error TS\d+")


class ServerProcess:
    _child: Child

    def __init__(self, launch: Launch, port: int, processes: Processes) -> None:
        self.port = port
        self._launch, self._project, self._processes = launch, launch.project, processes
        self._config = launch.project.config.server
        self._command = launch.on(port)
        calls = self._project.scripts.calls(self._command, launch.folder)
        self.is_delegated = bool(self._config.stop) or any(c.program.startswith(("docker", "podman")) for c in calls)
        """Something other than the command's own processes, such as Docker, holds the port."""
        self._env: dict[str, str] = {}
        self._earlier_ports: set[int] = set()
        self._listeners: list[psutil.Process] = []

    @property
    def has_ended(self) -> bool:
        return self._child.code is not None and not (self._child.code == 0 and self._config.stop)

    @property
    def ending(self) -> str:
        return f"exited with status {self._child.code}{self._last_words}"

    async def start(self, env: Mapping[str, str], on_output: Callable[[bytes], None]) -> None:
        """Returns once it listens. The port must be free beforehand."""
        log.info("Starting the dev server on port %d: %s", self.port, self._command)
        if account := self._processes.account:
            self._earlier_ports = ports.ports_of_user(account.uid)
        quiet = {"CI": "true", "BROWSER": "none", "PYTHONUNBUFFERED": "1"}
        variables = {**quiet, **env, "PORT": str(self.port), _MARK: secrets.token_hex(8)}
        self._child = await self._processes.start(
            self._command, cwd=self._project.root / self._launch.folder, env=variables, on_output=on_output
        )
        self._env = variables
        if not await self._comes_up():
            await self._child.stop()
            raise EnvironmentFault(f"`{self._command}` {self.ending}", self._advice)

    async def stop(self) -> None:
        if not self._env:
            return
        family = [*ports.descendants(self._child.pid), *self._listeners]
        try:
            if command := self._config.stop:
                done = await self._processes.run(command, cwd=self._project.root, env=self._env, timeout=_STOP_TIMEOUT)
                if not done.ok:
                    log.warning("server.stop failed: %s", done.output.last_lines())
            await self._child.stop()
        finally:
            ports.kill(family)
            kill_marked(_MARK, self._env[_MARK])

    def listening(self) -> set[int]:
        """Where its processes listen."""
        if account := self._processes.account:
            return ports.ports_of_user(account.uid) - self._earlier_ports
        return ports.ports_of(ports.descendants(self._child.pid))

    async def _comes_up(self) -> bool:
        timeout = self._project.config.timeouts.server
        began = looked = unchanged_since = time.monotonic()
        elsewhere: set[int] = set()
        while not self.has_ended:
            if ports.accepts(self.port) and await self._holds_port():
                return True
            now = time.monotonic()
            if now - looked > _LOOK_AROUND:
                looked, before, elsewhere = now, elsewhere, self.listening() - {self.port}
                unchanged_since = unchanged_since if elsewhere == before else now
                if now - unchanged_since > (_SETTLED_IF_RECOGNISED if self._launch.own_port else _SETTLED):
                    await self._follow(elsewhere)
            if now - began > timeout:
                listens = f"; it listens on {', '.join(map(str, sorted(elsewhere)))}" if elsewhere else ""
                raise EnvironmentFault(
                    f"nothing answered on port {self.port} within {timeout:g} s{listens}{self._last_words}",
                    "Make the server listen on `$PORT`, set `server.port`, or raise `timeouts.server`.",
                )
            # The pause grows with the wait, so it adds about a hundredth to it.
            await asyncio.sleep(min(0.005 + (now - began) / 100, 0.1))
        return False

    async def _follow(self, listening: set[int]) -> None:
        """A detected port is a guess, which gives way to where the server turns out to speak HTTP."""
        announced = set(hosts.local_ports(self._child.output.text))
        if self._config.port or self.port != self._launch.port or self.port in announced or self.is_delegated:
            return
        # Build tools open random ports for their own use, and say nothing of them.
        candidates = (
            listening & announced or {port for port in listening if port < _FIRST_RANDOM_PORT}
        ) - SERVICE_PORTS
        if len(candidates) == 1 and await ports.answers(min(candidates)):
            (self.port,) = candidates
            log.info("The dev server listens on port %d", self.port)

    async def _holds_port(self) -> bool:
        """The port was free a moment ago, but another program may have been quicker to take it."""
        if self.is_delegated:
            return await ports.answers(self.port)
        # The session is far quicker to list than the whole family, and nearly always holds the server.
        if self.port in ports.ports_of(ports.session(self._child.pid)) or self.port in self.listening():
            return True
        holders = ports.holders(self.port)
        with contextlib.suppress(psutil.Error):
            # A build daemon, such as Gradle's, starts the app outside the command's own family.
            began = psutil.Process(self._child.pid).create_time()
            if holders and all(ports.works_in(p, self._project.root) and p.create_time() >= began for p in holders):
                self._listeners = holders
                return True
        if self.has_ended or not ports.accepts(self.port) or self.port in self.listening():
            return False
        raise EnvironmentFault(
            f"port {self.port} was taken by {ports.describe(holders)}",
            "If the command has another program serve the app, set `server.stop`.",
        )

    @property
    def _last_words(self) -> str:
        lines = self._child.output.last_lines()
        return f":\n{lines}" if lines else ""

    @property
    def _advice(self) -> str:
        """None where the code is at fault: advice raises the banner, which blames the environment."""
        if self._child.code == 0:
            return "If the command starts the app in the background, set `server.stop`."
        if _BROKEN_CODE.search(self._last_words):
            return ""
        if self.port != self._launch.port and "in use" in self._last_words:
            return f"Free port {self._launch.port}, or make the server listen on `$PORT`."
        return "Make that command work in a fresh checkout, or set `server.command` in the config."
