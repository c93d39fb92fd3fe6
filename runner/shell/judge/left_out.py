"""What a tool passes over in silence: tests that pytest does not collect, and files that a linter ignores."""

import ast
import configparser
import contextlib
import posixpath
import re
from collections import Counter

from runner.project.detect.facts import Project
from runner.shell.invocations import Invocation
from runner.shell.wrappers import operands

_PYTEST_SETTINGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", ".svelte")
_SOURCES = {
    "ruff": (".py",),
    "flake8": (".py",),
    "eslint": _SCRIPTS,
    "prettier": (*_SCRIPTS, ".css", ".html", ".md", ".json", ".yml", ".yaml"),
}
_OWN_SETTINGS = re.compile(r"--(?:config|isolated|exclude|ignore-path|no-ignore|version|help)|-c$")


def uncollected_test(pytest: Invocation, project: Project) -> str | None:
    """Why a test of a file that is named as a whole never runs."""
    if any(word.startswith(("-k", "-m")) for word in pytest.words):
        return None
    has_own_names = any("python_classes" in project.text(pytest.folder, name) for name in _PYTEST_SETTINGS)
    for path in (word for word in pytest.words[1:] if word.endswith(".py") and "=" not in word):
        source = project.read(posixpath.join(pytest.folder, path)) or ""
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            module = ast.parse(source)
            scopes: list[ast.Module | ast.ClassDef] = [module]
            scopes += [node for node in module.body if isinstance(node, ast.ClassDef)]
            for scope in scopes:
                tests = Counter(_tests_in(scope.body))
                if twice := next((name for name, count in tests.items() if count > 1), None):
                    return f"`{path}` defines `{twice}` twice, so the first never runs"
                if tests and isinstance(scope, ast.ClassDef) and not has_own_names and _is_passed_over(scope, source):
                    return f"pytest does not collect `{scope.name}` in `{path}`, since its name does not begin `Test`"
    return None


def _tests_in(body: list[ast.stmt]) -> list[str]:
    functions = (node for node in body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    return [node.name for node in functions if node.name.startswith("test")]


def _is_passed_over(group: ast.ClassDef, source: str) -> bool:
    """A class that has a base may be a `TestCase`, and one that is mentioned again may be a base or a helper."""
    is_alone = not group.bases and len(re.findall(rf"\b{group.name}\b", source)) == 1 and "__test__" not in source
    return is_alone and not group.name.startswith("Test")


def ignores_every_file(linter: Invocation, project: Project) -> bool:
    """Whether its settings exclude each source file that it is pointed at."""
    if linter.program not in _SOURCES or any(map(_OWN_SETTINGS.match, linter.words[1:])):
        return False
    folder = "" if linter.folder == "." else linter.folder
    if not (patterns := _excluded(linter.program, folder, project)):
        return False
    from pathspec import GitIgnoreSpec

    inside = (posixpath.relpath(path, folder or ".") for path in project.files)
    files = [path for path in inside if path.endswith(_SOURCES[linter.program]) and not path.startswith("../")]
    given = [posixpath.normpath(word) for word in operands(linter.words) if word not in ("check", "format")]
    if linter.program == "ruff" and set(given) & set(files):
        return False  # It checks a file that it is given by name, excluded or not.
    places = [] if "." in given else [f"/{word}" for word in given]
    with contextlib.suppress(ValueError):
        meant = list(GitIgnoreSpec.from_lines(places).match_files(files)) if places else files
        return bool(meant) and all(map(GitIgnoreSpec.from_lines(patterns).match_file, meant))
    return False


def _excluded(program: str, folder: str, project: Project) -> list[str]:
    if program == "ruff":
        path = project.first(folder, ".ruff.toml", "ruff.toml", "pyproject.toml") or ""
        table = ("tool", "ruff") if path.endswith("pyproject.toml") else ()
        return [each for key in ("exclude", "extend-exclude") if path for each in project.strings(path, *table, key)]
    if program == "flake8":
        settings = configparser.ConfigParser(interpolation=None)
        with contextlib.suppress(configparser.Error):
            for name in ("setup.cfg", "tox.ini", ".flake8"):
                settings.read_string(project.text(folder, name))
        listed = " ".join(settings.get("flake8", key, fallback="") for key in ("exclude", "extend-exclude"))
        return [pattern.removeprefix("./") for pattern in listed.replace(",", " ").split()]
    is_flat = program == "eslint" and project.first(folder, *(f"eslint.config{suffix}" for suffix in _SCRIPTS))
    return [] if is_flat else project.text(folder, f".{program}ignore").splitlines()
