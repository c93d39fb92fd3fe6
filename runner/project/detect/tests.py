"""Commands that run chosen test files, or one named test, with the runner that the project uses."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import groupby

from runner.checks.actions import Run
from runner.project.detect.definitions import definition, files_called, language_of_test, locate, test_source
from runner.project.detect.files import Tree, join, parent, relative
from runner.project.detect.node import package_at
from runner.project.detect.programs import MANIFESTS
from runner.project.detect.python import python_at
from runner.project.detect.tasks import combined, java_tool

# How each runner is called, and its option that selects tests by a pattern.
_NODE_RUNNERS = {
    "playwright": ("playwright test", "-g"),
    "vitest": ("vitest run", "-t"),
    "react-scripts": ("react-scripts test --watchAll=false", "-t"),
    "jest": ("jest", "-t"),
    "mocha": ("mocha", "-g"),
    "bun": ("bun test", "-t"),
    "node": ("node --test", "--test-name-pattern"),
    "tsx": ("tsx --test", "--test-name-pattern"),
}
_IMPORTS = {"@playwright/test": "playwright", "vitest": "vitest", "bun:test": "bun", "node:test": "node"}


@dataclass(frozen=True)
class _Selection:
    tree: Tree
    folder: str
    files: list[str]
    """The test files, relative to the root."""
    paths: list[str]
    """What was asked for, files or folders, relative to `folder`."""
    name: str


def tests_in(tree: Tree, paths: Sequence[str]) -> Run | None:
    found = []
    for path in (each for given in paths for each in _expanded(tree, given)):
        matches = [tree.first("", path) or ""] if tree.first("", path) else tree.find(path) or files_called(tree, path)
        files = (
            [(matches[0], file) for file in tree.under(matches[0]) if language_of_test(file)]
            if len(matches) == 1
            else []
        )
        if not files:
            return None
        found += files
    return _run(tree, found, "")


def _expanded(tree: Tree, path: str) -> list[str]:
    """What a shell would make of braces and stars. A pattern that matches nothing stays, and is not found."""
    if braces := re.fullmatch(r"([^{}]*)\{([^{}]*)\}([^{}]*)", path):
        return [each for part in braces[2].split(",") for each in _expanded(tree, f"{braces[1]}{part}{braces[3]}")]
    path = re.sub(r"/(?:\*\*?|\.\.\.)$", "", path)
    files = (file for file in tree.files if "*" in path and language_of_test(file))
    return [file for file in files if fnmatchcase(f"/{file}", f"*/{path.replace('**/', '*')}")] or [path]


def test_named(tree: Tree, name: str) -> Run | None:
    """`name` may be qualified: `tests/test_a.py::TestB::test_c`, `TestB.test_c`, `BTest#c` or `parser::tests::c`.

    The name of a function may end in `*`.
    """
    files, scopes, bare, case = locate(tree, name)
    if files and all(language_of_test(file) == "python" for file in files):
        return _python_nodes(tree, files, scopes, bare, case)
    if case and "Run(" not in test_source(tree, name).partition(f"{bare}(")[2]:
        return None  # Go passes a test that has no subtests, whichever one is asked for.
    return _run(tree, [(file, file) for file in files], bare + case)


def _home(tree: Tree, file: str) -> tuple[str, str]:
    language = language_of_test(file)
    manifests = ("mix.exs",) if language == "elixir" else MANIFESTS.get(language, ())
    return language, parent(tree.nearest(parent(file), *manifests) or "")


def _run(tree: Tree, found: list[tuple[str, str]], name: str) -> Run | None:
    """`found` pairs each test file with the path under which it was asked for."""
    parts = []
    for (language, folder), group in groupby(
        sorted(found, key=lambda f: _home(tree, f[1])), lambda f: _home(tree, f[1])
    ):
        asked, files = zip(*group, strict=True)
        paths = dict.fromkeys("." if (to := relative(path, folder)).startswith("..") else to for path in asked)
        command = _COMMANDS[language](_Selection(tree, folder, list(files), list(paths), name))
        if command is None:
            return None
        parts.append(Run(command=command, folder=folder))
    return combined(parts)


def _python(chosen: _Selection) -> str:
    runner = python_at(chosen.tree, chosen.folder).test_runner
    if runner == "pytest":
        return f"python3 -m pytest {shlex.join(chosen.paths)}"
    files = [relative(file, chosen.folder) for file in chosen.files]
    return _unittest(runner, [_module(file) for file in files])


def _python_nodes(tree: Tree, files: list[str], scopes: list[str], name: str, case: str) -> Run | None:
    """Selects by exact id: `-k` would let a longer name stand in for a test that is skipped."""
    parts = []
    for file in files:
        project = python_at(tree, parent(file))
        path = relative(file, project.folder)
        classes = {scope for scope in scopes if scope[:1].isupper()}
        nodes = [node for node in _nodes(tree.read(file) or "", name) if classes <= set(node)]
        if project.test_runner == "pytest":
            command = "python3 -m pytest " + shlex.join("::".join([path, *node]) + case for node in nodes)
        else:
            command = _unittest(project.test_runner, [".".join([_module(path), *node]) for node in nodes])
        parts += [Run(command=command, folder=project.folder)] if nodes else []
    return combined(parts)


def _nodes(source: str, name: str) -> Iterator[list[str]]:
    """Each definition of the name, after the classes that enclose it."""
    around: list[tuple[int, str]] = []
    for found in re.finditer(r"^([ \t]*)(?:(?:async )?def|class) (\w+)", source, re.M):
        around = [*(outer for outer in around if outer[0] < len(found[1])), (len(found[1]), found[2])]
        if fnmatchcase(found[2], name):
            yield [part for _, part in around]


def _module(path: str) -> str:
    return path.removesuffix(".py").replace("/", ".")


def _unittest(runner: str | None, labels: list[str]) -> str:
    return f"python3 {'manage.py test' if runner == 'django' else '-m unittest'} {shlex.join(labels)}"


def _node(chosen: _Selection) -> str | None:
    package = package_at(chosen.tree, chosen.folder)
    text = "\n".join(chosen.tree.read(file) or "" for file in chosen.files)
    script = package.scripts.get("test", "") if package else ""
    programs = package.programs if package else set()
    candidates = [
        *(runner for module, runner in _IMPORTS.items() if re.search(rf"""["']{module}["']""", text)),
        *(runner for runner in _NODE_RUNNERS if re.search(rf"(?<![\w-]){runner}\b", script) and runner != "node"),
        *(runner for runner in ("vitest", "react-scripts", "jest", "mocha") if runner in programs),
    ]
    if not candidates:
        return None
    runner = "tsx" if candidates[0] == "node" and "tsx" in programs else candidates[0]
    command, option = _NODE_RUNNERS[runner]
    paths = [relative(file, chosen.folder) for file in chosen.files] if "--test" in command else chosen.paths
    if runner in ("jest", "playwright"):  # they take patterns, and routes have folders such as `[id]`
        paths = [re.sub(r"[\[\]()+$]", r"\\\g<0>", path) for path in paths]
    selection = [option, re.sub(r"[.*+?^${}()|\[\]\\]", r"\\\g<0>", chosen.name)] if chosen.name else []
    arguments = shlex.join([*selection, *paths])
    if package is None or runner in ("node", "bun"):
        return f"{command} {arguments}"
    if _takes_files(script, runner):
        return f"{package.run('test')} {'-- ' if package.manager == 'npm' else ''}{arguments}"
    return package.execute(f"{command} {arguments}")


