"""Prose beside a command or a test that claims no further outcome: what it covers, and what is excused.

These rows are tried last, on a clause that leaves the item unread in any other way.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

from runner.checks.assertions import ExpectClean, ExpectTests
from runner.rules import evidence, spans
from runner.rules.parse_state import ASIDES, LISTING, Kind, Meaning, ParseState, Phrasing, Table
from runner.rules.patterns import Captures
from runner.rules.phrasings.outcomes import succeeds
from runner.rules.programs import LEVELS, names, other_level, purposes
from runner.rules.qualifiers import is_a_setting, is_tested, telling_words, unshown
from runner.rules.terms import VOCABULARY
from runner.rules.tokens import Token, spelt

DESCRIBING = names("""including incl includes covers covering exercises exercising verifies verifying asserts asserting
    validates validating confirms ensures proves pins pinning reproduces guards simulates which""")
"""A description may begin with one of these, with no comma before it."""
_OPENS = (
    f"[that | it | they | to] ({' | '.join(DESCRIBING)} | verify | checks | checking | tests | testing | touches"
    " | locks)"
    " | no (regression | regressions) (in | for | to) | to (test | check | ensure | confirm | verify | exercise"
    " | assert | cover)"
)
_NAMES_TESTS = "<tests> | suite | suites | subtest | coverage | assertion | assertions"
_HOW_IT_RAN = (
    "(was | were | previously) (failing | failed | red | broken) | in a row | times | twice | <times>"
    " | consistently | (fail | fails | failed | failing | red) (<base> | on"
    " | without)"
    " | <n> <tally> <clause_end> | (<tests> | it | this) [<be>] (skipped | removed | deleted | renamed | to be | fail"
    " | fails | failed | failing) | todo | to do | tbd | (in | <limit>) <duration>"
    " | (not | <not> | <is_not>) <passes> | manually | <old> | not (run | yet | covered | tested | included)"
)
_OF_THE_TEST_ITSELF = names("skipped flaky manual disabled removed deleted renamed")
"""These describe a test only where it has the word itself."""
_DENIES = re.compile(r"(?i)\b(?:(?:not?|never|non)\b|reject|refus|skip|ignor|omit|exclud|prevent|fail|broken)|n't\b")
_ASSERTS_A_NEGATIVE = re.compile(
    r"(?i)\b(?:not|false|none|nil|null|undefined|empty|raises|throws?|refute|err\w*|fail\w*)\b|\w(?-i:Not|Throw)|!"
)
_NEGATIVE_OF = "(no | not | never | without | except | excluding) [the | any] [<topic>] (<tests> | coverage)"
_ANY_CHANGE = set(spans.stems("fix bug change regression new behavior works normal expected"))


def _description(state: ParseState, found: Captures) -> ParseState | None:
    clause, last = found["clause"], state.last
    is_announced = bool(VOCABULARY.matches(_OPENS, clause)) or VOCABULARY.occurs(_NAMES_TESTS, clause)
    goes_on = state.describing is not None
    if (
        not last.run
        or not (is_announced or goes_on or state.aside or last.test)
        or VOCABULARY.occurs(_NEGATIVE_OF, clause)
    ):
        return None
    if VOCABULARY.occurs(_HOW_IT_RAN, [*clause, Token("mark", ".", 0, 0, ".")]):
        return None
    if any(_runs_by_itself(token, state) for token in clause):
        return None
    if state.awaiting() > 1 and state.link not in ("(", ",", "+", "/", "and", "→"):
        return None
    counted = _within_the_count(state, clause)
    if not counted:
        return None
    state, clause = counted
    is_clean = clause[1:] and clause[-1].key == "clean" and "test" not in last.purposes
    clause = clause[:-1] if is_clean else clause
    is_a_step = state.aside and not last.task and not is_announced and _names_its_steps(state, clause)
    if not (is_a_step or _glosses(state, clause) or _is_covered(state, clause, is_announced or goes_on)):
        return None
    said_to_pass = any(VOCABULARY.covers("<passes>", clause[at:]) for at in range(len(clause)))
    state = state.amend(state.last.but(judged=last.judged or said_to_pass))
    state = state.expect(ExpectClean()) if is_clean else state
    return state.but(describing=state.depth) if not goes_on and (is_announced or last.test) else state


def _runs_by_itself(token: Token, state: ParseState) -> bool:
    """Another test, or a check with flags of its own, is not described by this one."""
    if token.kind == "code" and " " in token.text:
        return bool(purposes(token.text)) and spans.likelihood(token.text, state.project, state.folder) == "surely"
    return bool(state.last.test) and spans.is_test_name(token.text) and token.text not in state.last.test


def _within_the_count(state: ParseState, clause: Sequence[Token]) -> tuple[ParseState, Sequence[Token]] | None:
    """A number of tests is a share of the count, or else is the count. Any other number is a word like the rest."""
    share = rf"[{' | '.join(sorted(DESCRIBING))} | with | added | all | the | also]* <n>"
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
    """Each telling word is in the command, or in one file of the tests that it runs."""
    last, text = state.last, spelt(clause)
    words = telling_words(text)
    if last.task or other_level(text, last.command) or not last.run:
        return False
    opened = VOCABULARY.matches(_OPENS, clause)
    lead = takewhile(lambda token: not opened and token.key not in (*DESCRIBING, "for", "verify", "that"), clause)
    if state.describing is None and VOCABULARY.occurs("no | not | non | without | <not> | <is_not>", list(lead)):
        return False  # "(no network)" is a condition, and "the tests do not pass" a verdict.
    if "test" not in last.purposes and not state.project.tests_run_by(last.run):
        return False
    if not words:
        return state.describing is not None or clause[-1].key in DESCRIBING
    if is_announced and spans.selects_tests(last.command) and set(words) - LEVELS:
        words = [word for word in words if word not in LEVELS]  # It is what the author calls the chosen tests.
    if last.test and not spans.is_test_file(last.test) and not last.test.endswith(("Test", "Tests", "Suite")):
        return False  # The other tests of its file do not run.
    left = unshown(words, last, state)
    return not left or is_tested(left, last, state, "subject" if is_announced else "note")


def _names_its_steps(state: ParseState, clause: Sequence[Token]) -> bool:
    """In "`make checks` (tidy, links)" each word is a program or a target that the recipe leads to."""
    run, words = state.last.run, [token.text for token in clause]
    does = state.last.purposes or purposes(state.script(run))
    if not run or not does - {"install", "test"} or any(map(is_a_setting, words)):
        return False
    steps = " ".join(evidence.steps_behind(run, state.project))
    left = unshown(telling_words(" ".join(words)), state.last, state, also=steps)
    return bool(telling_words(" ".join(words))) and not left


def _glosses(state: ParseState, clause: Sequence[Token]) -> bool:
    """Words after a test's name describe that test, as far as its name and its source bear them out."""
    last, prose = state.last, spelt(clause)
    name = last.test.rpartition("::")[2]
    if not name or spans.is_test_file(name):
        return False
    source = f"{last.test}\n{state.project.test_source(last.test)}"
    is_begun = state.describing is not None
    opening = next(iter(VOCABULARY.matches(_OPENS, clause)), (0, {}))[0]
    known, stems = set(spans.stems(source)), set(spans.stems(" ".join(telling_words(prose)))) - _ANY_CHANGE
    # "On Windows" is a condition, unless the test is about Windows.
    needed = re.findall(r"\b(?:on|in|under|against|with|using) (?:the )?([A-Z]\w+)", prose)
    needed += [token.key for token in clause if token.key in _OF_THE_TEST_ITSELF or is_a_setting(token.key or "?")]
    is_denied = _DENIES.search(re.sub(r"_|(?=[A-Z])", " ", name)) or _ASSERTS_A_NEGATIVE.search(source)
    if not known.issuperset(spans.stems(" ".join(needed))) or (_DENIES.search(prose) and not is_denied):
        return False
    conditions = (set(spans.stems(words)) for words in re.findall(r"\b(?:on|under|against) (.+)", prose))
    if not opening and any(words and not words & known for words in conditions):
        return False
    if not stems:
        return (is_begun or bool(opening) or bool(telling_words(prose) and not prose.isdecimal())) and not last.judged
    shared = len(stems & known)
    if opening or (is_begun and not last.judged):  # Saying that it verifies something does not make it so.
        return shared > 0 and (not is_begun or 4 * shared >= len(stems))
    in_the_name = len(stems & set(spans.stems(name)))
    if last.judged:  # After a verdict, words are as often a second claim, so they need more in common with the test.
        return (state.aside or is_begun) and (in_the_name > 1 or 3 * shared >= 2 * len(stems))
    return state.link not in LISTING and ((state.link in ASIDES and in_the_name > 0) or 3 * shared >= len(stems))


