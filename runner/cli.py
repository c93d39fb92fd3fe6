"""The command: reads the environment, builds the settings, and is the one error boundary.

Flows are imported by the command that needs them, so that starting costs only what is used.
"""

import asyncio
import logging
import os
import signal
import sys
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, Literal, NoReturn

import click

from runner import options
from runner.commands.job import Job
from runner.errors import EnvironmentFault, RunnerError
from runner.report.actions import Actions
from runner.report.console import Console
from runner.system.isolation import isolated
from runner.system.processes import Processes
from runner.system.redaction import Redactor

COULD_NOT_WORK = 3
PATH = click.Path(path_type=Path)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="pr-test-runner")
def cli() -> None:
    """Runs the test plan of a pull request, and ticks only what it proved."""


@cli.command()
@click.argument("pr", required=False)
@click.option("--plan", type=PATH, help="Run the plan in this Markdown file against the working tree, without GitHub.")
@options.add(*options.ALL)
def run(pr: str | None, plan: Path | None, **given: Any) -> int:
    """Run a PR's test plan. PR is a number or a URL; by default, the event's or the current branch's."""
    from runner.commands import plan as flow

    _refuse_both(pr, plan)
    return _perform(lambda job: flow.run_file(job, plan) if plan else flow.run_pull(job, pr), given)


