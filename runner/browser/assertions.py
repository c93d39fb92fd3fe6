"""One look at the page for each kind of assertion, without waiting. Values are compared as `expect` compares them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any, assert_never

from pydantic import JsonValue

from runner.browser.error_messages import errors_quoting
from runner.browser.events import judge_event
from runner.browser.locators import Matches, Purpose, find, listed, purpose_of, several, why_missing
from runner.browser.page_reader import PageReader, Text, text_reading
from runner.checks import assertions as expect
from runner.checks.assertion import Assertion
from runner.checks.comparing import compare
from runner.checks.matcher import Want, as_text, quote, weigh
from runner.checks.matchers import MATCHERS
from runner.checks.matching import has_phrase, surely_has, tidy
from runner.checks.outcome import Outcome, StepFailed, StepOutcome
from runner.checks.reading import Reading
from runner.checks.sources.count import Count
from runner.checks.sources.text import Text as TextSource
from runner.checks.sources.url import Url
from runner.checks.target import Target
from runner.checks.values import Expect

PageAssertion = (
    Expect
    | expect.ExpectText
    | expect.ExpectElement
    | expect.ExpectProperty
    | expect.ExpectCount
    | expect.ExpectOrder
    | expect.ExpectPage
    | expect.ExpectFits
    | expect.ExpectEvent
    | expect.ExpectLoaded
)
# A state: the fact that decides it, the value that the fact must have, and what to say otherwise.
_STATES = {
    "enabled": ("disabled", False, "disabled"),
    "disabled": ("disabled", True, "enabled"),
    "checked": ("checked", True, "not checked"),
    "unchecked": ("checked", False, "checked"),
    "focused": ("focused", True, "not focused"),
    "invalid": ("invalid", True, "not marked invalid"),
}
_EXPOSURES: dict[str, tuple[Outcome, str]] = {
    "shown": ("ok", ""),
    "obscured": ("unproven", "is largely out of sight, or behind something that a person might dismiss"),
    "undrawn": ("unproven", "takes up room, but draws nothing: no text, icon, background or border"),
    "covered": ("false", "is covered by another element"),
    "outside": ("false", "is outside the viewport"),
}
_READINGS = ("sure", "drawn")
_COUNTS = {"exactly": ("equals", False), "at least": ("less", True), "at most": ("greater", True)}


@dataclass(frozen=True)
class Evaluation:
    outcome: Outcome
    detail: str = ""
    lost: tuple[Target, Purpose, Matches] | None = None
    """The element that was not found. Saying why costs a call, which only the last look deserves."""
    note: str = ""
    matched: Target | None = None
    is_message: bool = False
    """What was seen is a toast or the like, which is meant to go again."""
    is_dialog: bool = False

    @property
    def holds(self) -> bool:
        return self.outcome == "ok"


def as_text_step(step: Assertion) -> expect.ExpectText | None:
    """The step, if it is about a phrase being shown; or the `expect_text` that says the same."""
    match step:
        case expect.ExpectText():
            return step
        case Expect(matcher="contains", expected=str(phrase), each=False) if step.value == TextSource():
            shared = step.model_dump(include=set(Assertion.model_fields))
            return expect.ExpectText(text=phrase, shown=not step.negated, **shared)
    return None


def counted_by(step: Assertion) -> Target | None:
    source = step.value if isinstance(step, Expect) else step
    return source.target if isinstance(source, Count | expect.ExpectCount) else None


def is_about_sight(step: Assertion) -> bool:
    """About whether something is shown, rather than what it is like."""
    is_visibility = isinstance(step, expect.ExpectElement) and step.state in ("visible", "hidden")
    return is_visibility or bool(as_text_step(step) or counted_by(step))


async def look(reader: PageReader, step: Assertion) -> Evaluation:
    step = as_text_step(step) or step
    if not isinstance(step, PageAssertion):
        raise StepFailed("unproven", f"a page cannot tell whether {step}")
    try:
        found = await _look(reader, step)
    except StepFailed as failed:
        if failed.outcome in ("environment", "timeout", "auth"):
            raise
        found = Evaluation(failed.outcome, failed.detail)
    # An element that is not there refutes a claim about it. Where it would prove one, there is nothing to go by.
    return replace(found, outcome="false") if found.outcome == "missing" and not step.is_absence else found


async def _look(reader: PageReader, step: PageAssertion) -> Evaluation:
    match step:
        case Expect():
            return await _general(reader, step)
        case expect.ExpectText():
            return await _text(reader, step)
        case expect.ExpectElement():
            return await _element(reader, step)
        case expect.ExpectProperty():
            return await _property(reader, step)
        case expect.ExpectCount():
            return await _count(reader, step)
        case expect.ExpectOrder():
            return await _order(reader, step)
        case expect.ExpectPage():
            return await _page(reader, step)
        case expect.ExpectFits():
            return await _fits(reader, step)
        case expect.ExpectEvent():
            return _evaluation(await judge_event(reader, step))
        case expect.ExpectLoaded():
            return await _loaded(reader, step)
        case _:
            assert_never(step)


async def explain(reader: PageReader, step: Assertion, found: Evaluation) -> str:
    """The reason for an assertion that did not hold, with what is there instead."""
    context = reader.context
    if found.lost:
        return await why_missing(context, *found.lost)
    text_step = as_text_step(step)
    if not (text_step and text_step.shown and not text_step.within and found.outcome == "false"):
        return found.detail
    if surely_has(await context.call("sourceText"), text_step.text, prose=True):
        return f"{found.detail}: the text is in the page, but cannot be seen"
    if any(has_phrase(tidy(typed), tidy(text_step.text), ignore_case=True) for typed in reader.action.typed):
        return f"{found.detail}, other than where the item typed it"
    lines = context.redact((await context.call("pageText", {}))["written"]).splitlines()[:2000]
    closest = get_close_matches(text_step.text, [line for line in lines if len(line) < 200], 1, 0.55)
    return f"{found.detail}; the closest is {context.quote(closest[0])}" if closest else found.detail


def judge_text(text: Text, step: expect.ExpectText, subject: str, typed: Sequence[str]) -> Evaluation:
    """The one rule for a phrase: in the page now, in a line that it showed for a moment, or in an alert box."""
    reading = text_reading(text, match_case=step.match_case)
    want = Want(step.text, match_case=step.match_case)
    found = weigh(MATCHERS["contains"], reading, want, subject, negated=not step.shown)
    if found.outcome == "false":
        return Evaluation("false", f'{subject} {"does not show" if step.shown else "shows"} "{step.text}"')
    if found.outcome != "ok" and text["obstacles"] and surely_has(text["written"], step.text, prose=True):
        return Evaluation(found.outcome, f'{subject} has "{step.text}", but it is {" or ".join(text["obstacles"])}')
    if found.outcome == "ok" and step.shown and (errors := errors_quoting(text, step, typed)):
        rest = {name: "\n".join(one for one in text[name].splitlines() if one not in errors) for name in _READINGS}
        if not judge_text({**text, **rest}, step, subject, typed).holds:
            return Evaluation("unproven", f'{subject} has "{step.text}" only in an error message: {quote(errors[0])}')
    return _evaluation(found)


async def _general(reader: PageReader, step: Expect) -> Evaluation:
    if isinstance(step.expected, str) and isinstance(step.value, Url):
        step = step.replace(expected=reader.context.addresses.app.rewrite(step.expected))
    return _evaluation(await step.judge(replace(reader, expected=as_text(step.expected))))


async def _text(reader: PageReader, step: expect.ExpectText) -> Evaluation:
    if not step.within:
        return judge_text(await reader.page_text(step.text), step, reader.context.where, reader.action.typed)
    options = {"typed": reader.action.typed, "hovering": reader.action.hovers, "for": step.text}
    found = await find(reader.context, step.within, "scope", "text", **options)

    def judge(text: Text) -> Evaluation:
        seen = judge_text(text, step, str(step.within), reader.action.typed)
        reads = f"; it reads {reader.context.quote(text['written'], 120)}" if seen.outcome == "false" else ""
        return replace(seen, detail=seen.detail + reads)

    return replace(_of_each(reader, step.within, found, judge), matched=None)


async def _element(reader: PageReader, step: expect.ExpectElement) -> Evaluation:
    context, target = reader.context, step.target

    def of_exposure(exposure: str) -> Evaluation:
        outcome, words = _EXPOSURES[exposure]
        return Evaluation(outcome, f"{target} {words}" if words else "")

    if step.state == "in the viewport":
        return _of_each(reader, target, await find(context, target, "", "viewport"), of_exposure)
    if step.state in _STATES:
        fact, wanted, otherwise = _STATES[step.state]
        found = await find(context, target, purpose_of(step), fact)
        if None in found.facts and fact == "disabled":
            return Evaluation("unproven", f"{target} is not marked as disabled, but its style lets no click reach it")
        if None in found.facts:
            return Evaluation("stuck", f"{target} is not something that is checked or unchecked")
        return _of_each(reader, target, found, lambda value: _either(value == wanted, f"{target} is {otherwise}"))

    found = await find(context, target, "", "exposure")
    if not found.facts:
        is_hidden = step.state == "hidden" and not found.unscoped
        return Evaluation("ok") if is_hidden else Evaluation("missing", lost=(target, "", found))
    best = min(found.facts, key=lambda fact: list(_EXPOSURES).index(fact["exposure"]))
    meant = listed(context, found.sketches[:1])
    if step.state == "visible" and found.reworded and step.claim is not None:
        return Evaluation("unproven", f"{target} may or may not mean the {meant}, which says more")
    if step.state == "visible":
        note = f"{target} was taken to be the {meant}" if found.loose else ""
        return replace(of_exposure(best["exposure"]), note=note, matched=found.only, is_message=best["message"])
    if found.loose:
        return Evaluation("stuck", f"{target} may or may not mean the {meant}, which is shown")
    if best["exposure"] != "shown":
        return Evaluation("unproven", f"{target} is still on {context.where}, though it may not be seen")
    return Evaluation("false", f"{target} is shown on {context.where}", is_message=best["message"])


async def _property(reader: PageReader, step: expect.ExpectProperty) -> Evaluation:
    reader = replace(reader, expected=step.text.equals or step.text.contains or "")
    readings = await (
        reader.text(step.target) if step.of == "text" else reader.property(step.target, step.of, step.name)
    )
    what = f"{step.name} {step.of}".strip()

    def judge(reading: Reading) -> Evaluation:
        if reading.value is None:
            return _either(step.text == expect.Comparison(lacks=step.text.lacks), f"{step.target} has no {what}")
        found = compare(f"the {what} of {step.target}", reading, step.text, match_case=step.match_case)
        has = f"{step.target} has the {what} {reader.context.quote(as_text(reading.value), 120)}"
        return _evaluation(found, f"{has}; expected one that {step.text}")

    found = await find(reader.context, step.target, purpose_of(step))
    return _of_each(reader, step.target, replace(found, facts=readings), judge)


async def _count(reader: PageReader, step: expect.ExpectCount) -> Evaluation:
    if step.how not in _COUNTS:
        raise StepFailed("unproven", f"there is no earlier count of {step.target} to compare with")
    if step.how == "at least" and step.count <= 0:
        raise StepFailed("unproven", "any count is at least 0")
    count = await reader.count(step.target)
    matcher, negated = _COUNTS[step.how]
    found = weigh(MATCHERS[matcher], count, Want(step.count), f"the count of {step.target}", negated=negated)
    return _evaluation(found, f"there are {count.value} of {step.target}, not {step.how} {step.count}")


async def _order(reader: PageReader, step: expect.ExpectOrder) -> Evaluation:
    if not (step.sorted or step.texts):
        raise StepFailed("unproven", "the step names no order")
    found = await find(reader.context, step.target, "", "text")
    if not found.facts:
        return Evaluation("missing", lost=(step.target, "", found))
    texts: list[JsonValue] = [text["written"] for text in found.facts]
    in_order = not step.sorted or MATCHERS["sorted"].holds(texts, Want(step.sorted))
    rest = iter(found.facts)
    in_order &= all(any(surely_has(one["written"], text, prose=True) for one in rest) for text in step.texts)
    return _either(in_order, f"the order is {', '.join(reader.context.quote(str(text), 40) for text in texts[:10])}")


async def _page(reader: PageReader, step: expect.ExpectPage) -> Evaluation:
    wanted, what = step.text, f"the {step.of} {step.key}".strip()
    if step.of == "url":
        wanted = wanted.map_text(reader.context.addresses.app.rewrite)
        reading = await replace(reader, expected=str(wanted)).url()
    elif step.of == "title":
        reading = Reading(await reader.evaluate("() => document.title"), prose=True)
    else:
        reading = await reader.storage(step.of)
        entries = reading.value if isinstance(reading.value, dict) else {}
        if step.key and step.key not in entries:
            return _either(bool(str(wanted)) and wanted.is_absence, f"{what} is not set")
        listing = "\n".join(f"{key}={value}" for key, value in entries.items())
        reading = replace(reading, value=entries[step.key] if step.key else listing)
    # What a signed-in page stores may be its session.
    actual = "something else" if reading.private else reader.context.quote(as_text(reading.value), 200)
    found = compare(what, reading, wanted, match_case=step.match_case)
    return _evaluation(found, f"{what} is {actual}; expected one that {step.text}")


async def _fits(reader: PageReader, step: expect.ExpectFits) -> Evaluation:
    context = reader.context
    widths = await context.call("widths")
    content, viewport = widths["content"], widths["viewport"]
    if context.profile.device and viewport > context.profile.viewport["width"] + 1:
        why = f"is laid out {viewport} px wide and shrunk to fit, since no viewport tag asks for the device's width"
        return Evaluation("unproven", f"{context.where} {why}")
    if not step.target and content <= viewport + 1 and widths["pane"]:
        why = f"scrolls sideways in a pane that fills the screen: {widths['pane']} px in a {viewport} px viewport"
        return Evaluation("unproven", f"{context.where} {why}")
    if not step.target:
        return _either(content <= viewport + 1, f"{context.where} is {content} px wide in a {viewport} px viewport")
    found = await find(context, step.target, "", "overflows")
    if not found.facts:
        return Evaluation("false", lost=(step.target, "", found))
    return _either(not any(found.facts), f"{step.target} overflows")


async def _loaded(reader: PageReader, step: expect.ExpectLoaded) -> Evaluation:
    """Its witness and the page's errors decide it. A look only tells when it came to be so."""
    context = reader.context
    is_ready = not step.within_seconds or (
        await context.traffic.ends(False, 0) and await context.call("condition") == "ready"
    )
    return _either(is_ready, f"{context.where} is still loading")


def _of_each(reader: PageReader, target: Target, found: Matches, judge: Callable[[Any], Evaluation]) -> Evaluation:
    """Several matches need no choosing between while they all give the same answer."""
    answers: Sequence[Evaluation] = [judge(fact) for fact in found.facts]
    if not answers:
        return Evaluation("missing", lost=(target, "", found))
    if len({answer.outcome for answer in answers}) > 1:
        return Evaluation("stuck", several(reader.context, target, found))
    return replace(answers[0], matched=found.only)


def _either(holds: bool, otherwise: str) -> Evaluation:
    return Evaluation("ok") if holds else Evaluation("false", otherwise)


def _evaluation(found: StepOutcome, if_false: str = "") -> Evaluation:
    return Evaluation(found.outcome, if_false if if_false and found.outcome == "false" else found.detail)