_OLD = "(<old> | known | flaky)"
_FAULTY = "(<fault> | issue | flake | flakes | xfail | xfails | noise | skip | skips)"
_OPENS_AN_EXCUSE = (
    "[with | except | for | apart from | aside from | minus | only | just | the | a | an | <n> | all | same | remaining"
    " | other | some]*"
)
_WHERE = (
    "[(in | on | from | for | of | about | under | unrelated | remain | remains | reproduce | reproduces) [<any>]*]"
)
_AN_OLD_FAULT = (
    f"{_OPENS_AN_EXCUSE} ({_OLD} [<topic>]* {_FAULTY} [<code> | <issue>] {_WHERE}"
    f" | [<topics>] {_FAULTY} {_WHERE} (<be> [all] {_OLD} {_WHERE} | [also] (fail | fails) [identically] <base>))"
)
_HARMLESS = "warning | warnings | skip | skips | skipped | ignored | xfail | xfails"
_SAYS_MORE = (
    "fix | fixes | fixed | resolves | resolved | gone | now | no longer | removed | removes | cleared | clears | down"
    " | fewer | reduced | reduces | pass | passes | passing | passed | green | clean | new | introduced | blocked"
    " | before | without | <be> (no | not) | disappears | disappear | suppressed | silenced | handled"
)
_STILL_EXCUSING = (
    "[<be> | they | which | that | all | both | also | <verify> | it | <fault> | fails | reproduce | reproduces"
    " | present | identical | identically | the | same | way | not | none | nothing | <old> | flaky | test | tests"
    " | related | touched | untouched | caused | introduced | changed | modified | in | by | to | from | of | this"
    " | these | pr | change | changes | files | code | <code> | <path> | <base> | too | as | only | remain | here]*"
)


