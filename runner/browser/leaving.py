"""A page may answer what was typed only once the field is left, and an item seldom says whether it was."""

from collections.abc import Sequence
from typing import Literal

from runner.browser.assertions import look
from runner.browser.page_reader import PageReader
from runner.browser.settling import settle
from runner.checks import actions as act
from runner.checks.assertion import Assertion
from runner.checks.outcome import StepFailed


async def require_same_on_leaving(
    reader: PageReader, steps: Sequence[Assertion], outcome: Literal["ok", "false"]
) -> None:
    """With the cursor still in the field, each step had this outcome. Raises if leaving it brings the opposite."""
    context, typing = reader.context, reader.action.step
    if not isinstance(typing, act.Fill | act.Type):
        return
    if outcome == "false":  # A step can also fail by its timing, and hold by now.
        steps = [step for step in steps if not (await look(reader, step)).holds]
    if not (steps and await context.call("leaveField")):
        return
    await settle(context, thorough=True)
    for step in steps:
        if {outcome, (await look(reader, step)).outcome} == {"ok", "false"}:
            when = "only until" if outcome == "ok" else "only once"
            field = next(typing.targets(), "the field")
            raise StepFailed("unproven", f"{step}, but {when} {field} is left: say whether to press Tab")
    await context.call("returnToField")
