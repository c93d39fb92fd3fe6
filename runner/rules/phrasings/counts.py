"""How many tests passed, and the other figures that stand beside a result."""

import re

from runner.checks.assertions import Comparison, ExpectOutput, ExpectTests
from runner.rules.parse_state import LISTING, Meaning, ParseState, Phrasing, Table, Topic
from runner.rules.patterns import Captures
from runner.rules.phrasings.outcomes import REPORTS, succeeds
from runner.rules.phrasings.tests import as_one_run
from runner.rules.programs import selects_tests

_SUMMARY = re.compile(
    r"(\d+) (?:tests? )?pass(?:ed|ing)?(?:, (?:0 fail(?:ed)?|\d+ (?:skipped|warnings?|deselected)))*(?: in [\d.]+s)?"
)


def _count(draft: ParseState, found: Captures) -> ParseState | None:
    count, draft = found["n"], draft if draft.link == "(" else as_one_run(draft)
    if (
        (count != found.get("total", count) and "excuse" not in found)
        or not count
        or not (judged := succeeds(draft, found))
    ):
        return None
    group = range(len(draft.subjects) - draft.awaiting(), len(draft.subjects))
    if draft.last.purposes and "test" not in draft.last.purposes:
        group = range(len(draft.subjects) - len(draft.trailing(lambda each: each.kind == "command")), group.stop)
    testing = [index for index in group if "test" in draft.subjects[index].purposes]
    if not testing and draft.last.purposes and draft.link in LISTING:
        return None
    testing = testing or [group[-1]]
    if len(testing) > 1 and draft.link != "(":
        return None
    if "new" in found and not (_has_count(draft) or draft.last.test or selects_tests(draft.last.command)):
        return None
    subjects = list(judged.subjects)
    subjects[testing[-1]] = _counted(subjects[testing[-1]], count, adds=draft.link == "+")
    return draft.but(subjects=tuple(subjects))


def _has_count(draft: ParseState) -> bool:
    return any(isinstance(said.step, ExpectTests) for subject in draft.subjects for said in subject.steps)


def _counted(subject: Topic, count: int, *, adds: bool) -> Topic:
    last = subject.steps[-1].step if subject.steps else None
    if adds and isinstance(last, ExpectTests):
        return subject.but(steps=subject.steps[:-1]).then(ExpectTests(passed=last.passed + count))
    return subject.then(ExpectTests(passed=count))


def _bare_count(draft: ParseState, found: Captures) -> ParseState | None:
    return _count(draft, found) if draft.aside and "test" in draft.last.purposes and _is_whole(draft, found) else None


def _is_whole(draft: ParseState, found: Captures) -> bool:
    """ "All 6 parser tests" are the whole of a command's run, but only a part of a task's."""
    return "topics" not in found or not draft.last.task


def _summary(draft: ParseState, found: Captures) -> ParseState | None:
    counted = _SUMMARY.fullmatch(found["text"])
    return _count(draft, {"n": int(counted[1])}) if counted else None


def _coverage(draft: ParseState, found: Captures) -> ParseState | None:
    """The total is that figure, or a higher one. Reports vary, so one that does not show it is no failure."""
    if "cov" not in draft.last.command:
        return None
    figure = found["percent"].removesuffix("%")
    higher = [rf"{whole}(?:\.\d+)?" for whole in range(int(float(figure)) + ("." in figure), 101)]
    total = rf"(?i)^(?:TOTAL\b|.*\btotal coverage\b).*[ \t](?:{'|'.join([re.escape(figure), *higher])})%"
    return draft.expect(ExpectOutput(text=Comparison(matches=total), guessed=True))


def _remark(draft: ParseState, found: Captures) -> ParseState | None:
    """A figure beside a result, such as the time taken, describes the author's run and claims nothing."""
    # That tests were added, or that none was skipped, shows only in the number that passed.
    is_a_claim = "including" in found or found.get("n") == 0 or re.search("new|added", found.get("tally", ""))
    if is_a_claim and not _has_count(draft):
        return None
    return draft if draft.last.judged or draft.aside else None


def _row(pattern: str, meaning: Meaning, example: str) -> Phrasing:
    return Phrasing(pattern, meaning, example, after=("command",))


_KINDS = "[total | <new> | passing | <jargon>]*"
_PASS = "[<adverb>]* [<be>] [all] <passes>"

TABLE = Table(
    "Counts",
    "Fewer passed tests than stated is no tick; more is a tick with a note.",
    (
        _row(
            f"{REPORTS} [all] [the] <n> [+] [(/ | of | out of) <total=n>] ({_KINDS} <tests> [total] [{_PASS}]"
            f" | {_KINDS} {_PASS}) [<excuse>] | (passes | passed | pass) [all] <n> [/ <total=n>] [<tests>]"
            " | [all] <n> / <total=n> [<excuse>]",
            _count,
            "`npm test` — 214 passed",
        ),
        _row(f"[all] <n> {_KINDS} (<closing> | <plus>)", _bare_count, "`cargo test` (286 unit + 4 doc tests)"),
        _row(f"all <n> <topics> [<tests>] {_PASS}", _bare_count, "`pytest -k login` — all 6 variants pass"),
        _row(f"{REPORTS} <text>", _summary, "`pytest -q` → `12 passed`"),
        _row(
            "[with] <percent> [total | overall | line] coverage | coverage [: | is | at] <percent>",
            _coverage,
            "`pytest --cov` — 88 passed, 94% coverage",
        ),
        _row(
            "[with | including | incl . | includes | across | in | of which] [the | all] [+] <n> [/ <n>] <tally>"
            " [<passes>] | <including> [the | a] new [<jargon>] (<tests> | one | ones)"
            " | [in] [~] (<duration> | <n> (s | seconds | ms | minutes | min)) [<well>]"
            " | (was | up from | previously) <n> [/ <n>] [<base>]",
            _remark,
            "`npm test` — 214 passed (3 new), 2 skipped in 4.2s",
        ),
    ),
)
