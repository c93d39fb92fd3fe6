"""Marks where two pictures of a page differ."""

import io

from PIL import Image, ImageChops, ImageDraw

from runner.report.png import LEAST_HEIGHT

Box = tuple[int, int, int, int]

_LEAST_CHANGE = 24
"""Of 255, in any channel. Smoothing of edges differs by less."""
_GAP = 24
"""Changes that are fewer rows of pixels apart are one region."""
_CONTEXT = 600
"""The rows that are kept above and below the changes of a long page."""
_RINGS = ((8, 6, "#fff"), (6, 3, "#e5006d"))
"""The margin, width and colour of each part of an outline. The white rim sets it off from any background."""


def mark_changes(base: bytes, head: bytes) -> tuple[bytes, bytes, int]:
    """Both pictures with the changed regions outlined, and how many there are."""
    pictures = [Image.open(io.BytesIO(png)).convert("RGB") for png in (base, head)]
    regions = _regions(pictures[0], pictures[1])
    first, last = 0, max(picture.height for picture in pictures)
    if regions:
        first, last = max(0, regions[0][1] - _CONTEXT), min(last, regions[-1][3] + _CONTEXT)
    marked = []
    for picture in pictures:
        draw = ImageDraw.Draw(picture)
        for left, top, right, bottom in regions:
            if top < picture.height and left < picture.width:
                for margin, width, colour in _RINGS:
                    far = min(right + margin, picture.width - 1), min(bottom + margin, picture.height - 1)
                    draw.rectangle((max(left - margin, 0), max(top - margin, 0), *far), outline=colour, width=width)
        bottom = min(picture.height, max(last, first + LEAST_HEIGHT))
        picture.crop((0, min(first, max(0, bottom - LEAST_HEIGHT)), picture.width, bottom)).save(
            png := io.BytesIO(), "PNG"
        )
        marked.append(png.getvalue())
    return marked[0], marked[1], len(regions)


def _regions(base: Image.Image, head: Image.Image) -> list[Box]:
    whole = (0, 0, max(base.width, head.width), max(base.height, head.height))
    red, green, blue = ImageChops.difference(base.crop(whole), head.crop(whole)).split()
    changed = ImageChops.lighter(ImageChops.lighter(red, green), blue).point(lambda by: 255 * (by >= _LEAST_CHANGE))
    regions: list[Box] = []
    for row in range(changed.height):
        if not (found := changed.crop((0, row, changed.width, row + 1)).getbbox()):
            continue
        left, top, right = found[0], row, found[2]
        if regions and row - regions[-1][3] < _GAP:
            earlier = regions.pop()
            left, top, right = min(left, earlier[0]), earlier[1], max(right, earlier[2])
        regions.append((left, top, right, row + 1))
    return regions
