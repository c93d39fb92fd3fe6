"""The project's command for a task that other words narrow."""

import re
from collections.abc import Sequence

from runner.checks.actions import Run
from runner.project.detect.task_runners import RECIPE_RUNNERS
from runner.rules import spans
from runner.rules.parse_state import ParseState
from runner.rules.phrasings.folders import folder_named, project_named, tool_run
from runner.rules.programs import ALONE, LANGUAGES, LEVELS, languages_run_by, purposes

THE_PROJECT = ("project", "app", "application", "code", "package", "crate", "workspace", "everything", "production")


def run_of(state: ParseState, task: str, about: str) -> Run | None:
    """The project's command for a task that is narrowed by a language, a tool, a script's name or a folder."""
    project = state.project
    if not about or (task == "build" and about in THE_PROJECT):
        return project.task(task, state.folder)
    if task == "build" and about == "make" and project.first(state.folder, "Makefile"):
        return Run(command="make", folder=state.folder)
    if task == "build" and about.removesuffix(" site") in ("docs", "documentation"):
        return project.task("docs", state.folder)
    if task == "build" and about in ("docker", "docker image"):
        is_the_only = [file for file in project.files if "Dockerfile" in file] == ["Dockerfile"]
        return Run(command="docker build .") if is_the_only else None
    hook = about.removesuffix(" pre-commit")
    is_a_hook = re.search(rf"(?m)^\s*- id: {re.escape(hook)}$", project.text("", ".pre-commit-config.yaml"))
    if is_a_hook and (hook != about or task == "pre-commit"):
        return Run(command=f"pre-commit run {hook} --all-files")
    if (tool := f"{about}{task}") in ALONE:  # "Markdown lint", unless the project has another tool for it.
        is_used = tool in project.text("", "package.json", "Makefile") or any(tool in file for file in project.files)
        if is_used:
            return tool_run(state, tool)
    if about == "pre-commit":
        return project.task(about, state.folder) if task in ("lint", "topic") else None
    if about in ALONE and (task == "topic" or purposes(about) & purposes(task)):
        return tool_run(state, about)
    first, _, rest = about.partition(" ")
    if task == "topic" and first in RECIPE_RUNNERS and re.fullmatch(r"[\w.:-]+", rest):  # A command, without backticks.
        return Run(command=about, folder=state.folder) if project.expand(about.split(), state.folder) else None
    if task == "topic":
        return project.task(about, state.folder) if "-" in about and purposes(about) else None
    spellings = [joint.join(pair) for pair in ((task, about), (about, task)) for joint in ":-_"]
    spellings += [f"test{joint}{about}" for joint in ":-_"] if task in LEVELS else []
    for spelling in [about] if re.match(rf"{task}s?[:_-]", about) else spellings:
        if run := project.task(spelling, state.folder):
            return run
    if task == "test" and about in ("lib", "doc") and project.first(state.folder, "Cargo.toml"):
        return Run(command=f"cargo test --workspace --{about}", folder=state.folder)
    if about in LANGUAGES:
        return _in_language(state, task, LANGUAGES[about])
    if (rest in LANGUAGES or rest in ALONE) and (place := project_named(state, first)):  # "UI TypeScript"
        return run_of(state.but(folder=place), task, rest)
    folder = folder_named(state, about.replace(" ", "-"))
    if not folder or not project.find(folder):
        return None
    return project.task(task, folder) or (project.tests_in([folder]) if task == "test" and "/" in about else None)


def _in_language(state: ParseState, task: str, language: str) -> Run | None:
    """The project's own task has its flags, but may fail for the sake of another language."""
    whole = state.project.task(task, state.folder)
    runs = languages_run_by(state.script(whole))
    if runs == {language}:
        return whole
    return state.project.task(task, state.folder, language) or (whole if language in runs else None)


def tests_of(state: ParseState, names: Sequence[str]) -> Run | None:
    """A test by its name, or the test files that are called after these classes or modules."""
    if len(names) == 1 and spans.is_test_name(names[0]):
        return state.project.test_named(names[0])
    stems = [re.sub(r"\.(?:py|[jt]sx?|go|rb|ex)$", "", name) for name in names]
    are_names = all(re.search(r"[a-z][A-Z]|\w[_.]\w", name) for name in names)
    return state.project.tests_in(stems) if are_names and not any(map(state.project.find, stems)) else None
