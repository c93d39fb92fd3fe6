"""Starts the command in a fork of a process that has done its imports, which take one to four seconds.

The fork is a process of its own, with its own environment, folder, streams and signals. Only the interpreter's start-up
is not real: tests of that, and benchmarks, start the installed program.
"""

import atexit
import contextlib
import functools
import gc
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

_LATE_LIBRARIES = ("junitparser", "psutil", "playwright.async_api", "PIL.ImageDraw", "httpcore", "anyio.abc")
_MODEL_LIBRARIES = {"anthropic": "pydantic_ai.models.anthropic", "openai": "pydantic_ai.models.openai"}


@dataclass
class Fork:
    """As much of `subprocess.Popen` as tests use."""

    pid: int
    logs: Path

    def poll(self):
        with contextlib.suppress(FileNotFoundError, ValueError):
            return int((self.logs / "status").read_text())

    def wait(self, timeout=180):
        deadline = time.monotonic() + timeout
        while (status := self.poll()) is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("pr-test-runner", timeout)
            time.sleep(0.01)
        return status

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def start(arguments, cwd, env, logs):
    """Runs `pr-test-runner ARGUMENTS`, with its streams in the files `stdout` and `stderr` of `logs`."""
    server = _server()
    request = {"arguments": arguments, "cwd": str(cwd), "env": env, "logs": str(logs)}
    print(json.dumps(request, default=str), file=server.stdin, flush=True)
    answer = server.stdout.readline()
    assert answer, "the fork server has died; its traceback is on stderr"
    return Fork(int(answer), logs)


@functools.cache
def _server():
    env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    env |= {name: value for name, value in os.environ.items() if name.startswith("COVERAGE_")}
    server = subprocess.Popen(
        [sys.executable, "-P", __file__], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    atexit.register(server.communicate)
    return server


def _warm_up():
    """Imports, and builds what each run would build on first use: schemas, templates and the rules' patterns."""
    import runner
    from runner.checks.data import Data
    from runner.config import Config
    from runner.plan.parsing import parse_plan
    from runner.project.detect.facts import load_project
    from runner.report.templates import compile_all
    from runner.rules.reading import read_plan

    modules = [module.name for module in pkgutil.walk_packages(runner.__path__, "runner.")]
    # The model's libraries are left until a test needs them.
    for name in [*(name for name in modules if not name.startswith("runner.agent")), *_LATE_LIBRARIES]:
        importlib.import_module(name)
    schemas = [Data]
    while schemas:
        schemas[-1].model_rebuild()
        schemas += schemas.pop().__subclasses__()
    compile_all()
    items = parse_plan('## Test plan\n- [ ] `true` passes\n- [ ] On `/`, click "Add" and it feels right\n').items
    read_plan(items, load_project(Path(os.devnull), [], Config(), ""), None)


def _serve():
    gc.disable()
    _warm_up()
    running = {}

    def record_statuses(*_):
        for pid in list(running):
            with contextlib.suppress(ChildProcessError, FileNotFoundError):
                ended, status = os.waitpid(pid, os.WNOHANG)
                if ended:
                    (running.pop(pid) / "status").write_text(str(os.waitstatus_to_exitcode(status)))

    signal.signal(signal.SIGCHLD, record_statuses)
    for line in sys.stdin:
        request = json.loads(line)
        if "GITHUB_TOKEN" in request["env"]:
            importlib.import_module("github.MainClass")
        for provider, library in _MODEL_LIBRARIES.items():
            if any(argument.startswith((f"{provider}:", f"{provider}-chat:")) for argument in request["arguments"]):
                for name in (library, "runner.agent.wire", "genai_prices.data"):
                    importlib.import_module(name)
        gc.freeze()  # Otherwise each fork's collector would touch, and so copy, every page.
        if (pid := os.fork()) == 0:
            _become_the_command(**request)
        running[pid] = Path(request["logs"])
        record_statuses()
        print(pid, flush=True)


def _become_the_command(arguments, cwd, env, logs):
    import tempfile

    from runner.__main__ import main

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number, path in enumerate((os.devnull, f"{logs}/stdout", f"{logs}/stderr")):
        with Path(path).open("w" if number else "r") as file:
            os.dup2(file.fileno(), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    gc.enable()
    try:
        main(arguments)
    except SystemExit as ending:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(ending.code or 0)


if __name__ == "__main__":
    _serve()
