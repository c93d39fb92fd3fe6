"""Tasks that the item names without giving a command."""

import re

from runner.checks.actions import Run
from runner.checks.assertions import ExpectClean, ExpectTests
from runner.project.detect.tasks import combined
from runner.rules import spans
from runner.rules.jobs import check_named
from runner.rules.parse_state import LISTING, Meaning, ParseState, Phrasing, SourcedStep, Table, Topic
from runner.rules.patterns import Captures
from runner.rules.phrasings import ci
from runner.rules.phrasings.commands import add_command
from runner.rules.phrasings.figures import tally
from runner.rules.phrasings.folders import in_each
from runner.rules.phrasings.task_commands import THE_PROJECT, run_of, tests_of
from runner.rules.programs import LEVELS, PURPOSES, other_level, purposes
from runner.rules.qualifiers import unexplained, what_it_does
from runner.rules.subjects import tests_about
from runner.rules.terms import TASKS

_VERBS = {"build": "build", "compile": "build", "lint": "lint", "typecheck": "typecheck", "formatted": "format"}
_ALIASES = {
    "type-check": "typecheck",
    "tests": "test",
    "fmt": "format",
    "formatting": "format",
    "linting": "lint",
    "lints": "lint",
}


def _named(state: ParseState, task: str, run: Run | None, missing: str) -> ParseState:
    steps = (SourcedStep(run),) if run else ()
    # In "`./ci.sh` passes (120 tests, lint)" the verdict is that of the lint too.
    offered = state.told_to_run or (state.aside and state.last.kind == "command" and state.last.judged)
    return state.add(Topic("command", steps, task=task, offered=offered, missing="" if run else missing))


def add_task(state: ParseState, name: str) -> ParseState:
    """Under "E2E", the tests are the end-to-end ones."""
    above = " ".join(qualifier.text for qualifier in state.qualifiers).lower().replace("end-to-end", "e2e")
    if name == "test" and len(levels := LEVELS.intersection(re.findall(r"\w+", above))) == 1:
        (name,) = levels
    return _named(state, name, state.project.task(name, state.folder), f"no {name} task was found")


def _counted(state: ParseState, found: Captures) -> ParseState | None:
    count = found.get("n")
    if count != found.get("total", count) or count == 0:
        return None
    if count and state.last.task == "pre-commit":
        return tally(state.but(aside=True), {"n": count, "tally": "hooks"}) and state
    if count and (state.last.kind != "command" or (state.last.task and state.last.purposes - {"test"})):
        return None
    return state.amend(state.last.then(ExpectTests(passed=count))) if count else state


def _refers_back(state: ParseState, task: str) -> bool:
    """In "`npm test` — all tests pass", the tests are that command."""
    last, meant = state.last, purposes(task)
    if last.kind != "command" or (last.task and not (state.aside and last.task == "pre-commit")):
        return False
    if not last.purposes:
        follows = state.aside or (not last.judged and state.told_to_run)
        return follows and (not last.judged or not state.project.task(task, state.folder))
    does = last.purposes if len(last.purposes) < len(PURPOSES) else what_it_does(last, state)  # A check-all
    if "build" in does and task == "typecheck" and state.aside:
        return True
    narrower = task in ("integration", "e2e") and not state.aside and task not in last.command
    narrower = narrower or other_level(task, last.command)
    return bool(does & meant) and not narrower and (state.aside or not last.judged)


def _task(state: ParseState, found: Captures) -> ParseState | None:
    task = found["task"]
    if state.last.kind == "ci" and state.aside:
        return None if "n" in found else ci.doing(state, task)
    named = _counted(state if _refers_back(state, task) else add_task(state, task), found)
    return named and _as_a_claim(named, found)


def _as_a_claim(state: ParseState, found: Captures) -> ParseState:
    """ "Docs build" and "the frontend builds" are whole claims, as well as the names of tasks."""
    is_whole = state.last.task == "docs" or found.get("noun", "").endswith("builds")
    return state.amend(state.last.but(offered=True)) if is_whole and state.last.task else state


def _as(task: str) -> Meaning:
    return lambda state, found: _task(state, {**found, "task": task})


def _test_files(state: ParseState, found: Captures) -> ParseState | None:
    tests = _task(state, {"task": "test"})
    counted = tests and tally(tests.but(aside=True), found)
    return counted and counted.but(aside=state.aside)


def _doctests(state: ParseState, found: Captures) -> ParseState | None:
    return _narrowed(state, {**found, "task": "test", "about": "doc", "noun": "tests"})


