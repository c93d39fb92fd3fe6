"""Which answers of a model are kept, and when a kept one may stand in for a call."""

import logging

from runner.agent.answers import Declined, Proposal, Task
from runner.agent.change_info import ChangeInfo
from runner.agent.checkout import Checkout, digest_of
from runner.agent.validate.guards import objections, only_shows
from runner.agent.validate.normalise import normalise
from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectElement
from runner.checks.check import Check, Step
from runner.checks.results import Result
from runner.engine.cache import CheckCache, Entry
from runner.engine.session import Session
from runner.plan.item import Item

log = logging.getLogger(__name__)


class Replays:
    def __init__(self, cache: CheckCache, change: ChangeInfo, session: Session, checkout: Checkout) -> None:
        self._cache, self._change, self._session, self._checkout = cache, change, session, checkout

    async def recall(self, task: Task) -> Proposal | None:
        entry = self._cache.get(self._change.number, task.item)
        project, base_url = self._session.workspace.project, self._session.settings.base_url
        if entry and (declined := entry.declined) and declined.lasts and only_shows(declined.steps, project, base_url):
            return Proposal(declined=declined)
        if not (entry and entry.check):
            return None
        is_stale = bool(entry.source) and entry.source != self._checkout.digest
        if is_stale and entry.check.unchecked:
            return None
        if entry.check.uses("command") and entry.changed_paths != await self._changed_paths():
            return None
        check = normalise(_with_controls_guessed(entry.check) if is_stale else entry.check, task)
        if found := objections(check, task, project, base_url):
            log.warning("The cached check of item %d is ignored: %s", task.number, found[0])
            return None
        return Proposal(check, claims=check.claims, writes=entry.writes)

    def keep_declined(self, item: Item, declined: Declined) -> None:
        self._cache.put(self._change.number, item, Entry(declined=declined) if declined.lasts else None)

    def was_found_fair(self, item: Item, failure: Result) -> bool:
        entry = self._cache.get(self._change.number, item)
        return entry is not None and entry.fair_failure == _held(failure)

    async def keep(self, item: Item, result: Result, *, writes: bool, is_fair: bool) -> None:
        """`is_fair` says that it failed, and that a review has just agreed."""
        number = self._change.number
        if result.planned_by == "cache" and not all(seen.ok for seen in result.observations):
            # The fault is the app's, or the next run with a model will mend it.
            entry = self._cache.get(number, item)
        elif result.check and (result.refuted or result.proved):
            entry = (await self._entry(result.check, result)).replace(writes=writes)
        else:
            entry = None
        self._cache.put(number, item, entry.replace(fair_failure=_held(result)) if entry and is_fair else entry)

    async def _entry(self, check: Check, result: Result) -> Entry:
        # A guess that came true is a guess no longer.
        held = _held(result)
        steps = tuple(
            step.replace(guessed=False) if isinstance(step, Assertion) and position < held else step
            for position, step in enumerate(check.steps)
        )
        lacks_control = result.refuted and _asks_for_control(result.observations[-1].step)
        return Entry(
            check=check.replace(steps=steps),
            changed_paths=await self._changed_paths() if check.uses("command") else "",
            source=self._checkout.digest if lacks_control or check.unchecked else "",
        )

    async def _changed_paths(self) -> str:
        return digest_of(sorted(await self._change.diff()))


def _held(result: Result) -> int:
    return sum(seen.ok for seen in result.observations)


def _asks_for_control(step: Step) -> bool:
    return isinstance(step, ExpectElement) and step.state == "visible"


def _with_controls_guessed(check: Check) -> Check:
    """Nobody has seen what the missing control is called, and a later commit may have added it under another name."""
    return check.replace(
        steps=tuple(one.replace(guessed=True) if _asks_for_control(one) else one for one in check.steps)
    )
