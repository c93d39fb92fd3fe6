"""Reads a text clause by clause. A clause counts only if phrasings consume all of it."""

from collections.abc import Sequence
from dataclasses import replace

from runner.rules.descriptions import DESCRIBING
from runner.rules.parse_state import ASIDES, ParseState, Phrasing, Topic
from runner.rules.phrasings import PHRASINGS
from runner.rules.terms import VOCABULARY
from runner.rules.tokens import ABBREVIATIONS, LINKS, Token, tidy, tokenise, words_of

MAX_TOKENS = 400
MAX_PHRASINGS_IN_A_CLAUSE = 7
MAX_REMARKS = 60
_BEGINS_A_REMARK = DESCRIBING | {"due", "because", "except", "modulo"}


def parse(text: str, state: ParseState) -> ParseState:
    text = tidy(text)
    tokens = tokenise(text)
    if len(tokens) > MAX_TOKENS:
        return state.add(Topic("unread", words=f"{text[:80]}…", tokens=tuple(tokens[:MAX_TOKENS])))
    start = state.but(link=".", aside=False, told_to_run=False, depth=0, describing=None)
    return _read(text, tokens, 0, start, set())


def _read(text: str, tokens: Sequence[Token], at: int, state: ParseState, tried: set[object]) -> ParseState:
    """Where that leaves a doubt, goes back over the clauses for one that is only a remark."""
    starts, known = [], _doubts(state)
    while at < len(tokens):
        if tokens[at].key in LINKS:
            is_abbreviation = at and tokens[at].key == "." and tokens[at - 1].key in ABBREVIATIONS
            state, at = state if is_abbreviation else _linked(state, tokens[at].key), at + 1
            continue
        starts += [(at, state)] * (_doubts(state) == known)
        read = _clause(tokens, at, state.but(link=state.link or ","), set())  # "including" needs no comma
        is_prose_likely = state.last.test or state.on_base == "no_new_failures"
        if read and is_prose_likely and state.aside and len(read[1].topics) > len(state.topics):
            read = _remark(tokens, at, state) or read  # It may speak of a request or a file.
        if read:
            state, at = _worded(read[1], words_of(text, tokens[at : read[0]])), read[0]
        else:
            end = next((index for index in range(at, len(tokens)) if tokens[index].key in LINKS), len(tokens))
            state, at = _unread(state, text, tokens, at, end), end
    for at, before in reversed(starts) if _doubts(state) > known else ():
        attempt = (at, before.describing, len(before.topics))
        if attempt in tried or len(tried) > MAX_REMARKS:
            continue
        tried.add(attempt)
        if read := _remark(tokens, at, before):
            rest = _read(text, tokens, read[0], _worded(read[1], words_of(text, tokens[at : read[0]])), tried)
            if _doubts(rest) <= known:
                return rest
    return state


def _doubts(state: ParseState) -> int:
    return sum(topic.kind in ("unread", "label") or bool(topic.missing) for topic in state.topics)


def _remark(tokens: Sequence[Token], at: int, state: ParseState) -> tuple[int, ParseState] | None:
    readings = (
        (end, phrasing.meaning(state, found))
        for phrasing in PHRASINGS
        if phrasing.place == "remark" and state.last.kind in phrasing.after
        for end, found in VOCABULARY.matches(phrasing.pattern, tokens, at)
    )
    return next(((end, meant.but(link="")) for end, meant in readings if meant), None)


def _linked(state: ParseState, link: str) -> ParseState:
    state = state.but(depth=max(0, state.depth + (link == "(") - (link == ")")))
    if link in (".", ";") or state.depth < (state.describing or 0):
        state = state.but(describing=None)
    if link in (")", ".", ";"):
        goes_on = state.depth > 0
        return state.but(link=link, aside=goes_on, told_to_run=False, was_not_run=state.was_not_run and goes_on)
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
    is_a_remark_next = tokens[at].key in _BEGINS_A_REMARK or (
        tokens[at].key in ("to", "that", "for") and state.last.test
    )
    return (at, state) if chain and is_a_remark_next and not state.link and state.last.kind == "command" else None


def _may_follow(phrasing: Phrasing, state: ParseState, chain: Sequence[Phrasing]) -> bool:
    if phrasing.place == "remark" or (phrasing.place in ("lead", "order", "start") and not state.link):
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
