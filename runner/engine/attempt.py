"""One item on its way through the model path: its latest Check, how that ran, and what is still wrong."""

from dataclasses import dataclass, field

from runner.agent.answers import Proposal, Setback, Task
from runner.agent.validate.steps import is_use, targets_of
from runner.agent.validate.wording import said_by
from runner.checks.actions import Action, Run
from runner.checks.assertion import Assertion
from runner.checks.check import FRESH, Check, Step
from runner.checks.matching import has_phrase
from runner.checks.observation import Observation
from runner.checks.results import PlannedBy, Result
from runner.checks.values import Read
from runner.checks.verdict import Skip


@dataclass(eq=False)
class Attempt:
    task: Task
    proposal: Proposal
    planned_by: PlannedBy
    result: Result | None = None
    """Of the last Check that ran."""
    has_run: bool = False
    """Whether that was the proposal's."""
    setback: Setback | None = None
    ending: str = ""
    """Why no other Check will come."""
    vetoes: list[str] = field(default_factory=list)
    """The kinds of setback that reviews have dealt it."""
    refuted: list[Step] = field(default_factory=list)
    """The assertions of its claims that have been false."""
    is_fair: bool = False
    """Its result is a failure, and a review agrees."""

    @property
    def disturbance(self) -> int:
        """How likely its Check is to change what another would find."""
        check = self.proposal.check or Check()
        signs = [self.proposal.writes, FRESH in check.model_dump_json(), any(map(is_use, check.steps))]
        return max((len(signs) - at for at, sign in enumerate(signs) if sign), default=0)

    @property
    def setting(self) -> Check:
        """Who explores it, until the model says otherwise."""
        ruled = self.task.reading.check or Check()
        return self.setback.check if self.setback else Check(user=ruled.user, signed_out=ruled.signed_out)

    @property
    def is_open(self) -> bool:
        """It needs a Check, or a better one, and one may still come."""
        return bool(self.setback or not self.result) and not (self.proposal.declined or self.ending)

    @property
    def way_back(self) -> Check | None:
        """The steps that lead to the page on which its Check stuck."""
        if not (self.setback and self.setback.kind == "stuck"):
            return None
        *done, stuck = (seen.step for seen in self.setback.observations)
        way = self.setback.check.replace(steps=tuple(step for step in done if isinstance(step, Action | Read)))
        return way if stuck.medium == "browser" and way.uses("browser") else None

    def ran(self, check: Check, result: Result) -> None:
        self.result, self.setback, self.has_run, self.is_fair = result, None, True, False
        last = result.observations[-1]
        if last.outcome == "false" and isinstance(last.step, Assertion) and last.step.claim is not None:
            self.refuted += [last.step] if last.step in check.steps else []
        if _lost_its_way(last, result):
            self.setback = Setback("stuck", last.detail, check, result.observations)
        elif result.status == "skip" and last.ok and (self.planned_by == "cache" or not check.unchecked):
            self.setback = Setback("weak", result.reason, check, result.observations)

    def reviewed(self, gap: str | None, doubt: str | None, *, again: bool = True) -> None:
        """An item is written again once for each kind of veto. More tries would only be a search for a lax review."""
        assert self.result and self.result.check
        result, check = self.result, self.result.check
        if gap:  # A repair runs the Check again, and must not turn it into a tick either.
            self.result = result.replace(check=check.replace(unchecked=(*check.unchecked, gap)))
        if gap and result.proved:
            self.result = self.result.skipped(Skip(f"its assertions held, but {gap}"))
            setback = Setback("weak", gap, check, result.observations)
        elif doubt and result.status == "fail":
            why = f"its check failed, but a review doubts that the app is at fault: {doubt}"
            self.result = self.result.skipped(Skip(f"{why}\n{result.reason}"))
            setback = Setback("unfair", f"{doubt}\nThe failure: {result.reason}", check, result.observations)
        else:
            return
        self.setback = setback if again and setback.kind not in self.vetoes else None
        self.vetoes.append(setback.kind)

    def last_result(self) -> Result:
        """Where a Check has run."""
        assert self.result
        if not self.setback:
            return self.result
        if self.result.planned_by == "cache" and self.proposal.check and self._lost_what_the_item_names():
            return self.result.judged(self.setback.check.replace(literal=True), self.result.observations)
        why = self.proposal.declined.skip.why if self.proposal.declined else self.ending
        if self.result.status == "skip" and why:
            return self.result.replace(reason=f"{self.result.reason.rstrip('.')}; {why}")
        return self.result

    def _lost_what_the_item_names(self) -> bool:
        """A control that an earlier run used, and that the item calls by its name, is nowhere on the page."""
        assert self.result
        last = self.result.observations[-1]
        name = next((target.name for target in targets_of(last.step)), "")
        named = bool(name) and has_phrase(said_by(self.task.item), name, ignore_case=True)
        return last.outcome == "missing" and named and not has_phrase(last.output, name, ignore_case=True)


def _lost_its_way(last: Observation, result: Result) -> bool:
    if last.outcome == "environment":  # The model may have named a tool that the project does not use.
        return result.planned_by == "model" and isinstance(last.step, Run) and last.missing_tool
    if result.status != "skip":
        return False
    is_soft = isinstance(last.step, Assertion) and (last.step.claim is None or last.step.guessed)
    return last.outcome in ("missing", "stuck", "unproven") or (last.outcome == "false" and is_soft)
