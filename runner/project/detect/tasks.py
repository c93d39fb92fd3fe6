"""The command for a task that an item names without giving one, such as "type check passes"."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence

from runner.checks.actions import Run
from runner.project.detect.files import Tree, contains, join, parent, relative
from runner.project.detect.node import Package
from runner.project.detect.programs import MANIFESTS
from runner.project.detect.python import PythonProject
from runner.project.detect.scripts import Scripts
from runner.project.detect.task_runners import FILES

_CHECKING_FORMAT = re.compile(r"--check|--diff|--list-different|--dry-run|--verify|fmt -[ld]\b|prettier.* -[cl]\b")
_MOST_PARTS = 30
# "Tests pass" is about these projects too, although nothing here installs their toolchains.
_MANIFESTS = MANIFESTS | {"elixir": ("mix.exs",), "swift": ("Package.swift",)}
_HOOK_RUNNERS = {
    ".pre-commit-config.yaml": "pre-commit run --all-files",
    **dict.fromkeys(("lefthook.yml", ".lefthook.yml"), "lefthook run pre-commit --all-files"),
    "hk.pkl": "hk run pre-commit --all --check",
}


def _spellings(*pairs: str) -> tuple[str, ...]:
    return tuple(pair.replace(" ", joint) for pair in pairs for joint in (":", "-", "_", ""))


_NAMES = {
    "test": ("test", "tests"),
    "unit": (*_spellings("test unit", "unit test", "unit tests"), "unit"),
    "integration": (*_spellings("test integration", "integration test", "integration tests"), "integration"),
    "e2e": (*_spellings("test e2e", "e2e test", "e2e tests"), "e2e"),
    "lint": (*_spellings("lint check"), "lint"),
    "typecheck": (*_spellings("type check", "check types", "lint types", "test types"), "tsc", "mypy", "types"),
    "format": (
        *_spellings("format check", "fmt check", "check format", "check fmt", "prettier check"),
        "format",
        "fmt",
    ),
    "docs": (*_spellings("docs build", "build docs"), "docs"),
    "pre-commit": ("pre-commit",),
    "install": (),
}


def find_task(tree: Tree, scripts: Scripts, name: str, folder: str) -> Run | None:
    """A task runner's target speaks for the whole folder. Without one, every project in the folder has its say."""
    finder = _Finder(tree, scripts, name)
    if command := finder.recipe(folder):
        return Run(command=command, folder=folder)
    if name == "pre-commit":
        hooks = tree.nearest(folder, *_HOOK_RUNNERS)
        return Run(command=_HOOK_RUNNERS[hooks.rpartition("/")[2]], folder=parent(hooks)) if hooks else None
    parts = [run for language in _MANIFESTS for run in finder.in_projects(language, folder)]
    if not parts and name == "unit":
        return find_task(tree, scripts, "test", folder)
    return combined(list(dict.fromkeys(parts)), folder)


def find_task_in(tree: Tree, scripts: Scripts, name: str, folder: str, language: str) -> Run | None:
    parts = list(_Finder(tree, scripts, name).in_projects(language, folder, alone=True))
    if not parts and name == "unit":
        return find_task_in(tree, scripts, "test", folder, language)
    return combined(parts, folder)


def combined(parts: Sequence[Run], folder: str = "") -> Run | None:
    if len(parts) == 1:
        return parts[0]
    if not parts or len(parts) > _MOST_PARTS:
        return None
    places = [(relative(part.folder, folder), part.command) for part in parts]
    commands = (command if place == "." else f"(cd {shlex.quote(place)} && {command})" for place, command in places)
    return Run(command=" && ".join(commands), folder=folder)


def java_tool(tree: Tree, folder: str) -> tuple[str, bool]:
    """Maven or Gradle, through the project's wrapper if it has one; and whether it is Maven."""
    is_maven = tree.first(folder, "pom.xml") is not None
    wrapper = tree.nearest(folder, "mvnw" if is_maven else "gradlew")
    program = shlex.quote(f"./{relative(wrapper, folder)}") if wrapper else "mvn" if is_maven else "gradle"
    return (f"{program} -B" if is_maven else program), is_maven


