"""Reads a text clause by clause. A clause counts only if phrasings consume all of it."""

from collections.abc import Sequence
from dataclasses import replace

from runner.rules.parse_state import ASIDES, ParseState, Phrasing, Topic
from runner.rules.phrasings import PHRASINGS
from runner.rules.terms import VOCABULARY
from runner.rules.tokens import Token, tidy, tokenise, words_of

MAX_TOKENS = 400
MAX_PHRASINGS_IN_A_CLAUSE = 7
LINKS = frozenset({",", ";", ":", ".", "—", "→", "(", ")", "and", "then", "&", "+", "/", "plus"})


def parse(text: str, state: ParseState) -> ParseState:
    text = tidy(text)
    tokens = tokenise(text)
    if len(tokens) > MAX_TOKENS:
        return state.add(Topic("unread", words=f"{text[:80]}…", tokens=tuple(tokens[:MAX_TOKENS])))
    state, at = state.but(link=".", aside=False, told_to_run=False), 0
    while at < len(tokens):
        if tokens[at].key in LINKS:
            state, at = _linked(state, tokens[at].key), at + 1
        elif read := _clause(tokens, at, state.but(link=state.link or ","), set()):  # "including" needs no comma
            state, at = _worded(read[1], words_of(text, tokens[at : read[0]])), read[0]
        else:
            end = next((index for index in range(at, len(tokens)) if tokens[index].key in LINKS), len(tokens))
            state, at = _unread(state, text, tokens, at, end), end
    return state


def _linked(state: ParseState, link: str) -> ParseState:
    if link in (")", ".", ";"):
        return state.but(link=link, aside=False, told_to_run=False)
    return state.but(link=state.link if state.link in ASIDES else link, aside=state.aside or link in ASIDES)


def _clause(
    tokens: Sequence[Token], at: int, state: ParseState, tried: set[tuple[int, int]], chain: tuple[Phrasing, ...] = ()
) -> tuple[int, ParseState] | None:
    """The first chain of phrasings, longest first, that ends where a clause can end."""
    if chain and (at == len(tokens) or tokens[at].key in (*LINKS, "including")) and not state.link:
        return at, state
    if len(chain) == MAX_PHRASINGS_IN_A_CLAUSE or at == len(tokens):
        return None
    found = [
        (end, number, captures)
        for number, phrasing in enumerate(PHRASINGS)
        if _may_follow(phrasing, state, chain)
        for end, captures in VOCABULARY.matches(phrasing.pattern, tokens, at)
        if end > at
    ]
    for end, number, captures in sorted(found, key=lambda match: -match[0]):
        phrasing = PHRASINGS[number]
        if (end, number) in tried or not (meant := phrasing.meaning(state, captures)):
            continue
        tried.add((end, number))
        begun = meant if phrasing.place in ("lead", "order", "link") else meant.but(link="")
        if read := _clause(tokens, end, begun, tried, (*chain, phrasing)):
            return read
    return None


def _may_follow(phrasing: Phrasing, state: ParseState, chain: Sequence[Phrasing]) -> bool:
    if phrasing.place in ("lead", "order", "start") and not state.link:
        return False
    if chain and chain[-1].place == "order" and phrasing.place != "start":
        return False
    return not phrasing.after or state.last.kind in phrasing.after


def _worded(state: ParseState, words: str) -> ParseState:
    """Gives the clause's words to what it added, for the claims to quote."""
    topics = tuple(
        topic.but(
            words=topic.words or words,
            steps=tuple(entry if entry.words else replace(entry, words=words) for entry in topic.steps),
        )
        if not topic.words or not all(entry.words for entry in topic.steps)
        else topic
        for topic in state.topics
    )
    return state.but(topics=topics)


def _unread(state: ParseState, text: str, tokens: Sequence[Token], at: int, end: int) -> ParseState:
    """Unread clauses that follow each other are quoted as one."""
    earlier = state.last.tokens
    if earlier and earlier[0] in tokens[:at]:
        at = tokens.index(earlier[0])
        state = state.but(topics=state.topics[:-1])
    clause = tuple(tokens[at:end])
    return state.add(Topic("unread", words=_balanced(words_of(text, clause)), tokens=clause)).but(link="")


def _balanced(words: str) -> str:
    """A closing bracket is a link, and so no part of the clause that it ends."""
    return words + ")" * (words.count("(") > words.count(")"))
