"""What code puts right in a drafted Check without asking: kinds that dodge a sample, and words left out."""

from collections.abc import Sequence

from runner.agent.answers import Task
from runner.agent.validate import wording
from runner.agent.validate.steps import first_use, injects_fault, is_use, proofs_of
from runner.checks import actions as act
from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectExit
from runner.checks.check import Check, Step
from runner.checks.values import Read


def normalise(check: Check, task: Task) -> Check:
    ruled = task.reading.check or Check()
    changes = _changes(check, wording.said_by(task.item))
    users = [check.user, *(actor.user for actor in check.actors.values())]
    check = check.replace(
        claims=tuple(claim.replace(kind="change") if n in changes else claim for n, claim in enumerate(check.claims)),
        steps=_with_probes_watched(check.steps),
        unchecked=tuple(dict.fromkeys([*check.unchecked, *wording.uncovered(check.claims, task.item)])),
        user=check.user if check.signed_out or any(task.user.lower() in user.lower() for user in users) else task.user,
        signed_out=ruled.signed_out or check.signed_out,
        on_base=ruled.on_base or check.on_base,
    )
    for index, claim in enumerate(check.claims):
        check = _with_witness(check, index) if claim.kind == "change" else check
    return check


def _with_probes_watched(steps: Sequence[Step]) -> tuple[Step, ...]:
    """A probe that crashes is more often the model's mistake than the project's, so its status is a precondition."""
    watched: list[Step] = []
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        watched.append(step)
        if isinstance(step, act.Probe) and not isinstance(following, ExpectExit):
            watched.append(ExpectExit(outcome=0))
    return tuple(watched)


def _changes(check: Check, said: str) -> set[int]:
    """The claims that must be seen to become true, whatever kind the model gave them."""
    caused = [n for n in range(len(check.claims)) if any(at > first_use(check) for at in proofs_of(check, n))]
    found = {n for n in caused if wording.changes(check.claims[n].text)}
    happens = any(step.medium in ("browser", "app") and not step.lasting for step in proofs_of(check).values())
    if found or happens or any(claim.kind == "change" for claim in check.claims):
        return found
    # A default value also "survives a reload", so something must have been changed first.
    is_stored = wording.needs_fresh_load(said) and not (wording.denies(said) or any(map(injects_fault, check.steps)))
    return set(caused[-1:]) if is_stored or (wording.interacts(said) and not wording.stays(said)) else set()


def _with_witness(check: Check, claim: int) -> Check:
    """In "save, assert, reload, assert" only the first assertion can see the change, so it has to serve this claim.

    A precondition joins the claim. Where it is another claim's proof of a change, it is made for both.
    """
    causes = {_cause_of(check, at) for at in proofs_of(check, claim)}
    groups = [_assertions_after(check, cause) for cause in causes if cause is not None]
    if not groups or any(at in proofs_of(check, claim) for group in groups for at in group):
        return check
    group = min(groups, key=lambda group: group.start)
    steps, proofs = list(check.steps), proofs_of(check)
    if preconditions := [at for at in group if at not in proofs and not isinstance(steps[at], Read)]:
        for at in preconditions:
            steps[at] = steps[at].replace(claim=claim)
    else:
        changes = [steps[at] for at in group if at in proofs and check.kind_of(proofs[at]) == "change"]
        steps[group.stop : group.stop] = [step.replace(claim=claim) for step in changes]
    return check.replace(steps=tuple(steps))


def _cause_of(check: Check, position: int) -> int | None:
    return next((at for at in reversed(range(position)) if is_use(check.steps[at])), None)


def _assertions_after(check: Check, position: int) -> range:
    later = range(position, len(check.steps))
    start = next(at for at in later if isinstance(check.steps[at], Assertion))
    return range(
        start, next((at for at in later if at > start and isinstance(check.steps[at], act.Action)), later.stop)
    )