def _as_verb(state: ParseState, found: Captures) -> ParseState | None:
    """In "the server builds and lints cleanly" each verb is a task, of the same subject."""
    task, last = _VERBS[found["verb"].replace("-", "").removesuffix("s")], state.last
    about = found.get("about", "").lower()
    if not about and last.task and state.link in LISTING:
        about = last.about
    elif not about and any(topic.kind != "label" for topic in state.topics):
        return None
    named = _narrowed(state, {"task": task, "about": "" if about in THE_PROJECT else about, "noun": found["verb"]})
    return named and (
        named.expect(ExpectClean()) if task == "format" or found.get("well") == "clean" else named.expect()
    )


def _script(state: ParseState, found: Captures) -> ParseState | None:
    name: str = _ALIASES.get(found["code"]) or found["code"]
    if not re.fullmatch(r"[a-z][\w:-]*", name) or spans.is_test_name(name):
        return None
    if not (purposes(name) or state.project.task(name, state.folder)):
        return None
    if state.link in LISTING and (sibling := _sibling(state, found["code"])):
        return add_command(state, sibling)
    added = add_task(state, name)
    if added.last.missing and name not in TASKS and check_named(state.project, name):
        return None  # It is that check.
    is_listed = state.link in LISTING and state.last.offered and not state.last.judged  # `npm run build` / `lint`
    return added.amend(added.last.but(offered=True)) if is_listed else added


def _sibling(state: ParseState, name: str) -> str:
    """After `pnpm run build` and a slash, `lint` is `pnpm run lint`."""
    run = state.last.run
    if not run or state.last.named or state.last.judged or not state.project.expand(run.command.split(), run.folder):
        return ""
    words = [*run.command.split()[:-1], name]
    return " ".join(words) if state.project.expand(words, run.folder) and not re.search("[;&|]", run.command) else ""


def _narrowed(state: ParseState, found: Captures) -> ParseState | None:
    """Which tests "the parser tests" are takes judgement, unless a command, a folder or a tool's name says."""
    task, words = found.get("task", "topic"), found.get("about", "").lower().split()
    while len(words) > 1 and words[-1] in ("test", "package", "module", "crate", "function"):
        words.pop()
    if task == "test" and words and words[-1] in LEVELS:
        task = words.pop()
    about, last = " ".join(words), state.last
    if last.kind == "ci" and state.aside:
        return None if "n" in found or "new" in found else ci.doing(state, task, about)
    is_about_it = (state.aside and not state.lists_another_test) or (not last.judged and state.told_to_run)
    if last.kind == "command" and not last.task and is_about_it:
        return _counted(state, found) if _describes(state, found, f"{about} {task.replace('topic', '')}") else None
    is_counted = "n" in found or "before_figure" in found
    run = _of_each(state, task, [about, *found.get("others", ())], is_counted) if "new" not in found else None
    what = " ".join(filter(None, [found.get("new"), found.get("about"), found.get("noun")]))
    is_a_checks_name = what.endswith("check") or ("noun" not in found and re.search("[-_/]", about))
    may_be_in_ci = not run and "n" not in found and not state.told_to_run and is_a_checks_name
    if may_be_in_ci and (name := check_named(state.project, what, about)):
        return state.add(ci.checks(name))
    named = _as_a_claim(_named(state, task, run, f"the item gives no command for “{what}”"), found)
    return _counted(
        named.amend(named.last.but(about=" ".join([about, *found.get("others", ())]), narrow="new" in found)), found
    )


def _of_each(state: ParseState, task: str, subjects: list[str], is_counted: bool) -> Run | None:
    """In "Go and frontend tests pass" the first word has the task of the second."""
    runs = [run for about in subjects if (run := run_of(state, task, about.lower()))]
    if len(runs) == len(subjects):
        return combined(list(dict.fromkeys(runs)))
    is_of_tests = task == "test" or task in LEVELS
    return tests_about(state.project, state.folder, subjects, task, is_counted=is_counted) if is_of_tests else None


def _describes(state: ParseState, found: Captures, words: str) -> bool:
    """Whether "the parser tests", said after a command, are what that command runs."""
    last = state.last
    if state.link in LISTING and last.count is not None and "n" in found:
        return False  # A second count is that of other tests.
    if "new" in found and "n" not in found and last.count is None and not spans.selects_tests(last.command):
        return False  # A whole suite passes whether or not it has new tests.
    return not unexplained(words, [last], state, "subject")


def _with_verb(state: ParseState, found: Captures) -> ParseState | None:
    named = _narrowed(state, {**found, "task": "build"} if "noun" in found else found)
    return named.expect() if named and "noun" in found else named


def _of_folders(state: ParseState, found: Captures) -> ParseState | None:
    """A list of folders shares its noun, as in "the `api` and `web` tests"."""
    return in_each(add_task(state, found["task"]), {"texts": found["texts"], "in": "in"})


