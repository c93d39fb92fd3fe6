"""The options that commands share, which are also the action's inputs."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

from runner.errors import RunnerError
from runner.settings import DEFAULT_MODEL, Settings

F = TypeVar("F", bound=Callable[..., Any])
Decorator = Callable[[Any], Any]
_PATH = click.Path(path_type=Path)

COMMON: tuple[Decorator, ...] = (
    click.option(
        "-C",
        "--working-directory",
        type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
        default=".",
        help="The project's folder. Other paths are relative to it.",
    ),
    click.option("--repo", metavar="OWNER/NAME", help="Default: `GITHUB_REPOSITORY`, else the `origin` remote."),
    click.option("--config", type=_PATH, help="Default: `.github/pr-test-runner.yml`, if it exists."),
    click.option(
        "--out",
        type=_PATH,
        help="Where results and evidence go. Default: `pr-test-results`; for scenarios, `.wicked-testing/evidence`.",
    ),
    click.option("--dry-run", is_flag=True, help="Write nothing to GitHub, and commit nothing."),
    click.option(
        "--fail-on",
        type=click.Choice(["fail", "unproven", "never"]),
        default="fail",
        help="What fails the job. `unproven` adds skips other than manual ones.",
    ),
    click.option(
        "--base-url", metavar="URL", help="Test an app that already runs there. Nothing is started or killed."
    ),
    click.option("--timeout", type=click.FloatRange(0, min_open=True), default=900, help="Seconds for the whole run."),
    click.option(
        "--model",
        metavar="PROVIDER:NAME",
        help=f"`anthropic:NAME`, `openai:NAME` or `openai-chat:NAME`. With only a key: `{DEFAULT_MODEL}`.",
    ),
    click.option("--model-base-url", metavar="URL", help="The model server's address."),
    click.option("--max-model-tokens", type=click.IntRange(1), help="A cap on the model's tokens for the whole run."),
    click.option("--cache-dir", type=_PATH, help="Keeps model-planned checks, so that later runs make no call."),
)

TRUST: tuple[Decorator, ...] = (
    click.option("--trusted-authors", metavar="LOGINS", help="Authors whose plans run without write permission."),
    click.option("--approve", metavar="DIGEST", help="Run the plan and commit that a refusal printed this digest for."),
)

PICTURES = click.option(
    "--pictures",
    type=click.Choice(["report", "comment", "failures"]),
    default="report",
    help="Pictures of pages go in the `report`. `comment` also stores them in the repository, where all its readers "
    "see them. `failures` takes none of items that pass.",
)

ALL: tuple[Decorator, ...] = (
    *COMMON,
    PICTURES,
    click.option(
        "--fix",
        type=click.Choice(["push", "suggest", "off"]),
        default="push",
        help="Push verified fixes, only show them, or attempt none.",
    ),
    click.option(
        "--recheck",
        type=click.Choice(["none", "own", "all"]),
        default="none",
        help="Also run ticked items: those that the runner ticked at an earlier commit, or all.",
    ),
    click.option("--compare-base", is_flag=True, help="Also run decided items on the merge base."),
    click.option("--allow-closed", is_flag=True, help="Run a closed or merged PR, without fixes."),
    *TRUST,
)


def add(*decorators: Decorator) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def settings_from(given: Mapping[str, Any], environ: Mapping[str, str]) -> Settings:
    values = {name: value for name, value in given.items() if value not in (None, "")}
    values["trusted_authors"] = tuple(re.findall(r"[^\s,@]+", values.get("trusted_authors", "")))
    if key := environ.get("PR_TEST_RUNNER_MODEL_API_KEY", "").strip():
        values = {"model": DEFAULT_MODEL, "model_api_key": key} | values
    if "cache_dir" in values:
        values["cache_dir"] = values["working_directory"] / values["cache_dir"].expanduser()
    _require(values, "repo", r"[\w.-]+/[\w.-]+", "OWNER/NAME")
    _require(values, "model", r"(anthropic|openai|openai-chat):.+", "anthropic:NAME, openai:NAME or openai-chat:NAME")
    for name in ("base_url", "model_base_url"):
        _require(values, name, r"https?://[^\s/]\S*", "a URL that begins with http:// or https://")
    if "model_base_url" in values and "model" not in values:
        raise RunnerError("--model-base-url needs --model, such as openai-chat:NAME.")
    return Settings(**values, in_actions=environ.get("GITHUB_ACTIONS") == "true")


def _require(values: Mapping[str, Any], name: str, pattern: str, expected: str) -> None:
    if name in values and not re.fullmatch(pattern, values[name]):
        raise RunnerError(f"--{name.replace('_', '-')} should be {expected}, not {values[name]!r}.")