def _excuse(state: ParseState, found: Captures) -> ParseState | None:
    """An excuse only weakens the claim. Where the command does not pass outright, the base must have the fault too."""
    clause, last = found["clause"], state.last
    if not (last.judged or state.aside) or not last.purposes - {"install"}:
        return None
    if state.on_base == "no_new_failures" and VOCABULARY.covers(_STILL_EXCUSING, clause):
        return state
    is_old = VOCABULARY.covers(_AN_OLD_FAULT, clause) and not VOCABULARY.occurs(_SAYS_MORE, clause)
    judged = succeeds(state, found) if is_old else None
    if not judged or state.on_base == "fails":
        return None
    return judged if VOCABULARY.occurs(_HARMLESS, clause) else judged.but(on_base="no_new_failures")


_WHY = (
    "due to | because | since | requires | require | requiring | needs | need | no | without | missing | unavailable"
    " | gated | known | only | expected | as usual | <old> | not (set | installed | available)"
)


def _why_skipped(state: ParseState, found: Captures) -> ParseState | None:
    """The number of skipped tests is asserted. Why they are skipped is no outcome."""
    step = state.last.steps[-1].step if state.last.steps else None
    follows = isinstance(step, ExpectTests) and bool(step.skipped) and state.link in ("(", "—", ":", "")
    return state if follows and _is_a_reason(found["clause"]) else None


