"""What a model may not take back: its claims, and what a Check that has run expected."""

from collections.abc import Iterator

from runner.agent.answers import Setback
from runner.agent.validate.steps import expected_by, is_use, proofs_of
from runner.checks.check import Check, Claim


def frozen_claims(claims: tuple[Claim, ...], check: Check) -> tuple[Claim, ...]:
    """Their words stay. A kind may be put right, but what an action was to change must still be seen to change."""
    kinds = [claim.kind for claim in check.claims] if len(check.claims) == len(claims) else [c.kind for c in claims]
    frozen = []
    for index, (claim, kind) in enumerate(zip(claims, kinds, strict=True)):
        follows_action = any(map(is_use, check.steps[: max(proofs_of(check, index), default=0)]))
        frozen.append(claim if claim.kind == "change" and follows_action else claim.replace(kind=kind))
    return tuple(frozen)


def lost_expectations(setback: Setback, new: Check) -> Iterator[str]:
    """A Check that lost its way may find and read things differently. It must expect the same values of them."""
    if setback.kind != "stuck":
        return
    outcomes = [seen.outcome for seen in setback.observations]
    for at, old in proofs_of(setback.check).items():
        # A guess says nothing of the item, and a doubt can only be settled by asking something else.
        is_open = old.guessed or outcomes[at : at + 1] == ["unproven"]
        if not any(
            step.is_absence == old.is_absence and (is_open or expected_by(old) <= expected_by(step))
            for step in proofs_of(new, old.claim).values()
        ):
            yield f"what this assertion of claim {old.claim} expects is frozen, and must be kept: {old}"
