"""Shell text as data: which commands it calls, and whose failure would show in its status."""

import contextlib
import functools
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

Hiding = Literal["", "||", ";", "newline", "&", "condition", "substitution"]

_CALLS = ("command", "test_command", "declaration_command", "unset_command")
_SEQUENCES = ("program", "subshell", "compound_statement", "do_group")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_QUOTED = ("string", "raw_string", "ansi_c_string", "heredoc_body")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")


@dataclass(frozen=True)
class Call:
    """One simple command, and its place in the script."""

    words: tuple[str, ...] = ()
    """Without quotes. Variables and substitutions stay as they were written."""
    assignments: tuple[str, ...] = ()
    offset: int = 0
    """Where its name begins, in the script's UTF-8 bytes."""
    hidden_by: Hiding = ""
    """What keeps its failure out of the script's status."""
    negated: bool = False
    before_and: bool = False
    """`&&` follows it, so bash does not count its failure as an error."""
    stage: int = 0
    """Its position in a pipeline."""
    feeds: tuple[tuple[str, ...], ...] = ()
    """The commands after it in its pipeline."""
    inside: tuple[str, ...] = ()
    """The command that gets its output as an argument, through `$(...)` or `<(...)`."""
    writes: tuple[str, ...] = ()
    """The files to which its standard output is redirected."""
    reads: bool = False
    """Its input is redirected."""
    branch: tuple[str, ...] = ()
    """The patterns of the `case` branch that holds it."""
    function: str = ""
    conditional: bool = False
    """It is in a branch of an `if` or a `case`, or after `||`, so it may not run."""
    otherwise: bool = False
    """It is after `||` or `else`, so it runs only if something failed."""
    repeated: bool = False
    """It is in the body of a loop, of which only the last turn's status is kept."""


@functools.lru_cache(maxsize=512)
def calls_in(script: str, tolerant: bool = False) -> tuple[Call, ...] | None:
    """In the order in which they are written. None if it is not valid shell, unless `tolerant`."""
    root = syntax_tree(script)
    if root.has_error and not tolerant:
        return None
    try:
        return tuple(_walk(root, Call()))
    except RecursionError:
        return None


def simple_commands(script: str) -> list[list[str]] | None:
    """The words of each command; None if it is not valid shell."""
    calls = calls_in(script)
    return None if calls is None else [list(call.words) for call in calls if call.words]


def with_plain_spaces(script: str) -> str:
    """The shell takes a no-break space for a letter. One in quotes or in a heredoc may be data, and stays."""
    if "\u00a0" not in script:
        return script
    source, no_break = script.encode(errors="replace"), "\u00a0".encode()
    # As many bytes, so that the tree's offsets are those of the source.
    nodes, parts, done = [_parser().parse(source.replace(no_break, b"  ")).root_node], [], 0
    while nodes:
        node = nodes.pop()
        if node.type in _QUOTED:
            parts += [source[done : node.start_byte].replace(no_break, b" "), source[node.start_byte : node.end_byte]]
            done = node.end_byte
        else:
            nodes += reversed(node.children)
    return b"".join([*parts, source[done:].replace(no_break, b" ")]).decode()


def syntax_tree(script: str) -> Node:
    return _parser().parse(script.encode(errors="replace")).root_node


@functools.cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


def _walk(node: Node, place: Call) -> Iterator[Call]:
    children = [child for child in node.named_children if child.type != "comment"]
    if node.type in _CALLS:
        yield from _call(node, place)
    elif node.type in _SEQUENCES:
        yield from _sequence(children, place)
    elif node.type in _SUBSTITUTIONS:
        inner = Call(hidden_by="substitution", inside=place.inside, branch=place.branch, function=place.function)
        yield from _sequence(children, inner)
    elif node.type == "list":
        yield from _list(node, place)
    elif node.type == "pipeline":
        yield from _pipeline(children, place)
    elif node.type == "redirected_statement":
        yield from _redirected(children, place)
    else:
        if node.type == "variable_assignment":
            yield replace(place, assignments=(_assignment(node),), offset=node.start_byte)
        conditions = node.children_by_field_name("condition")
        within = _within(node, place)
        for child in children:
            hiding: Hiding = "condition" if child in conditions else "&" if _ending(child) == "&" else ""
            yield from _walk(child, _hidden(within, hiding))


