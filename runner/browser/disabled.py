"""The control for "is disabled": what only says so of itself must also ignore a click."""

from runner.browser import scripts
from runner.browser.addresses import route_of
from runner.browser.context import PageContext
from runner.browser.locators import locate, purpose_of
from runner.browser.settling import settle
from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectElement
from runner.checks.outcome import StepFailed

_TRY_ALL = f"(all) => Promise.all(all.map((one) => ({scripts.CALL_ON_ELEMENT})(one, ['answersClick'])))"


async def require_no_answer(context: PageContext, step: Assertion) -> None:
    """`step` has held. The answer to a click may be only a hint at what is missing, so it is a doubt and no failure."""
    if not (isinstance(step, ExpectElement) and step.state == "disabled") or step.claim is None:
        return
    if step.transient or step.within_seconds:  # The page is at work, and its own doings would pass for an answer.
        return
    events, exchanges = context.events, context.traffic.exchanges
    matches = await locate(context, step.target, purpose_of(step))
    earlier, happenings = len(exchanges), (len(events.dialogs), len(events.downloads), len(events.tabs))
    async with context.responsive():
        answers = await matches.evaluate_all(_TRY_ALL)
    if all(answer is None for answer in answers):
        return
    await settle(context)
    polled = {route_of(one.url) for one in exchanges[:earlier] if one.is_data and not one.writes}
    asked = any(
        (one.is_page or (one.is_data and (one.writes or route_of(one.url) not in polled)))
        and not context.addresses.is_third_party(one.url)
        for one in exchanges[earlier:]
    )
    if any(answers) or asked or happenings != (len(events.dialogs), len(events.downloads), len(events.tabs)):
        raise StepFailed("unproven", f"{step.target} is marked with `aria-disabled`, but still takes input")
