"""What an item says of how a command ends, and of what it prints."""

import re

from runner.checks.assertions import Comparison, ExpectClean, ExpectOutput, ExpectTests
from runner.rules import spans
from runner.rules.draft import Draft, Exit, Meaning, Phrasing, Subject, Table
from runner.rules.patterns import Captures
from runner.rules.programs import SEARCHES, purposes

_ERROR_TEXT = re.compile(r"(?i)error|invalid|unknown|usage|not found|fail|cannot|must|required|missing|refus|denied")
_COUNTED = re.compile(r"(\d+) (?:tests? )?passed(?:, \d+ (?:skipped|warnings?|deselected))*(?: in [\d.]+s)?")


def _row(pattern: str, meaning: Meaning, example: str) -> Phrasing:
    return Phrasing(pattern, meaning, example, after=("command",))


def succeeds(draft: Draft, _: Captures) -> Draft | None:
    if draft.last.exit not in ("success", 0, None):
        return None
    return draft.amend_all(lambda subject: subject.but(judged=True, exit="success"))


def _is_search(subject: Subject) -> bool:
    last_stage = subject.command.rpartition(" | ")[2]
    return spans.program_of(last_stage) in SEARCHES or last_stage.startswith("git grep")


def _clean(draft: Draft, found: Captures) -> Draft | None:
    if _is_search(draft.last) or draft.last.command.startswith(("git status", "git diff")):
        return _silent(draft, found)
    said = ExpectClean(no_warnings="warning" in found.get("faults", ""))
    judged = succeeds(draft, found)
    return judged and draft.amend_all(lambda subject: subject.then(said).but(judged=True))


def _faultless(draft: Draft, found: Captures) -> Draft | None:
    if "warning" in found["faults"] or _is_search(draft.last):
        return _clean(draft, found)
    return succeeds(draft, found)


def _ends(draft: Draft, outcome: Exit) -> Draft | None:
    last = draft.last
    if last.task or (last.judged and last.exit == "success" and len(last.steps) == 1 and outcome != "success"):
        return None
    return draft.amend_all(lambda subject: subject.but(exit=outcome, judged=True))


def _status(draft: Draft, found: Captures) -> Draft | None:
    status = found["n"] if "n" in found else int(found["code"]) if found["code"].isdecimal() else 256
    return None if status > 255 else succeeds(draft, found) if status == 0 else _ends(draft, status)


def _fails(draft: Draft, found: Captures) -> Draft | None:
    failed = None if draft.last.test else _ends(draft, "failure")
    return _prints(failed, found) if failed and "exact" in found else failed


def _count(draft: Draft, found: Captures) -> Draft | None:
    count = found.get("n", 1)
    if count != found.get("total", count) or not count or not (judged := succeeds(draft, found)):
        return None
    group = range(len(draft.subjects) - draft.awaiting(), len(draft.subjects))
    testing = [index for index in group if "test" in purposes(draft.subjects[index].command)] or [group[-1]]
    if len(testing) > 1 and draft.link != "(":
        return None
    subjects = list(judged.subjects)
    subjects[testing[-1]] = subjects[testing[-1]].then(ExpectTests(passed=count))
    return draft.but(subjects=tuple(subjects))


def _summary(draft: Draft, found: Captures) -> Draft | None:
    counted = _COUNTED.fullmatch(found["text"])
    return _count(draft, {"n": int(counted[1])}) if counted else None


def _remark(draft: Draft, _: Captures) -> Draft | None:
    """A figure beside a result, such as the time taken, describes the author's run and claims nothing."""
    return draft if draft.last.judged or draft.aside else None


def _silent(draft: Draft, found: Captures) -> Draft | None:
    if _is_search(draft.last):
        return draft.amend(draft.last.but(exit="no_match", judged=True))
    if draft.last.task:
        return None
    return draft.expect(ExpectOutput(text=Comparison(equals=""), stream="stdout"))


def _no_match(draft: Draft, found: Captures) -> Draft | None:
    return _silent(draft, found) if _is_search(draft.last) else None


def _prints(draft: Draft, found: Captures) -> Draft | None:
    text, last = found.get("exact") or found["version"], draft.last
    if last.task or last.test or draft.awaiting() > 1:
        return None
    if last.exit == "success" and not last.judged and _ERROR_TEXT.search(text):
        draft = draft.amend(last.but(exit=None))
    stream = found.get("stream", "output")
    wanted = Comparison(equals=text) if "exactly" in found else Comparison(contains=text)
    said = draft.expect(ExpectOutput(text=wanted, stream=stream))
    return said.but(again=lambda later, more: _prints(later, {"exact": more, "stream": stream}))


def _gives(draft: Draft, found: Captures) -> Draft | None:
    if draft.link not in ("→", "—") or spans.likelihood(found["exact"], draft.project, draft.folder) == "surely":
        return None
    return _prints(draft, found)


def _omits(draft: Draft, found: Captures) -> Draft | None:
    said = draft.expect(ExpectOutput(text=Comparison(lacks=found["exact"])))
    return said.but(again=lambda later, more: _omits(later, {"exact": more}))


def _tolerates(draft: Draft, found: Captures) -> Draft | None:
    judged = _faultless(draft, found) if "new" in found else succeeds(draft, found)
    return judged and judged.but(on_base="no_new_failures")


def _fails_on_base(draft: Draft, found: Captures) -> Draft | None:
    judged = succeeds(draft, found)
    return judged and judged.but(on_base="fails")


