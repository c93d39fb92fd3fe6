"""Asks a model for the plan items that a change lacks, and keeps those that could be run."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from runner.agent.briefing import purpose_of
from runner.agent.change_info import ChangeInfo
from runner.agent.checkout import fit, is_generated, is_secret
from runner.agent.client import ModelClient
from runner.plan.item import Item
from runner.project.detect.facts import Project
from runner.report.templates import render
from runner.rules.reading import read_plan

MOST_ITEMS = 5
_LONGEST_ITEM = 300
_DIFF_CHARACTERS = 40_000
_TASKS = ("test", "lint", "typecheck", "build")


class ProposedItems(BaseModel):
    items: list[str]


@dataclass(frozen=True)
class Proposal:
    text: str
    needs_model: bool
    """Rules cannot read all of it."""


async def propose_items(
    client: ModelClient, change: ChangeInfo, project: Project, existing: Sequence[Item]
) -> list[Proposal]:
    diff = await change.diff()
    patches = [f"--- {path}\n{patch}" for path, patch in diff.items() if not (is_secret(path) or is_generated(path))]
    prompt = render(
        "prompts/propose-request.md.j2",
        purpose=purpose_of(change, client.redact),
        existing=existing,
        tasks={name: run.command for name in _TASKS if (run := project.task(name))},
        diff=fit([client.redact(patch) for patch in patches], _DIFF_CHARACTERS),
    )
    answer = await client.ask(render("prompts/propose.md.j2", most=MOST_ITEMS), prompt, ProposedItems, max_calls=2)

    known, proposals = {item.text.casefold() for item in existing}, []
    for drafted in answer.items:
        text = " ".join(client.redact(drafted).split()).removeprefix("- [ ] ").removeprefix("- [x] ")
        if text.casefold() in known or not 0 < len(text) <= _LONGEST_ITEM:
            continue
        known.add(text.casefold())
        (reading,) = read_plan([Item(text=text)], project)
        # What is final and not complete would be skipped: it is vague, for a person, or a refused command.
        if reading.complete or not reading.final:
            proposals.append(Proposal(text, needs_model=not reading.complete))
    return proposals[:MOST_ITEMS]
