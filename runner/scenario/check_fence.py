"""A `check` fence: a Check as YAML, for what the wording of items cannot say exactly."""

from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from runner.checks.check import SCHEMA, Check
from runner.checks.source import Source
from runner.errors import RunnerError
from runner.rules.migration import migrate_check


class _Writer(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # YAML reads the other line breaks as a space or a newline, unless they are escaped.
        style = '"' if set(data) & set("\x85\u2028\u2029") else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style=style)


_Writer.add_representer(str, _Writer.represent_str)


class _Reader(yaml.SafeLoader):
    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError("aliases are not allowed")
        return super().compose_node(parent, index)


def write_check(check: Check) -> str:
    data = {"schema": SCHEMA} | _without_defaults(check)
    return yaml.dump(data, Dumper=_Writer, sort_keys=False, allow_unicode=True, width=10_000)


def read_check(text: str, file: str, line: int) -> Check:
    """`line` is that of the fence's opening."""
    try:
        data = yaml.load(text, _Reader)
        if not isinstance(data, dict) or (schema := data.pop("schema", None)) not in (1, SCHEMA):
            raise RunnerError(f"{file}, line {line}: this release reads `check` fences that begin `schema: {SCHEMA}`.")
        return migrate_check(Check.model_validate(data), schema)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = line + mark.line + 1 if mark else line
        raise RunnerError(f"{file}, line {where}: invalid YAML: {getattr(error, 'problem', error)}") from error
    except ValidationError as error:
        problem = error.errors()[0]
        raise RunnerError(f"{file}, line {line}: `{'.'.join(map(str, problem['loc']))}`: {problem['msg']}.") from error


def _without_defaults(value: Any) -> Any:
    """What tells the kinds of step or source apart stays, and comes first."""
    if isinstance(value, tuple):
        return [_without_defaults(entry) for entry in value]
    if isinstance(value, dict):
        return {key: _without_defaults(entry) for key, entry in value.items()}
    if not isinstance(value, BaseModel):
        return value
    tags = ("do", "of") if isinstance(value, Source) else ("do",)
    fields = sorted(type(value).model_fields.items(), key=lambda field: (field[0] not in tags, field[0] == "claim"))
    return {
        name: _without_defaults(getattr(value, name))
        for name, field in fields
        if name in tags or getattr(value, name) != field.get_default(call_default_factory=True)
    }
