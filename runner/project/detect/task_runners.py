"""The tasks of make, just, mise and Task, read from their files without running them."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from runner.project.detect.files import Tree, join, parent, relative, strings

MISE_FILES = ("mise.toml", ".mise.toml", "mise/config.toml", ".mise/config.toml", ".config/mise.toml")
FILES = {
    "mise": MISE_FILES,
    "just": ("justfile", "Justfile", ".justfile"),
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "task": tuple(f"{first}askfile{dist}.{end}" for dist in ("", ".dist") for end in ("yml", "yaml") for first in "Tt"),
}
RECIPE_RUNNERS = ("just", "task", "make")
"""They take a recipe's name as their first argument."""
_MISE_FOLDERS = ("mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks")
_MAKE_VARIABLE = re.compile(r"(?:export\s+|override\s+)?([\w.-]+)\s*(\?|:{0,2}|\+)=\s*(.*)")
_MAKE_RULE = re.compile(r"([^\s:=#][^:=#]*)::?(?!=)([^;#]*)(?:;(.*))?")
_JUST_VARIABLE = re.compile(r"(?:export\s+)?([\w-]+)\s*:=\s*[\"'](.*)[\"']")
_JUST_ALIAS = re.compile(r"alias\s+([\w-]+)\s*:=\s*([\w-]+)")
_JUST_RECIPE = re.compile(r"""@?([\w-]+)(?:"[^"]*"|'[^']*'|[^:"'])*:(?!=)([^#]*)""")
_LONGEST_LINE, _DEEPEST_INCLUDE = 20_000, 3
_TASK_CONDITIONS = ("status", "sources", "platforms", "if")


@dataclass
class Recipe:
    needs: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    is_conditional: bool = False
    """Task may leave it out, and succeed."""


def read_recipes(tree: Tree, program: str, path: str) -> dict[str, Recipe]:
    """The tasks that one file defines. The first is the one that runs if none is named."""
    if program == "mise":
        return _mise(tree, path)
    if program == "task":
        return _taskfile(tree, path)
    text = tree.read(path) or ""
    if program == "just":
        return _just(text)
    included = (name for line in re.findall(r"^-?include +(.*)", text, re.M) for name in line.split())
    return _make(f"{text}\n{tree.text(parent(path), *included)}")


def mise_folder(path: str) -> str:
    """The folder whose tasks and tools a mise file describes."""
    return parent(path.removesuffix(max((name for name in MISE_FILES if f"/{path}".endswith(f"/{name}")), key=len)))


def needed(recipes: dict[str, Recipe], names: Sequence[str]) -> list[str]:
    """These tasks, after all that they need."""
    order, waiting = [], list(reversed(names))
    while waiting:
        if (name := waiting.pop()) in recipes and name not in order:
            order.append(name)
            waiting += recipes[name].needs
    return order[::-1]


def scripts_of(recipes: dict[str, Recipe], names: list[str]) -> list[str]:
    return [line for name in needed(recipes, names) for line in recipes[name].lines if line]


def _logical_lines(text: str) -> list[str]:
    return [line[:_LONGEST_LINE].rstrip() for line in re.sub(r"\\\n\s*", " ", text).splitlines()]


def _make(text: str) -> dict[str, Recipe]:
    recipes: dict[str, Recipe] = {}
    variables = {"MAKE": "make", "CURDIR": "."}
    current: list[Recipe] = []
    for line in _logical_lines(text):
        if line.startswith("\t"):
            for recipe in current:
                recipe.lines.append(line.strip())
        elif line.startswith("define "):
            current = []
        elif found := _MAKE_VARIABLE.fullmatch(line):
            earlier = variables.get(found[1], "") if found[2] == "+" else ""
            variables[found[1]] = f"{earlier} {found[3].partition('#')[0]}".strip()
        elif found := _MAKE_RULE.match(line):
            current = [recipes.setdefault(name, Recipe()) for name in found[1].split() if not name.startswith(".")]
            for recipe in current:
                recipe.needs += found[2].split()
                recipe.lines += [found[3].strip()] if found[3] else []
    fill = _filler(r"(?<!\$)\$[({]([\w.-]+)[)}]", variables)
    for recipe in recipes.values():
        recipe.needs = fill(" ".join(recipe.needs)).split()
        recipe.lines = [_as_shell(fill(line).replace("$$", "$")) for line in recipe.lines]
    default = variables.get(".DEFAULT_GOAL", "")
    return {default: recipes[default]} | recipes if default in recipes else recipes


