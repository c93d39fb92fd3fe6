"""What an item says of how a command ends without the change."""

import re

from runner.rules.parse_state import Meaning, ParseState, Phrasing, Table
from runner.rules.patterns import Captures
from runner.rules.phrasings.outcomes import REPORTS, faultless, succeeds


def says_what_was_done(words: str) -> bool:
    """In "old failures in checkout addressed" the last word is no part of the place, and excuses nothing."""
    return re.search(r"\b(?!un|skipped|ignored|failed|shared|generated)[a-z]{3,}ed$", words) is not None


def _tolerates(state: ParseState, found: Captures) -> ParseState | None:
    if says_what_was_done(found.get("topics", "")):
        return None
    if state.on_base == "fails" or ("new" not in found and not (state.last.judged or state.aside)):
        return None
    if "new" not in found and ("warning" in found.get("faults", "") or "skip" in found):
        return succeeds(state, found)  # These excuse no failure.
    judged = faultless(state, found) if "new" in found else succeeds(state, found)
    return judged and judged.but(on_base="no_new_failures")


def _fails_on_base(state: ParseState, found: Captures) -> ParseState | None:
    judged = succeeds(state, found)
    return judged and judged.but(on_base="fails")


def _row(pattern: str, meaning: Meaning, example: str) -> Phrasing:
    return Phrasing(pattern, meaning, example, after=("command",))


TABLE = Table(
    "Against the base branch",
    "These run on the merge base too, where that is needed to decide them.",
    (
        Phrasing(
            f"({REPORTS} <none> | without [any]) <new> <faults> [introduced]",
            _tolerates,
            "`mypy .` reports no new errors",
        ),
        _row(
            "[with | [no <faults>] (except [for] | apart from | aside from | besides | other than | beyond)] [only]"
            " [the] [same | known]"
            " [<n> | a | an] ((<old> | existing) [unrelated] "
            "[[<topics>] [<topic>] (<faults> | flake | flakes | <skip>)]"
            " | [<topics>] <faults> [in <topics>] ([<be>] <old> [flaky] [<tests> | ones | <faults>] | '(' [both"
            " | all] <old> [, <old>] ')'))"
            " [in (<topics> | <path>)]"
            " [only | remain | unchanged | excluded]"
            " [<base>] [[, | — | and] [which] [<be>] (unrelated [to [this | the | these] <topic>] | (same | identical)"
            " <base> | (not touched | untouched) [by this <topic>] | not from this <topic>)]",
            _tolerates,
            "`tsc --noEmit` passes, apart from 2 pre-existing errors",
        ),
        _row(
            "[which | they] (also (fail | fails | failing) | (confirmed | verified) [by running] | reproduce"
            " | reproduced | same"
            " | identical | [also] present) <base> [too]",
            lambda state, _: state if state.on_base == "no_new_failures" else None,
            "`pytest` — 2 pre-existing failures, confirmed on main",
        ),
        _row(
            "[it | all | both] (fails | failed | fail | failing | red) <base> [(, | and | , and | ;) [all] <passes> "
            "(after | post-fix | with it | now | <here>)]"
            " | previously (failed | failing) | (was | were) (failing | red | broken) [<base>]",
            _fails_on_base,
            "`test_rounds` fails before this change and passes after",
        ),
    ),
)
