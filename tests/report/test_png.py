import io
import random
import zlib

import pytest
from PIL import Image, ImageChops, ImageDraw

from runner.report.png import _chunk, repainted

NONE, LEFT, ABOVE, BEST = range(4)


def encoded(picture, kind):
    """Which filter Chromium uses depends on its version, and on whether it is asked to be fast."""
    picture.save(png := io.BytesIO(), "PNG")
    if kind == BEST:
        return png.getvalue()
    width, height = picture.size
    across, down = kind == LEFT, kind == ABOVE
    if kind != NONE:
        picture = ImageChops.subtract_modulo(picture, picture.crop((-across, -down, width - across, height - down)))
    rows = b"".join(bytes([kind]) + picture.crop((0, row, width, row + 1)).tobytes() for row in range(height))
    data = zlib.compress(rows)
    return png.getvalue()[:33] + _chunk(b"IDAT", data[:9]) + _chunk(b"IDAT", data[9:]) + _chunk(b"IEND", b"")


def decoded(png):
    Image.open(io.BytesIO(png)).verify()
    return Image.open(io.BytesIO(png))


@pytest.mark.parametrize("kind", [NONE, LEFT, ABOVE, BEST])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_the_pixels_are_those_of_painting_on_the_whole_picture(kind, mode):
    noise = Image.frombytes(mode, (31, 300), random.Random(1).randbytes(31 * 300 * len(mode)))
    for top, bottom in [(0, 1), (100, 120), (299, 300), (-50, 10), (280, 900), (-9, -2), (400, 500)]:

        def paint(draw, box=(5, top, 20, bottom - 1)):
            draw.rectangle(box, fill="red")

        paint(ImageDraw.Draw(expected := noise.copy()))
        assert decoded(repainted(encoded(noise, kind), top, bottom, paint)).tobytes() == expected.tobytes()


@pytest.mark.parametrize("kind", [NONE, LEFT, ABOVE, BEST])
def test_only_rows_that_are_blank_all_across_and_unpainted_are_cropped(kind):
    def height_of(picture, painted=0):
        png = repainted(encoded(picture, kind), 0, painted, lambda draw: draw.point((0, painted - 1), "blue"))
        cropped = decoded(png)
        assert cropped.crop((1, 0, *cropped.size)).tobytes() == picture.crop((1, 0, *cropped.size)).tobytes()
        return cropped.height

    picture = Image.new("RGB", (50, 1000), "red")
    assert (height_of(picture), height_of(picture, painted=700)) == (240, 741)
    picture.putpixel((49, 499), (0, 0, 255))
    assert 540 <= height_of(picture) <= 542
    picture.paste("navy", (0, 0, 10, 1000))
    assert height_of(picture) == 1000
    assert height_of(Image.linear_gradient("L").convert("RGB").crop((0, -300, 50, 256))) == 556