_OF_ITS_ORIGIN = names("verified confirmed checked validated run ran executed hook hooks command commands sanity")
_OF_ANY_RUN = _OF_ITS_ORIGIN | names("""the a this that it is was as by at on in via of from with also already
    previously earlier locally local commit time push pre-push pre-commit exact exactly standard usual ci uses check
    quick final full whole entire pr branch""")
_OF_TESTS = names("""test tests suite suites existing already-passing all still pass passes passing passed regression
    relevant related affected unaffected""")


def _origin(state: ParseState, found: Captures) -> ParseState | None:
    """Who ran it, and when. Beside a verdict, such words would say that it passes there too."""
    last = state.last
    words = {token.key or token.text for token in found["clause"] if not re.fullmatch(r"#\d+", token.text)}
    if not state.aside or state.link == "and":
        return None
    if words & {"command", "commands"}:
        words -= {"same", "failing", "ci"}
    if last.kind == "ci":
        return state if words & _OF_ITS_ORIGIN and words <= _OF_ANY_RUN else None
    if "ci" in words or words & _OF_ITS_ORIGIN:
        return state if words <= _OF_ANY_RUN - {"ci"} else None
    of_tests = _OF_TESTS | _OF_ANY_RUN - {"commit", "push", "pre-push", "pre-commit"}
    return state if "test" in last.purposes and words <= of_tests | ({"new"} if last.test else set()) else None


_NOT_RUN = (
    "(cannot | can't | could not | couldn't | unable to | did not | didn't | not) [be] (run | ran | tested | verified)"
    " | blocked"
)
_THERE = (
    "locally | here | local | (this | my | the) [<topic>] (environment | env | sandbox | worktree | machine | host)"
)
_LEFT_TO_CI = (
    "[so] (relying | rely | relies | deferred | deferring | left) (on | to) <ci> | <ci> will (run | cover | verify)"
    " [it | this | them] | [will be] (run | exercised | covered | verified) (in | by) <ci>"
)


def _not_run_by_the_author(state: ParseState, found: Captures) -> ParseState | None:
    """That the author could not run a check is why it is in the plan. What follows in the aside is the reason."""
    clause, last = found["clause"], state.last
    if not state.aside or not (last.kind == "ci" or last.purposes - {"install"}):
        return None
    if VOCABULARY.covers(_LEFT_TO_CI, clause) and (state.was_not_run or last.kind == "ci"):
        return state
    opens = VOCABULARY.matches(f"[currently | i | we | was] ({_NOT_RUN})", clause) and VOCABULARY.occurs(_THERE, clause)
    is_the_reason = state.was_not_run and (state.link == "/" or _is_a_reason(clause))
    return state.but(was_not_run=True) if opens or is_the_reason else None


def _is_a_reason(clause: Sequence[Token]) -> bool:
    claims = "<fault> | <passes> | new | <contains> | <prints> | <be> not"
    return VOCABULARY.occurs(_WHY, clause) and not VOCABULARY.occurs(claims, clause)


def _row(meaning: Meaning, example: str, after: tuple[Kind, ...] = ("command",)) -> Phrasing:
    return Phrasing("<clause>", meaning, example, after=after, place="remark")


TABLE = Table(
    "Remarks",
    "What a command is said to cover must show in the tests that it runs, or in the steps of its recipe. Words after a "
    "test's name must have enough in common with its source: `test_rounds` — prices are rounded to the cent.",
    (
        _row(_why_skipped, "`pytest` — 2 passed, 1 skipped (needs a GPU)"),
        _row(_excuse, "`make lint` passes (only a pre-existing `E501` issue in the old importer)"),
        _row(_not_run_by_the_author, "CI passes (could not run it locally: it needs a GPU)", ("command", "ci")),
        _row(_origin, "`make lint` passes (already run by the pre-push hook)", ("command", "ci")),
        _row(_description, "`pytest tests/test_prices.py` passes (new cases for rounding and for blank titles)"),
    ),
)
