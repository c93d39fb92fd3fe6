"""Terms whose value is worked out from the tokens: numbers, texts, names and labels."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from runner.rules import spans, targets
from runner.rules.patterns import MAX_REPEATS, Slot, single
from runner.rules.programs import PLATFORMS, TOOLS, names
from runner.rules.tokens import Token

_NUMBERS = {
    "zero": 0,
    "one": 1,
    "two": 2,
    "three": 3,
    "four": 4,
    "five": 5,
    "six": 6,
    "seven": 7,
    "eight": 8,
    "nine": 9,
    "ten": 10,
}
TESTING_NOUNS = names("""test tests spec specs suite suites case cases check checks build builds lint linter linting
    typecheck type-check typechecking types type format formatting formatter fmt unit integration e2e end-to-end smoke
    regression coverage docs documentation compile compilation syntax style static analysis validation verification
    gate gates quality hooks hook run command sanity vet clippy doctests doctest doc snapshot component race""")
"""Words that say what kind of check something is, and claim nothing."""
_SCOPES = names("""full whole entire complete all existing local targeted focused related relevant affected automated
    backend frontend client server web api app ui cli core lib library workspace workspaces package packages repo root
    project monorepo crate crates module modules debug release production prod dev strict mode default features targets
    python rust go typescript ts js javascript node ruby java kotlin swift php shell yaml markdown code the both only
    fast offline headless chromium files bin doctests lints hook pre-merge pre-push sdk service services""")
_NOT_IN_A_NAME = names("""is are was were be been has have had do does did not no never without with when if unless
    after before until while once should must can cannot will would may fail fails failed failing works work working add
    added adds write wrote update updated remove removed delete fix fixed todo tbd pending skip skipped blocked manual
    manually optional avoid don't still to for of on in by from that which it this a an and or but then new pass passes
    passed passing clean green ok verify confirm ensure need needs broken expected known all ci verified confirmed run
    ran succeeds succeed compiles compile builds the twice times each every again unchanged via including includes""")
_STATE = re.compile(r".*(?:ed|ent|ic|ble|ly|al|less|safe|free)|faster|smaller|valid|correct")
"""Words that say how something is, and so make a claim."""
_ENDS_PROSE = names(", ; . — ( ) and but then plus")


def _number(token: Token) -> int | None:
    if about := re.fullmatch(r"~(\d{2,9})", token.key):
        return int(about[1]) * 9 // 10  # the least that "about" can mean
    return int(token.text) if token.kind == "number" else _NUMBERS.get(token.key)


def _literal(token: Token) -> str | None:
    return token.text if token.kind in ("code", "quote") and token.text else None


def _text(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, str]]:
    """Words that the author set apart, by quotes, backticks or bold type."""
    if literal := _literal(tokens[at]):
        yield at + 1, literal
    elif tokens[at].bold and not (at and tokens[at - 1].bold):
        run = tokens[at : at + 12]
        length = next((index for index, token in enumerate(run) if not token.bold), len(run))
        gaps = ["", *(" " * (b.start > a.end) for a, b in pairwise(run))]
        yield at + length, "".join(gap + token.text for gap, token in zip(gaps, run[:length], strict=False))


def _exact(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, str]]:
    return ((end, text) for end, text in _text(tokens, at) if not spans.has_placeholder(text))


def _jargon(token: Token) -> str | None:
    parts = (token.key or token.text).replace("+", "/").split("/")
    known = token.kind in ("word", "code") and all(
        part in TESTING_NOUNS or part in _SCOPES or part in TOOLS for part in parts
    )
    return token.text if known else None


def _topic(token: Token) -> str | None:
    """A word that may be part of the name of something. Verbs and conditions are not."""
    if token.kind == "code":
        return token.text if " " not in token.text else None
    return token.text if token.kind == "word" and token.key not in _NOT_IN_A_NAME else None


def _ahead(*keys: str) -> Slot:
    """Matches before one of these words, and consumes nothing."""
    return lambda tokens, at: [(at, "")] if tokens[at].key in keys else []


def _heading(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, str]]:
    """A label is a name and no sentence: two words at most, or a few that end in a kind of check."""
    for end in range(at + 1, min(at + 6, len(tokens)) + 1):
        words = tokens[at:end]
        if not (_topic(words[-1]) or words[-1].key == "new") or (words[-1].kind == "code" and len(words) > 1):
            return
        plain = [word for word in words if not _jargon(word)]
        if words[-1].key in TESTING_NOUNS or len(plain) < 2 or (len(words) == 2 and not words[1].key.endswith("s")):
            yield end, " ".join(word.text for word in words)


def _texts(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, tuple[str, ...]]]:
    found: list[str] = []
    while at < len(tokens) and len(found) < MAX_REPEATS and (exact := next(_exact(tokens, at), None)):
        at = exact[0]
        found.append(exact[1])
        if len(found) > 1:
            yield at, tuple(found)
        links = [token.key in (",", "and") for token in tokens[at : at + 2]]
        if links[:1] != [True]:
            return
        at += sum(links)


def _prose(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, str]]:
    """The rest of a clause, whatever it says."""
    run = tokens[at : at + 30]
    length = next((index for index, token in enumerate(run) if token.key in _ENDS_PROSE), len(run))
    yield at + length, " ".join(token.key or token.text for token in run[:length])


def _parts(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, list[str]]]:
    """A list of short names that fills a pair of brackets."""
    if not at or tokens[at - 1].key != "(":
        return
    parts: list[list[str]] = [[]]
    for end in range(at, min(at + 30, len(tokens))):
        token = tokens[end]
        if token.key == ")" and parts[-1] and (len(parts) > 1 or all(map(_jargon, tokens[at:end]))):
            yield end, [" ".join(part) for part in parts if part]
        if token.key == "." and tokens[end - 1].key == "etc":
            continue
        if token.key in (",", "+", "and", "/", "&"):
            parts.append([])
        elif _jargon(token) or (_topic(token) and token.key not in PLATFORMS and not _STATE.fullmatch(token.key)):
            parts[-1].append(token.key or token.text)
        else:
            return


def _excuse(tokens: Sequence[Token], at: int) -> list[tuple[int, str]]:
    """Matches where failures are about to be called old ones, and consumes nothing."""
    return [(at, "")] if any(token.key in ("pre-existing", "preexisting") for token in tokens[at : at + 6]) else []


def _platforms(token: Token) -> str | None:
    return token.key if set(token.key.split("/")) <= PLATFORMS else None


def _like(pattern: str, *kinds: str) -> Slot:
    return single(lambda token: token.text if token.kind in kinds and re.fullmatch(pattern, token.text) else None)


SLOTS: dict[str, Slot] = {
    "colon": _ahead(":", "—"),
    "clause_end": _ahead(".", ",", ";", ":", ")", "(", "—", "and", "with", "after"),
    "building": _ahead("builds", "build", "compiles", "compile", "still"),
    "plus": _ahead("+", "and"),
    "acting": _ahead("clicking", "pressing", "typing", "entering", "selecting", "filling", "checking", "opening"),
    "qualified": _ahead("without", "with", "locally"),
    "before_code": lambda tokens, at: [(at, "")] if tokens[at].kind == "code" else [],
    "excuse": _excuse,
    "closing": _ahead(")"),
    "verdict": _ahead(
        "builds", "compiles", "compile", "passes", "pass", "validates", "is", "are", "clean", "installs", "lints", "up"
    ),
    "parts": _parts,
    "platform": single(_platforms),
    "assignment": _like(r"[A-Z][A-Z0-9_]*=[\w./:,-]+", "code", "word"),
    "selector": _like(r"[.#\[][A-Za-z].*|li|tr|img|option|article|button|a", "code"),
    "percent": _like(r"\d{1,3}(\.\d+)?%", "word"),
    "heading": _heading,
    "texts": _texts,
    "prose": _prose,
    "plain": targets.plain_name,
    "version": _like(r"v?\d+(\.\d+)+[\w.-]*", "word"),
    "variable": _like(r"\$(email|password)", "word"),
    "base_branch": _like(r"(origin/)?(main|master|develop)", "code"),
    "n": single(_number),
    "code": single(lambda token: token.text if token.kind == "code" and token.text else None),
    "word": single(lambda token: token.text if token.kind == "word" else None),
    "literal": single(_literal),
    "text": _text,
    "exact": _exact,
    "route": single(spans.route_in),
    "path": single(spans.path_in),
    "unquoted": spans.unquoted_commands,
    "jargon": single(_jargon),
    "topic": single(_topic),
    "duration": _like(r"~?(\d+m)?\d+(\.\d+)?(s|ms|sec|m|min)", "word"),
    "testing_noun": single(lambda token: token.key if token.key in TESTING_NOUNS else None),
}
