"""Judges the `Comparison` of a named assertion, with the matchers that `expect` uses."""

from runner.checks.assertions import Comparison
from runner.checks.matcher import Want, weigh
from runner.checks.matchers import MATCHERS
from runner.checks.outcome import StepFailed, StepOutcome, refuted, unproven
from runner.checks.reading import Reading


def compare(
    subject: str, reading: Reading, wanted: Comparison, *, match_case: bool = False, shown: str = ""
) -> StepOutcome:
    """`subject` names what was read, and `shown` is a redacted excerpt of it, both for the reason."""
    parts = [
        (wanted.lacks, "contains", True),
        (wanted.equals, "equals", False),
        (wanted.contains, "contains", False),
        (wanted.matches, "matches", False),
        (wanted.json_subset, "includes", False),
    ]
    outcome = StepOutcome() if str(wanted) else unproven(f"nothing is expected of {subject}")
    for expected, matcher, negated in parts:
        if expected is None:
            continue
        try:
            found = weigh(MATCHERS[matcher], reading, Want(expected, match_case=match_case), subject, negated=negated)
        except StepFailed as failed:
            return StepOutcome(failed.outcome, f"{subject} could not be compared: {failed.detail}")
        if found.outcome == "false":
            what = f'{subject} contains "{expected}"' if negated else f"expected that {subject} {wanted}"
            is_empty = not str(reading.value or "").strip()
            return refuted(f"{what}; it was:\n{shown}" if shown else f"{what}; it was empty" if is_empty else what)
        outcome = found if outcome.outcome == "ok" else outcome
    return outcome


def satisfies(text: str, wanted: Comparison) -> bool:
    """Whether the text is surely as wanted."""
    return compare("the text", Reading(text), wanted).outcome == "ok"


def claims_absence(wanted: Comparison | None) -> bool:
    """Whether a part of what is wanted is that something is not there."""
    return wanted is not None and (wanted.lacks is not None or wanted.equals == "")
