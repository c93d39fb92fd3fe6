import asyncio
import contextlib
import os
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from runner.config import Config
from runner.engine.cache import CheckCache
from runner.engine.session import open_session
from runner.scenario.parsing import parse_scenario
from runner.scenario.running import ScenarioRun
from runner.settings import Settings
from runner.system.evidence import Evidence
from runner.system.processes import Processes
from runner.system.redaction import Redactor


class Api(BaseHTTPRequestHandler):
    """`/orders` answers 200, and `/status/404` and the like answer with that status."""

    def do_GET(self):
        self.send_response(200 if self.path == "/orders" else int(self.path[8:]) if "/status/" in self.path else 404)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b'{"state":"pending","count":2}' if self.path == "/orders" else b'{"reason":"invalid"}')

    def log_message(self, *args):
        pass


@pytest.fixture(scope="package")
def shared_session(tmp_path_factory):
    """Its `tool STATUS TEXT` prints the text, and exits with the status."""
    root, stack = tmp_path_factory.mktemp("project"), contextlib.AsyncExitStack()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Api)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    home = tmp_path_factory.mktemp("home")
    (home / "tool").write_text('#!/bin/sh\necho "$2"; exit "$1"\n')
    (home / "tool").chmod(0o755)
    env = {"HOME": str(home), "PATH": f"{home}:{Path(sys.executable).parent}:{os.environ['PATH']}"}
    settings = Settings(base_url=f"http://127.0.0.1:{server.server_port}")
    with asyncio.Runner() as runner, Processes(env | {"BLANK": " "}, Redactor()) as processes, server:
        opening = open_session(root, settings, Config(), processes, Evidence(processes))
        yield runner, runner.run(stack.enter_async_context(opening)), root
        runner.run(stack.aclose())
        server.shutdown()


@pytest.fixture
def project(shared_session):
    """An empty folder, in which `perform` runs."""
    root = shared_session[2]
    for path in root.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    return root


@pytest.fixture
def perform(shared_session, project):
    """Runs a scenario in this process, and gives its record."""
    runner, session, _ = shared_session

    def perform(text):
        run = ScenarioRun(session, parse_scenario(text, Path("s.md")), CheckCache.load(None, Redactor()))
        runner.run(run.perform())
        return run.record()

    return perform
