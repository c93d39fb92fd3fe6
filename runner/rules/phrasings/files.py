"""Files that exist, or hold a text."""

import posixpath

from runner.checks.assertions import Comparison, ExpectFile
from runner.rules.parse_state import ParseState, Phrasing, SourcedStep, Table, Topic
from runner.rules.patterns import Captures


def _about(
    state: ParseState, name: str, *, exists: bool = True, text: Comparison | None = None, written: bool = False
) -> ParseState:
    name = name.rstrip("/")
    paths = state.project.find(name)
    made = any(topic.kind == "command" for topic in state.topics)
    missing = ""
    if name in paths or made:
        path = f"{state.folder}/{name}" if state.folder and name not in paths else name
    elif text and any(state.project.under(folder := posixpath.join(state.folder, name))):
        path = folder
    elif len(paths) == 1:
        path = paths[0]
    else:
        path = name
        if paths:
            missing = f"{len(paths)} files are called {name}"
        elif text and ("/" not in name or text.lacks):
            missing = f"{name} was not found"
    entry = SourcedStep(ExpectFile(path=path, exists=exists, text=text, written=written))
    return state.add(Topic("file", (entry,), judged=True, missing=missing))


def _exists(state: ParseState, found: Captures) -> ParseState:
    return _about(state, found["path"])


def _made(state: ParseState, found: Captures) -> ParseState | None:
    if state.last.kind != "command":
        return None
    text = Comparison(contains=found["exact"]) if "exact" in found else None
    return _about(state.expect(), found["path"], text=text, written=True)


def _gone(state: ParseState, found: Captures) -> ParseState | None:
    return None if state.last.kind not in ("file", "label") else _about(state, found["path"], exists=False)


def _holds(state: ParseState, found: Captures) -> ParseState | None:
    last = state.last.steps[-1].step if state.last.steps else None
    name = found.get("path") or (last.path if isinstance(last, ExpectFile) else None)
    if not name or (name.endswith("/") and "not" not in found):
        return None
    wanted = Comparison(lacks=found["exact"]) if "not" in found else Comparison(contains=found["exact"])
    claimed = _about(state, name, text=wanted)
    return claimed.but(again=lambda later, more: _holds(later, {**found, "exact": more}))


_FILE = "[the] [file | folder | directory] <path> [file | folder | directory] [<adverb>]*"

TABLE = Table(
    "Files",
    "A bare file name is enough when only one file has it.",
    (
        Phrasing(f"{_FILE} (exists | exist | <be> present)", _exists, "`src/prices.py` exists", place="start"),
        Phrasing(
            f"{_FILE} (<not> (exists | exist) | (<be> | has been) (gone | removed | deleted | absent))",
            _gone,
            "`setup.cfg` no longer exists",
            place="start",
        ),
        Phrasing(
            f"[{_FILE} | it] [<not>] (contains | contain | includes | include | mentions | mention)"
            " [the] [text | line | string] <exact>",
            _holds,
            "`prices.py` no longer contains `TODO`",
            place="start",
        ),
        Phrasing(
            f"[<adverb>]* (creates | produces | generates | writes | emits) [a] {_FILE} [(containing | with) <exact>]"
            f" | {_FILE} <be> (created | generated | produced | written)",
            _made,
            "`npm run build` creates `dist/index.html`",
        ),
    ),
)
