"""One look at the page for each kind of assertion, without waiting."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, unquote_plus

from runner.browser import page_text
from runner.browser.addresses import route_of
from runner.browser.events import Moment, happenings
from runner.browser.locators import Elements, Matches, Purpose, purpose_of
from runner.browser.page_reader import PageReader
from runner.checks import assertions as expect
from runner.checks.assertion import Assertion
from runner.checks.assertions import Comparison
from runner.checks.matching import tidy
from runner.checks.outcome import Outcome, StepFailed
from runner.checks.target import Target
from runner.checks.values import Expect

# A state: the fact that decides it, the value that the fact must have, and what to say otherwise.
_STATES = {
    "enabled": ("disabled", False, "disabled"),
    "disabled": ("disabled", True, "enabled"),
    "checked": ("checked", True, "not checked"),
    "unchecked": ("checked", False, "checked"),
    "focused": ("focused", True, "not focused"),
    "invalid": ("invalid", True, "not marked invalid"),
    "in the viewport": ("viewport", True, "outside the viewport"),
}


@dataclass(frozen=True)
class Evaluation:
    outcome: Outcome
    detail: str = ""
    lost: tuple[Target, Purpose, Matches] | None = None
    """The element that was not found. Saying why costs a call, which only the last look deserves."""
    note: str = ""

    @property
    def holds(self) -> bool:
        return self.outcome == "ok"


def _sight(holds: bool, otherwise: str) -> Evaluation:
    return Evaluation("ok") if holds else Evaluation("false", otherwise)


class Eyes:
    def __init__(self, elements: Elements) -> None:
        self.elements = elements
        self.window = elements.window
        self.since = Moment()
        """When the last action began."""
        self.mind_case = False
        self.earlier: str | None = None
        """What the shift that is being evaluated read before the action."""

    @property
    def reader(self) -> PageReader:
        return PageReader(self.elements, self.since.clock)

    async def look(self, step: Assertion) -> Evaluation:
        match step:
            case Expect():
                found = await step.judge(self.reader)
                is_lost = found.outcome == "missing" and not step.is_absence
                return Evaluation("false" if is_lost else found.outcome, found.detail)
            case expect.ExpectText():
                return await self._text(step)
            case expect.ExpectElement(state="visible" | "hidden"):
                return await self._presence(step)
            case expect.ExpectElement():
                return await self._state(step)
            case expect.ExpectProperty():
                return await self._property(step)
            case expect.ExpectShift():
                return await self._shift(step)
            case expect.ExpectCount():
                return await self._count(step)
            case expect.ExpectOrder():
                return await self._order(step)
            case expect.ExpectPage():
                return await self._page(step)
            case expect.ExpectFits():
                return await self._fits(step)
            case expect.ExpectEvent():
                return await self._event(step)
            case expect.ExpectLoaded():
                return Evaluation("ok")  # It is judged by its witness.
        return Evaluation("unproven", f"a page cannot tell whether {step}")

    async def explain(self, step: Assertion, sight: Evaluation) -> str:
        if sight.lost:
            return await self.elements.why_missing(*sight.lost)
        if isinstance(step, expect.ExpectText) and step.shown and not step.within and sight.outcome == "false":
            if page_text.shows([tidy(await self.window.call("sourceText"))], step.text):
                return f"{sight.detail}: the text is in the page, but cannot be seen"
            if page_text.mentions(self.window.typed, step.text):
                return f"{sight.detail}, other than where the item typed it"
            text = self.window.redact((await self.window.call("pageText", []))[0])
            if line := page_text.closest(text, step.text):
                return f"{sight.detail}; the closest is {self.window.quote(line)}"
        return sight.detail

    async def _text(self, step: expect.ExpectText) -> Evaluation:
        if not tidy(step.text).strip():
            raise StepFailed("unproven", "the expected text is empty")
        find = page_text.shows if step.shown else page_text.mentions

        def holds(texts: Sequence[str]) -> bool:
            return find(texts, step.text, mind_case=self.mind_case) == step.shown

        wrong = f'{"does not show" if step.shown else "shows"} "{step.text}"'
        if step.within:
            found = await self.elements.read(step.within, "scope", "text", typed=self.window.typed)
            if not found.facts and not step.shown:
                return Evaluation("missing", lost=(step.within, "scope", found))
            return self._each(
                step.within, found, holds, lambda texts: f"{wrong}; it reads {self.window.quote(texts[0], 120)}"
            )
        texts = []
        for frame in await self.window.frames():
            texts += await self.window.call("pageText", self.window.typed, frame=frame)
        return _sight(holds(texts), f"{self.window.where} {wrong}")

    async def _presence(self, step: expect.ExpectElement) -> Evaluation:
        found = await self.elements.read(step.target)
        matched = self.elements.listed(found.sketches[:1])
        if step.state == "visible":
            note = f"{step.target} was taken to be the {matched}" if found.loose else ""
            return Evaluation("ok", note=note) if found.facts else Evaluation("false", lost=(step.target, "", found))
        if found.unscoped:
            return Evaluation("missing", lost=(step.target, "", found))
        if found.loose:
            return Evaluation("stuck", f"{step.target} may or may not mean the {matched}, which is shown")
        return _sight(not found.facts, f"{step.target} is shown on {self.window.where}")

    async def _state(self, step: expect.ExpectElement) -> Evaluation:
        fact, wanted, otherwise = _STATES[step.state]
        found = await self.elements.read(step.target, purpose_of(step), fact)
        if None in found.facts:
            return Evaluation("stuck", f"{step.target} is not something that is checked or unchecked")
        return self._each(step.target, found, lambda value: value == wanted, lambda _: f"is {otherwise}")

    async def _property(self, step: expect.ExpectProperty) -> Evaluation:
        expected = step.text.equals or step.text.contains
        found = await self.elements.read(
            step.target, purpose_of(step), step.of, name=step.name, expected=expected, typed=[]
        )
        if None in found.facts:
            raise StepFailed("unproven", f"`{step.name}` is not a CSS property")
        what = f"{step.name} {step.of}".strip()

        def holds(versions: list[str]) -> bool:
            return page_text.fits(versions, step.text) if versions else step.text == Comparison(lacks=step.text.lacks)

        def otherwise(versions: list[str]) -> str:
            has = f"has the {what} {self.window.quote(versions[0], 120)}" if versions else f"has no {what}"
            return f"{has}; expected one that {step.text}"

        return self._each(step.target, found, holds, otherwise)

    async def values(self, step: expect.ExpectShift) -> Matches:
        return await self.elements.read(step.target, purpose_of(step), step.of, name=step.name, expected=None, typed=[])

    async def _shift(self, step: expect.ExpectShift) -> Evaluation:
        if self.earlier is None:
            return Evaluation("unproven", f"{step.target} was not read before an action")
        if not (found := await self.values(step)).facts:
            return Evaluation("false", lost=(step.target, "", found))
        now, quote = page_text.joined(found.facts), self.window.quote
        if (holds := page_text.has_shifted(self.earlier, now, step.how)) is None:
            return Evaluation("unproven", f"{step.target} read {quote(self.earlier)}, which holds no number")
        return _sight(holds, f"{step.target} went from {quote(self.earlier)} to {quote(now)}; expected that {step}")

    def _each(
        self, target: Target, found: Matches, holds: Callable[[Any], bool], otherwise: Callable[[Any], str]
    ) -> Evaluation:
        """Several matches need no choosing between while they all give the same answer."""
        if not found.facts:
            return Evaluation("false", lost=(target, "", found))
        answers = {holds(fact) for fact in found.facts}
        if len(answers) > 1:
            return Evaluation("stuck", self.elements.several(target, found).detail)
        return _sight(answers.pop(), f"{target} {otherwise(found.facts[0])}")

    async def _count(self, step: expect.ExpectCount) -> Evaluation:
        if step.how in ("more", "fewer"):
            raise StepFailed("unproven", f"there is no earlier count of {step.target} to compare with")
        if step.how == "at least" and step.count <= 0:
            raise StepFailed("unproven", "any count is at least 0")
        found = await self.elements.read(step.target)
        count = len(found.facts)
        holds = {"exactly": count == step.count, "at least": count >= step.count, "at most": count <= step.count}
        if found.unscoped:
            return Evaluation("missing" if holds[step.how] else "false", lost=(step.target, "", found))
        return _sight(holds[step.how], f"there are {count} of {step.target}, not {step.how} {step.count}")

    async def _order(self, step: expect.ExpectOrder) -> Evaluation:
        found = await self.elements.read(step.target, "", "text", typed=[])
        if not found.facts:
            return Evaluation("false", lost=(step.target, "", found))
        texts = [versions[0] for versions in found.facts]
        in_order = page_text.is_sorted(texts, step.sorted == "descending") if step.sorted else True
        if in_order is None or not (step.sorted or step.texts):
            return Evaluation("unproven", f"{step.target} matches too few different things to be in any order")
        rest = iter(found.facts)
        in_order &= all(any(page_text.shows(versions, text) for versions in rest) for text in step.texts)
        return _sight(in_order, f"the order is {', '.join(self.window.quote(text, 40) for text in texts[:10])}")

    async def _page(self, step: expect.ExpectPage) -> Evaluation:
        wanted, what = step.text, f"{step.of} {step.key}".strip()
        if step.of == "url":
            wanted = wanted.map_text(self.window.addresses.site.app.rewrite)
            versions = self._urls(wanted)
        elif step.of == "cookie":
            cookies = await self.window.context.cookies()
            everything = "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in cookies)
            named = [unquote(cookie["value"]) for cookie in cookies if cookie["name"] == step.key]
            versions = named if step.key else [everything]
        else:
            value = await self.window.call("stored", step.of, step.key)
            versions = [] if value is None else [value]
        if not versions:
            return _sight(not wanted.matches and page_text.fits([""], wanted), f"the {what} is not set")
        # What a signed-in page stores may be its session.
        private = self.window.holds_secrets and step.of not in ("url", "title")
        actual = "something else" if private else self.window.quote(versions[0], 200)
        return _sight(page_text.fits(versions, wanted), f"the {what} is {actual}; expected one that {step.text}")

    def _urls(self, wanted: Comparison) -> list[str]:
        """The ways in which a person may write the current URL."""
        short, url = self.window.where, self.window.url
        versions = [short, unquote_plus(short), re.sub(r"^/(#!?)?(?=/)|#/?$", "", short)]
        if "://" in f"{wanted.equals}{wanted.contains}":
            versions.append(url)
        # "Leads to /login" is true of /login?next=/cart; "resets the URL to /list" is not true of /list?page=2.
        if route_of(url) != route_of(self.since.url) and wanted.equals:
            versions += [version.partition("?")[0] for version in versions]
        slashed = [re.sub(r"(?<=[^/])/?(?=\?|$)", end, version, count=1) for version in versions for end in ("", "/")]
        return versions + (slashed if wanted.equals else [])

    async def _fits(self, step: expect.ExpectFits) -> Evaluation:
        if step.target:
            found = await self.elements.read(step.target, "", "overflows")
            if not found.facts:
                return Evaluation("false", lost=(step.target, "", found))
            return _sight(not any(found.facts), f"{step.target} overflows")
        content, viewport = await self.window.call("widths")
        return _sight(content <= viewport + 1, f"{self.window.where} is {content} px wide in a {viewport} px viewport")

    async def _event(self, step: expect.ExpectEvent) -> Evaluation:
        seen = await happenings(self.window, step, self.since)
        matching = [one for one in seen if one.matches(step)]
        if not step.happened:
            return _sight(
                not matching, f"there was a {step.event}: {self.window.quote(str(matching[:1] and matching[0]))}"
            )
        others = ", ".join(
            self.window.quote(str(one))
            + (f" with {self.window.quote(one.content, 200)}" if step.content and one.content != one.name else "")
            for one in seen[-5:]
        )
        expected = str(step).removeprefix("there is a ")
        return _sight(bool(matching), f"there was no {expected}" + (f", only {others}" if others else ""))
