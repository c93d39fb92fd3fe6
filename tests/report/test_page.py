"""`report.html` in a real browser, opened as a file with no network."""

import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from runner.checks.actions import Run
from runner.checks.observation import Observation
from runner.checks.picture import Picture
from runner.checks.results import Fix, Result, RunResults
from runner.checks.verdict import Skip
from runner.report.page import render_page

HOSTILE = "</pre></script><script>document.title='x'</script><img src=x onerror=\"document.title='x'\">" + "w" * 200


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    Image.new("RGB", (1280, 800), "teal").save(folder / "a.png")
    pictures = [Picture(path="a.png", caption=caption, page=HOSTILE) for caption in ("Before", "After")]
    seen = [Observation(step=Run(command=HOSTILE), detail=HOSTILE, output=HOSTILE)]
    items = [
        Result(text="Fine", status="pass", pictures=[Picture(path="../outside.png", caption=HOSTILE)]),
        Result(text="By eye").skipped(Skip("", "manual")),
        Result(text=HOSTILE, reason=HOSTILE, observations=seen, fix=Fix(summary=HOSTILE, patch=HOSTILE)),
        Result(text="Broken", status="fail", pictures=pictures, logs={"Console": "boom\n" * 20}),
    ]
    shutil.copy(folder / "a.png", folder.parent / "outside.png")
    results = RunResults(items=items, notes=[HOSTILE], run_url="javascript:alert(1)")
    (folder / "report.html").write_text(render_page(results, folder))
    (folder / "a.png").unlink()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium-headless-shell") or shutil.which("chromium")
        )
        yield browser.new_page(offline=True), (folder / "report.html").as_uri()


@pytest.fixture
def page(opened):
    page, url = opened
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(url)
    yield page
    assert not page.page_errors() and not page.console_messages()


def test_failures_come_first_and_keep_their_numbers(page):
    assert page.locator("article").evaluate_all("all => all.map(one => one.id.at(-1)).join('')") == "4321"


def test_a_reviewer_goes_through_items_pictures_and_logs_by_keyboard(page):
    page.keyboard.press("j")
    expect(page.get_by_role("article", name="Broken")).to_be_focused()
    page.keyboard.press("o")
    expect(page.get_by_text("boom")).to_be_visible()
    for caption in ("Before", "After", "After"):
        page.keyboard.press("ArrowRight")
        expect(page.get_by_role("dialog").get_by_alt_text(caption)).to_have_js_property("naturalWidth", 1280)
    for key in "jjjk":
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.get_by_role("article", name="By eye")).to_be_focused()


def test_text_stays_text_and_no_file_outside_the_results_is_read(page):
    expect(page.get_by_role("heading", name=HOSTILE)).to_be_visible()
    assert page.title() == "Test plan results"
    assert [page.locator(what).count() for what in ("img", "script", "[href^=javascript]")] == [2, 1, 0]


def test_it_fits_a_phone_and_follows_dark_mode(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(1, 4, 9)")
