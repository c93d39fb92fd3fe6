"""How the rules read a plan: each item with its headings, its parent, its sub-bullets and its code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from runner.checks.check import Check, Classification, Step
from runner.checks.results import Result
from runner.checks.verdict import Skip
from runner.config import Config
from runner.plan.item import Item
from runner.project.detect.facts import Project, load_project
from runner.rules import cues, pages
from runner.rules.assembly import Assembly, assemble
from runner.rules.parse_state import ParseState, Topic
from runner.rules.parser import MAX_TOKENS, parse
from runner.rules.suggestions import suggest
from runner.rules.surroundings import parse_item
from runner.rules.tokens import Token, tidy, tokenise


@dataclass(frozen=True)
class ParsedItem:
    classification: Classification
    check: Check | None = None
    """What the rules can do, even if that is a part of the item, or a step with no claim."""
    skip: Skip | None = None
    """What to say if nothing runs."""
    final: bool = False
    """No model should be asked."""
    find_suggestion: Callable[[], str] = field(default=str, compare=False)
    """It reads the item several times more, and a run with a model has no use for it."""

    @cached_property
    def suggestion(self) -> str:
        """A wording that the rules could finish."""
        return self.find_suggestion()

    @property
    def complete(self) -> bool:
        return self.check is not None and bool(self.check.claims) and not self.check.unchecked

    @property
    def advice(self) -> str:
        """What would get the item decided, in a run that has no model."""
        if self.complete or self.final:
            return ""
        if self.suggestion:
            return f"This wording would run: {self.suggestion}"
        return "Set `model-api-key` to have a model check it."

    def advise(self, result: Result) -> Result:
        """The result of the rules alone, with the advice if it is unproven."""
        if result.skip_kind != "unproven" or not self.advice:
            return result
        return result.replace(reason=f"{result.reason.rstrip('.')}. {self.advice}")


def read_plan(items: Sequence[Item], project: Project, base_url: str | None = None) -> list[ParsedItem]:
    readings: dict[int, ParsedItem] = {}
    above: dict[tuple[tuple[str, ...], tuple[str, ...]], Item] = {}
    parents = {item.parent.index for item in items if item.parent}
    ordered = []
    for item in items:
        place = (item.context, item.labels)
        earlier, lost = _page_before(item, above.get(place), readings)
        reading = _read(item, project, base_url, earlier, lost)
        if item.index in parents and reading.classification == "ambiguous":
            reading = ParsedItem("cli", skip=Skip("it only heads the items under it"), final=True)
        elif not (reading.complete or reading.final):
            reading = replace(reading, find_suggestion=partial(_suggestion, item, reading, project, earlier))
        ordered.append(reading)
        readings[item.index], above[place] = reading, item
    return ordered


def _suggestion(item: Item, reading: ParsedItem, project: Project, earlier: pages.Earlier | None) -> str:
    def is_complete(text: str) -> bool:
        return _read(replace(item, text=text), project, None, earlier, lost=True).complete

    return suggest(item.text, reading.classification, is_complete)


def _page_before(
    item: Item, sibling: Item | None, readings: dict[int, ParsedItem]
) -> tuple[pages.Earlier | None, bool]:
    """The item whose page this one may go on from; and whether a step that leads here could not be read."""
    for other in filter(None, (sibling, item.parent)):
        reading = readings.get(other.index)
        check = reading.check if reading else None
        if check and check.uses("browser") and not check.unchecked:
            follows_a_step = check.builds_on not in (None, item.parent.index if item.parent else None)
            if other is item.parent or not check.claims:
                return pages.Earlier(other.index, check), False
            if follows_a_step:
                parent, _ = _page_before(item, None, readings)
                return pages.Earlier(other.index, check, only_if_needed=True, otherwise=parent), False
        elif cues.is_a_step(_tokens(other.text)):
            return None, True
    return None, False


def _tokens(text: str) -> list[Token]:
    return tokenise(tidy(text))[:MAX_TOKENS]


def _read(item: Item, project: Project, base_url: str | None, earlier: pages.Earlier | None, lost: bool) -> ParsedItem:
    tokens = _tokens(item.text)
    state = parse_item(item, project, earlier.check if earlier else None)
    made = assemble(state, base_url)
    if reason := _left_to_a_person(item, tokens, state, project.config):
        return ParsedItem("manual", skip=reason, final=True)
    if made.refused:
        classification: Classification = "browser" if state.last.kind == "page" else "cli"
        return ParsedItem(classification, skip=Skip(made.obstacle), final=True)
    if made.check and made.check.uses("browser"):
        homeless = not earlier and not pages.opens_a_page(made.check)
        if homeless and (lost or item.context or not pages.can_start_at_the_root(made.check, item.text)):
            return _unfinished(Assembly(obstacle="the item does not say which page it is about"), "browser")
        made.check = pages.placed(made.check, earlier, project.config)
    if made.check and not made.check.unchecked:
        return _finished(made.check)
    if not made.check and not made.obstacle and not (item.details or item.blocks) and cues.is_vague(tokens):
        reason = Skip("it names nothing to do or to look at", "ambiguous")
        return ParsedItem("ambiguous", skip=reason, final=True)
    return _unfinished(made, _classification(tokens, state, made))


def _left_to_a_person(item: Item, tokens: Sequence[Token], state: ParseState, config: Config) -> Skip | None:
    texts = [_tokens(text) for text in (*item.labels, *item.context)]
    if any(topic.kind in ("unread", "label") or topic.missing for topic in state.topics) or any(
        not each.is_heading for each in state.qualifiers
    ):
        texts.append(list(tokens))
    attempt = config.manual == "attempt"
    return next(filter(None, (cues.for_a_person(text, attempt=attempt) for text in texts)), None)


def _classification(tokens: Sequence[Token], state: ParseState, made: Assembly) -> Classification:
    if made.check:
        return made.check.classification
    for topic in state.topics:
        if topic.kind == "page" and topic.steps:
            return "browser"
    guess = cues.guess_classification(tokens)
    return "cli" if guess == "browser" and state.topics and state.topics[0].kind == "command" else guess


def _finished(check: Check) -> ParsedItem:
    skip = None if check.claims else Skip("the item is an action with no expectation")
    return ParsedItem(check.classification, check, skip)


def _unfinished(made: Assembly, classification: Classification) -> ParsedItem:
    unread = " and ".join(f"“{words}”" for words in made.unread if words)
    why = made.obstacle or f"no rule covers {unread or 'this wording'}"
    return ParsedItem(classification, made.check if made.check and made.check.claims else None, Skip(why))


def read_browser_lines(lines: Sequence[str], project: Project) -> list[ParsedItem]:
    """Lines that are performed in turn on one page."""
    readings: list[ParsedItem] = []
    before: Check | None = None
    for line in lines:
        made = assemble(parse(line, ParseState(project).continuing(before)), None)
        check = made.check
        if not check or check.unchecked or any(step.medium not in ("browser", "command") for step in check.steps):
            readings.append(_unfinished(Assembly(unread=made.unread, obstacle=made.obstacle), "browser"))
            continue
        if check.commands:
            readings.append(_unfinished(Assembly(obstacle="a command belongs in a shell block"), "browser"))
            continue
        if check.uses("browser"):
            check = check.replace(literal=True) if before else pages.placed(check, None, project.config)
            before = check
        readings.append(_finished(check))
    return readings


def _no_project() -> Project:
    return load_project(Path(), (), Config(), "")


def read_login_step(line: str) -> Sequence[Step] | None:
    state = parse(line, ParseState(_no_project()).add(Topic("page")))
    if [topic.kind for topic in state.topics] != ["page"]:
        return None
    return [entry.step for entry in state.last.steps] or None
