"""Commands that the item spells out, and where they run."""

import re
import shlex

from runner.checks.actions import Run
from runner.rules import spans
from runner.rules.parse_state import ASIDES, ParseState, Phrasing, SourcedStep, Table, Topic
from runner.rules.patterns import Captures
from runner.rules.programs import (
    ALONE,
    SEARCHES,
    TAKE_FILES,
    TOOLS,
    UTILITIES,
    other_level,
    purposes,
    selects_tests,
    unmet,
)

_ONLY_LOOKS = re.compile(
    r"git (?:status|log|show|checkout|switch|pull|fetch|clone|stash|grep|ls-files)"
    r"|git diff(?!.*--(?:check|exit-code|quiet))|(?:docker|kubectl)(?: compose)? (?:ps|logs|get|describe)"
)
_STARTS = re.compile(r"(?<![\w/.=-])(?:[\w-]+[:-])?(?:dev|up|start|serve|watch)(?![\w/.=:-])")
_NEEDS_A_FOLDER = re.compile(r"(?:\S+ )*(?:prettier|black|isort|shfmt|gofmt)(?: -[\w-]+)+")
_NEEDS_FILES = re.compile(
    r"(?:shellcheck|hadolint|node --check|(?:ba)?sh -n|(?:docker|podman) (?:build|run))(?: -\w+)*"
)
_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "Gemfile", "Makefile", "pom.xml")
_CAN_JUDGE = {"test", "[", "[[", "time", "timeout", "env"}


def add_command(state: ParseState, command: str, *, loose: bool = False) -> ParseState | None:
    command = spans.as_command(command)
    likelihood = spans.likelihood(command, state.project, state.folder)
    if not likelihood and not (loose and command in TAKE_FILES):
        return None
    command += " ." if _NEEDS_A_FOLDER.fullmatch(command) else ""
    run = tool_run(state, command) if command in ALONE else _run_in(command, state.folder)
    offered = not _is_idle(command) and (likelihood == "surely" or state.told_to_run or " " in command)
    topic = Topic("command", (SourcedStep(run),), offered=offered, loose=loose or command in ALONE)
    if not likelihood or _NEEDS_FILES.fullmatch(command):
        topic = topic.but(missing=f"the item does not say which files `{command}` is for")
    return _spelling_out(state, topic) or state.add(topic)


def _run_in(command: str, folder: str) -> Run:
    """A command that names the folder is written to be run from outside it."""
    names_it = re.search(rf"(?<![\w-]){re.escape(folder)}(?![\w-])", command)
    return Run(command=command, folder="" if names_it else folder)


def _is_idle(command: str) -> bool:
    """Whether it only looks or prepares, so that its status says nothing unless the item gives it a meaning."""
    program = spans.program_of(command)
    is_utility = program in UTILITIES - _CAN_JUDGE or program in SEARCHES
    starts = _STARTS.search(command) is not None and not purposes(command)
    return (is_utility and not purposes(command.partition("&&")[2])) or starts or _ONLY_LOOKS.match(command) is not None


def tool_run(state: ParseState, tool: str) -> Run:
    """A tool's bare name means the project's own way of running it."""
    for purpose in (*sorted(purposes(tool)), "e2e") if tool != "make" else ():
        if task := state.project.task(purpose, state.folder):
            script = " ".join([task.command, *state.project.expand(task.command.split(), task.folder)])
            if tool in script.split():
                return task
    return Run(command=ALONE[tool], folder=state.folder)


