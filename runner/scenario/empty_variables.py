"""Which variables a command must not run without. With `$TENANT` empty, `rm -rf "uploads/$TENANT"` takes everything."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from runner.scenario.document import Block
from runner.scenario.shell_commands import Command, text_of
from runner.system.shell_syntax import calls_in

_DESTRUCTIVE = re.compile(
    r"(?:(?:sudo|command|xargs|env|npx)\s+(?:-\S+\s+)*)*(?:\S*/)?"
    r"(?:rm|rmdir|rimraf|shred|mv|chmod|chown|truncate|pkill|killall|dropdb|cd|pushd)\s"
    r"|.*\s(?:-delete|--delete|-exec\s+rm|(?:-X\s*|--request\s+)['\"]?DELETE)\b|git\s(?:.*\s)?(?:clean|reset|checkout|rm)\b"
)
_HARMLESS = ("[", "[[", "((", "test", "echo", "printf", "exit", "return", "true", ":", "trap")
_PLAIN = (
    *_HARMLESS,
    "cd",
    "cat",
    "cp",
    "export",
    "kill",
    "mkdir",
    "mktemp",
    "mv",
    "rm",
    "rmdir",
    "set",
    "touch",
    "unset",
)
_EXPANSION = re.compile(r"\$\{?([A-Za-z_]\w*)(?:\}?$|[%#/^,]|(:?-(?:\"\"|'')?\}$))")

_OPERAND = r"""\$\{?([A-Za-z_]\w*)(?::?-)?\}?"""
_COMPARISON = re.compile(rf"""(?:\[\[?|test) (?:! )?"?{_OPERAND}"? (?:[=!]?=|-eq|-ne) "?{_OPERAND}"?(?: \]\]?)?""")
# Unquoted and empty, the operand vanishes, and the operator alone is a string that is true.
_BARE_OPERAND = re.compile(rf"(?:\[|test) -[a-yA-Z] {_OPERAND}(?: \])?")


@dataclass(frozen=True)
class Use:
    name: str
    may_be_empty: bool
    """It is then only required not to have been built from an empty variable."""

    def __str__(self) -> str:
        """As the driver of a block takes it."""
        return f"+{self.name}" if self.may_be_empty else self.name


def may_use(block: Block, names: Collection[str]) -> bool:
    """Any script or program may read a variable. Only the shell's own plain tools are known not to."""
    calls = calls_in(block.code) if block.language == "bash" else None
    is_plain = calls is not None and all(call.words[0] in _PLAIN for call in calls if call.words)
    return not is_plain or any(re.search(rf"\b{re.escape(name)}\b", block.code) for name in names)


def is_destructive(command: Command) -> bool:
    return bool(command.words) and _DESTRUCTIVE.match(" ".join(command.words)[:2000] + " ") is not None


def needed_by(command: Command, declared: Collection[str], is_cleanup: bool) -> list[Use]:
    """In Cleanup any program may delete, so all its variables count. Elsewhere only the declared ones do."""
    is_harmless = command.program in _HARMLESS and not (command.program in ("echo", "printf") and _is_piped(command))
    if is_harmless or assigned_by(command) or not command.words:
        return []
    uses = _uses(command)
    return uses if is_cleanup or is_destructive(command) else [Use(u.name, False) for u in uses if u.name in declared]


def operands_of(command: Command) -> tuple[str, ...]:
    """The variables of a test that says nothing if all of them are empty."""
    text = " ".join(command.text.split())
    found = _COMPARISON.fullmatch(text) or _BARE_OPERAND.fullmatch(text)
    return found.groups() if found and command.place.fate != "handled" else ()


def assigned_by(command: Command) -> dict[str, list[Use]]:
    """The variables that it sets, each with those that its value is built from."""
    node = command.node
    if node.type == "for_statement":
        values = {node.child_by_field_name("variable"): node.children_by_field_name("value")}
    else:
        parts = [node] if node.type == "variable_assignment" else [] if node.type == "command" else node.named_children
        values = {
            part.child_by_field_name("name"): part.children_by_field_name("value")
            for part in parts
            if part.type == "variable_assignment"
        }
    return {
        name: [use for part in parts for use in _uses_in(part, False) if use.name != name]
        for variable, parts in values.items()
        if variable and (name := text_of(variable)).isidentifier()
    }


def substitutions_in_paths(command: Command) -> Iterator[Node]:
    """As in `rm -rf "uploads/$(tenant)"`, which is as bad where `tenant` is not installed."""
    for word in command.node.children_by_field_name("argument") if is_destructive(command) else ():
        parts = [inner for part in word.named_children for inner in (part, *part.named_children)]
        for part in parts:
            if text_of(part).startswith("$(") and part.type == "command_substitution" and not _is_whole_word(part):
                yield part


def _is_piped(command: Command) -> bool:
    return command.place.fate == "piped" and "xargs" in command.place.consumer


def _uses(command: Command) -> list[Use]:
    destroys = is_destructive(command)
    # `rm ""` removes nothing, but `cd ""` stays where it is and `find $EMPTY -delete` looks there.
    words_vanish = not destroys or command.program in ("rm", "rmdir")
    parts = (command.node, *command.redirects)
    return list(dict.fromkeys(use for part in parts for use in _uses_in(part, destroys, words_vanish)))


def _uses_in(node: Node, destroys: bool, words_vanish: bool = True) -> Iterator[Use]:
    """`${NAME:-default}` is no use. `${NAME:-}` says that it may be empty, which is no licence to delete."""
    if node.type in ("simple_expansion", "expansion"):
        if found := _EXPANSION.match(text_of(node).strip()):
            yield Use(found[1], (words_vanish and _is_whole_word(node)) or bool(found[2] and not destroys))
    else:
        for child in node.named_children:
            yield from _uses_in(child, destroys, words_vanish)


def _is_whole_word(node: Node) -> bool:
    parent = node.parent
    if parent and parent.type == "string" and text_of(parent) == f'"{text_of(node)}"':
        parent = parent.parent
    return parent is not None and parent.type in ("command", "variable_assignment", "for_statement")
