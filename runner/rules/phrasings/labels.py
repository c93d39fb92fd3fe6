"""Headings, labels and notes in brackets: what they set up, and what they leave to be borne out."""

from collections.abc import Sequence

from runner.app.detect import find_services
from runner.rules import spans
from runner.rules.parse_state import LISTING, Meaning, ParseState, Phrasing, Qualifier, Table, Topic
from runner.rules.patterns import Captures
from runner.rules.phrasings import visitors
from runner.rules.phrasings.commands import add_command
from runner.rules.phrasings.folders import in_each, project_named
from runner.rules.phrasings.page_actions import open_route
from runner.rules.phrasings.tasks import add_task
from runner.rules.programs import ALONE, LANGUAGES, names
from runner.rules.qualifiers import AREAS, KINDS, is_neutral, unexplained
from runner.rules.terms import VOCABULARY
from runner.rules.tokens import Token, spelt

_IN_ANY_RUN = names(
    "all full whole entire complete existing suite tests test checks local workspace unit lib bin doctests"
)
_TASKS = {"integration": "integration", "e2e": "e2e", "fmt": "format", "formatting": "format", "types": "typecheck"}
_SETTINGS: dict[str, Meaning] = {
    visitors.SCREEN: visitors.screen,
    "[as] [a | an] (<signed_in> | <signed_out> | <topic>)": visitors.known_user,
    "<route>": open_route,
}
"""What a browser can be set to. Among a label's other words these need no "on" or "as"."""


def under_name(state: ParseState, tokens: Sequence[Token], words: str, *, is_heading: bool) -> ParseState:
    """Sets up the folder, service, screen, user and page that the name gives. `assemble` judges the rest of it."""
    start = len(state.topics) - (state.last.kind == "label" and bool(state.topics))
    folder_before = next((each.folder_before for each in state.qualifiers if not each.is_heading), state.folder)
    if not is_heading and start == len(state.topics):
        state = state.add(Topic("label")).but(folder=folder_before if state.folder_is_a_guess else state.folder)
    keys = [token.text.lower() for token in tokens if token.kind in ("word", "code")]
    folders = {folder for key in keys if not is_neutral(key) and (folder := project_named(state, key))}
    if len(folders) == 1:
        state = state.but(folder=folders.pop(), folder_is_a_guess=True)
    services = [service.name for service in find_services(state.project)]
    if len(named := [name for name in services if name.lower() in keys]) == 1 and len(services) > 1:
        if state.service not in ("", named[0]) and state.topics[:start]:
            return state.add(Topic("unread", words=words, missing="one item can be about one service only"))
        state = state.but(service=named[0])
    others, at = [], 0
    while at < len(tokens):
        settings = (
            (end, applied)
            for pattern, meaning in _SETTINGS.items()
            for end, found in VOCABULARY.matches(pattern, tokens, at)
            if (applied := meaning(state.but(link=":"), found))
        )
        if setting := next(settings, None):
            at, state = setting[0], setting[1].amend(setting[1].last.but(is_setting=True))
        else:
            others.append(tokens[at])
            at += 1
    qualifier = Qualifier(words, spelt(tokens), spelt(others), start, is_heading, folder_before)
    return state.but(qualifiers=(*state.qualifiers, qualifier))


def _label(state: ParseState, found: Captures) -> ParseState | None:
    if state.last.kind == "command" and state.aside and not state.last.judged:
        return None
    return under_name(state, found["label"], spelt(found["label"]), is_heading=False)


def _leading_name(state: ParseState, found: Captures) -> ParseState | None:
    """In "Web `npm test` passes" the word is a label without its colon. "Delete `test_a.py`" is an order."""
    word = found["name"][0]
    if not (project_named(state, word.text) or VOCABULARY.covers("<jargon>", [word])) or word.key in KINDS:
        return None
    return _label(state, {"label": [word]})


def _note(state: ParseState, found: Captures) -> ParseState | None:
    if not state.aside or (state.last.task and state.link != "(") or found["note"].endswith(" and"):
        return None
    if state.link in LISTING and AREAS.intersection(found["note"].split()):
        return None  # "Client and server" says that both run.
    return _consisting_of(state, [found["note"]])


