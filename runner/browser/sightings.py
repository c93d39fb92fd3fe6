"""What a page showed since an action and may show no more: alert boxes, and lines that js/watch.js reported."""

from collections.abc import Sequence
from dataclasses import replace

from runner.browser.assertions import as_text_step, judge_text
from runner.browser.context import PageContext
from runner.browser.history import Look
from runner.browser.locators import as_json
from runner.browser.record import ActionRecord
from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectText
from runner.checks.check import Step
from runner.checks.matching import tidy


async def watch_phrases(context: PageContext, steps: Sequence[Step]) -> None:
    texts = (text for step in steps if isinstance(step, Assertion) and (text := as_text_step(step)))
    await context.watch(
        [
            {
                "key": _key(step),
                "text": tidy(step.text),
                "within": step.within and as_json(step.within),
                "brief": _is_brief(step),
            }
            for step in texts
            if tidy(step.text).strip() and not (step.within and step.within.has_ref)
        ]
    )


def sighted(
    context: PageContext, action: ActionRecord, step: Assertion, since: float, *, only_dialogs: bool = False
) -> list[Look]:
    """A step about a phrase, as judged by each of them."""
    if not (text_step := as_text_step(step)) or not tidy(text_step.text).strip():
        return []
    # What was typed comes back in questions, previews and rows that are taken back. None of that is a message.
    is_typed = action.has_typed(text_step.text)
    looks = []
    for box in context.events.dialogs:
        if box.at >= since and not text_step.within:
            text = {"written": box.text, "sure": box.text, "drawn": box.text, "obstacles": []}
            found = judge_text(text, text_step, f"the browser's {box.level} box", action.typed)
            is_message = not is_typed and (box.level == "alert" or text_step.shown)
            looks.append(Look(box.at, box.at, replace(found, is_message=is_message, is_dialog=True), is_settled=False))
    for line in [] if only_dialogs else context.events.sightings:
        if line.at >= since and line.key == _key(text_step) and line.tab in (context.page, action.tab):
            subject = str(text_step.within or context.where)
            found = judge_text({"obstacles": [], **line.text}, text_step, subject, action.typed)
            found = replace(found, is_message=line.is_message and not is_typed)
            looks.append(Look(line.at, line.at, found, is_settled=False))
    return looks


def _key(step: ExpectText) -> str:
    return repr((step.text, step.within, _is_brief(step)))


def _is_brief(step: ExpectText) -> bool:
    """A moment in which it is shown may prove it."""
    return step.transient or bool(step.within_seconds or step.for_seconds)
