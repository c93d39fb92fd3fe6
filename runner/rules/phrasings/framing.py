"""Words around a claim that add nothing to it: lead-ins, labels and notes."""

from runner.rules import spans
from runner.rules.parse_state import ParseState, Phrasing, Table, Topic, unchanged
from runner.rules.patterns import Captures
from runner.rules.phrasings.commands import add_command, project_named
from runner.rules.phrasings.tasks import add_task
from runner.rules.programs import ALONE, names, other_level, purposes, unmet

_CLAIMING_LABELS = names("""negative error failure invalid idempotent idempotency idempotence deterministic determinism
    reproducible reproducibility repro reproduction reproduced""")
"""They say how the command should turn out, or how often."""
_IN_ANY_RUN = names(
    "all full whole entire complete existing suite tests test checks local workspace unit lib bin doctests"
)
_STATIC = {"lint", "format", "typecheck"}
_TASKS = {"integration": "integration", "e2e": "e2e", "fmt": "format", "formatting": "format", "types": "typecheck"}


def _label(state: ParseState, found: Captures) -> ParseState | None:
    if state.last.kind == "command" and state.aside and not state.last.judged:
        return None
    if folder := project_named(state, found["heading"]):
        return state.but(folder=folder)
    if unmet(found["heading"], "release strict") or _CLAIMING_LABELS & set(found["heading"].lower().split()):
        return None
    return state.add(Topic("label")).but(labelled=True)


def _note(state: ParseState, found: Captures) -> ParseState | None:
    """What is said next is said of the command, so the note must not name another kind of check."""
    named, does = purposes(found["note"]), state.last.purposes
    if named and does and not named & does:
        return None
    if not state.aside or (state.last.task and state.link != "("):
        return None
    return _consisting_of(state, [found["note"]])


def _parts(state: ParseState, found: Captures) -> ParseState | None:
    """Names in brackets say what a check consists of. After tests, longer ones say what is covered: a claim."""
    last = state.last
    is_umbrella = last.kind == "ci" or len(last.purposes) > 2 or (last.purposes and "test" not in last.purposes)
    parts = found["parts"]
    if len(parts) > 1 and max(len(part.split()) for part in parts) > 1 + bool(is_umbrella):
        return None
    return None if any(map(spans.is_test_name, parts)) else _consisting_of(state, parts)


def _consisting_of(state: ParseState, parts: list[str]) -> ParseState | None:
    """Whoever gives a command knows what it does. A task's command is our choice, and may do less than is listed."""
    last = state.last
    if last.kind == "ci":
        return state
    script = state.script(last)
    if any(unmet(part, script) or other_level(part, script) for part in parts if not last.task):
        return None
    if not last.task or last.missing or last.task == "pre-commit":
        does = last.purposes and last.purposes | purposes(script)
        does |= _STATIC if does & _STATIC else {"typecheck"} if "build" in does else set()
        return None if does and any(purposes(part) and not purposes(part) & does for part in parts) else state
    read: ParseState | None = state
    for part in parts:
        if read and set(part.split()) - _IN_ANY_RUN - set(script.split()) - {last.task, f"{last.task}ing"}:
            read = _also(read, last, part)
    return read


def _also(state: ParseState, whole: Topic, part: str) -> ParseState | None:
    """Runs a part by itself, and holds it to what was said of the whole."""
    name, beside = part.removeprefix("cargo "), state.but(link="and")
    added = add_command(beside, name) if name in ALONE else add_task(beside, _TASKS[name]) if name in _TASKS else None
    if not added:
        return None
    clean = tuple(entry for entry in whole.steps if entry.step.do == "expect_clean")
    return added.amend(added.last.but(steps=added.last.steps + clean, judged=whole.judged))


def _again(state: ParseState, found: Captures) -> ParseState | None:
    listed = state.link in (",", "and", "+") or "or" in found
    if not state.again or not listed or spans.likelihood(found["exact"], state.project, state.folder) == "surely":
        return None
    return state.again(state, found["exact"])


def _either(state: ParseState, found: Captures) -> ParseState | None:
    """Neither of two texts is shown; but that one or the other is shown is not the same as both."""
    step = state.last.steps[-1].step if state.last.steps else None
    denied = getattr(step, "shown", True) is False or getattr(getattr(step, "text", None), "lacks", None)
    return _again(state, {**found, "or": ""}) if denied else None


NOTES = Table(
    "Notes",
    "A list of names in brackets says what a check consists of.",
    (Phrasing("<parts>", _parts, "`make check` passes (spelling, links)", after=("command", "ci"), place="start"),),
)

TABLE = Table(
    "Around a claim",
    "These words are read and change nothing. Any other word is a claim that was not checked.",
    (
        Phrasing(
            "[please | i | we] [to] <verify> [locally] [that | :] | (expected | result | results) : | ✓ | also",
            unchanged,
            "Verify that `make lint` passes",
            place="lead",
        ),
        Phrasing("(locally | local) [, | :]", unchanged, "Locally, `make lint` passes", place="lead"),
        Phrasing(
            "(across | for | on | in) ([all | both] [<n>] [affected] (packages | crates | workspaces | modules | files"
            " | targets | [app | source] code) | [the] [whole | entire | full] (workspace | repo | monorepo"
            " | project | codebase))",
            unchanged,
            "`cargo build` succeeds across the workspace",
            after=("command",),
        ),
        Phrasing(
            "<here> | ✓ | verified [locally]",
            unchanged,
            "`make unit` passes locally",
            after=("command", "ci", "request", "page", "file"),
        ),
        Phrasing(
            "to (<verify> | see) [that]",
            lambda state, _: state.but(link="and"),
            "Run `make test` to confirm all tests pass",
            after=("command", "page", "request"),
            place="link",
        ),
        Phrasing("<heading> <colon>", _label, "Model specs: `bundle exec rspec spec/models`", place="start"),
        Phrasing("<note>", _note, "`cargo test` passes (full workspace)", after=("command", "ci"), place="start"),
        Phrasing("<exact>", _again, '`/cart` shows "Total" and "Tax"', place="start"),
        Phrasing("(or | nor) <exact>", _either, '`/cart` does not show "NaN" or "undefined"'),
    ),
)
