"""A model writes Checks: one draft for the plan, and a short conversation for each item that needs exploring."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from runner.agent.answers import Answers, Proposal, Setback, Task
from runner.agent.briefing import PAGE_CHARACTERS, Briefing, as_json, describe, instructions, routes_named_by
from runner.agent.change_info import ChangeInfo
from runner.agent.checkout import LOOK_CHARACTERS, Checkout, fit
from runner.agent.client import Conversation, ModelClient, ModelUnavailable
from runner.agent.tools import Scratch, Tools
from runner.agent.validate.entries import EntryReader
from runner.agent.validate.guesses import KnownText
from runner.checks.check import Claim
from runner.plan.item import Item
from runner.project.detect.facts import Project
from runner.report.templates import render

log = logging.getLogger(__name__)

_DRAFT_TURNS = 3
_FIRST_TURNS, _LATER_TURNS = 8, 4
_MIN_TURNS = 2
_REFUSALS = 2


class Planner:
    def __init__(
        self,
        client: ModelClient,
        change: ChangeInfo,
        project: Project,
        checkout: Checkout,
        base_url: str | None,
        emails: Mapping[str, str],
    ) -> None:
        self._client, self._change, self._project, self._checkout = client, change, project, checkout
        self._base_url = base_url
        self._briefing = Briefing(change, project, checkout, client.redact)
        self._known = KnownText()
        private = {name: address for name, address in emails.items() if client.redact(address) != address}
        self._reader = EntryReader(project, base_url, self._known, private)
        self._conversations: dict[int, Conversation[Answers]] = {}
        """By item index. Each begins as the one in which the item was drafted."""
        self._explored: set[int] = set()

    async def draft(
        self, tasks: Sequence[Task], plan: Sequence[Item], scratch: Scratch, *, has_app: bool
    ) -> dict[int, Proposal]:
        """By item index. Entries that code objects to are sent back once. Raises ModelUnavailable."""
        tools = self._tools(scratch, LOOK_CHARACTERS, claims=None, routes=routes_named_by(tasks) if has_app else [])
        pages = tools.first_pages
        try:
            await self._client.connect()
            prompt = await self._brief(tasks, plan, await pages.in_a_moment(), pages.coming)
            conversation = Conversation(self._client, instructions(), Answers)
            entries = (await conversation.ask(prompt, tools.all, _DRAFT_TURNS)).by_number()
            drafts = {task.item.index: self._reader.read(entries.get(task.number), task) for task in tasks}
            if refused := [(task, found) for task in tasks if (found := drafts[task.item.index].objections)]:
                late = fit(pages.arrived(), PAGE_CHARACTERS)
                prompt = render("prompts/objections.md.j2", refused=refused, pages=late)
                try:
                    again = (await conversation.ask(prompt, tools.all, 2)).by_number()
                except ModelUnavailable as error:
                    log.info("The refused drafts were not corrected: %s", error)
                    again = {}
                for task in (task for task, _ in refused if task.number in again):
                    drafts[task.item.index] = self._reader.read(again[task.number], task)
            await pages.finish()
        finally:
            pages.cancel()
        self._conversations |= {task.item.index: conversation.fork() for task in tasks}
        return drafts

    async def explore(
        self, task: Task, earlier: Proposal, setback: Setback | None, page: str, scratch: Scratch, others: int
    ) -> Proposal:
        """`page` is what its browser shows, and `others` how many items share the tokens. Raises ModelUnavailable."""
        index, opening = task.item.index, ""
        if index not in self._conversations:  # Its Check came from the cache.
            self._conversations[index] = Conversation(self._client, instructions(), Answers)
            opening = await self._brief([task], [task.item], [], [], drafting=False)
        conversation = self._conversations[index]
        self._known.add([page])
        tools = self._tools(scratch, LOOK_CHARACTERS // 2, earlier.claims, title=f"(item {task.number})\n")
        last_call = conversation.calls + self._turns(conversation, index in self._explored, others)
        self._explored.add(index)
        prompt = opening + render(
            "prompts/explore.md.j2",
            item=describe(task.item, self._client.redact),
            earlier=earlier,
            setback=setback,
            page=page,
            as_json=as_json,
        )
        for _ in range(1 + _REFUSALS):
            answers = await conversation.ask(prompt, tools.all, max(last_call - conversation.calls, _MIN_TURNS))
            proposal = self._reader.read(answers.by_number().get(task.number), task, earlier, setback)
            if not proposal.objections:
                break
            prompt = render("prompts/objections.md.j2", refused=[(task, proposal.objections)], pages="")
        return replace(proposal, writes=proposal.writes or earlier.writes)

    async def _brief(
        self,
        tasks: Sequence[Task],
        plan: Sequence[Item],
        pages: Sequence[str],
        coming: Sequence[str],
        *,
        drafting: bool = True,
    ) -> str:
        diff = await self._change.diff()
        # In a thread: other items are running, and a large checkout takes seconds to read.
        prompt = await asyncio.to_thread(self._briefing.write, tasks, plan, diff, pages, coming, drafting=drafting)
        self._known.add([*diff.values(), *self._checkout.sources.values()])
        return prompt

    def _tools(
        self, scratch: Scratch, room: int, claims: tuple[Claim, ...] | None, title: str = "", routes: Sequence[str] = ()
    ) -> Tools:
        return Tools(
            self._checkout,
            self._project,
            self._base_url,
            scratch,
            room=room,
            claims=claims,
            title=title,
            routes=routes,
            on_shown=lambda text: self._known.add([text]),
        )

    def _turns(self, conversation: Conversation[Answers], is_later: bool, others: int) -> int:
        """Under a cap, one item does not use up what the others and the review need."""
        turns = _LATER_TURNS if is_later else _FIRST_TURNS
        if (left := self._client.budget.tokens_left) is None or not conversation.tokens:
            return turns
        return min(turns, left // (others + 2) // conversation.tokens)
