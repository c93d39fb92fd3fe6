"""The report in Markdown, for the comment and the job summary."""

from collections.abc import Sequence
from dataclasses import dataclass

from runner.checks.assertion import Assertion
from runner.checks.results import Result, RunResults
from runner.report.progress import ICONS
from runner.report.templates import render

SUMMARY_LIMIT = 250_000
"""Characters. Actions discards a summary above 1 MiB, and a character may take four bytes."""


@dataclass(frozen=True)
class EarlierTick:
    text: str
    commit: str


@dataclass(frozen=True)
class _Detail:
    """How much is shown."""

    assertions_of: tuple[str, ...] = ("rules", "model", "cache")
    listed: tuple[str, ...] = ("pass", "fixed", "fail", "skip")
    width: int = 400
    blocks: bool = True
    most: int | None = None


# Failures are the last to go.
_LESS_AND_LESS = (
    _Detail(),
    _Detail(assertions_of=("model", "cache")),
    _Detail(assertions_of=()),
    _Detail((), ("fixed", "fail", "skip")),
    _Detail((), ("fixed", "fail")),
    _Detail((), ("fixed", "fail"), width=160, blocks=False),
    _Detail((), ("fixed", "fail"), width=50, blocks=False),
    _Detail((), ("fail",), width=40, blocks=False, most=250),
    _Detail((), ("fail",), width=40, blocks=False, most=50),
)


def render_report(results: RunResults, earlier: Sequence[EarlierTick] = (), limit: int = SUMMARY_LIMIT) -> str:
    """`results` must be redacted already, since texts are cut and escaped here."""
    for detail in _LESS_AND_LESS:
        listed = [item for item in results.items if item.status in detail.listed][: detail.most]
        text = render(
            "comment.md.j2",
            run=results,
            listed=listed,
            earlier=earlier,
            detail=detail,
            icons=ICONS,
            explained=[item for item in listed if item.planned_by in detail.assertions_of and item.observations],
            auth_faults=_faults(results.items, auth=True),
            other_faults=_faults(results.items, auth=False),
            is_assertion=lambda step: isinstance(step, Assertion),
        )
        if len(text) <= limit:
            break
    return text


def one_line_summary(results: RunResults) -> str:
    counts = ", ".join(f"{count} {status}" for status, count in results.counts.items())
    return f"Ran {counted(len(results.items), 'item')}: {counts}."


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _faults(items: Sequence[Result], *, auth: bool) -> list[tuple[str, str]]:
    """The distinct faults of the environment, each with its advice."""
    faults = [
        (item.reason.partition("\n")[0], item.advice)
        for item in items
        if (item.advice or item.cause == "environment") and not item.proved and (item.skip_kind == "auth") == auth
    ]
    return list(dict.fromkeys(faults))[:10]
