"""Tells whether `xargs` had anything to pass on, through a stand-in that comes first on the PATH."""

import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from runner.shell import tools
from runner.shell.invocations import Invocation
from runner.shell.wrappers import layers, program_of
from runner.system.links import read_unlinked

_STAND_IN = """#!/usr/bin/env bash
record={records}/xargs-$$
printf '%s\\0' xargs "$@" >"$record.words"
tee "$record.input" | {program} "$@"
exit "${{PIPESTATUS[1]}}"
"""
_MOST_BYTES = 65536


def fed_tools(invocations: Sequence[Invocation]) -> set[str]:
    """The programs that get their files from a pipe through `xargs`. A chore such as `rm` may well get none."""
    return {
        each.program
        for each in invocations
        if each.origin != "script" and each.call.stage and any(program_of(words) == "xargs" for words in each.layers)
        if tools.is_search(each) or not tools.is_chore(each)
    }


def install(records: Path, path: str) -> str:
    """Returns the PATH on which the stand-in comes first."""
    if program := shutil.which("xargs", path=path):
        with (records / "xargs").open("x") as file:
            file.write(_STAND_IN.format(records=shlex.quote(str(records)), program=shlex.quote(program)))
            os.fchmod(file.fileno(), 0o755)
    return f"{records}{os.pathsep}{path}"


def without_input(records: Path) -> set[str]:
    """The programs for which `xargs` got an empty list each time."""
    called, fed = set(), set()
    for record in records.glob("xargs-*.words"):
        words = (read_unlinked(record, _MOST_BYTES) or b"").decode(errors="replace").split("\0")[:-1]
        program = program_of(layers(tuple(words))[-1])
        called.add(program)
        if (read_unlinked(record.with_suffix(".input"), _MOST_BYTES) or b"").strip():
            fed.add(program)
    return called - fed
