"""The vocabulary that phrasings share."""

import re
from collections.abc import Iterator, Sequence

from runner.checks.target import Target
from runner.rules import spans, targets
from runner.rules.patterns import MAX_REPEATS, Slot, Vocabulary, single
from runner.rules.programs import TOOLS, names
from runner.rules.tokens import Token

_NUMBERS = {
    word: value for value, word in enumerate("zero one two three four five six seven eight nine ten".split(" "))
}
TESTING_NOUNS = names("""test tests spec specs suite suites case cases check checks build builds lint linter linting
    typecheck type-check typechecking types type format formatting formatter fmt unit integration e2e end-to-end smoke
    regression coverage docs documentation compile compilation syntax style static analysis validation verification
    gate gates quality hooks hook run command sanity vet clippy doctests doctest doc snapshot component race""")
"""Words that say what kind of check something is, and claim nothing."""
_SCOPES = names("""full whole entire complete all existing local targeted focused related relevant affected automated
    backend frontend client server web api app ui cli core lib library workspace workspaces package packages repo root
    project monorepo crate crates module modules debug release production prod dev strict mode default features
    targets python rust go typescript ts js javascript node ruby java kotlin swift php shell yaml markdown code
    the both only fast offline headless chromium""")
_NOT_IN_A_NAME = names("""is are was were be been has have had do does did not no never without with when if unless
    after before until while once should must can cannot will would may fail fails failed failing works work working
    add added adds write wrote update updated remove removed delete fix fixed todo tbd pending skip skipped blocked
    manual manually optional avoid don't still to for of on in by from that which it this a an and or but then new
    pass passes passed passing clean green ok verify confirm ensure need needs broken expected known""")
_ENDS_PROSE = names(", ; . — ( ) and but then plus")


def _number(token: Token) -> int | None:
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
        gaps = ["", *(" " * (b.start > a.end) for a, b in zip(run, run[1:], strict=False))]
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


def _duration(token: Token) -> str | None:
    digits = token.key.lstrip("~").rstrip("msecin").replace(".", "").replace("m", "").replace(":", "")
    return token.key if token.kind == "word" and digits.isdigit() else None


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


def _field(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, Target]]:
    for end, found in VOCABULARY.matches("<target>", tokens, at):
        if tokens[end - 1].key in ("field", "input", "textbox", "textarea"):
            yield end, found["target"]


def _like(pattern: str, *kinds: str) -> Slot:
    return single(lambda token: token.text if token.kind in kinds and re.fullmatch(pattern, token.text) else None)


SLOTS: dict[str, Slot] = {
    "colon": _ahead(":", "—"),
    "clause_end": _ahead(".", ",", ";", ":", ")", "(", "—", "and", "with", "after"),
    "building": _ahead("builds", "build", "compiles", "still"),
    "heading": _heading,
    "texts": _texts,
    "prose": _prose,
    "field": _field,
    "plain": targets.plain_name,
    "version": _like(r"v?\d+(\.\d+)+[\w.-]*", "word"),
    "variable": _like(r"\$(email|password)", "word"),
    "base_branch": _like(r"(origin/)?(main|master|develop)", "code"),
    "n": single(_number),
    "code": single(lambda token: token.text if token.kind == "code" else None),
    "word": single(lambda token: token.text if token.kind == "word" else None),
    "text": _text,
    "exact": _exact,
    "route": single(spans.route_in),
    "path": single(spans.path_in),
    "unquoted": spans.unquoted_commands,
    "jargon": single(_jargon),
    "topic": single(_topic),
    "duration": single(_duration),
    "testing_noun": single(lambda token: token.key if token.key in TESTING_NOUNS else None),
}