def _within(node: Node, place: Call) -> Call:
    match node.type:
        case "negated_command":
            return replace(place, negated=not place.negated)
        case "case_item":
            return replace(place, branch=tuple(map(_word, node.children_by_field_name("value"))), conditional=True)
        case "if_statement":
            return replace(place, conditional=True)
        case "else_clause":
            return replace(place, otherwise=True)
        case "for_statement" | "c_style_for_statement" | "while_statement":
            return replace(place, repeated=True)
        case "function_definition":
            return replace(place, function=_text(node.named_children[0]))
    return place


def _call(node: Node, place: Call) -> Iterator[Call]:
    assigned = [child for child in node.named_children if child.type == "variable_assignment"]
    parts = [child for child in node.children if child not in assigned and child.type not in _REDIRECTS]
    words = tuple(map(_word, parts))
    yield replace(
        place,
        words=words,
        assignments=tuple(map(_assignment, assigned)),
        offset=(parts[0] if parts else node).start_byte,
        reads=place.reads or any(child.type in _REDIRECTS for child in node.children),
    )
    for child in node.named_children:
        yield from (call for call in _walk(child, replace(place, inside=words)) if call.words)


def _sequence(statements: list[Node], place: Call) -> Iterator[Call]:
    stops_on_error = False
    for statement in statements:
        ending = _ending(statement)
        hiding: Hiding = ";" if ending == ";" else "newline"
        if ending == "&":
            hiding = "&"
        elif stops_on_error or statement == statements[-1]:
            hiding = ""
        for call in _walk(statement, _hidden(place, hiding)):
            stops_on_error = stops_on_error or _sets_errexit(call.words)
            yield call


def _ending(statement: Node) -> str:
    is_statement = statement.parent is not None and statement.parent.type != "binary_expression"
    return statement.next_sibling.type if is_statement and statement.next_sibling else ""


def _sets_errexit(words: tuple[str, ...]) -> bool:
    return words[:1] == ("set",) and any(word == "errexit" or (word[:1] == "-" and "e" in word) for word in words)


def _list(node: Node, place: Call) -> Iterator[Call]:
    # Lists nest to the left. A loop, unlike recursion, copes with a chain of any length.
    operands = []
    while node.type == "list":
        is_or = any(child.type == "||" for child in node.children)
        operands.append((node.named_children[-1], replace(place, conditional=True, otherwise=True) if is_or else place))
        place = replace(
            place, writes=(), reads=False, before_and=not is_or, hidden_by="||" if is_or else place.hidden_by
        )
        node = node.named_children[0]
    for operand, its_place in reversed([*operands, (node, place)]):
        yield from _walk(operand, its_place)


def _pipeline(stages: list[Node], place: Call) -> Iterator[Call]:
    while stages[-1].type == "pipeline":
        stages = [*stages[:-1], *stages[-1].named_children]
    # The grammar gives a leading `!` to the first stage, but it negates the whole pipeline.
    negated = place.negated != _text(stages[0]).startswith("! ")
    walked = [list(_walk(stage, place)) for stage in stages]
    heads = [calls[0].words if calls else () for calls in walked]
    for position, calls in enumerate(walked):
        for call in calls:
            if call.inside != place.inside:
                yield call
            else:
                feeds = (*call.feeds, *heads[position + 1 : position + 9])
                yield replace(call, stage=call.stage + position, feeds=feeds, negated=negated)


def _redirected(children: list[Node], place: Call) -> Iterator[Call]:
    redirects = [child for child in children if child.type in _REDIRECTS]
    writes = [_word(r.named_children[-1]) for r in redirects if _text(r).startswith((">", "1>", "&>"))]
    reads = any(_text(redirect).startswith("<") for redirect in redirects)
    redirected = replace(place, writes=tuple(name for name in writes if not name.isdigit()), reads=reads)
    for child in children:
        yield from _walk(child, place if child in redirects else redirected)


def _hidden(place: Call, hiding: Hiding) -> Call:
    """What hides a loop or a block hides all in it. But a job's status is lost even where the block's is looked at."""
    is_job = hiding == "&" and place.hidden_by != "substitution"
    return replace(place, hidden_by=hiding) if is_job or (hiding and not place.hidden_by) else place


def _assignment(node: Node) -> str:
    name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
    return f"{_text(name) if name else ''}={_word(value) if value else ''}"


def _word(node: Node) -> str:
    text = _text(node)
    if any(quote in text for quote in "'\"\\"):
        with contextlib.suppress(ValueError):
            return " ".join(shlex.split(text))
    return text


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
