"""The notation in which phrasings are written, and its matcher.

    word          that word or mark, in any letter case; '(' and ')' are quoted
    a b | c       either; (…) groups, […] is optional, and * after either repeats it
    <term>        a term of the vocabulary, captured under its name; <name=term> captures it as `name`

Repetition is bounded, so a pattern looks at a bounded number of tokens wherever it is tried.
"""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from runner.rules.tokens import Token

MAX_REPEATS = 12

Captures = Mapping[str, Any]
Match = tuple[int, Captures]
Slot = Callable[[Sequence[Token], int], Iterable[tuple[int, Any]]]
"""Finds values that start at a token, each with the position after it."""

_PIECE = re.compile(r"'[^\w\s]'|<[\w=]+>|[()\[\]|*]|[^\s()\[\]|*]+")


@dataclass(frozen=True)
class Matcher:
    match: Callable[[Sequence[Token], int, Captures], Iterable[Match]]
    first: frozenset[str] | None = None
    """The keys that a match can begin with, so that most patterns are ruled out untried. None if any can."""
    may_be_empty: bool = False


class Vocabulary:
    """Terms by name: a pattern, whose value is the text that it matched, or a slot."""

    def __init__(self, terms: Mapping[str, str | Slot]) -> None:
        self.terms = dict(terms)
        self._compiled: dict[str, Matcher] = {}

    def matches(self, pattern: str, tokens: Sequence[Token], at: int = 0) -> list[Match]:
        """Each position at which the pattern can end, furthest first."""
        ends = _advance(self._matcher(pattern), tokens, {at: {}})
        return sorted(ends.items(), key=lambda match: -match[0])

    def covers(self, pattern: str, tokens: Sequence[Token]) -> bool:
        return any(end == len(tokens) for end, _ in self.matches(pattern, tokens))

    def occurs(self, pattern: str, tokens: Sequence[Token]) -> bool:
        return any(self.matches(pattern, tokens, at) for at in range(len(tokens)))

    def _matcher(self, pattern: str) -> Matcher:
        if pattern not in self._compiled:
            pieces = _PIECE.findall(pattern)[::-1]
            self._compiled[pattern] = self._choice(pieces)
            if pieces:
                raise ValueError(f"unbalanced pattern: {pattern}")
        return self._compiled[pattern]

    def _choice(self, pieces: list[str]) -> Matcher:
        options: list[list[Matcher]] = [[]]
        while pieces and pieces[-1] not in (")", "]"):
            piece = pieces.pop()
            if piece == "|":
                options.append([])
            else:
                options[-1].append(self._element(piece, pieces))
        return _either([_in_turn(option) for option in options])

    def _element(self, piece: str, pieces: list[str]) -> Matcher:
        if piece in ("(", "["):
            inner = self._choice(pieces)
            pieces.pop()
            most = MAX_REPEATS if pieces[-1:] == ["*"] and pieces.pop() else 1
            return _repeated(inner, int(piece == "("), most)
        if piece.startswith("<") and piece.endswith(">"):
            name, _, term = piece[1:-1].partition("=")
            definition = self.terms[term or name]
            return _named(name, self._matcher(definition)) if isinstance(definition, str) else _slot(name, definition)
        return _word(piece[1] if piece[0] == piece[-1] == "'" and len(piece) == 3 else piece)


@functools.cache
def _word(key: str) -> Matcher:
    return Matcher(lambda _, at, captures: [(at + 1, captures)], frozenset({key}))  # Its caller has compared it.


def _firsts(parts: Sequence[Matcher]) -> frozenset[str] | None:
    known = [part.first for part in parts if part.first is not None]
    return frozenset[str]().union(*known) if len(known) == len(parts) else None


def _either(options: Sequence[Matcher]) -> Matcher:
    """Options are looked up by their first word, since most choices are long lists of words."""
    always = [option for option in options if option.first is None or option.may_be_empty]
    by_word: dict[str, list[Matcher]] = {}
    for option in options:
        for key in option.first or () if option not in always else ():
            by_word.setdefault(key, []).append(option)

    def match(tokens: Sequence[Token], at: int, captures: Captures) -> Iterator[Match]:
        for option in (*by_word.get(tokens[at].key if at < len(tokens) else "", ()), *always):
            yield from option.match(tokens, at, captures)

    return Matcher(match, _firsts(options), any(option.may_be_empty for option in options))


def _in_turn(parts: Sequence[Matcher]) -> Matcher:
    if len(parts) == 1:
        return parts[0]

    def match(tokens: Sequence[Token], at: int, captures: Captures) -> Iterable[Match]:
        reached = {at: captures}
        for part in parts:
            if not (reached := _advance(part, tokens, reached)):
                break
        return reached.items()

    needed = next((index for index, part in enumerate(parts) if not part.may_be_empty), len(parts))
    return Matcher(match, _firsts(parts[: needed + 1]), may_be_empty=needed == len(parts))


def _advance(part: Matcher, tokens: Sequence[Token], reached: Mapping[int, Captures]) -> dict[int, Captures]:
    """Of two ways to one position the first is kept, which is what keeps matching from going exponential."""
    further: dict[int, Captures] = {}
    for start, captures in reached.items():
        if part.first is None or (start < len(tokens) and tokens[start].key in part.first):
            for end, got in part.match(tokens, start, captures):
                further.setdefault(end, got)
        elif part.may_be_empty:
            further.setdefault(start, captures)
    return further


def _repeated(inner: Matcher, least: int, most: int) -> Matcher:
    def match(tokens: Sequence[Token], at: int, captures: Captures) -> Iterable[Match]:
        reached = {at: captures}
        found = {} if least else dict(reached)
        for _ in range(most):
            if not (reached := _advance(inner, tokens, reached)):
                break
            found = reached | {end: got for end, got in found.items() if end not in reached}
        return found.items()

    return Matcher(match, inner.first, inner.may_be_empty or not least)


def _named(name: str, inner: Matcher) -> Matcher:
    def match(tokens: Sequence[Token], at: int, captures: Captures) -> Iterator[Match]:
        for end, got in inner.match(tokens, at, captures):
            yield end, {**got, name: " ".join(token.key or token.text for token in tokens[at:end])}

    return Matcher(match, inner.first, inner.may_be_empty)


def _slot(name: str, find: Slot) -> Matcher:
    def match(tokens: Sequence[Token], at: int, captures: Captures) -> Iterator[Match]:
        if at < len(tokens):
            for end, value in find(tokens, at):
                yield end, {**captures, name: value}

    return Matcher(match)


def single(read: Callable[[Token], Any]) -> Slot:
    """A slot of one token, for which `read` gives a value, or None."""

    def find(tokens: Sequence[Token], at: int) -> list[tuple[int, Any]]:
        value = read(tokens[at])
        return [] if value is None else [(at + 1, value)]

    return find
