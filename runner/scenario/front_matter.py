"""The YAML at the top of a scenario file. Keys that the runner has no use for are ignored."""

import re
from typing import Any

import yaml

from runner.errors import RunnerError
from runner.scenario.document import DEFAULT_TIMEOUT, Header

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600}
_MAX_CHARACTERS = 100_000


def split_front_matter(lines: list[str], file: str) -> tuple[Header | None, list[str]]:
    """The header, and the lines with those of the header left blank, so that line numbers hold."""
    start = next((n for n, line in enumerate(lines) if line.strip()), None)
    if start is None or lines[start].strip() != "---":
        return None, lines
    end = next((n for n in range(start + 1, len(lines)) if re.fullmatch(r" ?(---|\.\.\.)\s*", lines[n])), None)
    if end is None:
        raise RunnerError(f"{file}, line {start + 1}: the front matter is never closed. End it with a line `---`.")
    text = "\n" * (start + 1) + "\n".join(line.rstrip().replace("\u00a0", " ") for line in lines[start + 1 : end])
    # PyYAML takes the `?` of `env: [NAME?]` for the start of a key.
    text = re.sub(r"(?<=[\[,]) *(\w+\?)(?= *[,\]])", r" '\1'", text)
    return _Reader(text, file).header(), [""] * (end + 1) + lines[end + 1 :]


class _Reader:
    """Works on YAML's nodes, which know their lines, and in which `name: 1.10` or `[true]` is still text."""

    def __init__(self, text: str, file: str) -> None:
        self._file = file
        if len(text) > _MAX_CHARACTERS:
            raise RunnerError(f"{file}: the front matter is longer than {_MAX_CHARACTERS:,} characters.")
        try:
            self._keys = self._mapping(yaml.compose(text, yaml.SafeLoader), "the front matter")
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            where = f"{file}, line {mark.line + 1}" if mark else file
            raise RunnerError(f"{where}: invalid YAML: {getattr(error, 'problem', error)}") from error

    def header(self) -> Header:
        tools = self._keys.get("tools")
        kinds = self._mapping(tools, "`tools`") if isinstance(tools, yaml.MappingNode) else {"required": tools}
        return Header(
            name=self._text("name"),
            description=self._text("description"),
            category=self._text("category"),
            required=self._names(kinds.get("required"), "tools.required"),
            optional=self._names(kinds.get("optional"), "tools.optional"),
            env=tuple(name for name in self._names(self._keys.get("env"), "env") if not name.endswith("?")),
            timeout=self._timeout(),
            manual=self._text("execution").lower() == "manual",
        )

    def _mapping(self, node: Any, what: str) -> dict[str, Any]:
        if node is None:
            return {}
        if not isinstance(node, yaml.MappingNode):
            raise self._error(node, f"{what} should hold `key: value` lines")
        return {str(key.value).lower(): value for key, value in node.value if not value.tag.endswith(":null")}

    def _text(self, key: str) -> str:
        node = self._keys.get(key)
        return " ".join(node.value.split()) if isinstance(node, yaml.ScalarNode) else ""

    def _names(self, node: Any, key: str) -> tuple[str, ...]:
        if node is None:
            return ()
        entries = node.value if isinstance(node, yaml.SequenceNode) else [node]
        if not all(isinstance(entry, yaml.ScalarNode) for entry in entries):
            raise self._error(node, f"`{key}` should be a list of names")
        return tuple(name.strip() for entry in entries for name in entry.value.split(",") if name.strip())

    def _timeout(self) -> float:
        if "timeout" not in self._keys:
            return DEFAULT_TIMEOUT
        given = re.fullmatch(
            r"(\d{1,9}(?:\.\d+)?) ?(?:(s)(?:ec|econds?)?|(m)(?:in|inutes?)?|(h))?", self._text("timeout")
        )
        if not given or not float(given[1]):
            raise self._error(self._keys["timeout"], "`timeout` should be a positive number of seconds")
        return float(given[1]) * _SECONDS[given[2] or given[3] or given[4] or ""]

    def _error(self, node: yaml.Node, problem: str) -> RunnerError:
        return RunnerError(f"{self._file}, line {node.start_mark.line + 1}: {problem}.")
