"""Tasks that the item names without giving a command."""

import re

from runner.checks.actions import Run
from runner.checks.assertions import ExpectTests
from runner.rules import spans
from runner.rules.parse_state import LISTING, Meaning, ParseState, Phrasing, SourcedStep, Table, Topic
from runner.rules.patterns import Captures
from runner.rules.phrasings.commands import folder_named, tool_run
from runner.rules.programs import SUITES, TEST_RUNNERS, other_level, purposes, selects_tests, unmet

_THE_PROJECT = ("project", "app", "application", "code", "package", "crate", "workspace", "everything")
_RUN_BY = {
    **dict.fromkeys(("js", "javascript", "ts", "typescript", "node"), r"(?:npm|pnpm|yarn|bun|jest|vitest|mocha)\b"),
    "python": r"(?:pytest|unittest|tox|nox|manage\.py test)\b",
    "ruby": r"(?:rspec|rake|rails test)\b",
    "go": r"(?:go test|gotestsum)\b",
    "rust": r"cargo (?:test|nextest)\b",
}
"""The signs, in a command, that it runs the tests of a language."""
_ALIASES = {
    "type-check": "typecheck",
    "tests": "test",
    "fmt": "format",
    "formatting": "format",
    "linting": "lint",
    "lints": "lint",
    "builds": "build",
    "compiles": "build",
}


def _named(state: ParseState, task: str, run: Run | None, missing: str) -> ParseState:
    steps = (SourcedStep(run),) if run else ()
    return state.add(Topic("command", steps, task=task, offered=state.told_to_run, missing="" if run else missing))


def add_task(state: ParseState, name: str) -> ParseState:
    return _named(state, name, state.project.task(name, state.folder), f"no {name} task was found")


def _counted(state: ParseState, found: Captures) -> ParseState | None:
    count = found.get("n")
    if count != found.get("total", count):
        return None
    return state.amend(state.last.then(ExpectTests(passed=count))) if count else state


def _refers_back(state: ParseState, task: str) -> bool:
    """In "`npm test` — all tests pass", the tests are that command."""
    last, meant = state.last, purposes(task)
    if last.kind == "ci":
        return state.aside
    if last.kind != "command" or (last.task and not (state.aside and last.task == "pre-commit")):
        return False
    if not last.purposes:
        follows = state.aside or (not last.judged and state.told_to_run)
        return follows and (not last.judged or not state.project.task(task, state.folder))
    if "build" in last.purposes and task == "typecheck" and state.aside:
        return True
    narrower = task in ("integration", "e2e") and not state.aside and task not in last.command
    narrower = narrower or other_level(task, last.command)
    return bool(last.purposes & meant) and not narrower and (state.aside or not last.judged)


def _task(name: str) -> Meaning:
    def meaning(state: ParseState, found: Captures) -> ParseState | None:
        if not _refers_back(state, name):
            return _counted(add_task(state, name), found)
        return _counted(state, found) if state.last.kind == "command" or "n" not in found else None

    return meaning


def _docs(state: ParseState, found: Captures) -> ParseState | None:
    """ "Docs build" is a whole claim, as well as the name of a task."""
    named = _task("docs")(state, found)
    return named.amend(named.last.but(offered=True)) if named and named.last.task == "docs" else named


def _as_verb(name: str) -> Meaning:
    return lambda state, _: None if state.topics else add_task(state, name).expect()


def _script(state: ParseState, found: Captures) -> ParseState | None:
    name: str = _ALIASES.get(found["code"]) or found["code"]
    if not re.fullmatch(r"[a-z][\w:-]*", name) or spans.is_test_name(name):
        return None
    return add_task(state, name) if purposes(name) or state.project.task(name, state.folder) else None


def _runs_language(state: ParseState, command: Topic, language: str) -> bool:
    return language in _RUN_BY and re.search(rf"\b{_RUN_BY[language]}", state.script(command)) is not None


def _describes(state: ParseState, about: str, task: str) -> bool:
    """Whether "the parser tests", said after a command, are what that command runs."""
    command = state.last
    if set(spans.stems(about)) & set(spans.stems(command.command)):
        return True
    if task == "test":
        # A selection may be called anything, but a second name is that of other tests.
        is_second = state.link in LISTING and any(entry.step.do == "expect_tests" for entry in command.steps)
        is_its_name = selects_tests(command.command) and not is_second
        return "test" in command.purposes and (is_its_name or _runs_language(state, command, about))
    return task in command.purposes


def _topic(state: ParseState, found: Captures) -> ParseState | None:
    """Which tests "the parser tests" are takes judgement, unless a command, a folder or a tool's name says."""
    about, noun = found.get("about", ""), found.get("noun", "")
    task = "test" if "suite" in found else str(_ALIASES.get(noun, noun))
    last = state.last
    if last.kind == "command" and not last.task and (state.aside or (not last.judged and state.told_to_run)):
        fits = _describes(state, about, task) and not unmet(about, state.script(last))
        return _counted(state, found) if fits else None
    run = _suite_of(state, about, task) if "new" not in found else None
    what = " ".join(filter(None, [found.get("new"), about, found.get("suite", noun)]))
    missing = f'the item gives no command for "{what}"'
    named = _named(state, task if purposes(task) else "topic", run, missing)
    return _counted(named.amend(named.last.but(about=about)), found)


