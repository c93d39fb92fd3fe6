"""The app under test: started when an item first needs it, and never confused with another server."""

import asyncio
import logging
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

import psutil

from runner.app import hosts, ports
from runner.app.detect import Launch, find_launch
from runner.app.logs import Logs, ServiceLogs, explaining_lines
from runner.app.mail import Mail, MailSink
from runner.app.process import ServerProcess
from runner.app.reuse import serves_checkout
from runner.errors import EnvironmentFault
from runner.project.detect.facts import Project
from runner.project.setup.environment import Environment
from runner.settings import Settings
from runner.system.processes import Processes

log = logging.getLogger(__name__)

_FAILED = "dev server failed to start"


@dataclass(frozen=True)
class Mark:
    """A moment in the app's logs and mail. The default is the beginning of the run."""

    log: int = 0
    mail: int = 0


@dataclass(frozen=True)
class Diagnosis:
    quote: str = ""
    """The log lines that explain it, redacted and under a heading, to append to a reason. Empty if there are none."""
    advice: str = ""
    """What mends it, if the set-up is at fault and not the code. The step's outcome is then `environment`."""


class App:
    def __init__(self, project: Project, environment: Environment, processes: Processes, settings: Settings) -> None:
        self._project, self._environment, self._processes = project, environment, processes
        self._config = project.config.server
        self.base_url = (settings.base_url or "").rstrip("/")
        self._reclaims = (self._config.on_busy_port or ("reclaim" if settings.in_actions else "move")) == "reclaim"
        self._serving: ServerProcess | None = None
        self._adopted: list[psutil.Process] = []
        self._may_adopt = True
        self._port = 0
        self._ready = False
        self._failure: EnvironmentFault | None = None
        self._lock = asyncio.Lock()
        self._logs, self._mail = ServiceLogs(processes.redactor), MailSink()
        values = {header: processes.env.get(name, "").strip() for header, name in self._config.headers_env.items()}
        self.headers = {header: value for header, value in values.items() if value}
        for value in self.headers.values():
            processes.redactor.add(value)

    @property
    def port(self) -> int:
        if self.base_url:
            address = urlsplit(self.base_url)
            return address.port or (443 if address.scheme == "https" else 80)
        return self._port or self._launch.port

    @property
    def running(self) -> bool:
        return self._ready and self.died() is None

    @property
    def services(self) -> tuple[str, ...]:
        """The names that `url` and `logs_since` take."""
        return ("web",)

    async def url_for(self, route: str) -> str:
        """The origin of the service that owns a route, such as `/api/orders`."""
        return await self.url()

    def owns(self, url: str) -> bool:
        """Whether a URL addresses one of the app's services."""
        return hosts.origin_of(url) == hosts.origin_of(self._origin)

    def mark(self) -> Mark:
        return Mark(self._logs.position, len(self._mail.messages))

    def logs_since(self, mark: Mark, service: str = "") -> Logs | None:
        """None where the runner did not start the app, and so cannot see what it prints."""
        return None if self.base_url or self._adopted else self._logs.since(mark.log, service)

    def mail_since(self, mark: Mark) -> list[Mail] | None:
        """None where the app's mail does not go to the runner."""
        return self._mail.messages[mark.mail :] if self._mail.port and not self._adopted else None

    async def diagnose(self, mark: Mark) -> Diagnosis:
        """What the services' logs say of a 4xx or 5xx that was answered after the mark."""
        await asyncio.sleep(0.05)
        lines = explaining_lines(self._logs.since(mark.log).text)
        return Diagnosis("\n".join(["The server's log says:", *lines]) if lines else "")

    async def url(self, service: str = "") -> str:
        """The origin of a service, by default the main one. A start that failed is not tried again until `stop`."""
        if self.base_url:
            return self.base_url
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
            is_app = port == self.port and (self._ready or bool(self.base_url))
            if is_allowed or is_app or not ports.is_busy(port):
                continue
            if not (self._serving and (self._serving.is_delegated or port in self._serving.listening())):
                advice = f"add `localhost:{port}` to `allow_hosts` if that is meant"
                return f"port {port} belongs to a server that this run did not start; {advice}"
        return None

    def died(self) -> str | None:
        if not all(process.is_running() for process in self._adopted):
            return "the dev server that was already running has ended"
        if self._ready and self._serving and self._serving.has_ended:
            return f"the dev server {self._serving.ending}"
        return None

    async def stop(self) -> None:
        """A later `url` starts it afresh."""
        self._failure, self._may_adopt = None, False
        self._mail.stop()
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
        return self.base_url or f"http://localhost:{self.port}"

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
        self._serving = ServerProcess(launch, self._port, self._processes)
        try:
            await self._mail.start()
            await self._serving.start(self._mail.variables | env, self._logs.writer("web"))
        except EnvironmentFault as fault:
            cause = self._environment.fault_in_output(launch.command, fault.reason, launch.folder)
            raise EnvironmentFault(fault.reason, cause.advice if cause else fault.advice) from fault
        self._port = self._serving.port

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

    async def _end(self) -> None:
        serving, was_ready = self._serving, self._ready
        self._serving, self._ready, self._adopted = None, False, []
        if serving:
            await serving.stop()
        if serving and was_ready:
            await ports.freed(self._port, patience=1)
