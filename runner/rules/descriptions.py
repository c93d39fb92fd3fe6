"""Whether a clause only says what a command or a test covers, and whether what runs bears that out."""

import re
from collections.abc import Sequence
from itertools import takewhile

from runner.checks.assertions import ExpectClean, ExpectTests
from runner.rules import evidence, spans
from runner.rules.parse_state import LISTING, ParseState
from runner.rules.patterns import Captures
from runner.rules.programs import LEVELS, names, other_level, purposes
from runner.rules.qualifiers import is_a_setting, is_tested, telling_words, unshown
from runner.rules.terms import VOCABULARY
from runner.rules.tokens import Token, spelt

DESCRIBING = names("""including incl includes covers covering exercises exercising verifies verifying asserts asserting
    validates validating confirms ensures proves pins pinning reproduces guards simulates which""")
"""A description may begin with one of these, with no comma before it."""
_VERBS = " | ".join(sorted(DESCRIBING))
_OPENS = (
    f"[that | it | they | to] ({_VERBS} | verify | checks | checking | tests | testing | touches | locks)"
    " | no (regression | regressions) (in | for | to) | to (test | check | ensure | confirm | exercise | assert"
    " | cover)"
)
_NAMES_TESTS = "<tests> | suite | suites | subtest | coverage | assertion | assertions"
_THE_NEW_ONES = "<including> [the | a | all] (new | updated | added) [regression | unit] <tests>"
_NEGATION = "no | not | non | without | <not> | <is_not>"
_HOW_IT_RAN = (
    "(was | were | previously) (failing | failed | red | broken) | in a row | times | twice | <times> | consistently"
    " | (fail | fails | failed | failing | red) (<base> | on | without) | <n> <tally> <clause_end>"
    " | (<tests> | it | this) [<be>] (skipped | removed | deleted | renamed | to be | fail | fails | failed | failing)"
    " | todo | to do | tbd | (in | <limit>) <duration> | manually | <old> | coverage <be>"
    f" | ({_NEGATION}) (<passes> | run | yet | covered | tested | included)"
    " | (no | not | never | without | except | excluding) [the | any] [<topic>] (<tests> | coverage)"
)
"""Words that say something of the run, or of what is left out of it."""
_DENIES = re.compile(r"(?i)\b(?:(?:not?|never|non)\b|reject|refus|skip|ignor|omit|exclud|prevent|fail|broken)|n't\b")
_DENIES_TWICE = re.compile(r"(?i)(?:\bnot|\bnever|n't|no longer) (?:be )?(?:reject|refus|skip|ignor|omit|exclud|fail)")
_ASSERTS_A_NEGATIVE = re.compile(
    r"(?i)\b(?:not|false|none|nil|null|undefined|empty|raises|throws?|refute|err\w*|fail\w*)\b|\w(?-i:Not|Throw)|!"
)
_FIGURE = re.compile(r"(?<![#\d])\d+(?!\d| (?:sub)?(?:tests?|cases?)\b)")
_EXPECTS_AN_ERROR = re.compile(r"(?i)reject|refus|raise|throw|(?<!no)(?<!no_)error\w*\(|is_err|\b40[0-9]\b")
_OF_ANY_TEST = set(
    spans.stems("bug regression works normal expected returns produces yields calls instead full round trip")
)
_REFUSING, _ACCEPTING = set(spans.stems("rejects refuses raises error")), set(spans.stems("accepts allows allowed"))


