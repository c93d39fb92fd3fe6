"""Commands that the item spells out."""

import re
import shlex
import sys

from runner.checks.actions import Run
from runner.project.detect.files import parent, relative
from runner.rules import spans
from runner.rules.parse_state import ASIDES, LISTING, ParseState, Phrasing, SourcedStep, Table, Topic
from runner.rules.patterns import Captures
from runner.rules.phrasings.folders import folder_named, run_here, tool_run
from runner.rules.programs import ALONE, SEARCHES, TAKE_FILES, TOOLS, UTILITIES, other_level, purposes
from runner.rules.qualifiers import PLAIN, unexplained, what_it_does
from runner.rules.tokens import Token

_ONLY_LOOKS = re.compile(
    r"git (?:status|log|show|checkout|switch|pull|fetch|clone|stash|grep|ls-files)"
    r"|git diff(?!.*--(?:check|exit-code|quiet))|(?:docker|kubectl)(?: compose)? (?:ps|logs|get|describe)"
)
_STARTS = re.compile(r"(?<![\w/.=-])(?:[\w-]+[:-])?(?:dev|up|start|serve|watch)(?![\w/.=:-])")
_NEEDS_A_FOLDER = re.compile(r"(?:\S+ )*(?:prettier|black|isort|shfmt|gofmt)(?: -[\w-]+)+")
_NEEDS_FILES = re.compile(
    r"(?:shellcheck|hadolint|node --check|python3? -m py_compile|(?:ba)?sh -n|(?:docker|podman) (?:build"
    r"|run))(?: -\w+)*"
)
_ENDS_WITH_ITS_SHELL = re.compile(r"(?:cd|export|source|\.|unset|alias|nvm use|conda activate) [^;&|\n]*")
_CAN_JUDGE = {"test", "[", "[[", "time", "timeout", "env"}


def add_command(state: ParseState, command: str, *, loose: bool = False) -> ParseState | None:
    command = spans.as_command(command)
    command += " install" * (command == "yarn" and not loose and state.link not in ASIDES)
    is_only_named = command.endswith(".py") and " " not in command
    command = script_named(state, command) or command
    likelihood = spans.likelihood(command, state.project, state.folder)
    if not likelihood and not (loose and command in TAKE_FILES):
        return None
    command += " ." if _NEEDS_A_FOLDER.fullmatch(command) else ""
    if command in ("go vet", "go build", "go test", "go fmt") and not _has_go_files(state):
        command += " ./..."
    run = tool_run(state, command) if command in ALONE else run_here(state, command)
    offered = not _is_idle(command) and (
        likelihood == "surely" or state.told_to_run or (" " in command and not state.last.judged)
    )
    offered &= not is_only_named or state.told_to_run
    topic = Topic("command", (SourcedStep(run),), offered=offered, loose=loose or command in ALONE)
    topic = topic.but(tool=command if command in ALONE else "")
    if not likelihood or _NEEDS_FILES.fullmatch(command):
        topic = topic.but(missing=f"the item does not say which files `{command}` is for")
    elif _ENDS_WITH_ITS_SHELL.fullmatch(command):
        why = f"`{command}` would not last until the next command; join them with &&"
        return state.add(Topic("unread", missing=why))
    return _spelling_out(state, topic) or state.add(topic)


def script_named(state: ParseState, name: str) -> str:
    """A module that only defines things would succeed without doing any of them."""
    paths = state.project.find(name) if re.fullmatch(r"[\w./-]+\.py|[\w-]+\.sh", name) else []
    path = relative(paths[0], state.folder) if len(paths) == 1 else ""
    if not path.endswith(".py"):
        return path and f"./{path}"
    text = state.project.read(paths[0]) or ""
    is_a_script = re.search(r"(?m)^if __name__ ==", text) and not re.search(r"(?m)^\s*(?:async )?def test", text)
    return f"python3 {path}" if is_a_script else ""


def _has_go_files(state: ParseState) -> bool:
    return any(path.endswith(".go") and parent(path) == state.folder for path in state.project.files)


def _is_idle(command: str) -> bool:
    """Whether it only looks or prepares, so that its status says nothing unless the item gives it a meaning."""
    program = spans.program_of(command)
    is_utility = program in UTILITIES - _CAN_JUDGE or program in SEARCHES
    starts = _STARTS.search(command) is not None and not purposes(command)
    return (is_utility and not purposes(command.partition("&&")[2])) or starts or _ONLY_LOOKS.match(command) is not None


