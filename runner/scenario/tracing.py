"""Rewrites shell blocks so that they record each failure, and run no command that lacks a variable.

A command becomes `{ __ptr_need 7 DIR && command; __ptr_seen 7; }`, on its own line and with its own status. The
functions are those of templates/scenario/block.sh.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from runner.scenario.empty_variables import assigned_by, is_destructive, needed_by, operands_of, substitutions_in_paths
from runner.scenario.shell_commands import Command, Place, commands_in, text_of
from runner.system.shell_syntax import syntax_tree

# Their status says nothing, or they do not come back to have it recorded.
_UNWATCHED = ("echo", "printf", "set", "shift", "exec", "exit", "return", "break", "continue", "trap", "wait", ":")
_PROVES_NOTHING = (*_UNWATCHED, "true", "cd", "rm", "rmdir", "kill", "unset")
_GIVES_UP = re.compile(r"exit [1-9]\d*|false")
_NOT_TRACED = "__ptr_record - not-traced; "
_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)(?![\w\[]|:?[-=+?])")


@dataclass(frozen=True)
class Status:
    command: Command
    code: int

    @property
    def failed(self) -> bool:
        return (self.code == 0) == self.command.place.negated


@dataclass(frozen=True)
class Trace:
    statuses: tuple[Status, ...] = ()
    """Those other than 0, and all of a command that is negated or whose status is printed."""
    not_run: tuple[str, ...] = ()
    """Why, for each command that was held back."""
    is_whole: bool = True
    """False if a part of the block could not be parsed, so that a failure in it may have gone unseen."""
    without_operands: tuple[Command, ...] = ()
    """The tests whose variables were all empty."""
    left_early: bool = False
    """It ended before its last statement that could prove something."""


class Tracer:
    """One for a whole scenario, since a step may call a function that Setup defined."""

    def __init__(self, declared: Collection[str] = ()) -> None:
        self._declared = declared
        self._commands: list[Command] = []

    def rewrite(self, script: str, is_cleanup: bool = False) -> str:
        tree = syntax_tree(script)
        try:
            commands = list(commands_in(tree, Place()))
        except RecursionError:
            return f"{_NOT_TRACED}{self.guarded_as_a_whole(script, is_cleanup)}"
        # Of two additions at one offset, that of the outer command opens first and closes last.
        edits: list[tuple[int, int, str]] = []
        for command in commands:
            number = len(self._commands)
            before, after = self._before(command, number), _after(command, number)
            if before or after:
                self._commands.append(command)
                edits += [(command.node.start_byte, number + 1, f"{{ {before}"), (command.end, -number, f"; {after}}}")]
            for part in substitutions_in_paths(command):
                edits += [(part.start_byte + 2, 0, ' __ptr_filled "$( '), (part.end_byte, -(10**9), '")')]
        if not tree.has_error and (last := _last_to_reach(tree)):
            edits += [(0, -1, "__ptr_record - has-last; "), (last.start_byte, 0, "__ptr_reach && :; ")]
        source, parts, done = script.encode(errors="replace"), [], 0
        for offset, _, text in sorted(edits):
            parts += [source[done:offset], text.encode()]
            done = offset
        rewritten = b"".join([*parts, source[done:]]).decode()
        if re.search(r"\b(?:export -f|set -\w*a)\b", script):
            rewritten = f"__ptr_export; {rewritten}"
        return _NOT_TRACED + self._guard(script, is_cleanup) + rewritten if tree.has_error else rewritten

    def guarded_as_a_whole(self, script: str, is_cleanup: bool) -> str:
        """For a script that cannot be taken apart."""
        return self._guard(script, is_cleanup) + script

    def read(self, records: str) -> Trace:
        """The code under test can write to the file too, so what makes no sense is ignored."""
        statuses, not_run, without_operands = [], [], []
        for number, what in re.findall(r"(?m)^(\d{1,9}|-) (\S+)$", records):
            command = self._commands[int(number)] if number != "-" and int(number) < len(self._commands) else None
            subject = f"`{shortened(command.text)}`" if command else "The block"
            if what == "cd-failed":
                not_run.append(f"{subject} was not run, since an earlier `cd` failed or was not run")
            elif command and what == "no-operand":
                without_operands.append(command)
            elif what.isidentifier():
                not_run.append(f"{subject} was not run, since ${what} is empty or was built from an empty variable")
            elif command and re.fullmatch(r"\d{1,3}", what):
                statuses.append(Status(command, int(what)))
        return Trace(
            tuple(statuses),
            tuple(dict.fromkeys(not_run)),
            is_whole="- not-traced" not in records,
            without_operands=tuple(without_operands),
            left_early="- has-last" in records and "- reached-last" not in records,
        )

    def _guard(self, script: str, is_cleanup: bool) -> str:
        names = dict.fromkeys(name for name in _VARIABLE.findall(script) if is_cleanup or name in self._declared)
        needed = [name for name in names if not is_set_by(script, name)]
        return f"__ptr_need - {' '.join(needed)} || exit; " if needed else ""

    def _before(self, command: Command, number: int) -> str:
        if "PIPESTATUS" in command.text:  # Any call before it would overwrite that.
            return ""
        if assigned := assigned_by(command):
            return "".join(f"__ptr_built {name} {_words(uses)} && :; " for name, uses in assigned.items())
        if operands := operands_of(command):
            return f"__ptr_operands {number} {_words(operands)} && :; "
        always = [*needed_by(command, self._declared, False), *(["."] if _deletes_nearby(command) else [])]
        # A function that Setup defines may be called by Cleanup, so this is decided when the command runs.
        in_cleanup = [use for use in needed_by(command, self._declared, True) if use not in always]
        needs = [*always, *(["--", *in_cleanup] if in_cleanup else [])]
        return f"__ptr_need {number} {_words(needs)} && " if needs else ""


def is_set_by(script: str, name: str) -> bool:
    name = re.escape(name)
    return re.search(rf"(?<![\w$]){name}:?=|\b(?:read|for|printf -v) (?:[^\n;]* )?{name}\b", script) is not None


def shortened(code: str) -> str:
    first, _, rest = code.partition("\n")
    return first[:100].rpartition(" ")[0] + " …" if len(first) > 100 else f"{first} …" if rest else first


def _last_to_reach(tree: Node) -> Node | None:
    """None for a block that ends by giving up, since `check && exit 0` is then its way to pass."""
    statements = [each for each in tree.named_children if each.type != "comment"]
    if not statements or _GIVES_UP.fullmatch(text_of(statements[-1])):
        return None
    for statement in reversed(statements[1:]):
        if any(each.words and each.program not in _PROVES_NOTHING for each in commands_in(statement, Place())):
            return None if "PIPESTATUS" in text_of(statement) else statement
    return None


def _after(command: Command, number: int) -> str:
    place = command.place
    if command.program in ("cd", "pushd"):
        is_absolute = command.words[-1].lstrip("\"'")[:1] in ("/", "$", "~")
        return f"__ptr_seen {number} {'cd-absolute' if is_absolute else 'cd'}; "
    is_unwatched = command.program in _UNWATCHED or bool(assigned_by(command))
    if is_unwatched or place.fate == "handled" or (place.fate == "read" and command.node.type == "test_command"):
        return ""
    return f"__ptr_seen {number}{' always' if place.negated or place.fate == 'shown' else ''}; "


def _deletes_nearby(command: Command) -> bool:
    """What it deletes depends on the current folder."""
    operands = (word.lstrip("\"'") for word in command.words[1:])
    is_relative = command.program == "git" or any(word[:1] not in "/$~-" for word in operands)
    return command.program not in ("cd", "pushd", "curl", "pkill") and is_destructive(command) and is_relative


def _words(values: Sequence[object]) -> str:
    return " ".join(map(str, values))
