"""The action's entry point: turns its inputs into the command line of `pr-test-runner`."""

import os
import sys
from collections.abc import Mapping

from runner.__main__ import main as run_command
from runner.errors import RunnerError

CREDENTIALS = {"github-token": "GITHUB_TOKEN", "model-api-key": "PR_TEST_RUNNER_MODEL_API_KEY"}
FLAGS = ("compare-base", "dry-run", "allow-closed")
_EVERY_MODE = (
    *("working-directory", "repo", "config", "out", "timeout", "fail-on", "base-url", "dry-run"),
    *("model", "model-base-url", "max-model-tokens", "cache-dir"),
)
_TRUST = ("trusted-authors", "approve")
OPTIONS = {
    "plan": (*_EVERY_MODE, *_TRUST, "fix", "recheck", "pictures", "compare-base", "allow-closed"),
    "scenario": _EVERY_MODE,
    "list": _EVERY_MODE,
    "report": (*_EVERY_MODE, "pr-number", "expect"),
    "change": (*_EVERY_MODE, *_TRUST, "fix", "allow-closed", "pr-number"),
    "propose": (*_EVERY_MODE, *_TRUST),
}
COMMANDS = {
    "plan": (["run"], "pr-number"),
    "scenario": (["scenario", "run"], "scenario"),
    "list": (["scenario", "list"], "scenario"),
    "report": (["report"], "results"),
    "change": (["change", "run"], "change"),
    "propose": (["propose"], "pr-number"),
}
"""Each mode's command, and the input whose lines are its arguments."""


def read_inputs(environ: Mapping[str, str]) -> dict[str, str]:
    given = {name: value.strip() for name, value in environ.items() if name.startswith("INPUT_")}
    return {name.removeprefix("INPUT_").lower(): value for name, value in given.items() if value}


def command_line(inputs: Mapping[str, str]) -> list[str]:
    implied = [name for name in ("scenario", "change") if name in inputs] or ["plan"]
    if len(implied) > 1 and "mode" not in inputs:
        raise RunnerError("The inputs `scenario` and `change` cannot both be run by one step. Use a step for each.")
    mode = inputs.get("mode", implied[0])
    if mode not in COMMANDS:
        raise RunnerError(f"The input `mode` must be one of {', '.join(COMMANDS)}, not {mode!r}.")
    command, source = COMMANDS[mode]
    arguments = [line.strip() for line in inputs.get(source, "").splitlines() if line.strip()]
    if not arguments and source != "pr-number":
        raise RunnerError(f"`mode: {mode}` needs the input `{source}`.")
    options = [option for name in OPTIONS[mode] if name in inputs for option in _option(name, inputs[name])]
    return [*command, *options, "--", *arguments]


def _option(name: str, value: str) -> list[str]:
    if name not in FLAGS:
        return [f"--{'pr' if name == 'pr-number' else name}={value}"]
    if value.lower() not in ("true", "false"):
        raise RunnerError(f"The input `{name}` must be true or false, not {value!r}.")
    return [f"--{name}"] if value.lower() == "true" else []


def main() -> None:
    inputs = read_inputs(os.environ)
    os.environ.update({variable: inputs[name] for name, variable in CREDENTIALS.items() if name in inputs})
    try:
        # Actions passes no arguments. They come from `docker run IMAGE run --plan plan.md`.
        argv = sys.argv[1:] or command_line(inputs)
    except RunnerError as error:
        print(f"::error::{error}".replace("%", "%25"))
        sys.exit(3)
    run_command(argv)


if __name__ == "__main__":
    main()
