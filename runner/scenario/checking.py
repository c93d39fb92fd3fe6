"""Runs a scenario's `browser` and `check` fences as a test plan's items are run."""

import asyncio
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace

from runner.checks.actions import Open
from runner.checks.check import Check
from runner.checks.results import Result
from runner.engine.cache import CheckCache
from runner.engine.modelled import ModelledItems
from runner.engine.session import Session
from runner.model.subject import Subject
from runner.plan.item import Item
from runner.rules.reading import Reading
from runner.scenario.check_fence import read_check
from runner.scenario.document import Block, Scenario
from runner.scenario.wording import lines_in, read_fence

# A scenario may run as one item of a plan, whose session knows that plan's items by their indexes.
_INDEXES = itertools.count(1000)


@dataclass(frozen=True)
class _Page:
    """Where the last browser fence ended."""

    item: Item
    check: Check


class Checker:
    def __init__(self, session: Session, scenario: Scenario, cache: CheckCache) -> None:
        self._session, self._scenario, self._cache = session, scenario, cache
        self._page: _Page | None = None
        self._tokens_left = session.settings.max_model_tokens

    async def run(self, block: Block, title: str, timeout: float) -> Result:
        """Raises TimeoutError. Neither the server's start nor a model's thinking counts toward `timeout`."""
        if block.language == "check":
            check = read_check(block.code, self._scenario.path.name, block.line).replace(builds_on=None)
            return await self._perform(Item(text=title, index=next(_INDEXES)), check, timeout)
        lines = lines_in(block.code)
        reading = self._read(lines, None if block.clean else self._page)
        check = reading.check or Check()
        page = self._page if check.builds_on is not None else None
        # A model's Check starts from a clean page, so it has to know the way here.
        context = (*page.item.context, page.item.text) if page else ()
        item = Item(text="; ".join(lines), index=next(_INDEXES), context=context)
        if page and page.check.unchecked and not _opens_a_page(check):
            return item.blank_result().skipped("unproven: the page that it goes on from was not reached")
        self._page = _Page(item, check)
        if check.unchecked and not reading.final and (drafted := await self._by_model(item, reading)):
            self._page = _Page(item, drafted.check or check)
            return drafted
        result = await self._perform(item, check, timeout)
        if result.status == "skip" and check.unchecked and reading.suggestion:
            return result.replace(reason=f"{result.reason}. With no model, this would run: {reading.suggestion}")
        return result

    def _read(self, lines: list[str], page: _Page | None) -> Reading:
        """A fence goes on from the last page, with its storage, unless it is for another visitor."""
        project = self._session.site.project
        alone = read_fence(lines, project)
        own = alone.check or Check()
        if not page or own.signed_out or own.user not in ("", page.check.user):
            return alone
        reading = read_fence(lines, project, page_is_open=True)
        visitor = {"user": page.check.user, "signed_out": page.check.signed_out}
        check = (reading.check or Check()).replace(builds_on=page.item.index, prelude=page.check.actions, **visitor)
        return replace(reading, check=check)

    async def _perform(self, item: Item, check: Check, timeout: float) -> Result:
        if not check.steps:
            return item.blank_result().judged(check, ())
        if check.uses("browser"):
            self._session.warm_up()
            await self._session.site.server.url()
            self._session.pages.built_on.add(item.index)
            self._page = _Page(item, check)
        async with asyncio.timeout(timeout):
            return await self._session.run(item, check, "rules")

    async def _by_model(self, item: Item, reading: Reading) -> Result | None:
        session = self._session
        settings = replace(session.settings, max_model_tokens=self._tokens_left)
        subject = Subject(None, self._scenario.name, self._scenario.header.description, _no_diff)
        modelled = ModelledItems(session, settings, subject, self._cache)
        session.pages.built_on.add(item.index)
        try:
            await modelled.draft([(item, reading)], [item])
            result = (await modelled.finish())[item.index] if await modelled.run(item) else None
        finally:
            await modelled.close()
        if self._tokens_left is not None:
            self._tokens_left = max(1, self._tokens_left - modelled.usage.input_tokens - modelled.usage.output_tokens)
        return result


async def _no_diff() -> Mapping[str, str]:
    return {}


def _opens_a_page(check: Check) -> bool:
    return bool(check.steps) and isinstance(check.steps[0], Open)
