"""The looks that were taken at one assertion since an action, and what they show of when it held."""

from dataclasses import dataclass, field
from itertools import dropwhile, takewhile

from runner.browser.assertions import Evaluation


@dataclass(frozen=True)
class Look:
    began: float
    ended: float
    found: Evaluation
    is_settled: bool
    """The page had had its brief time to answer the action."""


@dataclass
class History:
    before: Evaluation | None = None
    """Just before the action; None if no page was open, or the assertion was not yet known."""
    looks: list[Look] = field(default_factory=list)

    @property
    def held_before(self) -> bool:
        return self.before is not None and self.before.holds

    @property
    def first_held(self) -> Look | None:
        return next((look for look in self.looks if look.found.holds), None)

    @property
    def streak(self) -> Look | None:
        """The first of the looks that have held without a break up to now."""
        return next(reversed([*takewhile(lambda look: look.found.holds, reversed(self.looks))]), None)

    @property
    def misses(self) -> list[Look]:
        """Those that found the opposite, or something like it, rather than nothing to look at."""
        return [look for look in self.looks if look.found.outcome in ("false", "unproven") and not look.found.lost]

    def in_time(self, held_at: float, began: float, seconds: float) -> Evaluation:
        """It came to hold between the last look that missed it and `held_at`. A limit between the two is a doubt."""
        if held_at <= began + seconds:
            return Evaluation("ok")
        took = f"it took {held_at - began:.1f} s"
        if self._last_miss_before(held_at, began) > began + seconds:
            return Evaluation("false", f"{took}, not {seconds:g} s at most")
        return Evaluation("unproven", f"{took} at most, which may or may not be within {seconds:g} s")

    def lasted(self, start: Look, began: float, seconds: float) -> Evaluation:
        later = dropwhile(lambda look: look is not start, self.looks)
        if not (end := next((look for look in later if not look.found.holds), None)):
            return Evaluation("ok")
        surely = max(look.began for look in self.looks if look.began < end.began) - start.ended
        if surely >= seconds:
            return Evaluation("ok")
        at_most = end.ended - self._last_miss_before(start.ended, began)
        if at_most < seconds and end.found.outcome == "false":
            return Evaluation("false", f"it held for {at_most:.1f} s at most, not for {seconds:g} s")
        return Evaluation("unproven", f"it held for about {at_most:.1f} s, which may or may not be {seconds:g} s")

    def _last_miss_before(self, moment: float, began: float) -> float:
        return max((look.began for look in self.looks if look.ended <= moment and not look.found.holds), default=began)
