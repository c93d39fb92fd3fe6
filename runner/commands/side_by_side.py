"""Pictures for the items that a person must judge: the page with the PR, beside the page without it."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence

from runner.browser.evidence import screenshot
from runner.browser.profile import DEVICES
from runner.checks.actions import Emulate, Open
from runner.checks.check import Check, Step
from runner.checks.picture import Picture
from runner.commands.job import Job
from runner.commands.pull import Head
from runner.commands.run_on_base import base_session
from runner.engine.scheduler import PlanRunner
from runner.engine.session import Session
from runner.errors import RunnerError
from runner.report.comment import counted
from runner.rules.scene import scene_of

_MOST_ITEMS = 10

Scenes = Mapping[int, Sequence[Step]]
"""By an item's index, the actions that lead to what it is about."""


async def show_manual_items(job: Job, runner: PlanRunner, head: Head | None = None) -> None:
    """Adds pictures to their results, and changes no verdict. Without a pull request there is no base to show."""
    if job.settings.pictures == "failures" or not (scenes := _scenes(job, runner)):
        return
    on_head: dict[int, bytes] = {}
    on_base: dict[int, bytes] = {}
    with contextlib.suppress(TimeoutError, RunnerError):
        async with asyncio.timeout(job.seconds_left / 2):  # The rest is for the items about CI.
            await runner.session.restore_data()  # The base starts with clean data.
            await _photograph(runner.session, runner, scenes, on_head)
            if on_head and head and not job.settings.base_url:
                async with base_session(job, head, runner.session) as base:
                    await _photograph(base, runner, {index: scenes[index] for index in on_head}, on_base)
    for index, png in on_head.items():
        way = _way(scenes[index])
        sides = [("head", png, "With this PR" if head else "The page")]
        if index in on_base:
            from runner.report.images import mark_changes

            before, after, count = mark_changes(on_base[index], png)
            changes = f"{counted(count, 'change')}, outlined in both" if count else "no visible change"
            sides = [("base", before, "Before, on the merge base"), ("head", after, f"With this PR: {changes}")]
        elif head and not job.settings.base_url:
            sides = [("head", png, "With this PR. The merge base could not show this page")]
        save = runner.session.workspace.evidence.save
        pictures = tuple(
            Picture(path=save(f"item-{index + 1}-{side}.png", content), caption=caption, page=way).replace(side=side)
            for side, content, caption in sides
        )
        result = runner.results[index]
        runner.record(index, result.replace(pictures=pictures, evidence=tuple(picture.path for picture in pictures)))


def _way(steps: Sequence[Step]) -> str:
    """What the pictures show. The steps' own words would read as orders to the reviewer."""
    pages = [step.url for step in steps if isinstance(step, Open)]
    parts = [f"`{pages[0]}`" if pages else "the page"]
    for step in (step for step in steps if isinstance(step, Emulate)):
        parts += [f"on an emulated {step.device}"] if step.device else []
        parts += [f"at {step.width or DEVICES[step.device][1]} px"] if step.width or step.device else []
        parts += [f"in {step.color_scheme} mode"] if step.color_scheme else []
    actions = [str(step) for step in steps if not isinstance(step, Emulate)][1:]
    return " ".join(parts) + (f", after these steps: {', '.join(actions)}" if actions else "")


def _scenes(job: Job, runner: PlanRunner) -> Scenes:
    scenes = {}
    for index, result in runner.results.items():
        if result.skip_kind != "manual":
            continue
        steps = result.check.steps if result.check and not result.check.claims else scene_of(runner.plan[index])
        # An app that runs elsewhere is only looked at, since nobody asked for its data to be changed.
        if steps and not (job.settings.base_url and not all(isinstance(step, Open | Emulate) for step in steps)):
            scenes[index] = steps
    return dict(list(scenes.items())[:_MOST_ITEMS])


async def _photograph(session: Session, runner: PlanRunner, scenes: Scenes, taken: dict[int, bytes]) -> None:
    for index, steps in scenes.items():
        item = runner.plan[index]
        runner.progress.started(f"Taking a picture: {item.text}")
        async with session.execution(item, Check(steps=tuple(steps))) as execution:
            if await execution.advance(steps) and execution.browser:
                png = await screenshot(execution.browser.context, whole_page=True)
                taken |= {index: png} if png else {}
            elif execution.observations[-1].outcome == "environment":
                return
