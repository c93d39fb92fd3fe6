"""Judges an assertion again by what a page draws or loads only when it is scrolled."""

from dataclasses import replace

from runner.browser.assertions import Evaluation, counted_by, explain, is_about_sight, look
from runner.browser.page_reader import PageReader
from runner.browser.scrolling import scroll_until
from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectCount, ExpectFits, ExpectLoaded
from runner.checks.check import ClaimKind
from runner.checks.outcome import StepFailed
from runner.checks.target import Target

_MOST_LOADS = 5
"""A feed has no end, and goes on as it began."""


async def presence_by_scrolling(reader: PageReader, step: Assertion, found: Evaluation, kind: ClaimKind) -> Evaluation:
    """`found` is how it came out without."""
    if not is_about_sight(step) or found.outcome == "stuck":
        return found
    if (target := counted_by(step)) and not (isinstance(step, ExpectCount) and step.how == "at least"):
        # A change of a count is taken against what was drawn before.
        return (await _other_rows(reader, target) if kind == "state" else None) or found
    if found.holds:
        return found

    async def holds() -> bool:
        return (await look(reader, step)).holds

    match await scroll_until(reader.context, holds), kind:
        case "found", "change" if reader.action.provokes:
            return Evaluation("unproven", f"it is so only after scrolling, and may have been before: {step}")
        case "found", _:
            return Evaluation("ok")
        case "endless", "state" if found.outcome == "false":
            return Evaluation("unproven", f"{await explain(reader, step, found)}; but scrolling keeps bringing more")
    return (await _other_rows(reader, target) if target else None) or found


async def absence_by_scrolling(reader: PageReader, step: Assertion, *, was_there: bool) -> Evaluation | None:
    """The doubt about an absence that holds without, if there is any."""
    if not is_about_sight(step):
        return None
    found = Evaluation("ok")

    async def is_revealed() -> bool:
        nonlocal found
        found = await look(reader, step)
        return found.outcome in ("false", "unproven")

    match await scroll_until(reader.context, is_revealed):
        case "found":
            return Evaluation("unproven", f"after scrolling, {found.detail}")
        case "endless" if not was_there:
            return Evaluation("unproven", f"scrolling keeps bringing more to {reader.context.where}")
    return await _other_rows(reader, target) if (target := counted_by(step)) else None


async def whole_page(reader: PageReader, step: ExpectFits | ExpectLoaded) -> Evaluation:
    """It holds as the page first is. A part that loads on coming into view may be too wide, or throw."""
    found, loads = Evaluation("ok"), 0

    async def has_seen_enough() -> bool:
        nonlocal found, loads
        found, loads = await look(reader, step), loads + 1
        return not found.holds or loads >= _MOST_LOADS

    if await reader.context.call("awaitsScrolling"):
        await scroll_until(reader.context, has_seen_enough)
    return found if found.holds else replace(found, detail=f"after scrolling, {found.detail}")


async def _other_rows(reader: PageReader, target: Target) -> Evaluation | None:
    """A long list may draw only the rows in view, or load more at its end. Then those drawn are not its count."""

    async def texts() -> list[object]:
        try:
            return [(one.wide or (one.value,))[0] for one in await reader.text(target)]
        except StepFailed:
            return []

    async def differ() -> bool:
        return await texts() != first

    first = await texts()
    if await scroll_until(reader.context, differ) != "found":
        return None
    return Evaluation("unproven", f"{len(first)} of {target} are drawn, and scrolling brings others")
