"""What code puts right in a drafted Check without asking: kinds that dodge a sample, and words left out."""

from collections.abc import Sequence

from runner.agent.answers import Task
from runner.agent.validate import wording
from runner.agent.validate.steps import first_use, injects_fault, proofs_of
from runner.checks import actions as act
from runner.checks.assertions import ExpectExit
from runner.checks.check import Check, Step


def normalise(check: Check, task: Task) -> Check:
    ruled = task.reading.check or Check()
    changes = _changes(check, wording.said_by(task.item))
    users = [check.user, *(actor.user for actor in check.actors.values())]
    return check.replace(
        claims=tuple(claim.replace(kind="change") if n in changes else claim for n, claim in enumerate(check.claims)),
        steps=_with_probes_watched(check.steps),
        unchecked=tuple(dict.fromkeys([*check.unchecked, *wording.uncovered(check.claims, task.item)])),
        user=check.user if check.signed_out or any(task.user.lower() in user.lower() for user in users) else task.user,
        signed_out=ruled.signed_out or check.signed_out,
        on_base=ruled.on_base or check.on_base,
    )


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