def description(state: ParseState, found: Captures) -> ParseState | None:
    clause, last, goes_on = found["clause"], state.last, state.describing is not None
    is_announced = bool(VOCABULARY.matches(_OPENS, clause)) or VOCABULARY.occurs(_NAMES_TESTS, clause)
    if not last.run or state.lists_another_test or not (is_announced or goes_on or state.aside or last.test):
        return None
    if state.awaiting() > 1 and state.link not in ("(", "→", *LISTING):
        return None  # It is about them all.
    is_of_the_run = VOCABULARY.occurs(_HOW_IT_RAN, [*clause, Token("mark", ".", 0, 0, ".")])
    if is_of_the_run or any(_runs_by_itself(token, state) for token in clause):
        return None
    if not (counted := _within_the_count(state, clause)):
        return None
    state, clause = counted
    is_clean = clause[1:] and clause[-1].key == "clean" and "test" not in last.purposes
    clause = clause[:-1] if is_clean else clause
    if not clause or not (
        _names_its_steps(state, clause)
        or _glosses(state, clause)
        or _is_covered(state, clause, is_announced or goes_on)
    ):
        return None
    if is_clean or any(VOCABULARY.covers("<passes>", clause[at:]) for at in range(len(clause))):
        state = state.expect(*[ExpectClean()] * bool(is_clean))
    if last.test and VOCABULARY.occurs("(the | this) (fix | bug)", clause):
        state = state.but(on_base="fails")  # Only a test that fails without the fix verifies it.
    return state.but(describing=state.depth) if not goes_on and (is_announced or last.test) else state


def _runs_by_itself(token: Token, state: ParseState) -> bool:
    """Another test, or a check with flags of its own, is not described by this one."""
    if token.kind == "code" and " " in token.text:
        return bool(purposes(token.text)) and spans.likelihood(token.text, state.project, state.folder) == "surely"
    return bool(state.last.test) and spans.is_test_name(token.text) and token.text not in state.last.test


def _within_the_count(state: ParseState, clause: Sequence[Token]) -> tuple[ParseState, Sequence[Token]] | None:
    """A number of tests is a share of the count, or else is the count. Any other number is a word like the rest."""
    share = f"[{_VERBS} | with | added | all | the | also]* <n>"
    for end, found in VOCABULARY.matches(share, clause)[:1]:
        last, rest = state.last, [*clause[: end - 1], *clause[end:]]
        if last.count is not None:
            is_another_run = state.link in LISTING and state.describing is None and clause[-1].key.startswith("pass")
            return (state, rest) if found["n"] <= last.count and not is_another_run else None
        if last.test and not spans.is_test_file(last.test):
            return state, clause  # Its cases may be assertions, which no runner counts.
        is_a_count = VOCABULARY.occurs("<tests>", clause) and spans.selects_tests(last.command)
        return (state.amend(last.then(ExpectTests(passed=found["n"]))), rest) if is_a_count else None
    return state, clause


def _is_covered(state: ParseState, clause: Sequence[Token], is_announced: bool) -> bool:
    """Each telling word is in the command, or in one of the tests that it runs."""
    last, text, goes_on = state.last, spelt(clause), state.describing is not None
    if not last.run or (last.task and not last.about) or other_level(text, last.command):
        return False
    if "test" not in last.purposes and not state.project.tests_run_by(last.run):
        return False
    if last.test and not spans.is_test_file(last.test) and not last.test.endswith(("Test", "Tests", "Suite")):
        return False  # The other tests of its file do not run.
    lead = list(takewhile(lambda token: token.key not in (*DESCRIBING, "for", "verify", "that"), clause))
    if not goes_on and not VOCABULARY.matches(_OPENS, clause[:3]) and VOCABULARY.occurs(_NEGATION, lead):
        return False  # "(no network)" is a condition, and "the tests do not pass" a verdict.
    if not is_announced and VOCABULARY.matches("with | after | only | when | if | under | on | in | as | at", clause):
        return False
    if VOCABULARY.occurs("(all | every | each | only) <topic>", clause) and "pass" not in clause[-1].key:
        return False  # No test shows that it is the only one, or that it leaves nothing out.
    text = re.sub(r"(?i)^no regressions?\b", "", text)
    words, is_narrow = telling_words(text), spans.selects_tests(last.command)
    if not words:
        return goes_on or clause[-1].key in DESCRIBING or (is_narrow and VOCABULARY.covers(_THE_NEW_ONES, clause))
    if is_announced and is_narrow and set(words) - LEVELS:
        words = [word for word in words if word not in LEVELS]  # It is what the author calls the chosen tests.
    if left := unshown(words, last, state):
        parts = ([word for word in telling_words(part) if word in left] for part in text.split("/"))
        return all(is_tested(part, last, state, "subject" if is_announced else "note") for part in parts if part)
    return is_announced or not VOCABULARY.occurs("<be> | correct | correctly", clause)  # "The cart is correct"