def _parts(state: ParseState, found: Captures) -> ParseState | None:
    return None if any(map(spans.is_test_name, found["parts"])) else _consisting_of(state, found["parts"])


def _in_its_script(state: ParseState, found: Captures) -> ParseState | None:
    """In "`make lint` (clippy `-D warnings`)" the note quotes the recipe."""
    if not state.aside or f" {found['flags']} " not in f"{state.script(state.last)} ":
        return None
    return _consisting_of(state, [found.get("jargon", "")])


def _consisting_of(state: ParseState, parts: list[str]) -> ParseState | None:
    """A task's command is our choice, and may do less than is listed: what it leaves out is run beside it."""
    last = state.last
    folders = [folder for part in parts if (folder := project_named(state, part))]
    if last.task and len(folders) == len(parts) and (len(parts) == 1 or last.count is None):
        runs = [state.project.task(last.task, folder) for folder in folders]
        return state.but(topics=(*state.topics[:-1], *map(last.running, runs))) if all(runs) else None
    if not last.task or last.missing or last.task == "pre-commit":
        # If the task's command is still to come, the words have to be neutral.
        if not unexplained(", ".join(parts), [last], state, "note"):
            return state
        return in_each(state, {"texts": folders}) if len(folders) == len(parts) and not last.task else None
    read: ParseState | None = state
    script = set(state.script(last).split())
    for part in map(str.lower, parts):
        if read and set(part.split()) - _IN_ANY_RUN - script - {last.task, f"{last.task}ing"}:
            read = _also(read, last, part)
    return read


def _also(state: ParseState, whole: Topic, part: str) -> ParseState | None:
    """Runs a part by itself, and holds it to what was said of the whole."""
    name, beside = part.removeprefix("cargo ").removeprefix("go "), state.but(link="and")
    added = add_command(beside, name) if name in ALONE else add_task(beside, _TASKS[name]) if name in _TASKS else None
    if not added:
        return None
    clean = tuple(entry for entry in whole.steps if entry.step.do == "expect_clean")
    return added.amend(added.last.but(steps=added.last.steps + clean, judged=whole.judged))


def _in_mode(state: ParseState, found: Captures) -> ParseState | None:
    words = found["topics"] + " " + found.get("more", "")
    commands = [topic for topic in state.listed() if not topic.missing]
    # In "tests pass with `pytest` for Python, `npm test` for JS" each language is that of one command.
    if is_a_language := found["topics"] in LANGUAGES and state.last.offered and not state.last.judged:
        commands = commands[-1:]
    is_meant = state.last.judged or is_a_language or (state.told_to_run and state.last.purposes - {"install"})
    return None if not is_meant or unexplained(words, commands, state, "condition") else state


NOTES = Table(
    "Notes on a command",
    "Each word of a note must be neutral, or show in the command, its folder, its tests' names or the tools that it "
    "runs.",
    (
        Phrasing("<parts>", _parts, "`npm run lint` passes in `web/` (ESLint)", after=("command",), place="start"),
        Phrasing(
            "[<jargon>] [with] <flags>",
            _in_its_script,
            "`make vet` passes (`-tags all`)",
            after=("command",),
            place="start",
        ),
    ),
)

TABLE = Table(
    "Labels",
    "A label is read as a heading is: it gives a folder, a service, a screen or a user, or it is neutral, or the "
    "command shows it.",
    (
        Phrasing("<label> <colon>", _label, "Model specs: `bundle exec rspec spec/models`", place="start"),
        Phrasing("<name=token> <before_code>", _leading_name, "Web `npm test` passes", place="lead"),
        Phrasing("<note>", _note, "`cargo test` passes (full workspace)", after=("command",), place="start"),
        Phrasing(
            "(in | for | across | on | with) [both] [the] <topics> [and <more=topics>]",
            _in_mode,
            "`cargo build --release` succeeds in release mode",
            after=("command",),
        ),
    ),
)