class _Finder:
    def __init__(self, tree: Tree, scripts: Scripts, name: str) -> None:
        self._tree, self._scripts, self._name = tree, scripts, name
        self._spellings = _NAMES.get(name, (name,))

    def recipe(self, folder: str) -> str | None:
        commands = (
            f"{'mise run' if program == 'mise' else program} {shlex.quote(name)}"
            for program, files in FILES.items()
            for name in self._spellings
            if name in self._scripts.recipes(program, self._tree.first(folder, *files))
        )
        return next((command for command in commands if self._only_checks(command, folder)), None)

    def in_projects(self, language: str, top: str, *, alone: bool = False) -> Iterator[Run]:
        """A project's task is taken to cover the projects of the same language within it."""
        folders = [top] if self._tree.first(top, *_MANIFESTS[language]) else []
        folders += [f for f in self._tree.folders_with(*_MANIFESTS[language]) if contains(top, f) and f != top]
        if language == "python" and not folders and not self._tree.folders_with(*_MANIFESTS[language]):
            folders = [top]
        covered: list[str] = []
        for folder in folders:
            # Go's `./...` stops at the next module.
            if language != "go" and any(contains(outer, folder) for outer in covered):
                continue
            recipe = None if alone and folder == top else self.recipe(folder)
            if command := recipe or self._script(language, folder) or self._default(language, folder):
                covered.append(folder)
                yield Run(command=command, folder=folder)

    def _script(self, language: str, folder: str) -> str | None:
        if language != "node":
            return None
        package = Package(self._tree, folder)
        commands = (package.run(name) for name in self._spellings if name in package.scripts)
        return next((command for command in commands if self._only_checks(command, folder)), None)

    def _default(self, language: str, folder: str) -> str | None:
        return _DEFAULTS[language](self._tree, folder).get(self._name)

    def _only_checks(self, command: str, folder: str) -> bool:
        """`format` often rewrites files, `docs` often serves them, and `types` often generates them."""
        if self._name not in ("format", "docs") and not command.endswith(" types"):
            return True
        text = "\n".join(" ".join(call.words) for call in self._scripts.calls(command, folder))
        if self._name == "typecheck":
            return re.search(r"\b(?:tsc|tsgo|mypy|pyright)\b", text) is not None
        if self._name == "docs":
            leads_nowhere = text.rpartition("\n")[2].startswith("turbo ")
            return not (leads_nowhere or re.search(r"\b(serve|dev|start|sphinx-autobuild)\b", text))
        return "check" in command or bool(_CHECKING_FORMAT.search(text))


def _node(tree: Tree, folder: str) -> dict[str, str]:
    package = Package(tree, folder)
    # With `references` and no files of its own, `tsc --noEmit` checks nothing and exits 0.
    tsc = "-b" if '"references"' in tree.text(folder, "tsconfig.json") else "--noEmit"
    offers = [
        ("test", "jest", "jest"),
        ("test", "vitest", "vitest run"),
        ("e2e", "playwright", "playwright test"),
        ("lint", "biome", "biome lint ."),
        ("lint", "eslint", "eslint ."),
        ("format", "biome", "biome format ."),
        ("format", "prettier", "prettier --check ."),
    ]
    if tree.first(folder, "tsconfig.json"):
        offers += [("typecheck", checker, f"{checker} {tsc}") for checker in ("tsc", "vue-tsc")]
        offers += [("typecheck", "svelte-check", "svelte-check")]
    programs = package.programs
    tasks = {task: package.execute(command) for task, program, command in offers if program in programs}
    if "typecheck" in tasks and (generate := _type_generator(package)):
        tasks["typecheck"] = f"{package.execute(generate)} && {tasks['typecheck']}"
    is_an_app_too = (
        package.members
        and tree.first(folder, "src")
        and not any(contains(join(folder, "src"), member.folder) for member in package.members)
    )
    if (package.members or package.workspace != package) and not is_an_app_too:
        # Tools shared by a workspace say nothing of which packages use them. Only the formatter spans them all.
        kept = {"format"} if package.members else {"typecheck"}
        tasks = {task: command for task, command in tasks.items() if task in kept}
    elif package.manager == "bun" and any(re.search(r"[._](test|spec)\.[jt]sx?$", file) for file in tree.under(folder)):
        tasks.setdefault("test", "bun test")
    return tasks | {"install": package.install}