def _spelling_out(state: ParseState, given: Topic) -> ParseState | None:
    """In "lint is clean (`make lint`)" the command is the task, and takes over what was said of it."""
    if state.aside and state.link in LISTING and state.last.is_spelt_out and not given.loose:
        # In "lint and build pass (`a`, `b`)" the task that is left stands before the first command.
        spelt = state.trailing(lambda topic: topic.is_spelt_out)
        read = _spelling_out(state.dropping(len(spelt)).but(link="("), given)
        return read and read.but(topics=(*read.topics[:-1], *spelt, read.last))
    named = state.trailing(lambda topic: topic.named)
    if not named or state.link not in ASIDES or (given.loose and state.last.loose):
        return None
    if any(unexplained(task.about, [given], state, "subject") for task in named):
        return None
    if any(task.narrow for task in named) and not spans.selects_tests(given.command):
        return None
    does = given.purposes
    covered = [task for task in named if not does or not task.purposes or does & task.purposes]
    covered = [task for task in covered if not other_level(task.task, given.command)]
    # A linter or the like is one hook of several.
    covered = [task for task in covered if not (task.is_every_hook and does) or "pre-commit" in does]
    if not covered and (len(named) > 1 or state.last.task not in _MEANT_LOOSELY):
        return None
    covered = covered or list(named)
    claims = tuple(entry for task in covered for entry in task.steps if entry.step.do not in ("run", "expect_ci"))
    merged = given.but(
        steps=given.steps + claims, words=covered[-1].words, judged=covered[-1].judged, link=covered[-1].link
    )
    merged = merged.but(is_spelt_out=True)
    rest = state.dropping(len(named))
    rest = rest.dropping(rest.last.kind == "label" and bool(rest.topics))
    return rest.but(topics=(*rest.topics, *(task for task in named if task not in covered), merged))


_MEANT_LOOSELY = ("build", "typecheck", "lint", "format", "docs")
"""People call a type check a build, and a formatter a linter. Nobody calls either of them the tests."""


def _command(state: ParseState, found: Captures) -> ParseState | None:
    command = found.get("code") or found["unquoted"]
    if prepared := _preparing(state, spans.as_command(command)):
        return prepared
    last = state.last
    if command in ("true", "false") and last.kind == "command" and state.link == "→":
        return None  # It is what was printed.
    if last.test and state.link == "(" and "called" not in found and _is_its_runner(command, last):
        return state
    is_doubtful = spans.likelihood(command, state.project, state.folder) == "maybe"
    if is_doubtful and state.aside and "test" in purposes(last.task) and state.project.test_named(command):
        return None  # It is a test's title.
    is_bare = "called" not in found and "strict" not in found
    if is_bare and command in ALONE and state.aside and (not last.named or last.is_every_hook):
        if command in state.script(last).split()[1:]:
            return state  # "`npm run check` — oxlint clean" says what that command does.
        if state.link in ASIDES and not last.judged and purposes(command) & last.purposes:
            return state.add(Topic("unread", missing=f"nothing shows that `{last.command}` runs {command}"))
    first, _, second = command.partition(" / ")
    if second and first.split()[0] == second.split()[0] in TOOLS:
        begun = add_command(state, first)
        return begun and add_command(begun.but(link="/"), second)
    added = add_command(state, command, loose="unquoted" in found or command in TAKE_FILES)
    if added and "strict" in found and "--strict" not in added.last.command:
        return _rewritten(added, f"{added.last.command} --strict") if command == "mypy" else None
    if added and "called" in found:
        # In "`make e2e` browser suite passes" these words are a noun. In "`./hang.sh` hangs" they are not.
        is_a_noun = found["called"].split()[-1].replace("-", "") in PLAIN - TOOLS
        # In "`acme` tests pass" the span is what is tested.
        is_a_noun &= " " in command or "/" in command or command in TOOLS
        return added if is_a_noun and not unexplained(found["called"], [added.last], state, "note") else None
    return added


def _is_its_runner(command: str, test: Topic) -> bool:
    """In "`cart.test.js` passes (`npx vitest run`)" the brackets say with what, and ask for no other tests."""
    runner = re.sub(r"^(?:npx|bunx|pnpm exec|python3? -m) ", "", command)
    return bool(purposes(runner) & {"test"}) and test.command.removeprefix("python3 -m ").startswith(f"{runner} ")


