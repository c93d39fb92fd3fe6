"""Words around a claim that add nothing to it: lead-ins and remarks, from closed lists."""

import re

from runner.rules import evidence, spans
from runner.rules.parse_state import ParseState, Phrasing, Table, unchanged
from runner.rules.patterns import Captures
from runner.rules.phrasings.outcomes import succeeds
from runner.rules.programs import LANGUAGES
from runner.rules.qualifiers import is_a_setting

_MAY_BE_A_STEP = re.compile("config|settings|version|pins|upgrade|bump|update|move|removal|deletion|edit|change|add")


def _remark(state: ParseState, _: Captures) -> ParseState | None:
    return state if state.aside or (state.link and state.last.judged) else None


def _everywhere(state: ParseState, _: Captures) -> ParseState | None:
    return None if state.last.run and evidence.leaves_projects_out(state.last.run, state.project) else state


def _as_they_are(state: ParseState, _: Captures) -> ParseState | None:
    """Of a command's output, "unchanged" would be a claim."""
    last = state.last
    return state if (last.judged or state.aside) and ("test" in last.purposes or last.kind == "ci") else None


def _as_the_diff_has_it(state: ParseState, found: Captures) -> ParseState | None:
    """What the change did to the source is in every run. A system, a version or a flag would have to be set up."""
    words = re.split(r"[\s/-]", f"{found.get('subject', '')} {found.get('more', '')}".lower())
    is_a_condition = any(is_a_setting(word) or word in LANGUAGES or re.search(r"\d", word) for word in words)
    if "subject" in found and _MAY_BE_A_STEP.match(found.get("rework") or found.get("source_part", "")):
        return None  # "After the database cleanup" and "with the new strict config" may be steps to take first.
    if "dependency" in found and f"{found['dependency']}".lower() not in _manifests(state):
        return None
    is_a_check = state.last.kind == "ci" or state.last.purposes - {"install"} or state.last.exit == "no_match"
    return state if is_a_check and not is_a_condition else None


def _manifests(state: ParseState) -> list[str]:
    return re.findall(r"[\w-]+", state.project.text("", *state.project.manifests).lower())


def _again(state: ParseState, found: Captures) -> ParseState | None:
    listed = state.link in (",", "and", "+") or "or" in found
    if not state.again or not listed or spans.likelihood(found["exact"], state.project, state.folder) == "surely":
        return None
    return state.again(state, found["exact"])


def _either(state: ParseState, found: Captures) -> ParseState | None:
    """Neither of two texts is shown; but that one or the other is shown is not the same as both."""
    step = state.last.steps[-1].step if state.last.steps else None
    denied = getattr(step, "shown", True) is False or getattr(getattr(step, "text", None), "lacks", None)
    return _again(state, {**found, "or": ""}) if denied else None


_FILES = (
    "(docs | documentation | comment | comments | markdown | test | tests | lockfile | workflow | ci | config"
    " | logging)"
)
_CHANGES = "(change | changes | pr | diff | edit | edits)"

TABLE = Table(
    "Around a claim",
    "These words are read and change nothing: they say who checked, or what the diff holds. Any other word is a claim "
    "that was not checked.",
    (
        Phrasing(
            "[please | i | we | will] [to] <verify> [locally] [that | :] | (expected | result | results) : | ✓ | also",
            unchanged,
            "Verify that `make lint` passes",
            place="lead",
        ),
        Phrasing(
            "(locally | local) [, | :] | on this (pr | branch) ,",
            unchanged,
            "Locally, `make lint` passes",
            place="lead",
        ),
        Phrasing(
            "all (packages | crates) | (across | for | on | in | over) ([all | both | every] [the] (affected"
            " | <changed>) (packages | crates | modules | module | package | crate)"
            " | (all | both) [affected] (packages | crates"
            " | workspaces | modules | files | workflows"
            " | [app | source] code) | [the] [whole | entire | full] "
            "(workspace | repo | monorepo | project | codebase))",
            _everywhere,
            "`cargo build` succeeds across the workspace",
            after=("command",),
        ),
        Phrasing(
            "<here> | ✓ | verified [locally] | (ran | run | tested | checked) locally",
            unchanged,
            "`make unit` passes locally",
            after=("command", "ci", "request", "page", "file"),
        ),
        Phrasing(
            "unchanged | unmodified | untouched | as-is | (without | with no) (modification | modifications | changes)"
            " | no (changes | change | updates) to [the] [existing] tests | no <altered> [or <altered>] (change"
            " | changes)"
            " [needed | required | expected | intended]"
            " | ([default] (behavior | behaviour) | existing tests) [<be>] (unchanged | unaffected)"
            " | no (regression | regressions) from [the | this] [<subject>] <rework>"
            " | (with | against) [the] [existing | updated | regenerated] <test_data>"
            " | [with] [the] <test_data> (updated | regenerated) | (updated | regenerated) <test_data>",
            _as_they_are,
            "Existing tests pass unchanged",
            after=("command", "ci"),
        ),
        Phrasing(
            "(on | at | during) (commit | push)",
            lambda state, _: (
                state if state.last.judged and "pre-commit" in f"{state.last.task} {state.last.command}" else None
            ),
            "Pre-commit hooks passed on commit",
            after=("command",),
        ),
        Phrasing(
            "[<be>] (unaffected | not (broken | affected)) | <including> [the] new ones",
            lambda state, found: succeeds(state, found) if "test" in state.last.purposes else None,
            "Existing tests are unaffected",
            after=("command",),
        ),
        Phrasing(
            "after [the | this] [<subject> [(/ | and | +) <more=subject>]] <rework>"
            " | ((with | using | on | against) [the] (<mended> | repo | repo's | project | project's)"
            " | without the removed) [<subject>] <source_part> | (with | against) [the] bumped <dependency=topic>"
            " | with the <path> (change | changes)",
            _as_the_diff_has_it,
            "Lint passes after the refactor",
            after=("command", "ci"),
        ),
        Phrasing(
            f"[(this | the) [{_CHANGES}] is] [a] ({_FILES} only | <only> | only {_FILES} [<plus> (+ | and) {_FILES}])"
            f" [{_CHANGES} | changed]"
            " | [with] no [production | app | application] (code | source | <language>) [code | source | files]"
            " (change | changes | changed | touched | modified | modifications) | no-op | [pure] (refactor | rename)"
            " [only]"
            " | no [new] tests (needed | required | added | changed)",
            _remark,
            "`make test` passes (docs-only change)",
            after=("command", "ci"),
        ),
        Phrasing(
            "[this is] [the] same [command | check | checks | flags] [as | that] [in] <ci> [runs | uses | does]"
            " | (as | like) [in] <ci> [runs it | does] | (matches | matching | mirrors) <ci> | what <ci> runs"
            " | [verified | ran | run | checked] (via | by | in) [the] [<jargon>] pre-commit [hook | hooks]"
            " | same (as | count as) (before | [on] main) | [a | quick] sanity check | for good measure"
            " | [still] running | in progress"
            " | see [the] [output | log | logs | results | screenshot] (above | below)",
            _remark,
            "`make lint` passes (same as CI)",
            after=("command", "page", "request"),
        ),
        Phrasing(
            "to (<verify> | see) [that]",
            lambda state, _: state.but(link="and"),
            "Run `make test` to confirm all tests pass",
            after=("command", "page", "request"),
            place="link",
        ),
        Phrasing("<exact>", _again, '`/cart` shows "Total" and "Tax"', place="start"),
        Phrasing("(or | nor) <exact>", _either, '`/cart` does not show "NaN" or "undefined"'),
    ),
)