def _takes_files(script: str, runner: str) -> bool:
    """Whether the test script is the runner with settings that matter, and with no files of its own."""
    words = script.split()
    if runner not in words or runner == "vitest" or re.search(r"[&|;*]|--watch|--coverage", script):
        return False
    arguments = words[words.index(runner) + 1 :]
    return len(words) > 1 and all(
        word.startswith("-") or before.startswith("-")
        for before, word in zip(["", *arguments], arguments, strict=False)
    )


def _go(chosen: _Selection) -> str | None:
    packages = sorted({f"./{relative(parent(file), chosen.folder)}".removesuffix("/.") for file in chosen.files})
    name, *subtests = chosen.name.replace("*", ".*").split("/")
    text, names = chosen.tree.text("", *chosen.files), [name] if name else []
    if name and (found := definition(text, "go", chosen.name.partition("/")[0])) and found["suite"]:
        names, subtests = _go_suites(chosen, found["suite"]), [name, *subtests]
    elif not name and any(path.endswith(".go") for path in chosen.paths):
        names = re.findall(r"^func (Test\w*)\(", text, re.M)
    elif not name:
        return shlex.join(["go", "test", "-v", *packages])
    pattern = "/".join([f"^({'|'.join(names)})$", *(f"^{subtest}$" for subtest in subtests)])
    return shlex.join(["go", "test", "-v", "-run", pattern, *packages]) if names else None