_REPORTS = "[<adverb>]* [with | reports | reported | report | shows | show | has | produces | returns | finds | gives | emits | yields | introduces | adds]"  # noqa: E501
_KINDS = "[unit | integration | e2e | existing | total | new | passing | <jargon>]*"
_OUTPUT = "[[the | its] (output | <stream>)] [<adverb>]*"

RESULTS = Table(
    "How a command ends",
    "Success includes what the tool implies: tests ran, a formatter changed nothing, `curl` got no error status. "
    "Fewer passed tests than stated is no tick.",
    (
        _row(
            "[it | they | everything | all] [<adverb>]* [<be>] [all | fully] <passes> [<well>]",
            succeeds,
            "`make unit` passes",
        ),
        _row(
            "[it] [<adverb>]* (completes | complete | completed | runs | ran | finishes | builds | build | built"
            " | compiles | compile | compiled | works | validates | installs | type-checks | typechecks | lints"
            " | exits (cleanly | successfully)) [<well>]",
            succeeds,
            "`npm run build` completes successfully",
        ),
        _row("[it] [<adverb>]* [<be> | comes back | reports] [all] clean", _clean, "`ruff check src` is clean"),
        _row(
            f"({_REPORTS} <none> | without [any] | there (are | is) no) <faults>",
            _faultless,
            "`cargo clippy` reports no warnings",
        ),
        _row("(check | look | watch) for <faults>", _faultless, "Run `tox` and check for failures"),
        _row(
            f"{_REPORTS} (no | zero) (diff | diffs | changes | drift) | leaves [the] [working] tree clean",
            _clean,
            "`go mod tidy` produces no diff",
        ),
        _row(
            "[it] [<adverb>]* ([with] (exits | exit | exited) [with] [exit] [code | status] | [with] (rc | return code)"
            " | returns [exit] (code | status | exit)) [= | : | is] (<n> | <code>)",
            _status,
            "`acme --nope` exits with code 2",
        ),
        _row(
            "[it] [<adverb>]* ((fails | fail | errors) [as expected] | (exits | exit | returns) [with] [a] <nonzero>)"
            " [with [the | an] [error | message | error message] <exact>]",
            _fails,
            '`acme --nope` fails with "unknown option"',
        ),
        _row(
            f"{_REPORTS} [all] [the] [~] <n> [+] [(/ | of | out of) <total=n>] ({_KINDS} <tests> [[<adverb>]* [<be>]"
            " <passes>] | [<adverb>]* <passes>) | (passes | passed | pass) [all] <n> [/ <total=n>] [<tests>]",
            _count,
            "`npm test` — 214 passed",
        ),
        _row("[all] <n> / <total=n>", _count, "`pytest` (31/31)"),
        _row(f"{_REPORTS} <text>", _summary, "`pytest -q` → `12 passed`"),
        _row(
            "[with | including | incl . | includes | across | in | of which] [+ | ~] <n> [/ <n>] <tally> [<passes>]"
            " | [in] [~] (<duration> | <n> (s | seconds | ms | minutes | min)) [<well>]"
            " | (was | up from | previously) <n>",
            _remark,
            "`npm test` — 214 passed, 3 skipped in 4.2s",
        ),
    ),
)

OUTPUT = Table(
    "What a command prints",
    "Text is looked for as whole words. A search that should find nothing must end with status 1, not with an error.",
    (
        _row(
            f"[it] {_OUTPUT} (<prints> | <contains> | is) [<exactly>] [the] [text | line | message | version | string]"
            " (<exact> | <version>) [(on | to | in) (<stream> | [the | its] output)]",
            _prints,
            "`acme --version` prints `2.4.0`",
        ),
        _row("<exact>", _gives, "`acme whoami` → `guest`"),
        _row(
            f"[it] {_OUTPUT} (<not> (<prints> | <contains>) | (<prints> | <contains> | with) no) <exact>"
            " [warning | warnings | line | lines]",
            _omits,
            "`acme build` no longer prints `deprecated`",
        ),
        _row(
            f"[it] {_OUTPUT} ([<prints> | finds | produces | with] (nothing | no output | empty [output]) | <be> (empty | silent))",  # noqa: E501
            _silent,
            "`gofmt -l .` prints nothing",
        ),
        _row(
            "[it] [<adverb>]* [<prints> | finds | has | with] <none> [remaining]"
            " (matches | results | hits | occurrences | references | lines)",
            _no_match,
            "`grep -r OldName src` returns no matches",
        ),
    ),
)

BASE = Table(
    "Against the base branch",
    "These run on the merge base too, where that is needed to decide them.",
    (
        _row(
            f"({_REPORTS} <none> | without [any]) <new> <faults> [introduced]",
            _tolerates,
            "`mypy .` reports no new errors",
        ),  # noqa: E501
        _row(
            "[with | except [for] | apart from | aside from | besides | other than] [only] [the] [same] [<n>]"
            " (<old> [unrelated] [<faults>] | <faults> [<be>] <old>) [only | remain | unchanged]"
            " [[<be>] unrelated [to this (pr | change)]] [<base>]",
            _tolerates,
            "`tsc --noEmit` passes, apart from 2 pre-existing errors",
        ),
        _row(
            "[it] (fails | failed | fail | red) <base> [(, | and | , and | ;) <passes> (after | with it | now)]",
            _fails_on_base,
            "`test_rounds` fails before this change and passes after",
        ),
    ),
)
