"""Writes a plan's results to its pull request: the boxes, then the one comment."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from runner.checks.results import RunResults
from runner.commands.job import Job
from runner.commands.ticks import Ticks, is_newer, read_ticks, state_of
from runner.github.api import Api, ApiError, retrying
from runner.github.comments import MAX_CHARACTERS, Comment, Comments, marker
from runner.github.pictures import store_pictures
from runner.github.pulls import Pull, get_pull
from runner.plan.boxes import flip
from runner.plan.item import Item
from runner.plan.parsing import parse_plan
from runner.report.comment import EarlierTick, pictures_to_show, render_report

_UPLOAD_SECONDS = 60


class Publication:
    """`results` gathers notes on what could not be written, so that the job summary tells the same story."""

    def __init__(
        self, job: Job, api: Api, pull: Pull, results: RunResults, heading: str | None, evidence: Path | None = None
    ) -> None:
        """`evidence` holds the pictures. Those of another job are never stored: a fork could have made them."""
        self._evidence = evidence
        self.results = results
        self.earlier: list[EarlierTick] = []
        self.comment_url: str | None = None
        self._job, self._api, self._pull, self._heading = job, api, pull, heading
        self._comments = Comments(api, pull.number, "plan")
        self._ticks: Ticks = {}
        self._items: Sequence[Item] = ()

    async def publish(self) -> None:
        """Raises ApiError if something that should have been written was not."""
        try:
            await self._publish()
        except ApiError as error:
            if error.forbidden and self._pull.from_fork:
                self._note("The token of a fork's job is read-only, so no box was ticked and no comment posted.")
            else:
                advice = " The job needs `permissions: pull-requests: write`." if error.forbidden else ""
                raise ApiError(f"The results could not be published. {error}{advice}", error.status) from error

    async def _publish(self) -> None:
        comment = await self._comments.own()
        self._ticks = read_ticks(comment)
        failure = None
        try:
            async for attempt in retrying():
                with attempt:
                    if not await self._update_body(comment):
                        return self._note("A newer run has reported on this PR, so this one wrote nothing to it.")
        except ApiError as error:
            if error.forbidden:
                raise
            failure = error
            self._note(f"The boxes could not be updated. {error}")
        await self._write_comment(comment)
        if failure:
            raise failure
        return None

    async def _update_body(self, comment: Comment | None) -> bool:
        """From the body as it is now, since GitHub has no conditional write. False if a newer run has reported."""
        now = await get_pull(self._api, self._pull.number)
        # For a moment after a push, the API may still name the commit before it.
        moved = now.head_sha not in (self._pull.head_sha, self.results.head_sha)
        if is_newer(comment, "" if moved else self.results.started_at, now.head_sha):
            return False
        plan = parse_plan(now.body, self._heading)
        self._items = plan.items
        if moved:
            self._note(f"The head moved to `{now.head_sha[:7]}` during the run, so no box was changed.")
        elif plan.digest != self.results.plan_digest:
            self._note("The test plan changed during the run, so the body was left alone. Run it again.")
        else:
            await self._flip_boxes(now.body, plan.items)
        return True

    async def _flip_boxes(self, body: str, items: Sequence[Item]) -> None:
        results = {result.key: result for result in self.results.items}
        # A person who unticked a box, before or during the run, has taken it over.
        own = {item.key for item in items if item.checked and item.key in self._ticks}
        decided = [(item, results[item.key]) for item in items if item.key in results]
        tick = [item for item, result in decided if result.proved and (not result.was_checked or item.key in own)]
        untick = [item for item, result in decided if result.refuted and item.key in own]
        if (wanted := flip(body, tick, untick)) != body:
            # Claimed before the write, whose answer may be lost after it was applied.
            self._ticks |= {item.key: self.results.head_sha or "" for item in tick if not item.checked}
            stored = await self._api.once("PATCH", f"pulls/{self._pull.number}", body=wanted)
            if stored["body"] != wanted:
                self._note("GitHub stored a body that differs from the one sent. Please check the description.")
        self._ticks |= {item.key: self.results.head_sha or "" for item in tick if item.key in own}
        self._items = parse_plan(wanted, self._heading).items
        if untick:
            self._note(f"Took back {len(untick)} of the runner's own ticks, which no longer hold.")

    async def _write_comment(self, existing: Comment | None) -> None:
        checked = [item for item in self._items if item.checked and item.key in self._ticks]
        ticks = {item.key: self._ticks[item.key] for item in checked} if self._items else self._ticks
        decided = {result.key for result in self.results.items if result.proved or result.refuted}
        redact = self._job.processes.redactor
        self.earlier = [EarlierTick(redact(item.text), ticks[item.key]) for item in checked if item.key not in decided]
        state = state_of(ticks, self.results.started_at, self.results.head_sha or "")
        room = MAX_CHARACTERS - len(marker("plan", state))
        hosted = await self._host_pictures()
        report = render_report(self.results, self.earlier, room, hosted)
        self.comment_url = await self._comments.write(report, state, existing)

    async def _host_pictures(self) -> dict[str, str]:
        if not self._evidence or self._job.settings.pictures != "comment":
            return {}
        files = {path: (self._evidence / path).read_bytes() for path in pictures_to_show(self.results)}
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                return await store_pictures(self._api, self._pull.number, files)
        except TimeoutError:
            self._note("The pictures are only in the report, since GitHub took too long to store them.")
        except ApiError as error:
            why = "Storing them needs `permissions: contents: write`." if error.forbidden else error
            self._note(f"The pictures are only in the report. {why}")
        return {}

    def _note(self, note: str) -> None:
        if (note := self._job.processes.redactor(note)) not in self.results.notes:
            self.results = self.results.replace(notes=(*self.results.notes, note))
