"""Prose beside a check that claims no further outcome: what it covers, what is excused, and who ran it.

These rows are tried last, on a clause that leaves the item unread in any other way.
"""

import re
from collections.abc import Sequence

from runner.checks.assertions import ExpectTests
from runner.rules.descriptions import description
from runner.rules.parse_state import Kind, Meaning, ParseState, Phrasing, Table
from runner.rules.patterns import Captures
from runner.rules.phrasings.base_branch import says_what_was_done
from runner.rules.phrasings.outcomes import succeeds
from runner.rules.programs import LANGUAGES, TOOLS, names
from runner.rules.qualifiers import is_a_setting
from runner.rules.terms import VOCABULARY
from runner.rules.tokens import Token

_OLD = "(<old> | known | flaky)"
_FAULTY = "(<fault> | issue | flake | flakes | flaky (test | tests) | xfail | xfails | noise | skip | skips)"
_OPENS_AN_EXCUSE = (
    "[with | modulo | except | for | apart from | aside from | minus | only | just | the | a | an | <n> | all | same"
    " | remaining | other | some | (repo | project | main) has | there <be> | <code> <be>]*"
)
_PLACE = "[the | a | an | other | this | <old> | untouched]* (<topics> | <code> | <path>) [files | tests | code]"
_WHERE = (
    f"[remain | remains] [elsewhere | unrelated [to {_PLACE}] | <base>"
    f" | (in | on | from | for | of | about | under) {_PLACE}]"
)
_FAILS = f"(fail | fails | occur | occurs | exist | exists | reproduce | reproduces) [identically] [locally] {_WHERE}"
_CAUSE = "[(due to | because of) [a | the | missing]* <subject>]"
_AN_OLD_FAULT = (
    f"{_OPENS_AN_EXCUSE} ({_OLD} [<topic>]* ({_FAULTY} [<code> | <issue>] {_WHERE} [reproduce <base>] | {_FAILS})"
    f" | [<topics>] {_FAULTY} {_WHERE} ([<be>] [all] {_OLD} [[<topic>]* {_FAULTY}] {_WHERE}"
    f" | [also] {_FAILS} <base> | [<be>] identical to [the] (baseline | main | master))) {_CAUSE}"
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
    goes_on = f"{_STILL_EXCUSING} [unrelated to {_PLACE}] | (matches | same as) <base_branch> [baseline]"
    if state.on_base == "no_new_failures" and VOCABULARY.covers(goes_on, clause):
        return state
    is_old = VOCABULARY.covers(_AN_OLD_FAULT, clause) and not VOCABULARY.occurs(_SAYS_MORE, clause)
    judged = succeeds(state, found) if is_old and not says_what_was_done(clause[-1].key) else None
    if not judged or state.on_base == "fails":
        return None
    return judged if VOCABULARY.occurs(_HARMLESS, clause) else judged.but(on_base="no_new_failures")


_WHY = (
    "[it | they | which] (due to | because [of] | requires | require | requiring | needs | need | gated (on | by)"
    " | no | missing) [no | missing] [a | an | the] [running | known] <subject> [set | installed | available | running]"
    " [here | locally] | <subject> [<be>] (unavailable | not (set | installed | available)) [here | locally]"
    " | known | expected | as usual | <old>"
)


def _why_skipped(state: ParseState, found: Captures) -> ParseState | None:
    """The number of skipped tests is asserted. Why they are skipped is no outcome."""
    step = state.last.steps[-1].step if state.last.steps else None
    follows = isinstance(step, ExpectTests) and bool(step.skipped) and state.link in ("(", "—", ":", "")
    return state if follows and _is_a_reason(found["clause"]) else None


def _requirement(state: ParseState, found: Captures) -> ParseState | None:
    """What a check needs may be lacking here: then a failure, or a test that is skipped, is a doubt."""
    clause, last = found["clause"], state.last
    # Tests that are said to need Postgres or a GPU may fall back on something else, and pass.
    needs = [token for token in clause[1:3] if token.key in _NEEDED - {"gpu"} or "_" in token.text]
    if state.link != "(" or not needs or not VOCABULARY.covers(_REQUIRES, clause) or "test" not in last.purposes:
        return None
    doubtful = last.but(is_doubtful=True).then(ExpectTests(skipped=0))
    return state.amend(doubtful) if last.run and last.exit == "success" else None


_REQUIRES = "(requires | require | needs | need) [a | an] [running | local] <topic> [for <topic> | installed | running]"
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


_OF_THE_DIFF = names("""this the pr is a an it only just pure purely simple mechanical code refactor refactoring rename
    renames move moves reorganization reorganisation cleanup change changes changed comment comments docs formatting
    style version bump internal dead removal""")


def _kind_of_change(state: ParseState, found: Captures) -> ParseState | None:
    """What sort of change it is, as in "only a code move"."""
    words = {token.key for token in found["clause"]}
    is_a_sort = words & {"only", "just", "pure", "purely", "mechanical"} and len(words) > 1
    return state if state.aside and is_a_sort and words <= _OF_THE_DIFF and "changed" not in words else None


_NEEDED = TOOLS | set(LANGUAGES) | names("database network internet credentials key token toolchain gpu")
_NOT_RUN = (
    "(cannot | can't | could not | couldn't | unable to | did not | didn't | not) [be] (run | ran | tested | verified)"
    " | blocked"
)
_THERE = (
    "locally | here | local | (this | my | the) [<topic>] (environment | env | sandbox | worktree | machine | host)"
)
_LEFT_TO_CI = (
    "[so] (relying | rely | relies | deferred | deferring | left) (on | to) <ci> | <ci> will "
    "(run | cover | verify | test) [it | this | them] | [will be] (run | exercised | covered | verified) (in | by) <ci>"
)


def _not_run_by_the_author(state: ParseState, found: Captures) -> ParseState | None:
    """That the author could not run a check is why it is in the plan. What follows in the aside is the reason."""
    clause, last = found["clause"], state.last
    if not state.aside or not (last.kind == "ci" or last.purposes - {"install"}):
        return None
    if VOCABULARY.covers(_LEFT_TO_CI, clause) and (state.was_not_run or last.kind == "ci" or not last.judged):
        return state
    opening = f"[currently | i | we | was] ({_NOT_RUN}) [it | this | them] [in | on | from] ({_THERE})"
    opens = any(not clause[end:] or _is_a_reason(clause[end:]) for end, _ in VOCABULARY.matches(opening, clause))
    is_the_reason = state.was_not_run and _is_a_reason(clause)
    return state.but(was_not_run=True) if opens or is_the_reason else None


def _is_a_reason(clause: Sequence[Token]) -> bool:
    """A tool that is lacking is a reason, but "no downtime" is a claim."""
    is_a_tool = (
        is_a_setting(thing := clause[-1].text) or thing.lower() in _NEEDED or clause[-1].kind == "code" or "_" in thing
    )
    is_a_wait = VOCABULARY.occurs("approval | review | sign-off", clause)
    return VOCABULARY.covers(_WHY, clause) and not is_a_wait and (clause[0].key != "no" or is_a_tool)


def _row(meaning: Meaning, example: str, after: tuple[Kind, ...] = ("command",)) -> Phrasing:
    return Phrasing("<clause>", meaning, example, after=after, place="remark")


TABLE = Table(
    "Remarks",
    "What a command is said to cover must show in one test that it picks out, or in the steps of its recipe. Each "
    "word and figure after a test's name must be in its source: `test_rounds` — rounds prices.",
    (
        _row(_why_skipped, "`pytest` — 2 passed, 1 skipped (needs a GPU)"),
        _row(_requirement, "`pytest` passes (requires Docker)"),
        _row(_excuse, "`make lint` passes (only a pre-existing `E501` issue in the old importer)"),
        _row(_not_run_by_the_author, "CI passes (could not run it locally: it needs a GPU)", ("command", "ci")),
        _row(_origin, "`make lint` passes (already run by the pre-push hook)", ("command", "ci")),
        _row(_kind_of_change, "Tests pass (just a code move)", ("command", "ci")),
        _row(description, "`pytest tests/test_prices.py` passes (new cases for rounding and for blank titles)"),
    ),
)
