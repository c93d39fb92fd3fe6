"""What an item says of how a command ends, and of what it prints."""

import re
from collections.abc import Callable

from runner.checks.assertions import Comparison, ExpectClean, ExpectOutput
from runner.rules import spans
from runner.rules.parse_state import ASIDES, Exit, Meaning, ParseState, Phrasing, Table, Topic
from runner.rules.patterns import Captures
from runner.rules.phrasings.commands import add_command
from runner.rules.phrasings.tasks import add_task
from runner.rules.programs import ALONE, SEARCHES

_ERROR_TEXT = re.compile(
    r"(?i)(?<!\b0 )(?<!\bno )(?:error|fail)|invalid|unknown|usage|not found|cannot|must|required|missing|refus|denied"
)
_AUDITS = re.compile(r"audit|vuln|secur|deny|trivy|snyk|grype|osv|safety|brakeman|bandit|gosec|semgrep")
_VERBS = {"buil": "build", "lint": "lint", "type": "typecheck", "inst": "install", "compi": "build"}
_FINDS = {
    **dict.fromkeys(("type", "typescript", "ts", "tsc", "typecheck", "mypy", "pyright"), "typecheck"),
    **dict.fromkeys(("lint", "linting", "linter", "eslint", "clippy", "ruff"), "lint"),
    **dict.fromkeys(("build", "compile", "compiler", "compilation"), "build"),
    **dict.fromkeys(("format", "formatting"), "format"),
    "test": "test",
}


def _row(pattern: str, meaning: Meaning, example: str) -> Phrasing:
    return Phrasing(pattern, meaning, example, after=("command",))


def succeeds(state: ParseState, _: Captures) -> ParseState | None:
    if state.last.exit not in ("success", 0, None):
        return None
    return state.amend_all(lambda topic: topic.but(judged=True, exit="success"))


def _is_search(topic: Topic) -> bool:
    last_stage = topic.command.rpartition(" | ")[2]
    return spans.program_of(last_stage) in SEARCHES or last_stage.startswith("git grep")


def _of_each(state: ParseState, change: Callable[[Topic], Topic]) -> ParseState | None:
    """Says something other than success of a list of commands. In a list of unlike ones, it is unclear of which."""
    group = state.listed()
    if len({spans.program_of(each.command) for each in group}) > 1:
        return None
    return state.but(topics=(*state.dropping(len(group)).topics, *(change(each).but(judged=True) for each in group)))


def _clean(state: ParseState, found: Captures) -> ParseState | None:
    if state.last.run and state.last.command == "git status":  # It says so in words, which vary.
        state = state.amend(state.last.running(state.last.run.replace(command="git status --porcelain")))
    if _is_search(state.last) or state.last.command.startswith(("git status", "git diff")):
        return _silent(state, {"stream": "stdout"})
    clean = ExpectClean(no_warnings="warning" in found.get("faults", ""))
    judged = succeeds(state, found)
    return judged and state.amend_all(lambda topic: topic.then(clean).but(judged=True))


def faultless(state: ParseState, found: Captures) -> ParseState | None:
    """ "No type errors" is a task of its own, unless the command before it would show them."""
    if "race" in found["faults"] and " -race" not in state.script(state.last):
        return None
    if "whitespace" in found["faults"] and " --check" not in state.last.command:
        return None
    if "other" in found:  # "No type or lint errors"
        first = faultless(state, {"faults": found["faults"], "fault_kind": found["other"]})
        rest = {name: value for name, value in found.items() if name != "other"}
        return first and faultless(first.but(link="and"), rest)
    task = _FINDS.get(found.get("fault_kind", ""), "test" if "regression" in found["faults"] else "")
    does = state.last.purposes if state.last.kind == "command" else {"nothing"}
    if "regression" in found["faults"] and state.link == "(" and does and does <= {"lint", "typecheck"}:
        task = ""  # They are what that checker would report.
    if task and does and not does & {task, *(["build"] if task == "typecheck" else [])}:
        if "fault_kind" not in found or not state.link:
            return None
        tool = found["fault_kind"]
        state = (tool in ALONE and add_command(state, tool)) or add_task(state, task)
    if state.last.kind != "command":
        return None
    if "vulnerabilities" in found["faults"] and not _AUDITS.search(state.script(state.last)):
        return None
    if "conflicts" in found["faults"] and "install" not in state.last.purposes:
        return None
    if "warning" in found["faults"] or _is_search(state.last):
        return _clean(state, found)
    return succeeds(state, found)


def _faultless_run(state: ParseState, found: Captures) -> ParseState | None:
    added = add_command(state, found["code"])
    return faultless(added.but(link=""), found) if added and added.last.purposes - {"install"} else None