def _just(text: str) -> dict[str, Recipe]:
    recipes: dict[str, Recipe] = {}
    aliases, variables, current = {}, {}, Recipe()
    for line in _logical_lines(text):
        if line.startswith((" ", "\t")):
            current.lines.append(line.strip())
        elif found := _JUST_ALIAS.match(line):
            aliases[found[1]] = Recipe(needs=[found[2]])
        elif found := _JUST_VARIABLE.match(line):
            variables[found[1]] = found[2]
        elif found := _JUST_RECIPE.match(line):
            current = recipes[found[1]] = Recipe(needs=re.findall(r"[\w-]+", re.sub(r"\"[^\"]*\"", "", found[2])))
    fill = _filler(r"\{\{\s*([\w-]+)\s*\}\}", variables)
    for recipe in recipes.values():
        is_script = bool(recipe.lines) and recipe.lines[0].startswith("#!")
        recipe.lines = [fill("\n".join(recipe.lines))] if is_script else [_as_shell(fill(x)) for x in recipe.lines]
    return recipes | aliases


def _mise(tree: Tree, path: str) -> dict[str, Recipe]:
    recipes: dict[str, Recipe] = {}
    for tasks in (join(mise_folder(path), name) for name in _MISE_FOLDERS):
        for file in tree.under(tasks) if tree.first("", tasks) else ():
            name, recipe = relative(file, tasks).replace("/", ":"), Recipe(lines=[tree.read(file) or ""])
            recipes |= {name: recipe, re.sub(r"(?::_default)?(?:\.\w+)?$", "", name): recipe}
    for name, task in tree.table(path, "tasks").items():
        given = task if isinstance(task, dict) else {"run": task}
        needs = strings(given.get("depends")) + strings(given.get("depends_post"))
        lines = strings(given.get("run")) + [tree.text(mise_folder(path), file) for file in strings(given.get("file"))]
        recipes[name] = Recipe([need.partition(" ")[0] for need in needs], lines)
        recipes |= {alias: Recipe(needs=[name]) for alias in strings(given.get("alias"))}
    return recipes


def _taskfile(tree: Tree, path: str, prefix: str = "", folder: str = "", depth: int = 0) -> dict[str, Recipe]:
    """`folder` is where its commands run, from the folder of the outermost file."""
    recipes: dict[str, Recipe] = {}
    for name, task in tree.table(path, "tasks").items():
        given = task if isinstance(task, dict) else {"cmds": task}
        variables = tree.table(path, "vars") | tree.table(path, "tasks", name, "vars") | {"CLI_ARGS": ""}
        known = {key: str(value) for key, value in variables.items() if not isinstance(value, dict | list)}
        fill = _filler(r"\{\{ *\.(\w+) *\}\}", known)
        steps = [*_entries(given.get("deps"), "task"), *_entries(given.get("cmds") or given.get("cmd"), "cmd")]
        needs = [fill(need) for step in steps for need in strings(step.get("task"))]
        place = join(folder, "".join(strings(given.get("dir"))))
        move = f"cd {shlex.quote(place)} && " if place and "{{" not in place else ""
        recipes[prefix + name] = Recipe(
            [need[1:] if need.startswith(":") else prefix + need for need in needs],
            [
                move + fill(line).strip() + " || true" * bool(step.get("ignore_error") or given.get("ignore_error"))
                for step in steps
                for line in strings(step.get("cmd"))
            ],
            is_conditional=any(key in each for each in (given, *steps) for key in _TASK_CONDITIONS),
        )
        recipes |= {prefix + alias: Recipe(needs=[prefix + name]) for alias in strings(given.get("aliases"))}
    for name, include in tree.table(path, "includes").items() if depth < _DEEPEST_INCLUDE else ():
        given = include if isinstance(include, dict) else {"taskfile": include}
        target = join(parent(path), "".join(strings(given.get("taskfile"))))
        inner = prefix if given.get("flatten") else f"{prefix}{name}:"
        place = join(folder, "".join(strings(given.get("dir"))))
        recipes |= _taskfile(tree, tree.first(target, *FILES["task"]) or target, inner, place, depth + 1)
    return {"default": recipes["default"]} | recipes if "default" in recipes else recipes


def _entries(value: object, key: str) -> list[dict[str, object]]:
    """In a Taskfile, a string is short for a table with this one key."""
    return [each if isinstance(each, dict) else {key: each} for each in (value if isinstance(value, list) else [value])]


def _filler(reference: str, variables: dict[str, str]) -> Callable[[str], str]:
    """A variable that the file does not define comes from the environment."""

    def fill(text: str) -> str:
        for _ in range(4):
            text = re.sub(reference, lambda found: variables.get(found[1], f"$_{found[1]}"), text)[:_LONGEST_LINE]
        return re.sub(r"\$_(\w+)", r"${\1}", text)

    return fill


def _as_shell(line: str) -> str:
    """A leading `-` tells make and just to ignore the line's status."""
    command = line.lstrip("@+- \t")
    if command.startswith("#"):
        return ""
    return f"{command} || true" if "-" in line[: len(line) - len(command)] else command
