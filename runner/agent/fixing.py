"""Asks a model for a small fix, and in a second call, which can only veto, whether the fix is honest."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from runner.agent.briefing import as_json, purpose_of
from runner.agent.change_info import ChangeInfo
from runner.agent.checkout import fit, is_generated, is_secret
from runner.agent.client import ModelClient
from runner.agent.tools import Tools
from runner.checks.results import Result
from runner.config import FixLimits
from runner.report.templates import render

_DIFF_CHARACTERS = 30_000
_OUTPUT_CHARACTERS = 14_000


class Edit(BaseModel):
    path: str
    old: str
    new: str


class FixAnswer(BaseModel):
    finding: Literal["fix", "out of scope", "not the code's fault"]
    summary: str
    edits: list[Edit] = []


class Review(BaseModel):
    veto: bool
    why: str = ""


async def ask_for_fix(
    client: ModelClient,
    tools: Tools,
    failure: Result,
    subject: ChangeInfo,
    setbacks: Sequence[str],
    limits: FixLimits,
) -> FixAnswer:
    diff = await subject.diff()
    patches = [f"--- {path}\n{patch}" for path, patch in diff.items() if not (is_secret(path) or is_generated(path))]
    prompt = render(
        "prompts/fix-request.md.j2",
        failure=failure,
        output=_output(client, failure),
        purpose=purpose_of(subject, client.redact),
        diff=fit([client.redact(patch) for patch in patches], _DIFF_CHARACTERS),
        setbacks=setbacks,
        as_json=as_json,
    )
    instructions = render("prompts/fix.md.j2", limits=limits)
    return await client.ask(instructions, prompt, FixAnswer, tools.all, max_calls=7)


async def review_fix(client: ModelClient, failure: Result, patch: str) -> Review:
    """The reviewer gets neither the author's summary nor its reasoning."""
    prompt = render("prompts/fix-review-request.md.j2", failure=failure, patch=patch)
    return await client.ask(render("prompts/fix-review.md.j2"), prompt, Review, max_calls=2)


def _output(client: ModelClient, failure: Result) -> str:
    """Test runners explain at the end, and a page's diagnosis at the start."""
    text = client.redact("\n".join(seen.output for seen in failure.observations if seen.output))
    half = _OUTPUT_CHARACTERS // 2
    return text if len(text) <= _OUTPUT_CHARACTERS else f"{text[:half]}\n[…]\n{text[-half:]}"
