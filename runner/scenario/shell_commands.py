"""The commands of a shell block, each with what becomes of its exit status.

A block runs without `set -e` and `pipefail`, so bash reports only the last status. The others are found here.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

from tree_sitter import Node

Fate = Literal[
    "decides",  # it is the status of the block, or of the function
    "read",  # the script acts on it: `if`, `||`, `code=$?`
    "shown",  # the next command prints it: `echo "exit: $?"`
    "dropped",  # another command follows
    "piped",  # it feeds another command, through a pipe or `$(...)`
    "handled",  # the script sees to all within it: a loop that retries, or PIPESTATUS
]

_SIMPLE = ("command", "test_command", "declaration_command", "variable_assignment", "variable_assignments")
_SEQUENCES = ("program", "subshell", "compound_statement", "do_group", "else_clause")
_LEAVES = re.compile(r"(?:break|continue|exit|return)\b")
_READS_STATUS = re.compile(r"\$\{?\?")
_PRINTS = re.compile(r"(?:echo|printf)\b")


@dataclass(frozen=True)
class Place:
    fate: Fate = "decides"
    negated: bool = False
    consumer: str = ""
    """The code that gets its output."""
    then: str = ""
    """The code after its `&&`."""


@dataclass(frozen=True)
class Command:
    node: Node
    redirects: tuple[Node, ...]
    words: tuple[str, ...]
    """As written. An assignment, a `for` and a subshell have none."""
    place: Place

    @property
    def text(self) -> str:
        return " ".join(map(text_of, (self.node, *self.redirects)))

    @property
    def end(self) -> int:
        """The offset after its redirections. Those from a heredoc on are left out, since its text follows them."""
        on_the_line = takewhile(lambda redirect: redirect.type != "heredoc_redirect", self.redirects)
        end = max(part.end_byte for part in (self.node, *on_the_line))
        # The grammar loses the dash of `python3 - <<EOF`.
        whole = self.redirects[0].parent if self.redirects else None
        dash = whole and re.match(rb"[ \t]+-(?=[ \t]*<<)", (whole.text or b"")[end - whole.start_byte :])
        return end + (dash.end() if dash else 0)

    @property
    def function(self) -> str:
        """The name of the function that it is in, if any."""
        node = self.node
        while node.parent and node.type != "function_definition":
            node = node.parent
        return text_of(node.named_children[0]) if node.type == "function_definition" else ""

    @property
    def program(self) -> str:
        return self.words[0].strip("\\\"'").rpartition("/")[2] if self.words else ""


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def commands_in(node: Node, place: Place) -> Iterator[Command]:
    """Outer ones first. What runs in the background is left out, and so is what the grammar cannot parse."""
    children = [child for child in node.named_children if child.type != "comment"]
    if node.type == "ERROR" or (node.has_error and node.type != "program"):
        return
    if node.type in _SIMPLE or (node.type == "compound_statement" and node.children[0].type == "(("):
        yield from _simple(node, children, place)
    elif node.type in _SEQUENCES:
        if node.type == "subshell" and re.search(r"\bexit\b", text_of(node)):
            yield Command(node, _redirects_of(node), (), place)
        yield from _sequence(children, place)
    elif node.type in ("command_substitution", "process_substitution"):
        if not text_of(node).startswith("`"):  # Braces in backticks would need another level of quoting.
            yield from _sequence(children, place)
    elif node.type == "list":
        yield from _list(node, place)
    elif node.type == "pipeline":
        # The grammar gives a leading `!` to the first stage, but it negates the whole pipeline.
        place = replace(place, negated=place.negated or text_of(node).startswith("! "))
        for position, stage in enumerate(children[:-1]):
            consumer = "! " * place.negated + " | ".join(map(text_of, children[position + 1 : position + 9]))
            yield from commands_in(stage, _feeding(place, consumer))
        yield from commands_in(children[-1], place)
    elif node.type == "negated_command":
        yield from commands_in(children[0], replace(place, negated=place.fate != "piped"))
    elif node.type == "redirected_statement":
        yield from _redirected(children, place)
    elif node.type in ("if_statement", "elif_clause"):
        then = next(child for child in node.children if child.type == "then").start_byte
        branches = [child for child in children if child.type in ("elif_clause", "else_clause")]
        yield from _sequence([child for child in children if child.start_byte < then], _as(place, "read"))
        yield from _sequence([each for each in children if each.start_byte > then and each not in branches], place)
        for branch in branches:
            yield from commands_in(branch, place)
    elif node.type in ("while_statement", "for_statement", "c_style_for_statement"):
        if node.type == "for_statement":
            yield Command(node, (), (), _as(place, "handled"))
        body = children[-1]
        retries = re.search(r"\bbreak\b", text_of(body)) or re.match(r"until\b|while +!", text_of(node))
        for child in children[:-1] if node.type != "c_style_for_statement" else ():
            yield from commands_in(child, _feeding(place, "") if node.type == "for_statement" else Place("handled"))
        # Only the last round's status is the loop's.
        yield from commands_in(body, _as(place, "handled" if retries else "dropped"))
    elif node.type == "case_item":
        patterns = node.children_by_field_name("value")
        yield from _sequence([child for child in children if child not in patterns], place)
    else:
        for child in children:
            yield from commands_in(child, Place() if node.type == "function_definition" else place)


def _simple(node: Node, children: list[Node], place: Place) -> Iterator[Command]:
    parts = [child for child in node.children if child.type != "variable_assignment" and "redirect" not in child.type]
    words = () if node.type == "variable_assignment" else tuple(map(text_of, parts))
    yield Command(node, _redirects_of(node), words, place)
    # The status of `x=$(command)` is the command's own.
    inner = place if node.type == "variable_assignment" else _feeding(place, text_of(node))
    for child in children:
        for part in child.named_children if child.type == "variable_assignment" else [child]:
            yield from commands_in(part, inner)


def _redirects_of(node: Node) -> tuple[Node, ...]:
    """The grammar gives those of the last command of a list or a pipeline to the whole of it."""
    while node.parent and node.parent.type in ("list", "pipeline", "negated_command") and not node.next_named_sibling:
        node = node.parent
    is_body = node.parent is not None and node.parent.type == "redirected_statement"
    return tuple(node.parent.named_children[1:]) if node.parent and is_body else ()


def _sequence(statements: list[Node], place: Place) -> Iterator[Command]:
    for statement, following in zip(statements, [*statements[1:], None], strict=False):
        if statement.next_sibling and statement.next_sibling.type == "&":
            continue
        if following is None:
            yield from commands_in(statement, place)
        elif "PIPESTATUS" in (code := text_of(following).partition("\n")[0]):
            yield from commands_in(statement, _as(place, "handled"))
        elif _READS_STATUS.search(code):
            yield from commands_in(statement, _as(place, "shown" if _PRINTS.match(code) else "read"))
        else:
            yield from commands_in(statement, _as(place, "dropped"))


def _list(node: Node, place: Place) -> Iterator[Command]:
    # Lists nest to the left. A loop, unlike recursion, copes with a chain of any length.
    operands = []
    while node.type == "list":
        operands.append((right := node.named_children[-1], place))
        is_read = place.negated or any(child.type == "||" for child in node.children) or _LEAVES.match(text_of(right))
        place = _as(place, "read") if is_read else replace(place, then=text_of(right))
        node = node.named_children[0]
    for operand, its_place in reversed([*operands, (node, place)]):
        yield from commands_in(operand, its_place)


def _redirected(children: list[Node], place: Place) -> Iterator[Command]:
    """The grammar puts what follows a heredoc's marker, as in `cat <<EOF | sort`, inside the redirection."""
    body, *redirects = children
    piped = [part for redirect in redirects for part in redirect.named_children if part.type == "pipeline"]
    chained = [part for redirect in redirects if (part := redirect.child_by_field_name("right"))]
    is_read = any(part.type == "||" for redirect in redirects for part in redirect.children)
    own = _feeding(place, text_of(piped[0]).lstrip("| ")) if piped else _as(place, "read") if is_read else place
    yield from commands_in(body, own)
    for part in (*piped, *chained):
        yield from commands_in(part, place)


def _as(place: Place, fate: Fate) -> Place:
    return Place("handled" if place.fate == "handled" else fate)


def _feeding(place: Place, consumer: str) -> Place:
    return replace(_as(place, "piped"), consumer=consumer)
