import asyncio
import contextlib
import os
import sys
from pathlib import Path

import pytest

from runner.config import Config
from runner.engine.execution import commands_in
from runner.engine.session import open_session
from runner.settings import Settings
from runner.system.evidence import Evidence
from runner.system.processes import Processes
from runner.system.redaction import Redactor
from tests.support.repository import commit, git


class Checkout:
    """A real repository in which steps are performed, each list of them as one Check."""

    def __init__(self, root, runner, stack):
        self.root, self._runner, self._stack = root, runner, stack

    def open(self, files, *, undo=True, env=None, base_url=None, **config):
        git(self.root, "init", "--quiet", "--initial-branch", "work")
        commit(self.root, files)
        redactor = Redactor()
        redactor.add_environment(env or {})
        path = f"{self.root}/tools:{Path(sys.executable).parent}:{os.environ['PATH']}"
        machine = {"HOME": str(self.root.parent), "PATH": path, "MISE_OFFLINE": "1"}
        processes = self._stack.enter_context(Processes(machine | (env or {}), redactor))
        settings = Settings(base_url=base_url)
        session = open_session(self.root, settings, Config(**config), processes, Evidence(processes), undo=undo)
        self.workspace = self.run(self._stack.enter_async_context(session)).workspace
        return self

    def run(self, coroutine):
        return self._runner.run(coroutine)

    def perform(self, *steps):
        """The first observation that is not ok, or else the last."""
        return self.run(self._perform(steps))

    def evidence(self, name):
        return (self.workspace.evidence.folder / name).read_text()

    async def _perform(self, steps):
        commands = commands_in(self.workspace, "item")
        try:
            for position, step in enumerate(steps):
                if not (seen := await commands.perform(step, steps[position + 1 :])).ok:
                    break
            return seen
        finally:
            self.note = await commands.close()


@contextlib.contextmanager
def _checkout(root):
    root.mkdir()
    stack = contextlib.AsyncExitStack()
    with asyncio.Runner() as runner:
        try:
            yield Checkout(root, runner, stack)
        finally:
            runner.run(stack.aclose())


@pytest.fixture
def checkout(tmp_path):
    with _checkout(tmp_path / "project") as made:
        yield made


@pytest.fixture(scope="module")
def shared_checkout(tmp_path_factory):
    with _checkout(tmp_path_factory.mktemp("shared") / "project") as made:
        yield made
