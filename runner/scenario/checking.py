"""Runs a scenario's `browser` and `check` fences as a test plan's items are run."""

import asyncio
import itertools
from dataclasses import dataclass, replace

from runner.agent.answers import Task
from runner.agent.change_info import ChangeInfo
from runner.checks.actions import Open
from runner.checks.check import Check
from runner.checks.results import Result
from runner.checks.verdict import Skip
from runner.engine.cache import CheckCache
from runner.engine.resolve import Resolver
from runner.engine.session import Session
from runner.plan.item import Item
from runner.rules.reading import ParsedItem
from runner.scenario.check_fence import read_check
from runner.scenario.document import Block, Scenario
from runner.scenario.wording import by_visitor, lines_in, read_fence

# A scenario may run as one item of a plan, whose session knows that plan's items by their indexes.
_INDEXES = itertools.count(1000)


@dataclass(frozen=True)
class _Page:
    """Where the last fence ended."""

    item: Item
    check: Check
    went_through: bool = False


class Checker:
    def __init__(self, session: Session, scenario: Scenario, cache: CheckCache) -> None:
        self._session, self._scenario = session, scenario
        self._page: _Page | None = None
        change = ChangeInfo(None, scenario.name, scenario.header.description)
        self._resolver = Resolver(session, change, cache, isolate=False)
        self._keeps_pages = any(block.language == "browser" and not block.clean for block in scenario.blocks)

    def parts(self, block: Block) -> list[Block]:
        """A Check has one visitor, so a `browser` fence that changes visitors runs as one fence for each."""
        parts = by_visitor(lines_in(block.code), self._session.site.project) if block.language == "browser" else []
        return [replace(block, code="\n".join(lines)) for lines in parts] if parts[1:] else [block]

    async def run(self, block: Block, title: str, timeout: float) -> Result:
        """Raises TimeoutError. Neither the server's start nor a model's thinking counts toward `timeout`."""
        if block.language == "check":
            check = read_check(block.code, self._scenario.path.name, block.line).replace(builds_on=None)
            item, reading = Item(text=title), ParsedItem(check.classification, check, final=True)
        else:
            item, reading = self._read(lines_in(block.code), None if block.clean else self._page)
        item, check = replace(item, index=next(_INDEXES)), reading.check or Check()
        if self._page and check.builds_on is not None and self._page.check.unchecked:
            return item.blank_result().skipped(Skip("the page that it goes on from was not reached"))
        is_on_a_page = reading.classification == "browser"
        if is_on_a_page and self._keeps_pages:
            self._session.pages.built_on.add(item.index)
            self._page = _Page(item, check)
        by_model = await self._by_model(item, reading) if check.unchecked and not reading.final else None
        result = by_model or await self._by_rules(item, reading, timeout)
        if is_on_a_page and self._keeps_pages:
            went_through = bool(result.observations) and all(seen.ok for seen in result.observations)
            performed = result.check or check
            self._page = _Page(item, performed, went_through and not performed.unchecked)
        return result

    def _read(self, lines: list[str], page: _Page | None) -> tuple[Item, ParsedItem]:
        """A fence goes on from the last page, with its storage, unless it is for another visitor or that page broke."""
        project, item = self._session.site.project, Item(text="; ".join(lines))
        alone = read_fence(lines, project)
        own = alone.check or Check()
        if not page or own.signed_out or own.user not in ("", page.check.user):
            return item, alone
        reading = read_fence(lines, project, page_is_open=True)
        check = reading.check or Check()
        if not page.went_through and check.steps and isinstance(check.steps[0], Open):
            return item, alone
        visitor = {"user": page.check.user, "signed_out": page.check.signed_out}
        check = check.replace(builds_on=page.item.index, prelude=page.check.actions, **visitor)
        # A model's Check starts from a clean page, so it has to be told the way here.
        return replace(item, context=(*page.item.context, page.item.text)), replace(reading, check=check)

    async def _by_rules(self, item: Item, reading: ParsedItem, timeout: float) -> Result:
        check = reading.check or Check()
        if check.uses("browser"):
            self._session.warm_up()
            await self._session.site.app.url()
        if check.steps:
            async with asyncio.timeout(timeout):
                result = await self._session.run(item, check, "rules")
        else:
            result = item.blank_result().judged(check, ())
        return reading.advise(result) if check.unchecked else result

    async def _by_model(self, item: Item, reading: ParsedItem) -> Result | None:
        """None if there is neither a model nor a cached Check."""
        return (await self._resolver.resolve([Task(item, reading)])).get(item.index)