@cli.command()
@click.argument("pr", required=False)
@click.option("--plan", type=PATH, help="Read the plan in this Markdown file.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@options.add(*options.COMMON)
def explain(pr: str | None, plan: Path | None, as_json: bool, **given: Any) -> int:
    """Show how rules read each item. Runs nothing and calls no model."""
    from runner.commands import plan as flow

    _refuse_both(pr, plan)
    return _perform(lambda job: flow.explain(job, pr, plan, as_json), given, stdout_is_data=as_json)


@cli.command()
@click.argument("pr", required=False)
@click.option("--base", metavar="REF", help="What a local branch is compared with. Default: the default branch.")
@options.add(*options.COMMON, *options.TRUST)
def propose(pr: str | None, base: str | None, **given: Any) -> int:
    """Draft plan items for a PR, the event's PR, or else the local branch. Ticks and edits nothing."""
    from runner.commands import propose as flow

    if pr and base:
        raise click.UsageError("Pass a PR or --base, not both.")
    return _perform(lambda job: flow.propose(job, pr, base), given, stdout_is_data=True)


@cli.group()
def scenario() -> None:
    """Run or list Markdown scenario files."""


@scenario.command("run")
@click.argument("files", nargs=-1, required=True, type=PATH)
@click.option("--run-id", help="The name of the evidence folder.")
@options.add(*options.COMMON)
def scenario_run(files: tuple[Path, ...], run_id: str | None, **given: Any) -> int:
    """Run scenario files, and write their evidence."""
    from runner.commands import scenario as flow

    given["out"] = given["out"] or Path(".wicked-testing/evidence")
    return _perform(lambda job: flow.run(job, files, run_id), given)


@scenario.command("list")
@click.argument("paths", nargs=-1, required=True, type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@options.add(*options.COMMON)
def scenario_list(paths: tuple[Path, ...], as_json: bool, **given: Any) -> int:
    """Find and parse scenario files. Runs nothing."""
    from runner.commands import scenario as flow

    return _perform(lambda job: flow.list_files(job, paths, as_json), given, stdout_is_data=as_json)


@cli.command()
@click.argument("folders", nargs=-1, required=True, type=PATH)
@click.option("--pr", help="The PR to publish to; by default, the event's.")
@click.option("--expect", metavar="MATRIX", help="The `matrix` output of the listing. A missing leg fails.")
@options.add(*options.COMMON)
def report(folders: tuple[Path, ...], pr: str | None, expect: str | None, **given: Any) -> int:
    """Merge the result folders of other jobs, and publish them once."""
    from runner.commands import merge as flow

    return _perform(lambda job: flow.report(job, folders, pr, expect), given)


@cli.group()
def change() -> None:
    """Run the tests of an OpenSpec change, or apply their results."""


@change.command("run")
@click.argument("name")
@click.option("--pr", help="The PR to publish to; by default, the event's.")
@options.add(*options.ALL)
def change_run(name: str, pr: str | None, **given: Any) -> int:
    """Run a change's tests, and update its task tree and lessons."""
    from runner.commands import change as flow

    return _perform(lambda job: flow.run(job, name, pr), given)


@change.command("apply")
@click.argument("name")
@click.option("--successes", default="", help="The cases that passed, such as 1.1,1.2.")
@click.option("--failures", default="", help="The cases that failed.")
@click.option("--fail-steps", default="", help="The step at which each of them failed, in the same order.")
@click.option("--json", "as_json", is_flag=True, help="Print the errors as JSON.")
@options.add(*options.COMMON)
def change_apply(name: str, successes: str, failures: str, fail_steps: str, as_json: bool, **given: Any) -> int:
    """Mark results in a change's test_tasks.md."""
    from runner.commands import change as flow

    return _perform(
        lambda job: flow.apply(job, name, successes, failures, fail_steps, as_json), given, stdout_is_data=as_json
    )


@cli.command()
@click.argument("folder", type=PATH)
@click.option("--playwright", is_flag=True, help="Print a test file for Playwright's own test runners.")
@click.option(
    "--language",
    type=click.Choice(["javascript", "python"]),
    help="For `@playwright/test` or pytest-playwright. Default: the project's language.",
)
@options.add(*options.COMMON)
def export(folder: Path, playwright: bool, language: Literal["javascript", "python"] | None, **given: Any) -> int:
    """Print the passed items of a run as a scenario file, or as a Playwright test file."""
    from runner.commands import export as flow

    if language and not playwright:
        raise click.UsageError("--language needs --playwright.")
    return _perform(
        lambda job: flow.export(job, folder, playwright=playwright, language=language), given, stdout_is_data=True
    )


@cli.command()
@options.add(*options.COMMON)
def doctor(**given: Any) -> int:
    """Set up, start and open the app, sign in, and print the config that was worked out."""
    from runner.commands import doctor as flow

    return _perform(flow.doctor, given)


@cli.command()
@click.option(
    "--trusted-authors",
    metavar="NAMES",
    help="Coding agents whose PRs may run: `claude`, `codex`, `copilot`, `cursor`, `devin`, `jules`, or any login.",
)
@click.option("--agent-guide", is_flag=True, help="Add a section on writing test plans to AGENTS.md or CLAUDE.md.")
@options.add(*options.COMMON, options.PICTURES)
def init(agent_guide: bool, **given: Any) -> int:
    """Write a workflow and a config for this repository. Overwrites nothing."""
    from runner.commands import init as flow

    return _perform(lambda job: flow.init(job, agent_guide), given)


def main(argv: list[str] | None = None) -> NoReturn:
    try:
        status = cli.main(argv, prog_name="pr-test-runner", standalone_mode=False)
    except click.ClickException as error:
        _console(os.environ.copy(), stdout_is_data=True).print(f"Error: {error.format_message()} See --help.")
        status = COULD_NOT_WORK
    except click.Abort:
        status = COULD_NOT_WORK
    sys.exit(status)


def _refuse_both(pr: str | None, plan: Path | None) -> None:
    if pr and plan:
        raise click.UsageError("Pass a PR or --plan, not both.")


def _console(environ: dict[str, str], *, stdout_is_data: bool) -> Console:
    redactor = Redactor()
    redactor.add_environment(environ)
    return Console(redactor, in_actions=environ.get("GITHUB_ACTIONS") == "true", stdout_is_data=stdout_is_data)


def _perform(flow: Callable[[Job], Awaitable[int]], given: dict[str, Any], *, stdout_is_data: bool = False) -> int:
    environ = os.environ.copy()
    console = _console(environ, stdout_is_data=stdout_is_data)
    logger = logging.getLogger("runner")
    logger.handlers, logger.propagate = [console], False
    logger.setLevel(logging.INFO)
    try:
        settings = options.settings_from(given, environ)
        console.redactor.add(settings.model_api_key)
        for url in (settings.base_url, settings.model_base_url):
            console.redactor.add_credentials_in(url)
        uploads = [settings.working_directory / folder for folder in (settings.out, settings.cache_dir) if folder]
        with isolated(environ, uploads) as account, Processes(environ, console.redactor, account) as processes:
            return asyncio.run(
                _cancellable(flow(Job(settings, environ, processes, console, Actions(environ, console))))
            )
    except (RunnerError, EnvironmentFault) as error:
        message = str(error)
    except asyncio.CancelledError:
        message = "The run was cancelled before it had anything to report."
    except Exception:
        # Python's own traceback would skip the redactor, and its status 1 would read as a failed item.
        message = f"This is a bug in pr-test-runner. Please report it.\n{traceback.format_exc()}"
    stream_is_shared = console.in_actions and not stdout_is_data
    Console(console.redactor, in_actions=console.in_actions, stdout_is_data=not stream_is_shared).print(message)
    console.command("error", message.partition("\n")[0], title="pr-test-runner")
    return COULD_NOT_WORK


async def _cancellable(work: Awaitable[int]) -> int:
    """The first signal cancels the flow, which then publishes what it knows. Later ones must not interrupt that."""
    task = asyncio.current_task()
    assert task
    signalled = False

    def cancel_once() -> None:
        nonlocal signalled
        if not signalled:
            signalled = task.cancel()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, cancel_once)
    return await work