def _go_suites(chosen: _Selection, suite: str) -> list[str]:
    """A suite's methods run as subtests of the functions that make one."""
    files = [file for file in chosen.tree.under(parent(chosen.files[0])) if file.endswith("_test.go")]
    text = chosen.tree.text("", *(file for file in files if parent(file) == parent(chosen.files[0])))
    return [
        name for name, body in re.findall(r"(?ms)^func (Test\w*)\((.*?)^}", text) if re.search(rf"\b{suite}\b", body)
    ]


def _rust(chosen: _Selection) -> str | None:
    commands, name = [], chosen.name.removesuffix("*")
    for file in chosen.files:
        if not re.search(r"#\[[\w:]*test\b", chosen.tree.read(file) or ""):
            continue
        top, *modules = relative(file, chosen.folder).removesuffix(".rs").split("/")
        modules = [module for module in modules if module not in ("mod", "lib", "main")]
        if top == "tests" and modules:
            target = _rust_target(chosen, modules[0])
            is_a_module = target != modules[0] or len(modules) > 1
            wanted = name or (f"{modules[-1]}::" if is_a_module and file in _asked(chosen) else "")
            commands.append(shlex.join(["cargo", "test", "--test", target, *([wanted] if wanted else [])]))
        else:
            wanted = name or "".join(f"{module}::" for module in modules)
            commands.append(shlex.join(["cargo", "test", *([wanted] if wanted else [])]))
    return " && ".join(dict.fromkeys(commands)) or None


def _asked(chosen: _Selection) -> list[str]:
    return [join(chosen.folder, path) for path in chosen.paths]


def _rust_target(chosen: _Selection, name: str) -> str:
    """A folder with a `mod.rs` is no target of its own, but a module of the one that declares it."""
    tree, tests = chosen.tree, join(chosen.folder, "tests")
    if not tree.first(tests, f"{name}/mod.rs"):
        return name
    targets = (file for file in tree.under(tests) if parent(file) == tests and file.endswith(".rs"))
    declaring = next((file for file in targets if f"mod {name};" in (tree.read(file) or "")), name)
    return declaring.rpartition("/")[2].removesuffix(".rs")


def _elixir(chosen: _Selection) -> str | None:
    """ExUnit selects a test by its line."""
    if not chosen.name:
        return shlex.join(["mix", "test", *chosen.paths])
    texts = {relative(file, chosen.folder): chosen.tree.read(file) or "" for file in chosen.files}
    found = {path: definition(text, "elixir", chosen.name) for path, text in texts.items()}
    lines = {path: texts[path].count("\n", 0, at.end()) + 1 for path, at in found.items() if at}
    return shlex.join(["mix", "test", *(f"{path}:{line}" for path, line in lines.items())])


def _ruby(chosen: _Selection) -> str | None:
    if all(file.endswith("_spec.rb") for file in chosen.files):
        return shlex.join(["bundle", "exec", "rspec", *chosen.paths, *(["-e", chosen.name] if chosen.name else [])])
    selection = ["-n", f"/{re.escape(chosen.name.replace(' ', '_'))}$/"] if chosen.name else []
    if chosen.tree.first(chosen.folder, "bin/rails"):
        return shlex.join(["bin/rails", "test", *chosen.paths, *selection])
    files = (relative(file, chosen.folder) for file in chosen.files)
    return " && ".join(shlex.join(["bundle", "exec", "ruby", "-Itest", file, *selection]) for file in files)


def _java(chosen: _Selection) -> str:
    tool, is_maven = java_tool(chosen.tree, chosen.folder)
    classes = [file.rpartition("/")[2].partition(".")[0] for file in chosen.files]
    joint = "#" if is_maven else "."
    tests = [name if chosen.name in ("", name) else f"{name}{joint}{chosen.name}" for name in classes]
    options = [f"-Dtest={','.join(tests)}"] if is_maven else [word for test in tests for word in ("--tests", test)]
    return f"{tool} test {shlex.join(options)}"


def _bats(chosen: _Selection) -> str:
    return shlex.join(["bats", *(["--filter", f"^{re.escape(chosen.name)}$"] if chosen.name else []), *chosen.files])


_COMMANDS = {
    "bats": _bats,
    "python": _python,
    "node": _node,
    "go": _go,
    "rust": _rust,
    "ruby": _ruby,
    "java": _java,
    "elixir": _elixir,
}
