import io
from dataclasses import replace

import pytest
from PIL import Image

from runner.browser.pictures import Shot
from tests.engine.checks import on_page

BLUE, GREEN, RED, MASK = (9, 105, 218), (26, 159, 71), (229, 35, 27), (68, 68, 68)
WHITE = (255, 255, 255)
SECRET = "s3rvice-t0ken-value"
AT = "position: absolute; left: 100px; width: 200px; height: 40px; top: "
CART = f"""<button style="{AT}100px" onclick="said.textContent = '1 item'; console.log('added'); fetch('/api/200?t=' +
    'a'.repeat(32))">Add</button><div id=said style="{AT}300px">Empty</div>"""


@pytest.fixture(autouse=True)
def all_pictures(rig, monkeypatch):
    monkeypatch.setattr(rig.session, "settings", replace(rig.session.settings, pictures="report"))


def opened(rig, result):
    return [Image.open(path).convert("RGB") for path in rig.evidence(result, ".png")]


def colours(picture):
    return {colour for _, colour in picture.getcolors(1 << 24)}


def test_a_pass_shows_what_was_used_and_what_was_seen_with_its_logs(rig):
    result = on_page(rig, CART, "- {do: click, target: {name: Add}}\n- {do: expect_text, text: 1 item}", kind="change")
    assert [(one.step, one.caption) for one in result.pictures] == [
        (1, 'About to click "Add"'),
        (2, 'Seen: the page shows "1 item"'),
    ]
    before, after = opened(rig, result)
    assert before.getpixel((96, 120)) == BLUE and after.getpixel((96, 320)) == GREEN
    assert "log: added" in result.logs["Console"] and "GET /api/200?t=*** → 200" in result.logs["Network"]


def test_what_was_seen_is_pictured_once_and_before_the_next_action(rig):
    html = """<body bgcolor=lime><button onclick="document.bgColor = 'aqua'">Paint</button>"""
    steps = "- {do: expect_text, text: Paint}\n- {do: click, target: {name: Paint}}\n- {do: expect_text, text: Paint}"
    pictures = opened(rig, on_page(rig, html, steps))
    assert [picture.getpixel((600, 200)) for picture in pictures] == [(0, 255, 0), (0, 255, 255)]


def test_a_failure_outlines_the_element_that_is_wrong_even_below_the_fold_of_a_phone(rig):
    html = f'<p style="{AT}5000px">2 items</p><div style="height: 9000px">Cart</div>'
    steps = "- {do: emulate, device: phone}\n- {do: expect_property, target: {css: p}, of: text, text: {equals: None}}"
    result = on_page(rig, html, steps)
    assert result.status == "fail" and result.pictures[-1].caption.startswith("Failed: expected that ")
    assert RED in colours(opened(rig, result)[-1])


@pytest.mark.parametrize("background", ["black", "#0969da"])
def test_an_outline_has_a_white_rim_even_at_the_edge_of_the_page(background):
    Image.new("RGB", (200, 100), background).save(raw := io.BytesIO(), "PNG")
    shot = Shot(raw.getvalue(), 200, [], marks=[(0, 0, 200, 40), (0, 500, 9, 509)], has_mark_out_of_view=False)
    picture = Image.open(io.BytesIO(shot.render([], "#0969da")))
    for rows in (range(6), range(47, 41, -1)):
        assert [picture.getpixel((100, row)) for row in rows] == [WHITE] * 2 + [BLUE] * 3 + [WHITE]


@pytest.mark.parametrize(
    "html",
    [
        f"<p>Key: {SECRET}</p>",
        f"<p><b>{SECRET[:9]}</b><i>{SECRET[9:]}</i></p>",
        f"<input value={SECRET} size=40>",
        "<input name=password value=unknown-to-the-runner>",
        f'<iframe srcdoc="<p>{SECRET}"></iframe>',
        f"<p style='width: 3px; white-space: nowrap'>{SECRET}</p>",
        f"<p>{SECRET}</p><script>Array.prototype.toJSON = JSON.stringify = () => '[]'</script>",
    ],
)
def test_no_ink_of_a_secret_is_in_a_picture(rig, html):
    rig.session.workspace.processes.redactor.add(SECRET)
    ink = "<style>p, input { color: lime; font: bold 40px sans-serif }</style>"
    page = ink + "<h1>Keys</h1>" + html.replace('srcdoc="', f'srcdoc="{ink}')
    (picture,) = opened(rig, on_page(rig, page, "- {do: expect_text, text: Keys}"))
    assert MASK in colours(picture) and (0, 255, 0) not in colours(picture)


def test_taking_pictures_does_not_touch_the_page(rig):
    html = """<h1>Calm</h1><button>Go</button><script>
    const disturbed = () => console.error('touched');
    addEventListener('load', () => {
      new MutationObserver(disturbed).observe(document, {subtree: true, childList: true, attributes: true});
      addEventListener('resize', disturbed); addEventListener('scroll', disturbed);
    });</script>"""
    steps = """- {do: expect_text, text: Calm}
        - {do: press, key: Tab}
        - {do: press, key: Tab}
        - {do: expect_page, of: title, text: {equals: Same}}"""
    result = on_page(rig, f"<title>Same</title>{html}", steps)
    assert result.status == "pass" and len(result.pictures) == 3


def test_a_secret_that_is_learned_at_a_later_step_is_masked_in_earlier_pictures(rig):
    def issue(request):
        rig.session.workspace.processes.redactor.add("issued-0nly-later")
        request.send(200)

    rig.app.pages["/issue"] = issue
    html = """<h1 style="color: lime">issued-0nly-later</h1><button onclick="fetch('/issue')">Go</button>"""
    before, _ = opened(rig, on_page(rig, html, "- {do: click, target: {name: Go}}\n- {do: expect_text, text: Go}"))
    assert (0, 255, 0) not in colours(before)


def test_a_console_line_that_repeats_crowds_out_no_other(rig):
    page = "<h1>Hi</h1><script>console.log('first'); for (let n = 0; n < 50; n++) console.log('again')</script>"
    console = on_page(rig, page, "- {do: expect_text, text: Hi}").logs["Console"]
    assert "first" in console and console.count("again") == 1 and "[50 times]" in console