def _thing(state: ParseState, found: Captures) -> ParseState | None:
    named = _topic(state, found)
    return named.expect() if named and "noun" in found else named


def _suite_of(state: ParseState, about: str, task: str) -> Run | None:
    name = about.removesuffix(" test").removesuffix(" unit")
    if task == "build" and (name in _THE_PROJECT or (name in ("cargo", "rust") and state.project.find("Cargo.toml"))):
        return state.project.task("build", state.folder)
    if task == "test" and name.removesuffix(" e2e") in TEST_RUNNERS:
        return tool_run(state, name.removesuffix(" e2e"))
    if task == "lint" and name == "pre-commit":
        return state.project.task(name, state.folder)
    if task == "test" and name in SUITES:
        manifest, command = SUITES[name]
        whole = state.project.task("test", state.folder)
        if whole and whole.command.startswith(command.split()[0]):
            return whole
        return Run(command=command) if manifest in state.project.files else None
    if task == "test" and (run := _tests_called(state, name)):
        return run
    folder = folder_named(state, name) if name and purposes(task) else None
    if not folder or not state.project.find(folder):
        return None
    return state.project.task(task, folder) or (
        state.project.tests_in([folder]) if task == "test" and "/" in name else None
    )


def _tests_called(state: ParseState, name: str) -> Run | None:
    """The task with the name, as `test:bats` for "the bats tests"; or all tests, if they are in that language."""
    spellings = [name] if re.match(r"tests?[:_-]", name) else [f"test{joint}{name}" for joint in ":-_"]
    if named := next(filter(None, (state.project.task(spelling, state.folder) for spelling in spellings)), None):
        return named
    whole = state.project.task("test", state.folder)
    return whole if whole and _runs_language(state, Topic("command", (SourcedStep(whole),)), name) else None


def _subject_matter(state: ParseState, found: Captures) -> ParseState | None:
    """ "Tests for the parser" are "the parser tests", and only a command or a name can say which those are."""
    last = state.last
    if not last.task or "test" not in last.purposes or state.link or state.awaiting() > 1 or unmet(found["topics"], ""):
        return None
    claims = tuple(entry for entry in last.steps if entry.step.do != "run")
    missing = f'the item gives no command for the tests of "{found["topics"]}"'
    return state.amend(last.but(steps=claims, about=found["topics"], missing=missing, narrow=True))


def _row(pattern: str, meaning: Meaning, example: str) -> Phrasing:
    return Phrasing(pattern, meaning, example, place="start")


ALL = "[all] [of] [the] [<whole>] [<n> [+] [/ <total=n>]] [<whole>]*"
_THE = "[all] [the] [<whole>]*"
_CHECK = "[check | checks | step]"

TABLE = Table(
    "Tasks by name",
    "A task is what `commands` in the config says, or else what the manifests do. One that cannot be found is not "
    "ticked. A command beside it says what it is.",
    (
        _row(f"{ALL} [regression] <suite>", _task("test"), "All 88 existing tests pass"),
        _row("all [<n>] test (files | suites)", lambda state, _: _task("test")(state, {}), "All 33 test files pass"),
        _row(f"{ALL} unit (<suite> | <plus>)", _task("unit"), "Unit tests pass"),
        _row(f"{ALL} integration (<suite> | <plus>)", _task("integration"), "The integration suite is green"),
        _row(f"{ALL} (e2e | end-to-end) [<suite>]", _task("e2e"), "E2E tests pass"),
        _row(f"{_THE} [code] (lint | linter | linters | linting | lints) {_CHECK}", _task("lint"), "Lint is clean"),
        _row(
            f"{_THE} ([typescript | ts] (typecheck | type-check | typechecks | typechecking | type-checking | types"
            " | type (check | checks | checking | checker)) | (typescript | ts) [compilation | build])"
            f" {_CHECK}",
            _task("typecheck"),
            "Type check passes",
        ),
        _row(
            f"{_THE} ([production | prod | app | package] (build | builds | compilation) {_CHECK} | (project | app"
            " | application | code | package | packages | crate | crates | workspace | everything | it) <building>)",
            _task("build"),
            "The production build succeeds",
        ),
        _row("(builds | compiles) (<well> | <qualified>)", _as_verb("build"), "Compiles without errors"),
        _row(
            "all (packages | files) (typecheck | type-check) [<well>]", _as_verb("typecheck"), "All packages typecheck"
        ),
        _row(f"{_THE} [code] (format | formatting | formatter | fmt) {_CHECK}", _task("format"), "Formatting is clean"),
        _row(f"{_THE} (docs | documentation) [site] (build | <building>)", _docs, "Docs build without errors"),
        _row(f"{_THE} (pre-commit | precommit) (hooks | hook | checks)", _task("pre-commit"), "Pre-commit hooks pass"),
        _row("[the] <code> [script | task | target]", _script, "`lint` passes"),
        _row(
            f"{ALL} ([<new>] <about=topics> | <new>) (<suite> | <noun=task_noun>)",
            _topic,
            "Parser tests pass (`pytest tests/parser`)",
        ),
        Phrasing("for [the] <topics>", _subject_matter, "Tests for rounding pass (`test_rounds`)", after=("command",)),
        _row(
            f"{_THE} <about=topics> (<noun=compiling> [<well>] | <verdict>)",
            _thing,
            "The lock file is up to date (`uv lock --check`)",
        ),
    ),
)
