"""The app under test: started when an item first needs it, and never confused with another server."""

import asyncio
import contextlib
import logging
import re
import secrets
import time
from functools import cached_property
from urllib.parse import urlsplit

import psutil

from runner.errors import EnvironmentFault
from runner.project import hosts, ports
from runner.project.environment import Environment
from runner.project.facts import Project
from runner.project.launch import Launch, find_launch
from runner.project.ownership import serves_checkout
from runner.settings import Settings
from runner.system.processes import Child, Processes, kill_marked

log = logging.getLogger(__name__)

_FAILED = "dev server failed to start"
_MARK = "DEV_SERVER_ID"
_POLL = 0.01
_LOOK_AROUND = 0.5
_SETTLED = 3.0
"""Seconds for which a server must listen elsewhere, and only there, before the detected port is given up."""
_STOP_TIMEOUT = 60


class DevServer:
    def __init__(self, project: Project, environment: Environment, processes: Processes, settings: Settings) -> None:
        self._project, self._environment, self._processes = project, environment, processes
        self._config = project.config.server
        self._base_url = (settings.base_url or "").rstrip("/")
        self._reclaims = (self._config.on_busy_port or ("reclaim" if settings.in_actions else "move")) == "reclaim"
        self._child: Child | None = None
        self._adopted: list[psutil.Process] = []
        self._may_adopt = True
        self._listeners: list[psutil.Process] = []
        self._own_ports: set[int] = set()
        self._env: dict[str, str] = {}
        self._port = 0
        self._ready = False
        self._failure: EnvironmentFault | None = None
        self._lock = asyncio.Lock()
        values = {header: processes.env.get(name, "").strip() for header, name in self._config.headers_env.items()}
        self.headers = {header: value for header, value in values.items() if value}
        for value in self.headers.values():
            processes.redactor.add(value)

    @property
    def port(self) -> int:
        if self._base_url:
            address = urlsplit(self._base_url)
            return address.port or (443 if address.scheme == "https" else 80)
        return self._port or self._launch.port

    @property
    def running(self) -> bool:
        return self._ready and self.died() is None

    async def url(self) -> str:
        """The app's origin. A start that failed is not tried again until `stop`."""
        if self._base_url:
            return self._base_url
        async with self._lock:
            if self._failure:
                raise self._failure
            if not self.running:
                await self._end()
                try:
                    await self._start()
                except EnvironmentFault as fault:
                    await self._end()
                    self._failure = EnvironmentFault(f"{_FAILED}: {fault.reason}", fault.advice)
                    raise self._failure from fault
                self._ready = True
        return self._origin

    def rewrite(self, text: str) -> str:
        """In a URL or a command, replaces proxy names and the ports by which the app is known with its origin."""
        known = {self.port, *self._launch.known_ports}
        return hosts.rewrite(text, self._origin, known, self._project.config.allow_hosts)

    def stranger(self, text: str) -> str | None:
        """Why a rewritten URL or command must not be used: it would reach a local server that is not the app."""
        allowed = self._project.config.allow_hosts
        for port in hosts.local_ports(text):
            is_allowed = any(host == "localhost" or host.endswith(f":{port}") for host in allowed)
            is_app = port == self.port and (self._ready or bool(self._base_url))
            if not is_allowed and not is_app and 0 < port < 65536 and ports.is_busy(port) and port not in self._ports():
                return f"port {port} belongs to a server that this run did not start; allow `localhost:{port}` in `allow_hosts` if it is meant"
        return None

    def died(self) -> str | None:
        if self._adopted and not all(process.is_running() for process in self._adopted):
            return "the dev server that was already running has ended"
        if not self._ready or self._child is None or not self._has_ended(self._child):
            return None
        return f"the dev server exited with status {self._child.code}{_last_words(self._child)}"

    async def stop(self) -> None:
        """A later `url` starts it afresh."""
        self._failure, self._may_adopt = None, False
        await self._end()

    async def reset(self) -> bool:
        """Restores the app's data. False if the config does not say how."""
        if not self._config.reset:
            return False
        env = await self._environment.ready(self._config.reset) | {"PORT": str(self.port), "BASE_URL": self._origin}
        timeout = self._project.config.timeouts.command
        done = await self._processes.run(self._config.reset, cwd=self._project.root, env=env, timeout=timeout)
        if not done.ok:
            raise EnvironmentFault(
                f"server.reset failed: {done.output.last_lines()}", "Check `server.reset` in the config."
            )
        return True

    @cached_property
    def _launch(self) -> Launch:
        return find_launch(self._project)

    @property
    def _origin(self) -> str:
        return self._base_url or f"http://localhost:{self.port}"

    async def _start(self) -> None:
        launch, self._port = self._launch, self.port
        if await self._adopt():
            return
        if launch.command is None:
            raise EnvironmentFault(
                "no command that starts the app was found", "Set `server.command` in the config, or pass `base-url`."
            )
        env = await self._environment.ready(launch.command, launch.folder)
        await self._clear_port()
        command = launch.on(self._port)
        log.info("Starting the dev server on port %d: %s", self._port, command)
        self._env = {"CI": "true", "BROWSER": "none", "PYTHONUNBUFFERED": "1"} | env
        self._env |= {"PORT": str(self._port), _MARK: secrets.token_hex(8)}
        account = self._processes.account
        self._own_ports = ports.ports_of_user(account.uid) if account else set()
        self._child = await self._processes.start(command, cwd=self._project.root / launch.folder, env=self._env)
        await self._wait_until_ready(self._child, command)

    async def _adopt(self) -> bool:
        if not self._may_adopt or not ports.is_busy(self._port):
            return False
        holders = ports.holders(self._port)
        if holders and all(serves_checkout(p, self._project) for p in holders) and await ports.answers(self._port):
            log.info("Using the server that this checkout already runs: %s", ports.describe(holders))
            self._adopted = holders
        return bool(self._adopted)

    async def _clear_port(self) -> None:
        if not ports.is_busy(self._port):
            return
        holder = ports.describe(ports.holders(self._port))
        if self._reclaims and not self._config.stop:
            log.info("Reclaiming port %d from %s", self._port, holder)
            if await ports.reclaim(self._port):
                return
        busy, self._port = self._port, ports.free_port()
        log.info("Port %d is held by %s, so the dev server moves to port %d", busy, holder, self._port)

    async def _wait_until_ready(self, child: Child, command: str) -> None:
        timeout = self._project.config.timeouts.server
        began = looked = unchanged_since = time.monotonic()
        elsewhere: set[int] = set()
        while not self._has_ended(child):
            if ports.accepts(self._port) and await self._is_ours(child, command):
                return
            now = time.monotonic()
            if now - looked > _LOOK_AROUND:
                looked, before, elsewhere = now, elsewhere, self._ports() - {self._port}
                unchanged_since = unchanged_since if elsewhere == before else now
                if now - unchanged_since > _SETTLED and self._follow(child, elsewhere):
                    continue
            if now - began > timeout:
                listens = f"; it listens on {', '.join(map(str, sorted(elsewhere)))}" if elsewhere else ""
                raise EnvironmentFault(
                    f"nothing answered on port {self._port} within {timeout:g} s of `{command}`{listens}{_last_words(child)}",
                    "Make the server listen on `$PORT`, set `server.port`, or raise `timeouts.server`.",
                )
            await asyncio.sleep(min(_POLL + (now - began) / 100, 0.1))
        await child.stop()
        cause = self._environment.fault_in_output(command, child.output.text, self._launch.folder)
        advice = "If the command starts the app in the background, set `server.stop`." if child.code == 0 else ""
        raise EnvironmentFault(
            f"`{command}` exited with status {child.code}{_last_words(child)}",
            cause.advice if cause else advice or "Run that command in a fresh checkout, or set `server.command`.",
        )

    def _follow(self, child: Child, listening: set[int]) -> bool:
        """A detected port is a guess, which gives way to where the server turns out to listen."""
        announced = set(hosts.local_ports(child.output.text))
        candidates = listening & announced or listening
        is_guess = not self._config.port and self._port == self._launch.port != self._launch.own_port
        if not is_guess or len(candidates) != 1 or self._port in announced:
            return False
        self._port = candidates.pop()
        log.info("The dev server listens on port %d", self._port)
        return True

    async def _is_ours(self, child: Child, command: str) -> bool:
        """The port was free a moment ago, but another program may have been quicker to take it."""
        calls = self._project.scripts.calls(command, self._launch.folder)
        if self._config.stop or any(call.program.startswith(("docker", "podman")) for call in calls):
            return await ports.answers(self._port)
        if self._port in self._ports():
            return True
        holders = ports.holders(self._port)
        with contextlib.suppress(psutil.Error):
            # A build daemon, such as Gradle's, starts the app outside the command's own family.
            began = psutil.Process(child.pid).create_time()
            if holders and all(ports.works_in(p, self._project.root) and p.create_time() >= began for p in holders):
                self._listeners = holders
                return True
        if self._has_ended(child) or not ports.is_busy(self._port):
            return False
        raise EnvironmentFault(
            f"port {self._port} was taken by {ports.describe(holders)}",
            "If the command has another program serve the app, set `server.stop`.",
        )

    def _ports(self) -> set[int]:
        """Where the server's processes listen."""
        if self._child is None:
            return set()
        if account := self._processes.account:
            return ports.ports_of_user(account.uid) - self._own_ports
        return ports.ports_of(ports.descendants(self._child.pid))

    def _has_ended(self, child: Child) -> bool:
        return child.code is not None and not (child.code == 0 and self._config.stop)

    async def _end(self) -> None:
        child, was_ready = self._child, self._ready
        self._child, self._ready, self._adopted = None, False, []
        if child is None:
            return
        family = [*ports.descendants(child.pid), *self._listeners]
        try:
            if self._config.stop:
                folder = self._project.root
                done = await self._processes.run(self._config.stop, cwd=folder, env=self._env, timeout=_STOP_TIMEOUT)
                if not done.ok:
                    log.warning("server.stop failed: %s", done.output.last_lines())
            await child.stop()
        finally:
            ports.kill(family)
            kill_marked(_MARK, self._env[_MARK])
        if was_ready:
            await ports.freed(self._port, patience=1)


def _last_words(child: Child) -> str:
    lines = child.output.last_lines()
    return f":\n{lines}" if lines else ""
