"""Exports the browser items of a kept run on the healthy app, and runs them in `@playwright/test` on each variant."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import click
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink

from bench.tools import scratch
from bench.verdicts import checkout
from bench.verdicts.catalog import HEALTHY, Plan
from bench.verdicts.oracle import serving
from runner.commands.stored_results import read_results
from runner.config import Config
from runner.export.suite import as_file, as_test
from tests.export.runners import in_playwright_test
from tests.support.repository import free_port


@dataclass(frozen=True)
class Outcome:
    name: str
    gaps: tuple[str, ...]
    on_healthy: str = ""
    with_bug: str = ""

    @property
    def is_right(self) -> bool:
        return self.on_healthy == "passed" and self.with_bug.startswith(("failed", "timedOut"))


def measure(plan: Plan, results: Path) -> list[Outcome]:
    """Each test runs twice: on the healthy app, and on the variant that has its bug."""
    run = read_results(results / "fresh" / f"{plan.name}-{HEALTHY}" / "results.json")
    config, names = Config.model_validate(plan.app.config), {item.text: name for name, item in plan.items.items()}
    passed = [item for item in run.items if item.proved and item.classification == "browser"]
    tests = {names[item.text]: as_test(item, config) for item in passed}
    outcomes: dict[str, list[str]] = {name: [] for name in tests}
    for bugs in plan.bugs_by_variant.values():
        if not (due := [name for name, test in tests.items() if not test.gaps and (name in bugs or not bugs)]):
            continue
        with scratch() as root, _mail_sink() as mail:
            checkout.create(plan, root / "app", old_bugs=bugs)
            checkout.add_dependencies(plan.app, root / "app")
            env = os.environ | checkout.environment(plan.app) | mail | {"PORT": str(port := free_port())}
            if reset := config.server.reset:
                env["RESET_COMMAND"] = f"cd {shlex.quote(str(root / 'app'))} && {reset}"
            source = as_file(run, [tests[name] for name in due], config, "javascript")
            (root / "tests").mkdir()
            with serving(plan.app, root / "app", env):
                (found,) = in_playwright_test(root / "tests", source, [f"http://127.0.0.1:{port}"], env)
        for name, outcome in zip(due, found, strict=True):
            outcomes[name].append(outcome)
    return [Outcome(f"{plan.name} {name}", tuple(test.gaps), *outcomes[name]) for name, test in tests.items()]


@contextmanager
def _mail_sink() -> Iterator[dict[str, str]]:
    """A run gives the app a mail server, without which the shop cannot take an order."""
    server = Controller(Sink(), hostname="127.0.0.1", port=free_port())
    server.start()
    try:
        yield {"EMAIL_HOST": server.hostname, "EMAIL_PORT": str(server.port)}
    finally:
        server.stop()


def print_outcomes(outcomes: list[Outcome]) -> None:
    for one in outcomes:
        if one.gaps:
            click.echo(f"not exported, {one.name}: {'; '.join(one.gaps)}")
        elif not one.is_right:
            click.echo(f"WRONG, {one.name}\n  healthy: {one.on_healthy[:500]}\n  with its bug: {one.with_bug[:200]}")
    right, named = sum(one.is_right for one in outcomes), sum(bool(one.gaps) for one in outcomes)
    click.echo(f"of {len(outcomes)} passed browser items, {right} gave both verdicts, and {named} name a step")
