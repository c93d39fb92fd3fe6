"""What judging something gave, before it is tied to a step."""

import re
from dataclasses import dataclass

from runner.checks.assertions import Comparison
from runner.checks.matching import has_phrase, has_phrase_between_commas, satisfies
from runner.checks.observation import Outcome


@dataclass(frozen=True)
class StepOutcome:
    outcome: Outcome = "ok"
    detail: str = ""
    note: str = ""


def refuted(detail: str) -> StepOutcome:
    return StepOutcome("false", detail)


def unproven(detail: str) -> StepOutcome:
    return StepOutcome("unproven", detail)


def claims_absence(wanted: Comparison | None) -> bool:
    return wanted is not None and (wanted.lacks is not None or wanted.equals == "")


def compare(subject: str, text: str, wanted: Comparison, *, whole: bool = True, shown: str = "") -> StepOutcome:
    """`shown` is a redacted excerpt for the reason. A text that is not `whole` can show a presence only."""
    if not str(wanted) or "" in (part.strip() for part in (wanted.contains, wanted.lacks) if part is not None):
        return unproven(f"nothing is expected of {subject}")
    try:
        holds = satisfies(text, wanted)
    except (re.error, RecursionError) as error:
        return unproven(f"{subject} could not be compared: {error}")
    is_present = wanted.lacks is not None and has_phrase(text, wanted.lacks)
    if not whole and not is_present and (not holds or claims_absence(wanted)):
        return unproven(f"only part of {subject} was read, so it is not known whether it {wanted}")
    if holds and wanted.lacks and has_phrase_between_commas(text, wanted.lacks):
        return unproven(f'{subject} has "{wanted.lacks}" beside a comma: a value of its own, or part of a number')
    if holds:
        return StepOutcome()
    what = f'{subject} contains "{wanted.lacks}"' if is_present else f"expected that {subject} {wanted}"
    return refuted(f"{what}; it was:\n{shown}" if shown else what if text.strip() else f"{what}; it was empty")