def _names_its_steps(state: ParseState, clause: Sequence[Token]) -> bool:
    """In "`make checks` (tidy, links)" each word is a program, a target or a hook that the command leads to."""
    last, words = state.last, telling_words(spelt(clause))
    is_listed = state.aside or state.describing is not None or clause[0].key == "including"
    if not (last.run and words and is_listed) or last.task not in ("", "pre-commit") or any(map(is_a_setting, words)):
        return False
    script = state.script(last)
    is_a_check = (last.purposes or purposes(script)) - {"install", "test"}
    if not is_a_check or VOCABULARY.occurs(f"{_NAMES_TESTS} | {_NEGATION} | <be>", clause):
        return False
    hooks = re.findall(r"(?m)^\s*(?:- id|name): (.*)", script)
    steps = [*evidence.steps_behind(last.run, state.project), *hooks, "hook linter step"]
    return not unshown(words, last, state, also=" ".join(steps))


def _glosses(state: ParseState, clause: Sequence[Token]) -> bool:
    """Words after a test's name describe that test, if its name and its source bear out each of them."""
    last, prose = state.last, spelt(clause)
    name = last.test.rpartition("::")[2]
    if not name or spans.is_test_file(name):
        return False
    source, title = f"{last.test}\n{state.project.test_source(last.test)}", re.sub(r"_|(?=[A-Z])", " ", name)
    is_begun, opens = state.describing is not None, bool(VOCABULARY.matches(_OPENS, clause))
    is_denied = _DENIES.search(title) or _ASSERTS_A_NEGATIVE.search(source)
    if not set(_FIGURE.findall(prose)) <= set(_FIGURE.findall(source)) or (_DENIES.search(prose) and not is_denied):
        return False
    known = set(spans.stems(source)) | _OF_ANY_TEST | (_REFUSING if _EXPECTS_AN_ERROR.search(source) else _ACCEPTING)
    # "NaN" is found as it is written, and "rounding" by its stem.
    words = telling_words(" ".join(token.text for token in clause if not _is_in(token.text, source)))
    words = [word for word in words if not word.isdecimal() and word not in ("no", "not", "e2e")]
    if not all(known.issuperset(spans.stems(word)) if spans.stems(word) else _is_in(word, source) for word in words):
        return False
    if not set(spans.stems(" ".join(telling_words(prose)))) - _OF_ANY_TEST:
        return (is_begun or opens or bool(spans.stems(prose))) and not last.judged
    if _is_the_opposite(prose, title, is_begun):
        return False
    # After a verdict, words are as often a second claim.
    return is_begun or (state.aside if last.judged else opens or state.link not in LISTING)


def _is_in(word: str, source: str) -> bool:
    return re.search(rf"(?i)(?<![a-z]){re.escape(word)}(?![a-z])", source) is not None


def _is_the_opposite(prose: str, title: str, is_begun: bool) -> bool:
    """Opposites share most of their words: "accepted" or "not rejected" for "rejects"."""
    if _DENIES_TWICE.search(prose) and not _DENIES_TWICE.search(title):
        return bool(_DENIES.search(title))
    return bool(_DENIES.search(title)) and not (is_begun or _DENIES.search(prose) or _ASSERTS_A_NEGATIVE.search(prose))