WORDS = {
    "verify": "verify | verified | verifies | confirm | confirmed | confirms | check | checked | ensure | ensured"
    " | make sure | made sure | validate | validated | assert | expect | observe | double-check",
    "run": "run | ran | running | re-run | rerun | re-ran | reran | execute | executed",
    "be": "is | are | was | were | be | remains | remain | stays | stay",
    "adverb": "should | must | will | still | now | also | all | both | each | continue to | continues to | already",
    "passes": "pass | passes | passed | passing | succeed | succeeds | succeeded | successful | success | green | ok"
    " | okay | ✓ | come back green | comes back green | goes green | go green | runs green | run green",
    "well": "successfully | cleanly | clean | fine | ok | green",
    "not": "does not | do not | doesn't | don't | did not | didn't | should not | shouldn't | must not | no longer"
    " | never | should no longer",
    "none": "no | zero | 0",
    "tests": "test | tests | spec | specs | case | cases | test case | test cases | example | examples",
    "contains": "contains | contain | contained | containing | includes | include | included | has | have | mentions",
    "here": "locally | on this branch | on the branch | on this pr | on the pr | for this pr | in this pr | on head"
    " | on the pr branch | with this change | with these changes | with the change | with the changes | with this pr"
    " | with the fix | with this fix | after this change | after the change | after the changes | after changes"
    " | after the fix | on my machine | here | as expected | as before | end-to-end | end to end | in full",
    "base": "before (this | the) (change | fix | pr | patch) | before | without (this | the) (change | fix | pr | patch)"
    " | on [the] (main | master | base | develop) [branch] | on <base_branch> | pre-fix | on [the] old code",
    "old": "pre-existing | preexisting | pre existing",
    "fault": "errors | error | warnings | warning | issues | failures | failure | failed | fail | failing | problems"
    " | violations | offenses | offences | findings | regressions | regression | diagnostics | test failures",
    "faults": "[type | typescript | ts | lint | linting | linter | build | compile | compiler | compilation | syntax"
    " | eslint | clippy | formatting | test] <fault> [(or | / | and) <fault>] [found | reported]",
    "tally": "skipped | skip | skips | ignored | pending | todo | deselected | xfailed | xfail | filtered out | total"
    " | [test | source] (files | file) | [test] (suites | suite) | assertions | packages | crates | modules | pages"
    " | (new | added | existing) [unit] [<tests> | ones] | snapshots | subtests | tasks",
    "nonzero": "(non-zero | nonzero) [exit] [code | status]",
    "prints": "prints | print | printed | outputs | output | shows | show | showed | returns | return | returned"
    " | reports | report | reported | displays | display | lists | list | says | emits | logs | gives | yields",
    "stream": "stdout | stderr",
    "folder_noun": "folder | directory | dir",
    "test_noun": "test | tests | spec | specs | suite | test suite | test file | unit test | unit tests"
    " | regression test | integration test | integration tests",
    "topics": "<topic> [<topic>] [<topic>]",
    "ci": "ci | ci/cd | github actions | gh actions | gha | github ci | continuous integration",
    "method": "get | head | post | put | patch | delete | options",
    "answers": "returns | return | returned | responds | respond | responded | answers | gives | yields | gets | serves",
    "reason": "ok | created | no content | bad request | unauthorized | forbidden | not found | method not allowed",
    "opens": "open | opens | opened | opening | visit | visited | visiting | load | loading | view"
    " | (go | going | went | navigate | navigated | navigating | browse) to",
    "clicks": "click | clicks | clicked | clicking | tap | tapping | press | pressing | double-click | double-clicking"
    " | right-click | right-clicking | hover | hovering | focus | (scroll | scrolling) to",
    "ticks": "check | checking | tick | ticking | uncheck | unchecking | untick",
    "keys": "<word> [+ <word>] [+ <word>]",
    "resize": "resize | resizing",
    "page": "[the] page",
    "adverbs": "<adverb> [<adverb>]",
    "negation": "not | no longer",
    "shows": "shows | show | showed | showing | displays | display | displaying | renders | render | contains | contain"
    " | includes | include | has | have | says | say | reads | lists | see | sees | loads with",
    "shown": "appears | appear | appeared | shown | visible | displayed | present | rendered | renders | shows [up]"
    " | show [up] | listed | opens | open | becomes visible | exists",
    "gone": "disappears | disappear | disappeared | hidden | gone | absent | removed | closes | closed | goes away",
    "becomes": "becomes | become | (changes | change | updates | update) to",
    "state": "enabled | disabled | greyed out | grayed out | checked | unchecked | ticked | unticked | focused",
    "notice": "text | message | toast | banner | label | badge | error | error message | notification | tooltip",
    "arrives": "(redirects | redirect | redirected | navigates | navigate | goes | taken | takes you | leads) to"
    " | (lands | land | ends up | end up) (on | at)",
    "bound": "exactly | at least | at most",
    "roles": "buttons | button | links | link | list items | checkboxes | images | headings | tabs",
}

_TELLING = {word: word for word in ("new", "exactly", "header", "desktop")}
"""Words whose presence a meaning needs to know of."""

VOCABULARY = Vocabulary({**SLOTS, **_TELLING, **WORDS, **targets.TERMS})
VOCABULARY.terms["target"] = targets.target_slot(VOCABULARY)