def _spelling_out(state: ParseState, given: Topic) -> ParseState | None:
    """In "lint is clean (`make lint`)" the command is the task, and takes over what was said of it."""
    named = state.trailing(lambda topic: topic.named)
    if not named or state.link not in ASIDES or (given.loose and state.last.loose):
        return None
    if any(unmet(task.about, state.script(given)) for task in named):
        return None
    if any(task.narrow for task in named) and not selects_tests(given.command):
        return None
    does = given.purposes
    covered = [task for task in named if not does or not task.purposes or does & task.purposes]
    covered = [task for task in covered if not other_level(task.task, given.command)]
    if not covered and (len(named) > 1 or state.last.task not in _MEANT_LOOSELY):
        return None
    covered = covered or list(named)
    claims = tuple(entry for task in covered for entry in task.steps if entry.step.do not in ("run", "expect_ci"))
    merged = given.but(
        steps=given.steps + claims, words=covered[-1].words, judged=covered[-1].judged, link=covered[-1].link
    )
    rest = state.dropping(len(named))
    rest = rest.dropping(rest.last.kind == "label" and bool(rest.topics))
    return rest.but(topics=(*rest.topics, *(task for task in named if task not in covered), merged))


_MEANT_LOOSELY = ("build", "typecheck", "lint", "format", "docs")
"""People call a type check a build, and a formatter a linter. Nobody calls either of them the tests."""


def _command(state: ParseState, found: Captures) -> ParseState | None:
    command = found.get("code") or found["unquoted"]
    first, _, second = command.partition(" / ")
    if second and first.split()[0] == second.split()[0] in TOOLS:
        begun = add_command(state, first)
        return begun and add_command(begun.but(link="/"), second)
    added = add_command(state, command, loose="unquoted" in found or command in TAKE_FILES)
    if added and "strict" in found and "--strict" not in added.last.command:
        return _rewritten(added, f"{added.last.command} --strict") if command == "mypy" else None
    return added


def _rewritten(state: ParseState, command: str) -> ParseState | None:
    run = state.last.steps[0].step
    if not isinstance(run, Run) or not (TAKE_FILES & set(run.command.split()) or _NEEDS_FILES.fullmatch(run.command)):
        return None
    return state.amend(
        state.last.but(steps=(SourcedStep(run.replace(command=command)), *state.last.steps[1:]), missing="")
    )


def _on_file(state: ParseState, found: Captures) -> ParseState | None:
    words = state.last.command.removesuffix(" .").split()
    if state.awaiting() > 1 or not words or not (words[-1] in (*TAKE_FILES, "check") or words[-1].startswith("-")):
        return None
    paths = state.project.find(found["path"].rstrip("/"))
    return _rewritten(state, shlex.join([*words, paths[0] if len(paths) == 1 else found["path"]]))


def _on_changed_files(state: ParseState, _: Captures) -> ParseState | None:
    """All files are checked, and faults that the base has too are those of other files."""
    if not state.last.purposes & {"lint", "format", "typecheck"}:
        return None
    return state.but(on_base="no_new_failures")


def _with_variable(state: ParseState, found: Captures) -> ParseState | None:
    run = state.last.steps[0].step if state.last.steps else None
    if not isinstance(run, Run) or state.awaiting() > 1 or state.link or re.search(r"[;&|\n]", run.command):
        return None
    given = SourcedStep(run.replace(command=f"{found['assignment']} {run.command}"))
    return state.amend(state.last.but(steps=(given, *state.last.steps[1:])))


def _passes(state: ParseState, found: Captures) -> ParseState | None:
    added = add_command(state, found["code"])
    return added and added.expect()


def _via(state: ParseState, found: Captures) -> ParseState | None:
    """On its own, "tested with `acme sync`" does not say what was looked for."""
    is_a_check = state.link and purposes(found["code"]) - {"install"}
    return _command(state.but(link="via"), found) if state.last.named or is_a_check else None


def folder_named(state: ParseState, name: str, *, surely: bool = False) -> str | None:
    name = name.removeprefix("./")
    if not re.fullmatch(r"\w[\w.@/-]*", name) or ".." in name:
        return None
    path = name.rstrip("/")
    folders = [found for found in state.project.find(path) if found not in state.project.files]
    if path in folders or len(folders) == 1:
        return path if path in folders else folders[0]
    return path if surely or ("/" in name and "." not in path.rpartition("/")[2]) else None


