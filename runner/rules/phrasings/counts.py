"""How many tests passed."""

import re

from runner.checks.assertions import ExpectTests
from runner.rules import spans
from runner.rules.parse_state import LISTING, Meaning, ParseState, Phrasing, Table, Topic
from runner.rules.patterns import Captures
from runner.rules.phrasings.figures import tally, took
from runner.rules.phrasings.outcomes import REPORTS, succeeds
from runner.rules.phrasings.tests import as_one_run
from runner.rules.qualifiers import unexplained
from runner.rules.terms import VOCABULARY
from runner.rules.tokens import tokenise

_SUMMARY = re.compile(
    r"(\d+) (?:tests? )?pass(?:ed|ing)?((?:, (?:0 fail(?:ed)?|\d+ (?:skipped|warnings?|deselected|xfailed)))*)"
    r"(?: in (\d+(?:\.\d+)?)s)?"
)


def _count(state: ParseState, found: Captures) -> ParseState | None:
    count, state = found["n"], state if state.link == "(" else as_one_run(state)
    if (
        (count != found.get("total", count) and "excuse" not in found)
        or not count
        or not (judged := succeeds(state, found))
    ):
        return None
    group = range(len(state.topics) - state.awaiting(), len(state.topics))
    if state.last.purposes and "test" not in state.last.purposes:
        group = range(len(state.topics) - len(state.trailing(lambda each: each.kind == "command")), group.stop)
    testing = [index for index in group if "test" in state.topics[index].purposes]
    if not testing and state.last.purposes and state.link in LISTING:
        return None
    testing = testing or [group[-1]]
    if len(testing) > 1 and state.link != "(":
        return None
    if "new" in found and not (_has_count(state) or state.last.test or spans.selects_tests(state.last.command)):
        return None
    if "note" in found and state.link in (",", "and") and state.last.count is not None:
        return None  # A count of another kind of test is not within the first.
    topics = list(judged.topics)
    if unexplained(f"{found.get('note', '')} {found.get('topics', '')}", [topics[testing[-1]]], state, "subject"):
        return None
    if state.describing is not None and state.link in LISTING and count <= (state.last.count or 0):
        return judged  # It is another share of the count.
    topics[testing[-1]] = _counted(topics[testing[-1]], count, adds=state.link == "+")
    return state.but(topics=tuple(topics))


def _has_count(state: ParseState) -> bool:
    return any(topic.count is not None for topic in state.topics)


def _counted(topic: Topic, count: int, *, adds: bool) -> Topic:
    last = topic.steps[-1].step if topic.steps else None
    if adds and isinstance(last, ExpectTests):
        return topic.but(steps=topic.steps[:-1]).then(ExpectTests(passed=last.passed + count))
    return topic.then(ExpectTests(passed=count))


def _bare_count(state: ParseState, found: Captures) -> ParseState | None:
    if VOCABULARY.covers("<tally>", tokenise(found.get("note") or found.get("topics", ""))):
        return None  # "(63 files)" is another figure.
    if not (state.link or found.get("note") or "topics" in found):
        return None  # "(case 2)" is no count.
    return _count(state, found) if state.aside and "test" in state.last.purposes and _is_whole(state, found) else None


def _is_whole(state: ParseState, found: Captures) -> bool:
    """ "All 6 parser tests" are the whole of a command's run, but only a part of a task's."""
    return "topics" not in found or not state.last.task


def _summary(state: ParseState, found: Captures) -> ParseState | None:
    counted = _SUMMARY.fullmatch(found["text"])
    read = _count(state, {"n": int(counted[1])}) if counted else None
    for figure, noun in re.findall(r"(\d+) (?!fail)(\w+)", counted[2]) if counted else ():
        read = read and tally(read, {"n": int(figure), "tally": noun})
    return took(read, {"duration": float(counted[3])}) if read and counted and counted[3] else read


def _share(state: ParseState, found: Captures) -> ParseState | None:
    """That some of the tests are new shows only in the number that passed."""
    is_within_the_count = max((topic.count or 0 for topic in state.topics), default=0) >= max(found.get("n", 1), 1)
    is_meant = is_within_the_count and (state.last.judged or state.aside)
    return state.but(describing=state.depth) if is_meant else None


def _row(pattern: str, meaning: Meaning, example: str) -> Phrasing:
    return Phrasing(pattern, meaning, example, after=("command",))


_KINDS = "[total | <new> | passing]* [<note>] [<new>]"
_PASS = "[<adverb>]* [<be>] [all] <passes>"

TABLE = Table(
    "Counts",
    "Fewer passed tests than stated is no tick; more is a tick with a note.",
    (
        _row(
            f"{REPORTS} [all] [the] <n> [+] [(/ | of | out of) <total=n>] ({_KINDS} <tests> [total] [{_PASS}]"
            f" | {_KINDS} {_PASS}) [<excuse>] | (passes | passed | pass) [all] <n> [/ <total=n>] [<tests>]"
            " | [all] <n> / (0 | <total=n> [<excuse>])",
            _count,
            "`npm test` — 214 passed",
        ),
        _row(
            f"[all] <n> {_KINDS} (<closing> | <plus> | <comma>)", _bare_count, "`cargo test` (286 unit + 4 doc tests)"
        ),
        _row(
            f"[all] <n> [<new>] <topics> ([<tests>] {_PASS} | <plus>)",
            _bare_count,
            "`pytest -k login` — all 6 variants pass",
        ),
        _row(f"{REPORTS} <text>", _summary, "`pytest -q` → `12 passed`"),
        _row(
            "[with | <including> | of which] [the | all] [+] <n> <added> [updated | <passes>]"
            " | <including> [the | a] new [<jargon>] (<tests> | one | ones)"
            " | (was | up from | previously) <was=n> [/ <was=n>] [<base>]",
            _share,
            "`npm test` — 214 passed (3 new)",
        ),
    ),
)
