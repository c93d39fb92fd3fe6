import subprocess
import sys
from pathlib import Path

import click
import pytest
import yaml

import entrypoint
from runner.cli import cli
from runner.errors import RunnerError
from tests.support.job import plan

PROJECT = Path(__file__).parents[2]
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())


def command_for(mode):
    command = cli
    for name in entrypoint.COMMANDS[mode][0]:
        command = command.commands[name]
    return command


def options_of(command):
    return {name[2:] for parameter in command.params for name in parameter.opts if name.startswith("--")}


def test_every_option_of_run_is_an_input():
    assert options_of(command_for("plan")) - {"plan"} == set(entrypoint.OPTIONS["plan"])


def test_every_input_is_used():
    used = {name for names in entrypoint.OPTIONS.values() for name in names}
    used |= {source for _, source in entrypoint.COMMANDS.values()}
    assert set(ACTION["inputs"]) == used | {"mode", *entrypoint.CREDENTIALS}


@pytest.mark.parametrize("mode", entrypoint.COMMANDS)
def test_each_mode_accepts_all_inputs_at_once(mode):
    inputs = dict.fromkeys(ACTION["inputs"], "1") | dict.fromkeys(entrypoint.FLAGS, "true")
    inputs |= {
        "mode": mode,
        "working-directory": ".",
        "fix": "off",
        "pictures": "comment",
        "recheck": "own",
        "fail-on": "never",
    }
    arguments = entrypoint.command_line(inputs)[len(entrypoint.COMMANDS[mode][0]) :]
    command = command_for(mode)
    context = click.Context(command)
    command.parse_args(context, arguments)
    assert context.params["dry_run"] and context.params["fail_on"] == "never"


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ({"FIX": "", "DRY-RUN": "false"}, ["run", "--"]),
        ({"PR-NUMBER": " #12\n", "COMPARE-BASE": "True"}, ["run", "--compare-base", "--", "#12"]),
        ({"PR-NUMBER": "--plan=x"}, ["run", "--", "--plan=x"]),
        ({"SCENARIO": "log in.md\r\n\r\n b.md"}, ["scenario", "run", "--", "log in.md", "b.md"]),
        ({"MODE": "list", "SCENARIO": "scenarios"}, ["scenario", "list", "--", "scenarios"]),
        ({"CHANGE": "add-cart", "PR-NUMBER": "7"}, ["change", "run", "--pr=7", "--", "add-cart"]),
        ({"MODE": "report", "RESULTS": "legs", "EXPECT": "{}"}, ["report", "--expect={}", "--", "legs"]),
    ],
)
def test_inputs_become_a_command_line(inputs, expected):
    environ = {f"INPUT_{name}": value for name, value in inputs.items()}
    assert entrypoint.command_line(entrypoint.read_inputs(environ)) == expected


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({"mode": "plans"}, "one of plan, scenario"),
        ({"dry-run": "yes"}, "true or false"),
        ({"mode": "report"}, "needs the input `results`"),
        ({"scenario": "a.md", "change": "add-cart"}, "cannot both"),
    ],
)
def test_a_wrong_input_is_named(inputs, said):
    with pytest.raises(RunnerError, match=said):
        entrypoint.command_line(inputs)


def test_the_entry_point_runs_a_plan_and_sets_only_declared_outputs(job):
    job.open(plan("`./check.sh` passes"), {"check.sh": "#!/bin/sh\n"})
    job.env["INPUT_GITHUB-TOKEN"] = job.env.pop("GITHUB_TOKEN")
    subprocess.run([sys.executable, "-I", PROJECT / "entrypoint.py"], cwd=job.dir, env=job.env, check=True)
    assert "[x]" in job.github.body
    assert job.outputs["passed"] == "1" and set(job.outputs) <= set(ACTION["outputs"])