def _in_folder(state: ParseState, found: Captures) -> ParseState | None:
    name = found.get("code") or found.get("word")
    folder = folder_named(state, name, surely="called" in found) if name else ""
    if folder is None:
        return None
    if state.last.kind != "command" or (state.link and state.link not in ASIDES and state.last.judged):
        return state.but(folder=folder) if state.link else None
    return state.amend_all(lambda topic: _moved(state, topic, folder))


def _of_folder(state: ParseState, found: Captures) -> ParseState | None:
    folder = project_named(state, found["word"])
    return state.but(folder=folder) if folder else None


def project_named(state: ParseState, name: str) -> str | None:
    """The folder of that name, if it is a project of its own."""
    folder = folder_named(state, name.lower())
    return folder if folder and any(f"{folder}/{file}" in state.project.files for file in _MANIFESTS) else None


def _moved(state: ParseState, topic: Topic, folder: str) -> Topic:
    rest = tuple(entry for entry in topic.steps if entry.step.do != "run")
    if topic.task:
        run = state.project.task(topic.task, folder)
        missing = "" if run else f"no {topic.task} task was found in {folder or 'the project'}"
        return topic.but(steps=(SourcedStep(run), *rest) if run else rest, missing=missing)
    if topic.test or not topic.command:
        return topic
    return topic.but(steps=(SourcedStep(_run_in(topic.command, folder)), *rest))


def _starts(state: ParseState, _: Captures) -> ParseState | None:
    if not state.project.starts_server(state.last.command, state.folder):
        return None
    return state.expect()


_CALLED = (
    "[suite | test suite | tests | command | script | check | checks | lint | linting | formatting | format check"
    " | typecheck | type check | type checking | type-check | build | run | hook]"
)
_FOLDER = (
    "(in | from | inside | under | within) [the] ((<code> | <word>) [<called=folder_noun>]"
    " | [repo | repository | project | workspace] root)"
)

TABLE = Table(
    "Commands",
    "A command must succeed unless the item says otherwise. It is known by its program, or by its shape where the "
    "item says to run it or how it ends.",
    (
        Phrasing(f"[the] [<whole>] <code> {_CALLED}", _command, "`go vet ./...`", place="start"),
        Phrasing(
            f"[<whole>] <unquoted> [<strict>] {_CALLED}", _command, "cargo test --workspace passes", place="start"
        ),
        Phrasing(
            "[[the] code | it | [all] (files | changes)] (passes | pass | passed) <code>",
            _passes,
            "The code passes `bundle exec rubocop`",
            place="start",
        ),
        Phrasing(
            "[i | we] <run> [the command] [:]",
            lambda state, _: state.but(told_to_run=True),
            "Run `acme doctor`",
            place="order",
        ),
        Phrasing(
            "[tested | built [successfully] | <verify>] [locally] (via | with | using | by running | by | under"
            " | through) <code>",
            _via,
            "Unit tests pass with `tox -e py312`",
        ),
        Phrasing("with <assignment> [set]", _with_variable, "`pytest` passes with `TZ=UTC`", after=("command",)),
        Phrasing("(on | for) <path>", _on_file, "`shellcheck` is clean on `install.sh`", after=("command",)),
        Phrasing(
            "(on | for | across | in) [all | both | every | each] [the] [<n>] (<changed> [<topic>] (files | file | code"
            " | workflow | workflows | script | scripts) | (files | file) <changed>)",
            _on_changed_files,
            "ESLint passes on all changed files",
            after=("command",),
        ),
        Phrasing(_FOLDER, _in_folder, "In `web/`, `npm test` passes"),
        Phrasing("<word> <before_code>", _of_folder, "Web `npm test` passes", place="lead"),
        Phrasing(
            "[<adverb>]* (starts | start | started | boots | launches | starts up | comes up) [<well>]",
            _starts,
            "`npm run dev` starts",
            after=("command",),
        ),
    ),
)
