"""Decides each item with plain Playwright and bash, sharing no code with the runner."""

import importlib
import os
import signal
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Error, Page, expect, sync_playwright

from bench.tools import call, chromium, scratch
from bench.verdicts import checkout
from bench.verdicts.catalog import App, Plan
from tests.support.job import wait_until
from tests.support.repository import free_port

PHONE_WIDTH = 390


@dataclass
class Site:
    """What an oracle function is given: a fresh browser page on the running app, and a shell in its tree."""

    page: Page
    tree: Path
    env: dict[str, str]

    def open(self, route: str, *, phone: bool = False) -> Page:
        if phone:
            self.page.set_viewport_size({"width": PHONE_WIDTH, "height": 844})
        self.page.goto(route)
        return self.page

    def shell(self, command: str) -> str:
        """The output of a command that must succeed."""
        done = subprocess.run(["bash", "-c", command], cwd=self.tree, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, f"exit {done.returncode}: {done.stderr[-200:]}"
        return done.stdout + done.stderr


def objections(plan: Plan, tree: Path) -> dict[str, str]:
    """Why each false item is false. Items run in the plan's order on one server, as under the runner."""
    checks = importlib.import_module(f"bench.verdicts.oracles.{plan.name}")
    port = free_port()
    env = os.environ | checkout.environment(plan.app) | {"PORT": str(port)}
    found = {}
    expect.set_options(timeout=5000)
    with serving(plan.app, tree, env), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium())
        for name in plan.items:
            with browser.new_context(base_url=f"http://127.0.0.1:{port}") as context:
                if objection := _objection(getattr(checks, name), Site(context.new_page(), tree, env)):
                    found[name] = objection
    return found


def verify(plan: Plan, bugs: list[str]) -> dict[str, str]:
    with scratch() as root:
        checkout.create(plan, root / "app", old_bugs=bugs)
        checkout.add_dependencies(plan.app, root / "app")
        return objections(plan, root / "app")


def _objection(check: Callable[[Site], None], site: Site) -> str:
    try:
        check(site)
    except (AssertionError, Error) as error:
        return " ".join(f"{type(error).__name__}: {error}".split())[:160]
    return ""


@contextmanager
def serving(app: App, tree: Path, env: dict[str, str]) -> Iterator[None]:
    call("bash", "-c", app.config["setup"], cwd=tree, env=env)
    command, quiet = ["bash", "-c", app.config["server"]["command"]], subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=tree, env=env, stdin=quiet, stdout=quiet, stderr=quiet, process_group=0
    ) as server:
        try:
            wait_until(lambda: _listening(int(env["PORT"])))
            yield
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
