"""Which language's toolchain, and whose dependencies, a command needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from runner.project.detect.facts import Project
from runner.project.detect.files import join, parent
from runner.project.detect.node import package_at
from runner.project.detect.programs import KNOWN, LANGUAGES, MANIFESTS
from runner.project.detect.python import python_at
from runner.project.detect.scripts import Call, folder_of

_INSTALLS = re.compile(r"(npm|pnpm|yarn|bun|uv|poetry|pdm|pipenv|bundle) (install|i|ci|sync|lock)\b|yarn( -\S+)*$")
_SELF_SUFFICIENT = re.compile(
    r"(node|npm|pnpm|yarn|bun|python3?|uv|ruby) (--version|-v|-V)$"
    r"|python3? -m (venv|http\.server|json\.tool|py_compile)\b"
)
_RUNS_TESTS = re.compile(
    r"(python3? (-m )?)?(pytest|unittest|\S*manage\.py test)\b|(jest|vitest|mocha|ava|rspec)\b|(rails|bun|go) test\b"
    r"|(node|tsx) .*--test\b|coverage run"
)
_NAMED_VIRTUALENV = re.compile(r"(?<![\w/.-])(?:\./)?(\.?venv)/bin/")


@dataclass(frozen=True)
class Need:
    language: str
    home: str
    """The folder in which the dependencies are installed."""
    pytest: bool = False
    """Many projects use it without listing it."""
    virtualenv: str = ""
    """Where the command expects one, if it says."""


def languages(project: Project, calls: Sequence[Call]) -> list[tuple[str, str]]:
    """Each language that the calls use, with the folder in which they use it."""
    return list(dict.fromkeys(use for call in calls for use in _uses(project, call)))


def dependencies(project: Project, calls: Sequence[Call]) -> list[Need]:
    """A command that installs them itself is left to do so: that may be the very thing that its item tests."""
    lines = {call: " ".join(call.words) for call in calls}
    text = "\n".join(lines.values())
    named = _NAMED_VIRTUALENV.search(text)
    wanted: dict[Need, bool] = {}
    for line, (language, folder) in ((line, use) for call, line in lines.items() for use in _uses(project, call)):
        home = home_of(project, language, folder)
        if home is not None and not _SELF_SUFFICIENT.match(line):
            details = ("pytest" in text, named[1] if named else "") if language == "python" else (False, "")
            need = Need(language, home, *details)
            wanted[need] = wanted.get(need, True) and not _INSTALLS.match(line)
    return [need for need, is_wanted in wanted.items() if is_wanted]


def runs_tests(calls: Sequence[Call]) -> bool:
    return any(_RUNS_TESTS.match(" ".join([call.program, *call.words[1:]])) for call in calls)


def home_of(project: Project, language: str, folder: str) -> str | None:
    """None where there is nothing to install: Cargo, Go, Maven and Gradle fetch what they need themselves."""
    if language == "node":
        package = package_at(project, folder)
        return package.workspace.folder if package else None
    if language == "python":
        return python_at(project, folder).folder
    gemfile = project.nearest(folder, "Gemfile") if language == "ruby" else None
    return parent(gemfile) if gemfile else None


def _uses(project: Project, call: Call) -> list[tuple[str, str]]:
    """A call that cannot be seen through may need any language of the project around it."""
    if known := _language(project, call):
        return [known]
    hooks = project.text("", ".pre-commit-config.yaml") if call.program == "pre-commit" else ""
    is_opaque = call.program.startswith("$") or "language: system" in hooks
    return [
        (name, call.folder) for name, files in MANIFESTS.items() if is_opaque and project.nearest(call.folder, *files)
    ]


def _language(project: Project, call: Call) -> tuple[str, str] | None:
    if own := project.own_programs.get(call.words[0]):
        return own
    folder = folder_of(call)
    language = project.language_of(call.program, folder) or LANGUAGES.get(call.program) or _dependent(project, call)
    if language is None:
        return None
    # In `pytest api/tests`, the manifest may be in `api`.
    places = (folder, *(join(folder, word) for word in call.words[1:]))
    manifest = next(filter(None, (project.nearest(place, *MANIFESTS[language]) for place in places)), None)
    return language, folder if manifest is None or project.nearest(folder, *MANIFESTS[language]) else parent(manifest)


def _dependent(project: Project, call: Call) -> str | None:
    """The language of the project that lists the program among its dependencies."""
    if call.program in KNOWN:
        return None
    package = package_at(project, call.folder)
    if package and (call.program in package.programs or "node_modules/" in call.words[0]):
        return "node"
    is_python = call.program in python_at(project, call.folder).dependencies or "venv/bin/" in call.words[0]
    return "python" if is_python else None