def _type_generator(package: Package) -> str | None:
    """These frameworks generate types that git ignores. Without them, sound code fails to check."""
    next_version = re.search(r"\d+", package.tree.string(package.manifest, "dependencies", "next"))
    if "next" in package.dependencies and (next_version is None or int(next_version[0]) >= 16):
        return "next typegen"
    generators = {
        "@sveltejs/kit": "svelte-kit sync",
        "astro": "astro sync",
        "@react-router/dev": "react-router typegen",
    }
    return next((command for name, command in generators.items() if name in package.dependencies), None)


def _python(tree: Tree, folder: str) -> dict[str, str]:
    project = PythonProject(tree, folder)
    offers = [
        ("lint", "flake8", "flake8"),
        ("lint", "ruff", "ruff check ."),
        ("format", "ruff", "ruff format --check ."),
        ("format", "black", "black --check ."),
        ("typecheck", "pyright", "pyright"),
        ("typecheck", "mypy", "mypy" if tree.value(project.pyproject, "tool", "mypy", "files") else "mypy ."),
    ]
    tasks = {task: command for task, tool, command in offers if project.uses(tool)}
    if runner := project.test_runner:
        start = " -s tests" if tree.first(folder, "tests") and not tree.first(folder, "tests/__init__.py") else ""
        others = {"django": "python3 manage.py test", "unittest": f"python3 -m unittest discover{start}"}
        tasks["test"] = others.get(runner, "python3 -m pytest")
    for kind in ("unit", "integration", "e2e"):
        if runner == "pytest" and tree.first(folder, f"tests/{kind}"):
            tasks[kind] = f"python3 -m pytest tests/{kind}"
    if tree.first(folder, "mkdocs.yml"):
        tasks["docs"] = 'mkdocs build --site-dir "$(mktemp -d)"'
    elif source := tree.first(folder, "docs/conf.py", "docs/source/conf.py"):
        tasks["docs"] = f'sphinx-build {relative(parent(source), folder)} "$(mktemp -d)"'
    if project.manager == "uv":
        tasks["install"] = "uv sync --locked --inexact"
    elif project.manager == "poetry":
        tasks["install"] = "poetry install"
    return tasks


def _rust(tree: Tree, folder: str) -> dict[str, str]:
    scope = " --workspace" if "[workspace]" in tree.text(folder, "Cargo.toml") else ""
    tests = join(folder, "tests")
    has_targets = any(parent(file) == tests and file.endswith(".rs") for file in tree.under(tests))
    # To Cargo, the integration tests are the targets in `tests/`.
    return ({"integration": f"cargo test{scope} --test '*'"} if has_targets else {}) | {
        "test": f"cargo test{scope}",
        "build": f"cargo build{scope}",
        "typecheck": f"cargo check{scope}",
        "lint": f"cargo clippy{scope} -- -D warnings",
        "format": "cargo fmt --all --check",
        "docs": f"cargo doc{scope} --no-deps",
    }


def _go(tree: Tree, folder: str) -> dict[str, str]:
    linted = tree.nearest(folder, ".golangci.yml", ".golangci.yaml", ".golangci.toml")
    return {
        "test": "go test ./...",
        "build": "go build -o /dev/null ./...",
        "typecheck": "go vet ./...",
        "lint": "golangci-lint run" if linted else "go vet ./...",
        "format": "gofmt -l . | diff /dev/null -",
    }


def _ruby(tree: Tree, folder: str) -> dict[str, str]:
    offers = [
        ("test", "test", "bin/rails test" if tree.first(folder, "bin/rails") else "bundle exec rake test"),
        ("test", "spec", "bundle exec rspec"),
        ("lint", ".rubocop.yml", "bundle exec rubocop"),
    ]
    return {task: command for task, sign, command in offers if tree.first(folder, sign)} | {"install": "bundle install"}


def _java(tree: Tree, folder: str) -> dict[str, str]:
    tool, is_maven = java_tool(tree, folder)
    return {"test": f"{tool} test", "build": f"{tool} {'package' if is_maven else 'build'}"}


_DEFAULTS: dict[str, Callable[[Tree, str], dict[str, str]]] = {
    "node": _node,
    "python": _python,
    "rust": _rust,
    "go": _go,
    "ruby": _ruby,
    "java": _java,
    "elixir": lambda *_: {"test": "mix test", "build": "mix compile", "format": "mix format --check-formatted"},
    "swift": lambda *_: {"test": "swift test", "build": "swift build"},
}