def _preparing(state: ParseState, command: str) -> ParseState | None:
    """Each command has a shell of its own, so a first `cd` or `export` is kept for those that follow."""
    if any(topic.kind != "label" for topic in state.topics):
        return None
    if (moved := re.fullmatch(r"cd (\S+)", command)) and (folder := folder_named(state, moved[1], surely=True)):
        return state.but(folder=folder, folder_is_a_guess=False)
    exported = re.fullmatch(r"export ([A-Z][A-Z0-9_]*=[\w./:,@-]+)", command)
    return exported and state.but(variables=(*state.variables, exported[1]))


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
    paths = []
    folder = folder_named(state, found["folder"]) if "folder" in found else None
    for name in found.get("texts") or [f"{folder}/" if folder else found.get("path", "")]:
        if not spans.path_in(Token("code", name, 0, 0)):
            return None
        known = state.project.find(name.rstrip("/"))
        is_there = len(known) == 1 or state.project.first(state.last.run.folder if state.last.run else "", name)
        if not is_there and (known or "changed" in found):
            return None  # Some linters succeed on a name that matches no file.
        paths.append(known[0] if len(known) == 1 else name)
    return _rewritten(state, shlex.join([*words, *paths]))


def _on_changed_files(state: ParseState, found: Captures) -> ParseState | None:
    """All files are checked, and a fault is tolerated if the base has it too and its file was not changed."""
    if "on" not in found and (state.link != "(" or "n" in found):
        return None  # "2 files changed" is what a formatter reports.
    if not (state.last.purposes or what_it_does(state.last, state)) & {"lint", "format", "typecheck"}:
        return None
    if state.last.run and state.last.command in ("pre-commit run", "prek run"):  # It would take the staged files.
        state = state.amend(state.last.running(state.last.run.replace(command=f"{state.last.command} --all-files")))
    return state.but(on_base="other_files")


def _passes(state: ParseState, found: Captures) -> ParseState | None:
    added = add_command(state, found["code"])
    return added and added.expect()


def _import(state: ParseState, found: Captures) -> ParseState | None:
    """Of the project's own module. `import os` is a claim about the project only if that is an interpreter."""
    module = re.fullmatch(r"(?:from|import) (\w+)[\w.]*(?: import \w+(?:, \w+)*)?", found["code"])
    if not module or module[1] in sys.stdlib_module_names:
        return None
    if not (state.project.find(f"{module[1]}/__init__.py") or state.project.find(f"{module[1]}.py")):
        return None
    added = add_command(state, f"python3 -c {shlex.quote(found['code'])}")
    return added and added.amend(added.last.but(offered=False))


def _via(state: ParseState, found: Captures) -> ParseState | None:
    """On its own, "tested with `acme sync`" does not say what was looked for."""
    is_a_check = state.link and purposes(found["code"]) - {"install"}
    return _command(state.but(link="via"), found) if state.last.named or is_a_check else None


def _starts(state: ParseState, _: Captures) -> ParseState | None:
    if not state.project.starts_server(state.last.command, state.folder):
        return None
    return state.expect()


_CALLED = "[<called=topics>] [run | command]"

TABLE = Table(
    "Commands",
    "A command must succeed unless the item says otherwise. It is known by its program, or by its shape where the "
    "item says to run it or how it ends.",
    (
        Phrasing(f"[the] [<whole>] <code> {_CALLED}", _command, "The `make e2e` suite passes", place="start"),
        Phrasing(
            f"[<whole>] <unquoted> [<strict>] {_CALLED}", _command, "cargo test --workspace passes", place="start"
        ),
        Phrasing("<code>", _import, "`from prices import RATE` works", place="start"),
        Phrasing(
            "[[the] code | it | [all] (files | changes)] (passes | pass | passed) <code>",
            _passes,
            "The code passes `bundle exec rubocop`",
            place="start",
        ),
        Phrasing(
            "[the] code (passes | passed)",
            lambda state, _: state.but(told_to_run=True),
            "The code passes linting",
            place="order",
        ),
        Phrasing(
            # To run anything but a check again is to claim that a second run works.
            "[i | we] (<run> [the command] [:] | <rerun> [the | all] [:] <before_check>)",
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
        Phrasing(
            "(on | for | over | across) [the] [<changed>] ([both] <texts> | <path> [files]"
            " | <folder=topic> (module | package | <folder_noun>))",
            _on_file,
            "`shellcheck` is clean on `install.sh`",
            after=("command",),
        ),
        Phrasing(
            "[<on> | <on=across>] ((both | this | these) (file | files | workflows | scripts)"
            " | [all | both | every | each] [of] [the] [<n>]"
            " ((<changed> | affected) [(/ | and | or) <changed>] [<topics>] (files | file | code | docs | markdown"
            " | workflow | workflows | script | scripts | sources | source | tests | paths | lines)"
            " | (files | file) <changed>))",
            _on_changed_files,
            "ESLint passes on all changed files",
            after=("command",),
        ),
        Phrasing(
            "[<adverb>]* (starts | start | started | boots | launches | starts up | comes up) [<well>]",
            _starts,
            "`npm run dev` starts",
            after=("command",),
        ),
    ),
)
