"""Writes the generated files of docs/ from the code: `python -m scripts.reference`."""

from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import click
import yaml
from jinja2 import Environment, Template
from pydantic import BaseModel

from runner.checks.vocabulary import vocabulary
from runner.cli import cli
from runner.config import Config, Server, config_schema
from runner.docstrings import field_docstring
from runner.report.markdown import as_code
from runner.rules.phrasings import TABLES

ROOT = Path(__file__).parents[1]


def page() -> str:
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    options = [option for option in cli.commands["run"].params if isinstance(option, click.Option)]
    shared = {option.opts[-1].removeprefix("--") for option in options}
    return _template("configuration").render(
        commands=list(_commands(cli)),
        options=[_option(option) for option in options],
        inputs={name: spec["description"] for name, spec in action["inputs"].items() if name not in shared},
        outputs={name: spec["description"] for name, spec in action["outputs"].items()},
        keys=list(_keys(Config)),
    )


def checks_page() -> str:
    return _template("checks").render(vocabulary=vocabulary(without=["builds_on", "ref"]))


def wording_page() -> str:
    return _template("wording").render(tables=TABLES)


def _template(name: str) -> Template:
    source = (ROOT / f"scripts/{name}.md.j2").read_text()
    environment = Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters["code"] = as_code
    return environment.from_string(source)


def _commands(group: click.Group, prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from _commands(command, f"{name} ")
        else:
            arguments = command.collect_usage_pieces(click.Context(command))[1:]
            yield " ".join([prefix + name, *arguments]), command.help or ""


def _option(option: click.Option) -> tuple[str, str, str]:
    choices = ", ".join(f"`{choice}`" for choice in getattr(option.type, "choices", ()))
    default = f"`{option.default}`" if isinstance(option.default, str | int) and not option.is_flag else ""
    return ", ".join(f"`{name}`" for name in option.opts), default, f"{choices}{'. ' if choices else ''}{option.help}"


def _keys(section: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, str, str]]:
    for name, field in section.model_fields.items():
        description = field_docstring(section, name)
        if description and not (prefix.startswith("services") and name in Server.model_fields):
            default = f"`{field.default}`" if isinstance(field.default, str | int | float) else ""
            yield prefix + name, default, description
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, BaseModel) and name != "users":
                yield from _keys(
                    inner, f"{prefix}{name}{'.NAME' if name == 'services' else '[]' if description else ''}."
                )


if __name__ == "__main__":
    (ROOT / "docs/config.schema.json").write_text(config_schema())
    (ROOT / "docs/checks.md").write_text(checks_page())
    (ROOT / "docs/configuration.md").write_text(page())
    (ROOT / "docs/wording.md").write_text(wording_page())
