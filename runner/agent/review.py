"""Two reviews with fresh context. Each can only take a verdict away."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from runner.agent.briefing import describe
from runner.agent.checkout import share_of
from runner.agent.client import ModelClient
from runner.agent.messages import clip
from runner.browser.snapshot import without_refs
from runner.checks.check import Check, Step
from runner.checks.observation import Observation
from runner.checks.results import Result
from runner.plan.item import Item
from runner.report.templates import render

_SEEN_CHARACTERS = 40_000


@dataclass(frozen=True)
class Executed:
    item: Item
    check: Check
    result: Result
    refuted: Sequence[Step] = ()
    """Assertions that were false, in this or in earlier Checks for the item."""
    why: str = ""
    """What its author says of a failure."""


class _Proof(BaseModel):
    item: int
    gap: str = Field(default="", description="Empty if the steps prove the item; else what they miss, in a sentence")
    proves: bool


class _Proofs(BaseModel):
    items: list[_Proof]


class _Failure(BaseModel):
    item: int
    why: str = Field(default="", description="In a sentence: what the app did wrong, or what the check did wrong")
    fair: bool


class _Failures(BaseModel):
    items: list[_Failure]


async def gaps_in(client: ModelClient, executed: Sequence[Executed]) -> dict[int, str]:
    """By item index: what a Check fails to prove. No page, source, output or outcome is shown, so none can sway it."""
    if not executed:
        return {}
    cases = [(describe(one.item, client.redact), one) for one in executed]
    prompt = render("prompts/review.md.j2", cases=cases)
    review = await client.ask(render("prompts/reviewer.md.j2"), prompt, _Proofs, max_calls=2)
    gaps = {one.item.index: "the review left it out" for one in executed}
    vetoes = {one.item - 1: _sentence(one.gap) for one in review.items if not one.proves and one.item - 1 in gaps}
    reviewed = {one.item - 1 for one in review.items}
    return {index: gap for index, gap in gaps.items() if index not in reviewed} | vetoes


async def doubts_about(client: ModelClient, failed: Sequence[Executed]) -> dict[int, str]:
    """By item index: why a failure may be the Check's fault and not the app's."""
    if not failed:
        return {}
    outputs = [client.redact(output_of(one.result.observations)) for one in failed]
    share = share_of(outputs, _SEEN_CHARACTERS)
    cases = [
        (describe(one.item, client.redact), one, clip(out, share)) for one, out in zip(failed, outputs, strict=True)
    ]
    prompt = render("prompts/failures.md.j2", cases=cases)
    review = await client.ask(render("prompts/failure-reviewer.md.j2"), prompt, _Failures, max_calls=2)
    return {one.item - 1: _sentence(one.why) for one in review.items if not one.fair}


def output_of(observations: Sequence[Observation]) -> str:
    """The page on which a Check stopped, or what its last command printed."""
    return without_refs(next((seen.output for seen in reversed(observations) if seen.output), ""))


def _sentence(text: str) -> str:
    return " ".join(text.split())[:400] or "no reason given"
