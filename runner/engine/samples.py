"""The control of a claim: what was true before the actions, so that a change is seen to happen."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from runner.checks.actions import Action
from runner.checks.assertion import Assertion
from runner.checks.assertions import Relative
from runner.checks.check import Check, Step
from runner.checks.observation import Before
from runner.checks.outcome import Outcome
from runner.checks.reading import Reading
from runner.checks.values import Read


@dataclass(frozen=True)
class Sample:
    found: Outcome | Reading
    """How the assertion came out; or, for one that is relative to an earlier value, that value."""
    page: str
    before_cause: bool


class Samples:
    def __init__(self) -> None:
        self._run: dict[str, list[Sample]] = {}
        """Those of the present run of actions."""
        self._before_cause: dict[str, list[Sample]] = {}
        """Those of the last run that had a cause, while the runs since have only loaded pages."""
        self._was_true: set[str] = set()
        """What was true before some action."""
        self._asserted: set[str] = set()
        self._reloaded = False
        """A page was loaded since the last cause."""

    def due(self, later: Sequence[Step], check: Check) -> list[Assertion]:
        """What to sample before an action. A thing that is to be kept may be seen at any time before its turn."""
        later = [step for step in later if not isinstance(step, Read)]
        after_actions = list(dropwhile(lambda step: not _is_assertion(step), later))
        following, after_loads = list(takewhile(_is_assertion, after_actions)), _up_to_next_cause(after_actions)
        return [
            step
            for step in later
            if isinstance(step, Assertion)
            if (step in following and is_relative(step))
            or (step in after_loads and step.lasting and check.kind_of(step) == "change" and not is_relative(step))
            or (step.lasting and check.kind_of(step) == "kept" and _key(step) not in self._was_true)
        ]

    def begin(self, action: Action, *, follows_assertion: bool) -> None:
        if follows_assertion:
            if any(sample.before_cause for samples in self._run.values() for sample in samples):
                self._before_cause = self._run
            self._run = {}
            self._was_true |= self._asserted
        if not action.arranges:
            self._before_cause = {}
        self._reloaded = action.navigates or (self._reloaded and action.arranges)

    def add(self, step: Assertion, found: Outcome | Reading, url: str, before: Action) -> None:
        self._run.setdefault(_key(step), []).append(Sample(found, _page(url), not before.arranges))
        if found == "ok":
            self._was_true.add(_key(step))

    def held(self, step: Assertion) -> None:
        """The Check has asserted it, which is as good as a sample for the actions to come."""
        self._asserted.add(_key(step))

    def before(self, step: Assertion, kind: str, url: str) -> Before:
        if kind == "kept" and _key(step) in self._was_true:
            return "true"
        samples = self._comparable(step, url)
        if not samples:
            return "unknown"
        # Behind a dialog it is in doubt, and the look before the dialog opened tells better.
        definite = [sample.found for sample in samples if sample.found != "unproven"]
        if not definite or definite[-1] != "ok":
            return "false"
        # What was typed before "Save" is on the page already. That it survives a load is the change.
        # In "save, assert, reload, assert", the last assertion is held against what it found before "save".
        earlier = self._before_cause.get(_key(step), [])
        earlier = [sample for sample in earlier if sample.page == _page(url)] or _telling(earlier, url)
        definite += [sample.found for sample in earlier if sample.found != "unproven"]
        return "became true" if self._reloaded and any(found != "ok" for found in definite) else "true"

    def value_before(self, step: Assertion, url: str, *, same_page: bool) -> Reading | None:
        samples = [sample for sample in self._comparable(step, url) if not same_page or sample.page == _page(url)]
        return next((sample.found for sample in reversed(samples) if isinstance(sample.found, Reading)), None)

    def _comparable(self, step: Assertion, url: str) -> list[Sample]:
        return _telling(self._run.get(_key(step), []), url)


def _telling(samples: list[Sample], url: str) -> list[Sample]:
    """Going to a page is the cause only if nothing else is. And what some page along the way lacked says little."""
    samples = [sample for sample in samples if sample.before_cause] or samples
    here = [sample for sample in samples if sample.page == _page(url)]
    return here or [sample for sample in samples if sample.page == samples[-1].page]


def _up_to_next_cause(steps: Sequence[Step]) -> list[Step]:
    return list(takewhile(lambda step: not isinstance(step, Action) or step.arranges, steps))


def is_relative(step: Assertion | Step) -> bool:
    return isinstance(step, Relative) and step.earlier is not None


def _key(step: Assertion) -> str:
    return repr(step.replace(claim=None, guessed=False))


def _is_assertion(step: Step) -> bool:
    return isinstance(step, Assertion)


def _page(url: str) -> str:
    return url.partition("#")[0].partition("?")[0]
