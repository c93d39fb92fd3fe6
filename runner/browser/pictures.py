"""Pictures of a page, with the elements of some steps outlined and secrets painted over. The page is left as it is."""

from __future__ import annotations

import asyncio
import base64
import contextlib
import json
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from runner.browser.context import PageContext
from runner.browser.failures import playwright_error
from runner.browser.locators import as_json, purpose_of
from runner.checks.assertions import ExpectText
from runner.checks.check import Step
from runner.checks.outcome import StepFailed

if TYPE_CHECKING:
    from PIL.ImageDraw import ImageDraw
    from playwright.async_api import Frame

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in the page's pixels."""

_SECONDS = 4
_TALLEST = 4000
_MASK = "#444"
_OUTLINE_MARGIN, _RIM = 7, 2


@dataclass(frozen=True)
class _Text:
    text: str
    box: Box
    is_credential: bool


@dataclass(frozen=True)
class Shot:
    """It may show secrets, some of which the redactor learns only at a later step. Store it only with masks."""

    raw: bytes
    width: float | None
    """Of the viewport, which a phone may have zoomed out. None if the picture has the page's own pixels."""
    texts: Sequence[_Text]
    marks: Sequence[Box]
    has_mark_out_of_view: bool

    def render(self, masks: Sequence[Box], colour: str = "") -> bytes:
        from runner.report.png import repainted, size_of

        width, height = size_of(self.raw)
        scale = width / (self.width or width)

        def around(box: Box, margin: int) -> Box:
            left, top, right, bottom = (edge * scale for edge in box)
            return left - margin, top - margin, right + margin, bottom + margin

        covered = [around(box, 2) for box in masks]
        outlines = [_within(around(box, _OUTLINE_MARGIN), width, height) for box in self.marks]
        outlines = [box for box in outlines if min(box[2] - box[0], box[3] - box[1]) > 2 * _RIM]

        def paint(draw: ImageDraw) -> None:
            for box in covered:
                draw.rectangle(box, fill=_MASK)
            for box in outlines:  # A white rim sets the colour off from a dark background, or one like it.
                draw.rounded_rectangle(box, 7, outline="#fff", width=6)
            for left, top, right, bottom in outlines:
                inner = left + _RIM, top + _RIM, right - _RIM, bottom - _RIM
                draw.rounded_rectangle(inner, 5, outline=colour, width=3)

        edges = [edge for box in (*covered, *outlines) for edge in box[1::2]]
        return repainted(self.raw, math.floor(min(edges, default=0)), math.ceil(max(edges, default=-1)) + 1, paint)


def _within(box: Box, width: int, height: int) -> Box:
    return max(box[0], 0), max(box[1], 0), min(box[2], width - 1), min(box[3], height - 1)


async def shoot(
    context: PageContext, steps: Sequence[Step] = (), *, reveal: bool = False, whole_page: bool = False
) -> Shot | None:
    """None if the page hangs or is gone. With `reveal`, it is scrolled to what the steps are about."""
    with contextlib.suppress(TimeoutError, StepFailed, playwright_error()):
        async with asyncio.timeout(_SECONDS * (3 if whole_page else 1)):
            frames = await context.frames()
            for step in steps if reveal else ():
                await _marks(context, frames, step, reveal=True)
            # Texts are read on both sides of the capture, since the page goes on running.
            width, earlier = await _texts(context, frames, whole_page)
            raw, marks = await asyncio.gather(
                _capture_whole(context) if whole_page else _capture(context), _all_marks(context, frames, steps)
            )
            _, later = await _texts(context, await context.frames(), whole_page)
            height = context.profile.viewport["height"] * width / context.profile.viewport["width"]
            is_out_of_view = bool(marks) and not any(box[3] > 0 and box[1] < height for box in marks)
            texts = earlier if later == earlier else [*earlier, *later]
            return Shot(raw, None if whole_page else width, texts, marks, is_out_of_view)
    return None


async def _capture(context: PageContext) -> bytes:
    """Playwright's own screenshot restyles the page to hide the caret, and waits for its fonts."""
    answer = await (await context.devtools()).send("Page.captureScreenshot", {"optimizeForSpeed": True})
    return base64.b64decode(answer["data"])


async def _capture_whole(context: PageContext) -> bytes:
    return await context.page.screenshot(
        full_page=True, clip={"x": 0, "y": 0, "width": _TALLEST, "height": _TALLEST}, animations="disabled", scale="css"
    )


async def _all_marks(context: PageContext, frames: Sequence[Frame], steps: Sequence[Step]) -> list[Box]:
    return [box for step in steps for box in await _marks(context, frames, step, reveal=False)]


async def _marks(context: PageContext, frames: Sequence[Frame], step: Step, reveal: bool) -> list[Box]:
    text = step.text if isinstance(step, ExpectText) else ""
    boxes: list[Box] = []
    targets = [as_json(target) for target in step.targets() if not target.has_ref]
    for target in targets or [{}] * bool(text):
        for frame in frames:
            with contextlib.suppress(playwright_error()):  # A selector that is not valid has failed its step.
                if found := await context.call(
                    "markedBoxes", target or None, purpose_of(step), text, reveal, frame=frame
                ):
                    left, top, _, _ = await _box_of(frame)
                    boxes += [_moved(box, left, top) for box in found]
                    break
    return boxes


async def _texts(context: PageContext, frames: Sequence[Frame], whole_page: bool) -> tuple[float, list[_Text]]:
    page = json.loads(await context.call("legibleBoxes", whole_page))
    found = page["texts"]
    for frame in frames[1:]:  # A frame may be scaled, so a secret in it masks all of it.
        box, inner = await _box_of(frame), json.loads(await context.call("legibleBoxes", False, frame=frame))
        found += [(text, box, is_credential) for text, _, is_credential in inner["texts"]]
    left, top = page["scrolled"] if whole_page else (0, 0)
    return page["width"], [_Text(text, _moved(box, left, top), is_credential) for text, box, is_credential in found]


async def _box_of(frame: Frame) -> Box:
    box = await (await frame.frame_element()).bounding_box() if frame.parent_frame else None
    return (box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]) if box else (0, 0, 0, 0)


def _moved(box: Sequence[float], across: float, down: float) -> Box:
    return box[0] + across, box[1] + down, box[2] + across, box[3] + down


def secret_boxes(shot: Shot, redact: Callable[[str], str]) -> list[Box]:
    plain: list[_Text] = []
    secret: list[_Text] = []
    for one in shot.texts:
        (secret if one.is_credential or redact(one.text) != one.text else plain).append(one)
    # A secret may be split over several elements, as by syntax highlighting.
    joined = "".join(one.text for one in plain)
    if (redacted := redact(joined)) != joined:
        start = len(os.path.commonprefix([joined, redacted]))  # noqa: RUF071 - these are no paths
        end = len(joined) - len(os.path.commonprefix([joined[::-1], redacted[::-1]]))  # noqa: RUF071
        position = 0
        for one in plain:
            secret += [one] * (position < end and position + len(one.text) > start)
            position += len(one.text)
    return [one.box for one in secret]