def _does(state: ParseState, found: Captures) -> ParseState | None:
    """A verb may only repeat what the command is for. In "tests and build pass" or "10/10 runs" it says more."""
    does, verb = state.last.purposes, found["doing"]
    is_listed = bool(state.link) and state.link not in ASIDES
    if verb in ("works", "runs", "ran"):
        is_a_check = does - {"install"} or re.search(
            r" --(?:help|version)$| -c .(?:import|from) [\w., ]+.$", state.last.command
        )
        ends_well = found.get("well") in ("successfully", "cleanly", "clean", "green")
        fits = bool(is_a_check or ends_well) and not (state.last.judged or is_listed)
    elif verb == "resolves":
        fits = "install" in does or " lock" in state.last.command
    elif purpose := next((task for stem, task in _VERBS.items() if verb.startswith(stem)), None):
        fits = purpose in does or not (is_listed or (state.aside and does))
    else:
        fits = not is_listed or verb.startswith(("complet", "finish", "exit"))
    if fits and "settled" in found:  # A generator succeeds whether or not it had to rewrite anything.
        return _clean(state, found)
    return succeeds(state, found) if fits else None


def _ends(state: ParseState, outcome: Exit) -> ParseState | None:
    last = state.last
    if last.task or (last.judged and last.exit == "success" and len(last.steps) == 1 and outcome != "success"):
        return None
    return _of_each(state, lambda topic: topic.but(exit=outcome))


def _with_text(state: ParseState, ended: ParseState | None, found: Captures) -> ParseState | None:
    if not ended or "exact" not in found:
        return ended
    return _prints(ended, found) if len(state.listed()) == 1 else None


def _status(state: ParseState, found: Captures) -> ParseState | None:
    status = found["n"] if "n" in found else int(found["code"]) if found["code"].isdecimal() else 256
    ended = None if status > 255 else succeeds(state, found) if status == 0 else _ends(state, status)
    return _with_text(state, ended, found)


def _fails(state: ParseState, found: Captures) -> ParseState | None:
    failed = None if state.last.test else _ends(state, "failure")
    return _with_text(state, failed, found)


def _silent(state: ParseState, found: Captures) -> ParseState | None:
    if _is_search(state.last):
        return _of_each(state, lambda topic: topic.but(exit="no_match"))
    if state.last.task:
        return None
    silence = ExpectOutput(text=Comparison(equals=""), stream=found.get("stream", "output"))
    return _of_each(state, lambda topic: topic.then(silence))


def _no_match(state: ParseState, found: Captures) -> ParseState | None:
    return _silent(state, found) if _is_search(state.last) else None


def _prints(state: ParseState, found: Captures) -> ParseState | None:
    text, last = found.get("exact") or found["version"], state.last
    if last.task or last.test or len(state.listed()) > 1:
        return None
    if last.exit == "success" and not last.judged and _ERROR_TEXT.search(text):
        state = state.amend(last.but(exit=None))
    stream = found.get("stream", "output")
    wanted = Comparison(equals=text) if "exactly" in found else Comparison(contains=text)
    claimed = state.expect(ExpectOutput(text=wanted, stream=stream))
    return claimed.but(again=lambda later, more: _prints(later, {"exact": more, "stream": stream}))


def _gives(state: ParseState, found: Captures) -> ParseState | None:
    text = found.get("exact", "")
    is_command = spans.likelihood(text, state.project, state.folder) == "surely"
    is_command |= "test" in state.last.purposes and (spans.is_test_file(text) or spans.is_test_name(text))
    if state.link not in ("→", "—") or is_command or spans.has_placeholder(text):
        return None
    return _prints(state, found)


def _omits(state: ParseState, found: Captures) -> ParseState | None:
    absence = ExpectOutput(text=Comparison(lacks=found["exact"]), stream=found.get("stream", "output"))
    claimed = _of_each(state, lambda topic: topic.then(absence))
    if not claimed or len(state.listed()) > 1:
        return claimed
    return claimed.but(again=lambda later, more: _omits(later, {**found, "exact": more}))


def _no_complaint(state: ParseState, found: Captures) -> ParseState | None:
    """Any other text after "no" may be a file or a name, of which the output says nothing."""
    is_a_complaint = re.match(r"(?i:warn|error)\w*:|[A-Z]{1,4}\d{3,5}$|[@\w/-]*no-[\w-]+$", found["exact"])
    runs = state.trailing(lambda topic: topic.command == state.last.command)  # One in each folder.
    return _omits(state, found) if is_a_complaint and len(runs) == 1 else None