def _of_the_label(state: ParseState, found: Captures) -> ParseState | None:
    """After a label that is a project's folder, what passed is its tests."""
    is_placed = state.last.kind == "label" and state.folder and state.link == ":"
    counted = _counted(add_task(state, "test"), found) if is_placed else None
    return counted and counted.expect()


def _built(state: ParseState, found: Captures) -> ParseState | None:
    return _with_verb(state, {**found, "noun": "build"})


def _sharing_its_noun(state: ParseState, found: Captures) -> ParseState | None:
    first, *others = found["subjects"]
    if state.last.kind == "ci" or (state.last.kind == "command" and state.aside):
        return None
    named = _narrowed(state, {**found, "about": first, "others": others})
    return named if named and not named.last.missing else None


def _subject_matter(state: ParseState, found: Captures) -> ParseState | None:
    """ "Tests for the parser" are "the parser tests", and only a command or a name can say which those are."""
    last = state.last
    if not last.task or "test" not in last.purposes or state.link or state.awaiting() > 1:
        return None
    if "names" in found:
        run = tests_of(state, found["names"]) if not last.about and last.task in ("test", "unit") else None
        return state.amend(last.running(run).but(task="", test=" ".join(found["names"]))) if run else None
    about = f"{last.about} {found['topics']}".strip()
    if not last.narrow and (
        run := _of_each(state, last.task, [about], last.count is not None or "before_figure" in found)
    ):
        return state.amend(last.running(run).but(about=about, narrow=True))
    unknown = last.running(None, f"the item gives no command for the tests of “{found['topics']}”")
    return state.amend(unknown.but(about=about, narrow=True))


def _row(pattern: str, meaning: Meaning, example: str) -> Phrasing:
    return Phrasing(pattern, meaning, example, place="start")


ALL = "[all] [of] [the] [<whole>] [<n> [+] [/ <total=n>]] [<whole>]*"
_THE = "[all] [the] [<whole>]*"

TABLE = Table(
    "Tasks by name",
    "The tasks are tests (unit, integration, e2e), lint, type check, format, build, docs and pre-commit hooks. Each is "
    "what `commands` in the config says, or else what the manifests do. One that cannot be found is not ticked. A "
    "language, a tool or a folder narrows it, as do words in the names of tests and their files. A command beside it "
    "says what it is.",
    (
        _row("[all] <n> <tally=test_files>", _test_files, "All 33 test files pass"),
        _row(f"{ALL} <noun=a_task>", _task, "All 88 existing tests pass"),
        _row(
            f"{ALL} <task=level> <plus> | <n> <task=level> (<closing> | <comma>)",
            _task,
            "Unit and integration tests pass",
        ),
        _row(
            f"{_THE} (project | app | application | code | package | packages | crate | crates | workspace | everything"
            " | it | (both | <changed>) (packages | crates)) <building>",
            _as("build"),
            "The app builds without errors",
        ),
        _row(f"{_THE} (docs | documentation) [site] <building>", _as("docs"), "Docs build without errors"),
        _row(
            "<verb> (<well> | <qualified>) | [all] (packages | files) <verb> [<well>]"
            " | [the] <about=topics> [still] (<verb=checks_out> | <be> <verb=formatted>) [<well>]",
            _as_verb,
            "Compiles without errors",
        ),
        _row(f"{_THE} <texts> <task>", _of_folders, "The `web` and `mobile` test suites pass"),
        _row("<n> [/ <total=n>] (passed | passing)", _of_the_label, "`web`: 12 passed"),
        _row("built [the] <about=topics> [successfully]", _built, "Built the docs with `mkdocs build`"),
        _row(f"{ALL} doctests", _doctests, "All 12 doctests pass (`cargo test --doc`)"),
        _row("[the] <code> [script | task | target]", _script, "`lint` passes"),
        _row(
            f"{ALL} ([<new>] <about=subject> | <new>) <noun=any_task> [<before_figure>]",
            _narrowed,
            "Python lint passes",
        ),
        _row(
            f"{ALL} <subjects> [jest | vitest] <task> [<before_figure>]",
            _sharing_its_noun,
            "Python and web tests pass",
        ),
        Phrasing(
            "for [the] <names> [module | class | component]",
            _subject_matter,
            "Unit tests pass for `prices.py`",
            after=("command",),
        ),
        Phrasing(
            "for [the] <topics> [<before_figure>]",
            _subject_matter,
            "Tests for rounding pass (`test_rounds`)",
            after=("command",),
        ),
        _row(
            f"{_THE} <about=topics> (<noun=compiling> [<well>] | <verdict>)",
            _with_verb,
            "The lock file is up to date (`uv lock --check`)",
        ),
    ),
)
