"""Finds and launches Chromium."""

from __future__ import annotations

import asyncio
import contextlib
import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runner.browser import scripts
from runner.browser.failures import gist, playwright_error
from runner.errors import EnvironmentFault
from runner.system.processes import Processes

if TYPE_CHECKING:
    from playwright.async_api import Browser, Playwright

CHROMIUM_VARIABLE = "PR_TEST_RUNNER_CHROMIUM"
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_NODE_VARIABLE = "PLAYWRIGHT_NODEJS_PATH"
_DRIVER_NEEDS = ("PATH", "HOME", "TMPDIR", "XDG_CACHE_HOME", "PLAYWRIGHT_BROWSERS_PATH")
_INSTALL = (
    f"Run `{shlex.quote(sys.executable)} -m playwright install --with-deps --only-shell chromium` "
    f"or `apt-get install chromium-headless-shell`, or set {CHROMIUM_VARIABLE} to a Chromium."
)


class Chromium:
    """Launched when it is first needed, and again if it has died or was closed."""

    def __init__(self, processes: Processes) -> None:
        self.devices: dict[str, Any] = {}
        self._processes = processes
        self._launching: asyncio.Task[Browser] | None = None
        self._driver: Playwright | None = None
        self._browser: Browser | None = None

    def warm_up(self) -> None:
        """Launches it while other work goes on. If that fails, the first to need it will say so."""
        if not (self._browser and self._browser.is_connected()) and (not self._launching or self._launching.done()):
            self._launching = asyncio.create_task(self._launch())
            self._launching.add_done_callback(lambda task: task.cancelled() or task.exception())

    async def running(self) -> Browser:
        """A caller that is cancelled does not cancel the launch for the others."""
        self.warm_up()
        assert self._launching
        return await asyncio.shield(self._launching)

    async def close(self) -> None:
        if self._launching:
            await asyncio.wait([self._launching], timeout=3)
            self._launching.cancel()
        await self._stop()

    async def _launch(self) -> Browser:
        await self._stop()
        self._driver = await _start_driver(self._processes)
        self.devices = self._driver.devices  # Playwright copies them all each time.
        self._browser = await _start_browser(self._driver, self._processes)
        return self._browser

    async def _stop(self) -> None:
        """The driver closes Chromium as it ends."""
        driver, self._driver, self._browser = self._driver, None, None
        if driver:
            with contextlib.suppress(playwright_error(), TimeoutError):
                async with asyncio.timeout(3):
                    await driver.stop()


async def _start_driver(processes: Processes) -> Playwright:
    from playwright import async_api as api

    given = os.environ.get(_NODE_VARIABLE)
    node = given or str(Path(str(api.__file__)).parents[1] / "driver" / "node")
    os.environ[_NODE_VARIABLE] = str(_without_credentials(node, processes))
    try:
        driver: Playwright = await api.async_playwright().start()
    except playwright_error() as error:
        raise EnvironmentFault(f"Playwright failed to start: {gist(error)}", "Reinstall pr-test-runner.") from error
    finally:
        os.environ.pop(_NODE_VARIABLE, None)
        os.environ.update({_NODE_VARIABLE: given} if given else {})
    await driver.selectors.register(scripts.ENGINE_NAME, scripts.ENGINE)
    return driver


async def _start_browser(driver: Playwright, processes: Processes) -> Browser:
    program = _find(driver)
    try:
        return await driver.chromium.launch(
            executable_path=processes.launcher(program),
            env=dict(processes.env),
            args=["--allow-insecure-localhost"],  # A dev server's certificate is self-signed.
            downloads_path=processes.scratch_folder(),
            # A cancelled run closes the browser itself, once it has published what it knows.
            handle_sigint=False,
            handle_sigterm=False,
        )
    except playwright_error() as error:
        raise EnvironmentFault(f"Chromium ({program}) failed to start: {gist(error)}", _INSTALL) from error


def _without_credentials(node: str, processes: Processes) -> Path:
    """Playwright hands its driver the runner's whole environment, so the driver is started through `env -i`."""
    kept = [f"{name}={os.environ[name]}" for name in _DRIVER_NEEDS if name in os.environ]
    script = processes.private_folder() / "node"
    script.write_text(f'#!/bin/sh\nexec /usr/bin/env -i PW_LANG_NAME=python {shlex.join([*kept, node])} "$@"\n')
    script.chmod(0o700)
    return script


def _find(driver: Playwright) -> Path:
    if named := os.environ.get(CHROMIUM_VARIABLE, "").strip():
        if found := shutil.which(named):
            return Path(found).absolute()
        raise EnvironmentFault(f"{CHROMIUM_VARIABLE} names {named}, which is not a program", _INSTALL)
    own = Path(driver.chromium.executable_path)
    for found in map(shutil.which, [*map(str, _headless_shells(own)), str(own), *_PROGRAMS]):
        if found:
            return Path(found).absolute()
    raise EnvironmentFault(f"Chromium is not installed. {_INSTALL}", _INSTALL)


def _headless_shells(full: Path) -> list[Path]:
    """Playwright keeps its headless shell, which starts faster, beside the full browser of the same revision."""
    folders = (
        folder.with_name(folder.name.replace("chromium-", "chromium_headless_shell-"))
        for folder in full.parents
        if folder.name.startswith("chromium-")
    )
    return [path for folder in folders for path in folder.glob("*/*headless[-_]shell")]
