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


def parse(text: str, draft: ParseState) -> ParseState:
    text = tidy(text)
    tokens = tokenise(text)
    if len(tokens) > MAX_TOKENS:
        return draft.add(Topic("unread", words=f"{text[:80]}…", tokens=tuple(tokens[:MAX_TOKENS])))
    draft, at = draft.but(link=".", aside=False, told_to_run=False), 0
    while at < len(tokens):
        if tokens[at].key in LINKS:
            draft, at = _linked(draft, tokens[at].key), at + 1
        elif read := _clause(tokens, at, draft, set()):
            draft, at = _worded(read[1], words_of(text, tokens[at : read[0]])), read[0]
        else:
            end = next((index for index in range(at, len(tokens)) if tokens[index].key in LINKS), len(tokens))
            draft, at = _unread(draft, text, tokens, at, end), end
    return draft


def _linked(draft: ParseState, link: str) -> ParseState:
    if link in (")", ".", ";"):
        return draft.but(link=link, aside=False, told_to_run=False)
    return draft.but(link=draft.link if draft.link in ASIDES else link, aside=draft.aside or link in ASIDES)


def _clause(
    tokens: Sequence[Token], at: int, draft: ParseState, tried: set[tuple[int, int]], chain: tuple[Phrasing, ...] = ()
) -> tuple[int, ParseState] | None:
    """The first chain of phrasings, longest first, that ends where a clause can end."""
    if chain and (at == len(tokens) or tokens[at].key in LINKS) and not draft.link:
        return at, draft
    if len(chain) == MAX_PHRASINGS_IN_A_CLAUSE or at == len(tokens):
        return None
    found = [
        (end, number, captures)
        for number, phrasing in enumerate(PHRASINGS)
        if _may_follow(phrasing, draft, chain)
        for end, captures in VOCABULARY.matches(phrasing.pattern, tokens, at)
        if end > at
    ]
    for end, number, captures in sorted(found, key=lambda match: -match[0]):
        phrasing = PHRASINGS[number]
        if (end, number) in tried or not (meant := phrasing.meaning(draft, captures)):
            continue
        tried.add((end, number))
        begun = meant if phrasing.place in ("lead", "order", "link") else meant.but(link="")
        if read := _clause(tokens, end, begun, tried, (*chain, phrasing)):
            return read
    return None


def _may_follow(phrasing: Phrasing, draft: ParseState, chain: Sequence[Phrasing]) -> bool:
    if phrasing.place in ("lead", "order", "start") and not draft.link:
        return False
    if chain and chain[-1].place == "order" and phrasing.place != "start":
        return False
    return not phrasing.after or draft.last.kind in phrasing.after


def _worded(draft: ParseState, words: str) -> ParseState:
    """Gives the clause's words to what it added, for the claims to quote."""
    subjects = tuple(
        subject.but(
            words=subject.words or words,
            steps=tuple(said if said.words else replace(said, words=words) for said in subject.steps),
        )
        if not subject.words or not all(said.words for said in subject.steps)
        else subject
        for subject in draft.subjects
    )
    return draft.but(subjects=subjects)


def _unread(draft: ParseState, text: str, tokens: Sequence[Token], at: int, end: int) -> ParseState:
    """Unread clauses that follow each other are quoted as one."""
    earlier = draft.last.tokens
    if earlier and earlier[0] in tokens[:at]:
        at = tokens.index(earlier[0])
        draft = draft.but(subjects=draft.subjects[:-1])
    clause = tuple(tokens[at:end])
    return draft.add(Topic("unread", words=words_of(text, clause), tokens=clause)).but(link="")
