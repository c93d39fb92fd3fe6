"""One timed run of the runner, the bare script or the peer. Preparation is never timed."""

import json
import re
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import click

from bench.tools import call, chromium, link_node_modules, npm_packages, scratch
from tests.support.job import Job, Outcome
from tests.support.repository import CONFIG, free_port

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Timing:
    seconds: float
    api_calls: int = 0


@dataclass(frozen=True)
class Footprint(Timing):
    megabytes: float = 0
    """The high-water mark of the runner's own resident memory, which Linux keeps while the process lives."""


def runner(body: str, *options: str) -> Timing:
    """A whole Actions job step, from the start of the process to its exit."""
    with pull_request(body) as job:
        start = time.perf_counter()
        running = job.start("run", *options)
        running.process.wait()  # With a timeout, this would poll and add up to 50 ms.
        seconds = time.perf_counter() - start
        _require_every_tick(job, running.wait())
        return Timing(seconds, len(job.github.requests))


def bare(*options: str) -> Timing:
    with scratch() as root:
        return _script(root, sys.executable, HERE / "bare/flows.py", *options)


def peer() -> Timing:
    with scratch() as root:
        shutil.copytree(HERE / "peer", root / "shop")
        link_node_modules(npm_packages(HERE / "peer/package.json"), root / "shop")
        return _script(root, "node_modules/.bin/playwright", "test")


def peak_megabytes(body: str) -> float:
    with pull_request(body) as job:
        return footprint(job).megabytes


def footprint(job: Job, *options: str) -> Footprint:
    """One run of the job's pull request. It may be run again."""
    body, start = job.github.body, time.perf_counter()
    running, kilobytes = job.start("run", *options), 0
    while running.process.poll() is None:
        with suppress(OSError):
            for figure in re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{running.process.pid}/status").read_text()):
                kilobytes = int(figure)
        time.sleep(0.01)
    seconds = time.perf_counter() - start
    _require_every_tick(job, running.wait())
    if not kilobytes:
        raise click.ClickException("Peak memory can be measured on Linux only.")
    job.github.body = body
    return Footprint(seconds, megabytes=kilobytes * 1024 / 1e6)


@contextmanager
def pull_request(
    body: str, changed: Mapping[str, str] | None = None, base: Mapping[str, str] | None = None, **config: object
) -> Iterator[Job]:
    """It adds the bookshop, and `changed`, to `base`."""
    files = {path.name: path.read_text() for path in (HERE / "project").iterdir() if path.is_file()}
    server = {"command": "python3 server.py", "port": free_port(), "on_busy_port": "move"} | config.pop("server", {})
    files |= {**(changed or {}), CONFIG: json.dumps(config | {"server": server})}
    with scratch() as root, Job(root) as job:
        yield job.open(body, files, base)


def _require_every_tick(job: Job, outcome: Outcome) -> None:
    """A run that skipped or failed something did less work, so its figure would flatter it."""
    if outcome.code or "- [ ]" in job.github.body:
        raise click.ClickException(f"The runner did not tick every item:\n{outcome.log}")


def _script(root: Path, *flows: str | Path) -> Timing:
    shutil.copytree(HERE / "project", root / "shop", dirs_exist_ok=True)
    with Job(root) as job:
        env = job.env | {"PORT": str(free_port()), "CHROMIUM": chromium() or ""}
        start = time.perf_counter()
        call(HERE / "bare/bare.sh", *flows, cwd=root / "shop", env=env)
        return Timing(time.perf_counter() - start)
