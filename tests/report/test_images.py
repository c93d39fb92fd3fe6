import io

import pytest
from PIL import Image, ImageDraw

from runner.checks.actions import Emulate, Open
from runner.plan.item import Item
from runner.report.images import mark_changes
from runner.rules.scene import scene_of

OUTLINE = (229, 0, 109)


def png(*boxes, height=300, colour="black"):
    picture = Image.new("RGB", (200, height), "white")
    for box in boxes:
        ImageDraw.Draw(picture).rectangle(box, fill=colour)
    picture.save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def test_each_changed_region_is_outlined_on_both_sides_and_nothing_else():
    base, head, count = mark_changes(
        png((20, 120, 60, 140)), png((20, 20, 60, 40), (20, 120, 60, 140), (100, 250, 150, 260))
    )
    assert count == 2
    for side in (Image.open(io.BytesIO(one)) for one in (base, head)):
        assert [side.getpixel(point) == OUTLINE for point in [(15, 30), (15, 130), (95, 255)]] == [True, False, True]


def test_an_outline_has_a_white_rim_on_a_background_of_its_own_colour():
    all_over = (0, 0, 200, 300)
    _, head, _ = mark_changes(png(all_over, colour=OUTLINE), png((0, 0, 200, 99), (0, 110, 200, 300), colour=OUTLINE))
    picture = Image.open(io.BytesIO(head))
    assert [picture.getpixel((100, row)) == OUTLINE for row in (91, 93, 95, 97, 98)] == [True, False, True, False, True]


def test_a_faint_difference_is_none_and_a_longer_page_is_one():
    assert mark_changes(png(), png((0, 0, 50, 50), colour="#fafafa"))[2] == 0
    assert mark_changes(png(), png(height=400))[2] == 1


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("The new header looks right on mobile", (Emulate(device="phone"), Open(url="/"))),
        ("Manual: `/pricing` reads well in dark mode", (Emulate(color_scheme="dark"), Open(url="/pricing"))),
        ("Visually check the chart on /stats", (Open(url="/stats"),)),
        ("The checkout dialog looks right", ()),
        ("After deploy, `/pricing` looks right", ()),
        ("The header looks right on a real iPhone", ()),
        ("The header of https://example.com/ looks right", ()),
        ("Manual: the CLI prints a header", ()),
    ],
)
def test_a_page_is_shown_only_where_the_item_says_which(text, steps):
    assert scene_of(Item(text=text)) == steps


def test_a_long_page_is_cut_down_to_the_change_and_its_surroundings():
    rest = (0, 0, 10, 3000)
    _, head, _ = mark_changes(png(rest, height=4000), png(rest, (50, 2000, 90, 2020), height=4000))
    picture = Image.open(io.BytesIO(head))
    assert picture.height < 1300 and picture.getpixel((70, 610)) == (0, 0, 0)