def _no_such_fault(state: ParseState, found: Captures) -> ParseState | None:
    """A fault that goes by a code, which the tool prints with it."""
    read = succeeds(state, found)
    for code in found["codes"]:
        read = read and _omits(read, {"exact": code})
    return read


def _no_warning_at_all(state: ParseState, found: Captures) -> ParseState | None:
    """Output does not say of which kind a warning is, so any warning is a doubt."""
    is_of_a_page = {"runtime", "console", "browser", "hydration"}.intersection(found["topics"].lower().split())
    judged = succeeds(state, found) if state.last.purposes and not is_of_a_page else None
    return judged and judged.amend_all(lambda topic: topic.then(ExpectClean(no_warnings=True, guessed=True)))


REPORTS = (
    "[<adverb>]* [with | reports | reported | report | shows | show | has | produces | returns | finds | gives | emits"
    " | yields | introduces | adds]"
)
_OUTPUT = "[[the | its] (output | <stream>)] [<adverb>]*"

RESULTS = Table(
    "How a command ends",
    "Success includes what the tool implies: tests ran, a formatter changed nothing, `curl` got no error status.",
    (
        _row(
            "[it | they | everything | all] [<adverb>]* [<be>] [all | fully | completely] <passes> [<well>]"
            " | [it] (runs | ran) (without [any] | with no) (errors | error | crashing | crashes)"
            " | [it] <not> (fails | fail | errors | error) | successfully | <passes> [the] (syntax check | validation)"
            " | all (validations | validators) <passes>",
            succeeds,
            "`make unit` passes",
        ),
        _row(
            "[it] [<adverb>]* (<doing> | <doing=exiting>) [<well>] | successfully <doing>",
            _does,
            "`npm run build` completes successfully",
        ),
        _row("[it] [<adverb>]* [<be> | comes back | reports | exits] [all] clean", _clean, "`ruff check src` is clean"),
        Phrasing(
            f"({REPORTS} <none> | without [any] | there [<adverb>] <be> no) <faults> [introduced]",
            faultless,
            "`cargo clippy` reports no warnings",
        ),
        Phrasing(
            "no (regression | regressions) (in | on | from) <before_tests>",
            lambda state, _: state.but(told_to_run=True),
            "No regressions in the existing tests",
            place="order",
        ),
        Phrasing("no <faults> (in | from) <code>", _faultless_run, "No regressions in `make test`", place="start"),
        _row("[to] (check | look | watch) for [any] <faults>", faultless, "Run `tox` and check for failures"),
        _row(
            f"{REPORTS} (no | zero) (diff | diffs | changes [needed | required] | [other | additional"
            " | further] (drift | <generated> (drift | churn | changes | diff))"
            ") | [all] files [left] unchanged | leaves [the] [working] tree clean",
            _clean,
            "`go mod tidy` produces no diff",
        ),
        _row(
            "[it] [<adverb>]* ([with] (exits | exit | exited) [with] [exit] [code | status] | [with] (rc | return code)"
            " | returns [exit] (code | status | exit)) [= | : | is] (<n> | <code>)"
            " [with [the | an] [error | message | error message] <exact>]",
            _status,
            "`acme --nope` exits with code 2",
        ),
        _row(
            "[it] [<adverb>]* ((fails | fail | errors) [as expected] | (exits | exit | returns) [with] [a] <nonzero>)"
            " [with [the | an] [error | message | error message] <exact>]",
            _fails,
            '`acme --nope` fails with "unknown option"',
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
        _row(
            "<exact> [<be>] (printed | output | shown | logged) | <exact> (appears | is) in [the] output",
            _prints,
            '`acme sync` exits 0 and "done" is printed',
        ),
        _row("<exact=literal> | <version>", _gives, "`acme whoami` → `guest`"),
        _row(
            f"[it] {_OUTPUT} (<not> (<prints> | <contains>) [the | a | any] | (<prints> | <contains> | with) no)"
            " <exact> [warning | warnings | line | lines]",
            _omits,
            "`acme build` no longer prints `deprecated`",
        ),
        _row(
            f"({REPORTS} <none> [more] | without [any]) <codes> (warning | warnings | errors | error)",
            _no_such_fault,
            "`tsc` passes with no TS2322 errors",
        ),
        _row(
            f"({REPORTS} <none> | without [any]) <topics> (warning | warnings)",
            _no_warning_at_all,
            "`cargo check` passes with no deprecation warnings",
        ),
        _row("[with] <none> <exact>", _no_complaint, "`go test -race ./...` passes with no `WARNING: DATA RACE`"),
        _row(
            f"[it] {_OUTPUT} ([<prints> | finds | produces | with] (nothing | no output | empty [output])"
            " | <be> empty | [<be>] silent) [(on | to) <stream>] | silently",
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
