"""Terms whose value is worked out from the tokens: numbers, texts, names and labels."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile

from runner.rules import spans, targets
from runner.rules.patterns import MAX_REPEATS, Slot, single
from runner.rules.programs import LANGUAGES, PLATFORMS, names, purposes
from runner.rules.qualifiers import KINDS, PLAIN, is_neutral
from runner.rules.tokens import LINKS, Token, spelt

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
_NOT_IN_A_NAME = names("""is are was were be been has have had do does did not no never without with when if unless
    after before until while once should must can cannot will would may fail fails failed failing works work working add
    added adds write wrote update updated remove removed delete fix fixed todo tbd pending skip skipped blocked manual
    manually optional avoid don't still to for of on in by from that which it this a an and or but then new pass passes
    passed passing clean green ok verify confirm ensure need needs broken expected known all ci verified confirmed run
    ran succeeds succeed compiles compile builds the twice times each every again unchanged via including includes
    successfully validated checked locally now they also both already as like same matches matching mirrors what""")
_VERSION = re.compile(r"v?(\d+(?:\.\d+)*)(?:\.x)?")
_UNITS = {
    **dict.fromkeys(("ms", "millisecond", "milliseconds"), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
}


def _number(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, int]]:
    token = tokens[at]
    if token.kind == "number" or token.key in _NUMBERS:
        yield at + 1, _NUMBERS[token.key] if token.key in _NUMBERS else int(token.text)
    elif token.key == "~" and (figure := spelt(tokens[at + 1 : at + 2])).isdecimal() and 1 < len(figure) < 10:
        yield at + 2, int(figure) * 9 // 10  # the least that "about" can mean


def _literal(token: Token) -> str | None:
    return token.text if token.kind in ("code", "quote") and token.text else None


def _text(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, str]]:
    """Words that the author set apart, by quotes, backticks or bold type."""
    if literal := _literal(tokens[at]):
        yield at + 1, literal
    elif tokens[at].bold and not (at and tokens[at - 1].bold):
        run = tokens[at : at + 12]
        length = next((index for index, token in enumerate(run) if not token.bold), len(run))
        yield at + length, spelt(run[:length])


def _exact(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, str]]:
    return ((end, text) for end, text in _text(tokens, at) if not spans.has_placeholder(text))


def _caption(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, str]]:
    """Of a control, whose own text often ends in dots: "Search…", "Save as..."."""
    return ((end, text) for end, text in _text(tokens, at) if not spans.has_placeholder(text.rstrip(".…")))


def _jargon(token: Token) -> str | None:
    parts = re.split("[+/]|-(?=wide)", (token.key or token.text).replace("pre-push", "prepush"))
    return token.text if token.kind in ("word", "code") and PLAIN.issuperset(parts) else None


def _topic(token: Token) -> str | None:
    """A word that may be part of the name of something. Verbs and conditions are not."""
    if token.kind == "code":
        return token.text if " " not in token.text else None
    return token.text if token.kind == "word" and token.key not in _NOT_IN_A_NAME else None


def _ahead(*keys: str) -> Slot:
    """Matches before one of these words, and consumes nothing."""
    return lambda tokens, at: [(at, "")] if tokens[at].key in keys else []


def _label(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, Sequence[Token]]]:
    """A label is a name and no sentence: two words at most, or a few that end in a kind of check."""
    for end in range(at + 1, min(at + 6, len(tokens)) + 1):
        words, last = tokens[at:end], tokens[end - 1]
        is_a_word = _topic(last) or last.key == "new" or (last.kind == "number" and len(words) > 1)
        if not is_a_word or (last.kind == "code" and len(words) > 1):
            return
        plain = [word for word in words if not _jargon(word)]
        if last.key in KINDS or len(plain) < 2 or (len(words) == 2 and not last.key.endswith("s")):
            yield end, words
            # "Mobile (375px): …". After a task or a command, brackets are a note on it, and a result follows.
            keys = [token.key for token in tokens[end : end + 8]]
            if keys[:1] == ["("] and ")" in keys and last.kind != "code" and last.key not in KINDS:
                yield end + keys.index(")") + 1, tokens[at : end + keys.index(")") + 1]


def _neutral_label(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, Sequence[Token]]]:
    """A lead-in of any length to a command, such as "Smoke tested via the CLI:"."""
    for end in range(at + 1, min(at + 10, len(tokens) - 1)):
        key = tokens[end - 1].key
        if not (key in PLAIN or is_neutral(key)) or key.startswith(("pass", "green")):
            return
        if tokens[end].key == ":" and tokens[end + 1].kind == "code" and " " in tokens[end + 1].text:
            yield end, tokens[at:end]


def _duration(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, float]]:
    """In seconds, from "200ms", "1m30s" or "2 seconds"."""
    for end in (at + 1, at + 2):
        text = "".join(str(_NUMBERS.get(token.key, token.key or "?")) for token in tokens[at:end])
        written = re.fullmatch(r"(?:(\d+)m(?=\d))?(\d+(?:\.\d+)?)([a-z]+)", text.replace(",", ""))
        if written and written[3] in _UNITS and end <= len(tokens):
            yield end, 60 * int(written[1] or 0) + float(written[2]) * _UNITS[written[3]]


def _size(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, str]]:
    for end in range(at + 1, min(at + 4, len(tokens)) + 1):
        text = "".join(token.key or token.text for token in tokens[at:end])
        if re.fullmatch(r"\d{3,4}(?:px|(?:px)?[x×]\d{3,4}(?:px)?)", text):
            yield end, text


def _listed(read: Callable[[Token], str | None], least: int = 1) -> Slot:
    """Single tokens with a comma, a slash or "and" between them."""

    def find(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, tuple[str, ...]]]:
        found: list[str] = []
        while at < len(tokens) and len(found) < MAX_REPEATS and (text := read(tokens[at])):
            found.append(text)
            if len(found) >= least:
                yield at + 1, tuple(found)
            links = list(takewhile(lambda token: token.key in (",", "and", "+", "/", "or"), tokens[at + 1 : at + 3]))
            at = at + 1 + len(links) if links else len(tokens)

    return find


def _subjects(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, list[str]]]:
    """Two or more names of a few words each, as before "tests"."""
    found = [""]
    for end, token in enumerate(tokens[at : at + 20], at + 1):
        if token.key in (",", "and", "+", "/") and found[0]:
            found += [""] * bool(found[-1])
        elif _topic(token) and found[-1].count(" ") < 2 and token.key not in KINDS:
            found[-1] = f"{found[-1]} {token.text}".strip()
            yield from [(end, list(found))] * (len(found) > 1)
        else:
            return


def _fault_code(token: Token) -> str | None:
    """What a tool calls one of its rules or errors, and so prints with each."""
    shape = r"[A-Z]{1,4}\d{3,5}|[A-Z]\w+(?:Warning|Error)|[@\w/-]*no-\w[\w-]+|clippy::\w+"
    return token.text if re.fullmatch(shape, token.text) else None


def _versions(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, tuple[str, ...]]]:
    """A list of them, or a range such as 3.10–3.13."""
    for end in (at + 1, at + 3):
        ends = re.fullmatch(r"(\d+)\.(\d\d?)[-–]\1\.(\d\d?)", spelt(tokens[at:end]))
        if ends and end <= len(tokens) and int(ends[2]) < int(ends[3]):
            yield end, tuple(f"{ends[1]}.{minor}" for minor in range(int(ends[2]), int(ends[3]) + 1))
    yield from _listed(lambda token: (found := _VERSION.fullmatch(token.text)) and found[1])(tokens, at)


def _texts(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, tuple[str, ...]]]:
    found: list[str] = []
    while at < len(tokens) and len(found) < MAX_REPEATS and (exact := next(_exact(tokens, at), None)):
        at = exact[0]
        found.append(exact[1])
        if len(found) > 1:
            yield at, tuple(found)
        links = [token.key in (",", "and", "+") for token in tokens[at : at + 2]]
        if links[:1] != [True]:
            return
        at += sum(links)


def _clause(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, Sequence[Token]]]:
    """The rest of a clause, whatever it says. It may go on over an arrow or a slash, but not into a result."""
    for end in range(at + 1, min(at + 40, len(tokens) + 1)) if tokens[at].key not in LINKS else ():
        if end == len(tokens) or tokens[end].key in LINKS:
            yield end, tokens[at:end]
            after = tokens[end + 1 : end + 2]
            if (
                not after
                or tokens[end].key not in ("→", "+", "/")
                or after[0].kind == "number"
                or after[0].key.startswith("pass")
            ):
                return


def _words(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, str]]:
    """A few words of any kind, for a meaning that looks them up."""
    run = list(takewhile(lambda token: token.kind == "word", tokens[at : at + 6]))
    return ((at + size, spelt(run[:size])) for size in range(1, len(run) + 1))


def _noun_phrase(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, Sequence[Token]]]:
    """Words and spans up to a verb, for a meaning that looks each of them up."""
    depth = 0
    for end, token in enumerate(tokens[at : at + 14], at + 1):
        depth += (token.key == "(") - (token.key == ")")
        is_a_joint = token.key in ("(", "/", "&", "in", "of")
        is_a_name = _topic(token) or token.kind in ("code", "quote") or token.key in ("ci", "the", "all", "new", ")")
        if depth < 0 or not (is_a_name or (is_a_joint and end > at + 1)):
            return
        if not depth and not is_a_joint:
            yield end, tokens[at:end]


def _parts(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, list[str]]]:
    """A list of short names that fills a pair of brackets, or runs from a colon to the end."""
    if not at or tokens[at - 1].key not in ("(", ":"):
        return
    closers = (")",) if tokens[at - 1].key == "(" else (".",)
    tokens = [*tokens[: at + 30], Token("mark", ".", 0, 0, "." if len(tokens) <= at + 30 else "")]
    parts: list[list[str]] = [[]]
    for end in range(at, len(tokens)):
        token = tokens[end]
        if token.key in closers and parts[-1] and (len(parts) > 1 or token.key == ")"):
            yield end, [" ".join(part) for part in parts if part]
        if (token.key == "." and tokens[end - 1].key in ("etc", "incl")) or token.key in ("including", "incl"):
            continue
        if token.key in (",", "+", "and", "/", "&"):
            parts.append([])
        elif _jargon(token) or _topic(token) or (token.kind == "number" and parts[-1]):
            parts[-1].append(token.text)
        else:
            return


def _excuse(tokens: Sequence[Token], at: int) -> list[tuple[int, str]]:
    """Matches where failures are about to be called old ones, and consumes nothing."""
    return (
        [(at, "")]
        if any(token.key in ("pre-existing", "preexisting", "unrelated") for token in tokens[at : at + 6])
        else []
    )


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
    "before_check": lambda tokens, at: [(at, "")] if purposes(tokens[at].text) - {"install"} else [],
    "before_tests": lambda tokens, at: [(at, "")] * (tokens[-1 - (tokens[-1].key == ".")].key in KINDS),
    "before_figure": lambda tokens, at: [(at, "")] * any(token.kind == "number" for token in tokens[at:]),
    "excuse": _excuse,
    "comma": _ahead(","),
    "closing": _ahead(")"),
    "verdict": _ahead(
        "builds",
        "compiles",
        "compile",
        "succeeds",
        "passes",
        "pass",
        "validates",
        "is",
        "are",
        "clean",
        "installs",
        "lints",
        "up",
    ),
    "parts": _parts,
    "subjects": _subjects,
    "noun_phrase": _noun_phrase,
    "platform": single(_platforms),
    "assignment": _like(r"[A-Z][A-Z0-9_]*=[\w./:,@-]+", "code", "word"),
    "any": single(lambda token: token.text),
    "issue": _like(r"#\d+", "word"),
    "selector": _like(r"[.#\[][A-Za-z].*|li|tr|img|option|article|button|a", "code"),
    "percent": _like(r"\d{1,3}(\.\d+)?%", "word"),
    "label": lambda tokens, at: [*_label(tokens, at), *_neutral_label(tokens, at)],
    "token": single(lambda token: (token,) if token.kind == "word" else None),
    "size": _size,
    "language": single(lambda token: token.key if token.key in LANGUAGES else None),
    "only": _like(r"(?i)(docs?|comments?|tests?|lockfile|workflow|ci|config|markdown)-only", "word"),
    "versions": _versions,
    "names_in_code": single(lambda token: (token.text,) if token.kind == "code" else None),
    "texts": _texts,
    "names": _listed(_topic),
    "codes": _listed(_fault_code),
    "times": _like(r"\d+x", "word"),
    "flags": _like(r"--?[a-zA-Z][\w =.,-]*", "code"),
    "clause": _clause,
    "name_of_words": _words,
    "plain": targets.plain_name,
    "version": _like(r"v?\d+((\.\d+)+[\w.-]*|\.x)", "word"),
    "variable": _like(r"\$(email|password)", "word"),
    "base_branch": _like(r"(origin/)?(main|master|develop)", "code"),
    "n": _number,
    "code": single(lambda token: token.text if token.kind == "code" and token.text else None),
    "word": single(lambda token: token.text if token.kind == "word" else None),
    "literal": single(_literal),
    "text": _text,
    "exact": _exact,
    "caption": _caption,
    "route": single(spans.route_in),
    "path": single(spans.path_in),
    "unquoted": spans.unquoted_commands,
    "jargon": single(_jargon),
    "topic": single(_topic),
    "duration": _duration,
}
