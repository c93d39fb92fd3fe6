"""What the command hands to every flow."""

import asyncio
import re
import time
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from runner.errors import RunnerError
from runner.github.api import Api
from runner.github.event import Event
from runner.report.actions import Actions
from runner.report.console import Console
from runner.settings import DEFAULT_CONFIG, Settings
from runner.system.env_files import learn_secrets
from runner.system.files import inside, read_document
from runner.system.git import Git, find_repository
from runner.system.processes import Processes

if TYPE_CHECKING:
    from runner.browser.chromium import Chromium
    from runner.config import Config

T = TypeVar("T")
CANCELLED = "the run was cancelled"
_SECONDS_AFTER_CANCELLATION = 5


@dataclass(frozen=True)
class Job:
    settings: Settings
    environ: Mapping[str, str]
    processes: Processes
    console: Console
    actions: Actions
    started_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="milliseconds"))
    started: float = field(default_factory=time.monotonic)

    @property
    def root(self) -> Path:
        return self.settings.working_directory

    @property
    def out(self) -> Path:
        return self.root / self.settings.out

    @property
    def deadline(self) -> float:
        return self.started + self.settings.timeout

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def event(self) -> Event:
        return Event.read(self.environ)

    @property
    def server_url(self) -> str:
        return self.environ.get("GITHUB_SERVER_URL") or "https://github.com"

    @cached_property
    def chromium(self) -> "Chromium":
        """For the plan's own items. It can start before their session does."""
        from runner.browser.chromium import Chromium

        return Chromium(self.processes)

    async def checkout(self) -> Git:
        if git := await find_repository(self.processes, self.root):
            return git
        raise RunnerError(f"{self.root} is not a git checkout. Run actions/checkout first, or pass -C.")

    async def config(self, text: str | None = None) -> "Config":
        """From `text`, or else the checkout as it is now. From now on, login values and `.env` files are redacted."""
        from runner.config import Config, parse_config

        if text is None and (path := await self._config_path()):
            text = read_document(path)
        config = Config() if text is None else parse_config(text, str(self.settings.config or DEFAULT_CONFIG))
        for email, password in config.login.variables() if config.login else ():
            self.processes.redactor.add(self.environ.get(password or ""))
            self.processes.redactor.add_private(self.environ.get(email or ""))
        await learn_secrets(self.processes, self.root)
        return config

    async def config_mentions(self, key: str, text: str | None) -> bool:
        if text is None and (path := await self._config_path()):
            text = read_document(path)
        return key in (text or "")

    async def api(self, repo: str | None = None) -> Api:
        api_url = self.environ.get("GITHUB_API_URL") or (
            "https://api.github.com" if self.server_url == "https://github.com" else f"{self.server_url}/api/v3"
        )
        return Api(repo or await self.repo(), await self._token(), api_url, self.server_url)

    async def repo(self) -> str:
        if named := self.settings.repo or self.environ.get("GITHUB_REPOSITORY"):
            return named
        origin = await Git(self.processes, self.root).optional("config", "remote.origin.url") or ""
        if found := re.search(r"[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", origin):
            return found[1]
        raise RunnerError("Cannot tell the repository: there is no `origin` remote. Pass --repo OWNER/NAME.")

    async def within_limits(self, work: Awaitable[object]) -> str:
        """Awaits the work. Returns what cut it short, or nothing."""
        try:
            async with asyncio.timeout(self.seconds_left):
                await work
        except TimeoutError:
            return f"the run reached its limit of {self.settings.timeout:g} s"
        except asyncio.CancelledError:
            return CANCELLED
        return ""

    def config_paths(self, top: Path) -> list[Path]:
        """Where the config may be, in order: in the project's folder, or at the top of the repository."""
        name = self.settings.config or DEFAULT_CONFIG
        if name != DEFAULT_CONFIG:
            return [self.root / name]
        return [folder / spelling for folder in (self.root, top) for spelling in (name, name.with_suffix(".yaml"))]

    async def _config_path(self) -> Path | None:
        git = await find_repository(self.processes, self.root)
        top = git.root if git else self.root
        path = next((path for path in self.config_paths(top) if path.exists()), None)
        is_named = self.settings.config not in (None, DEFAULT_CONFIG)
        if is_named and not path:
            raise RunnerError(f"There is no config at {self.config_paths(top)[0]}. Correct --config, or leave it out.")
        if path and not inside(top, path) and (path.is_symlink() or not is_named):
            raise RunnerError(f"{path} is a link that leaves the checkout. Make it a file.")
        return path

    async def _token(self) -> str:
        token = self.environ.get("GITHUB_TOKEN") or self.environ.get("GH_TOKEN")
        if not token and not self.settings.in_actions:
            host = self.server_url.partition("://")[2]
            env = {"GH_HOST": host}
            done = await self.processes.run("gh auth token", cwd=self.root, env=env, timeout=20)
            token = done.stdout.raw.strip() if done.ok else None
        if not token:
            raise RunnerError("There is no GitHub token. Set GITHUB_TOKEN, or run `gh auth login`.")
        self.processes.redactor.add(token)
        return token.strip()


async def despite_cancellation(work: Awaitable[T]) -> T:
    """Lets work that must not be half done finish, within the few seconds that a cancelled job is given.

    Raises TimeoutError if it does not.
    """
    task = asyncio.ensure_future(work)
    this = asyncio.current_task()
    if not (this and this.cancelling()):
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            pass
    return await asyncio.wait_for(task, _SECONDS_AFTER_CANCELLATION)
