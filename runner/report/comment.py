"""The report in Markdown, for the comment and the job summary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from runner.checks.picture import Picture
from runner.checks.results import Result, RunResults
from runner.report.progress import ICONS
from runner.report.steps import conditions_of, flags_of, reason_of, steps_of
from runner.report.templates import render

SUMMARY_LIMIT = 250_000
"""Characters. Actions discards a summary above 1 MiB, and a character may take four bytes."""
MOST_PICTURES = 30
"""Storing one takes a request, and GitHub allows 80 that create something in a minute."""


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
    filmstrips: bool = True


# Failures are the last to go.
_LESS_AND_LESS = (
    _Detail(),
    _Detail(filmstrips=False),
    _Detail(assertions_of=("model", "cache"), filmstrips=False),
    _Detail(assertions_of=()),
    _Detail((), ("fixed", "fail", "skip")),
    _Detail((), ("fixed", "fail")),
    _Detail((), ("fixed", "fail"), width=160, blocks=False),
    _Detail((), ("fixed", "fail"), width=50, blocks=False),
    _Detail((), ("fail",), width=40, blocks=False, most=250),
    _Detail((), ("fail",), width=40, blocks=False, most=50),
)


def render_report(
    results: RunResults,
    earlier: Sequence[EarlierTick] = (),
    limit: int = SUMMARY_LIMIT,
    hosted: Mapping[str, str] | None = None,
) -> str:
    """`results` must be redacted already, since texts are cut and escaped here. `hosted` has the URLs of pictures."""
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
            hosted=hosted or {},
            key_pictures=key_pictures,
            reason_of=reason_of,
            steps_of=steps_of,
            conditions_of=conditions_of,
            flags_of=flags_of,
        )
        if len(text) <= limit:
            break
    return text


def key_pictures(item: Result) -> Sequence[Picture]:
    """Those that the comment shows outside the fold: what a person is to judge, or where an item failed."""
    sides = [picture for picture in item.pictures if picture.side]
    return sides or (item.pictures[-1:] if item.status == "fail" else [])


def pictures_to_show(results: RunResults) -> list[str]:
    """The paths of those that matter most: the key ones, then how each item ended, then the rest."""
    ranked = [
        *(picture for item in results.items for picture in key_pictures(item)),
        *(picture for item in results.items for picture in item.pictures[-1:]),
        *(picture for item in results.items for picture in item.pictures),
    ]
    return list(dict.fromkeys(picture.path for picture in ranked))[:MOST_PICTURES]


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
