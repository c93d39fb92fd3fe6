"""Additions to a command's text that leave its meaning alone, and make its status tell the truth."""

import re
import shlex
from pathlib import Path

from runner.shell.result import Failure
from runner.system.files import read_inside
from runner.system.shell_syntax import Call, calls_in

# `rg` and others search a pipe instead of the folder, even an empty one.
NO_INPUT = "exec </dev/null; "
# When `head` leaves early, the writer dies of SIGPIPE and its own status is lost. So the rest is read, up to a
# bound, and only a writer that goes on beyond that (`yes`) is cut off and excused.
_PIPE_FUNCTIONS = (
    '_writer() { "$@"; local status=$?; return $((status == 141 ? 0 : status)); }; '
    '_reader() { "$@"; local status=$?; command head -c 67108864 >/dev/null; return $status; }; '
)
# Bash goes on after a failure, and reports only its last status. The trap sees all but those before `&&`.
_RECORD_FAILURES = (
    r"""_record='printf "%s\t%s\0" "${PIPESTATUS[*]}" "$BASH_COMMAND" >>"$_failures"'; trap "$_record" ERR; """
    r"""_noted() { "$@" && return; local code=$?; printf "%s\t%s\0" $code "$*" >>"$_failures"; return $code; }; """
)
_SUBSHELL = re.compile(rb"(?<![$<>(=])\(\s*")
_RECORD = "failures"
_QUESTIONS = ("test", "[", "grep", "command", "which", "type")


def instrumented(command: str, records: Path | None) -> str:
    """All additions stay on the first line, so that bash's messages keep their line numbers."""
    text = command.encode(errors="replace")
    helpers = [(call.offset, helper) for call in calls_in(command) or () if (helper := _helper(call))]
    # A subshell does not inherit the trap. `set -E` would give it to `$(…)` too, where a failure is often an answer.
    starts = {found.end() for found in _SUBSHELL.finditer(text)} if records else set()
    traps = [
        (call.offset, b'trap "$_record" ERR; ')
        for call in calls_in(command) or ()
        if call.offset in starts and call.words
    ]
    for offset, helper in sorted([*helpers, *traps], key=lambda addition: -addition[0]):
        text = text[:offset] + helper + text[offset:]
    recording = f"_failures={shlex.quote(str(records / _RECORD))}; {_RECORD_FAILURES}" if records else ""
    return (_PIPE_FUNCTIONS if helpers else "") + recording + text.decode(errors="replace")


def recorded_failures(records: Path | None) -> tuple[Failure, ...]:
    text = read_inside(records, _RECORD) if records else ""
    entries = (entry.partition("\t") for entry in (text or "").split("\0") if entry)
    return tuple(
        Failure(tuple(int(code) for code in codes.split() if code.isdigit()), command.removeprefix("_reader "))
        for codes, _, command in entries
    )


def _helper(call: Call) -> bytes:
    if not call.words or call.words[0] in ("time", "[[", "(("):
        return b""
    if call.stage and _leaves_early(call.words):
        return b"_reader "
    if any(map(_leaves_early, call.feeds)):
        return b"_writer "
    is_lost = call.before_and and call.hidden_by in (";", "newline") and not call.negated
    return b"_noted " if is_lost and call.words[0] not in _QUESTIONS else b""


def _leaves_early(words: tuple[str, ...]) -> bool:
    if words[:1] in (("grep",), ("egrep",), ("rg",)):
        short = "".join(word for word in words if word[:1] == "-" and word[:2] != "--")
        return bool({"q", "m"} & set(short)) or any(word.startswith(("--quiet", "--max-count")) for word in words)
    return words[:1] == ("head",)
