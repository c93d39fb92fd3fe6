import csv
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from urllib.parse import quote

import httpx
from playwright.sync_api import Dialog, Locator, Page, expect

from bench.tools import scratch
from bench.verdicts.oracle import PHONE_WIDTH, Site
from tests.support.repository import free_port

WRITER = {"X-Requested-With": "TiddlyWiki"}
TIDDLERS = "/recipes/default/tiddlers"


def _put(site: Site, title: str, **fields: str) -> None:
    assert site.page.request.put(f"{TIDDLERS}/{quote(title)}", data=fields, headers=WRITER).ok


def _stored(site: Site, title: str, field: str) -> str:
    response = site.page.request.get(f"{TIDDLERS}/{quote(title)}")
    return str(response.json().get(field, "")) if response.ok else ""


def _soon(condition: Callable[[], bool], seconds: float = 5) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def _frame(page: Page, title: str) -> Locator:
    return page.locator(f'.tc-tiddler-frame[data-tiddler-title="{title}"]')


def _edit(site: Site, title: str) -> Locator:
    page = site.open(f"/#{title}")
    _frame(page, title).get_by_label("Edit this tiddler").click()
    draft = page.locator(".tc-tiddler-edit-frame")
    draft.wait_for()
    return draft


def _rewrite(draft: Locator, text: str) -> None:
    draft.frame_locator("iframe.tc-edit-texteditor").locator("textarea").fill(text)
    draft.get_by_label("Confirm changes to this tiddler").click()


def _luminance(colour: str) -> float:
    channels = [int(value) / 255 for value in re.findall(r"\d+", colour)[:3]]
    red, green, blue = (value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def local_time(site: Site) -> None:
    site.page.context.new_cdp_session(site.page).send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})
    shown = _frame(site.open("/#Soup"), "Soup").locator(".tc-subtitle").inner_text()
    assert "5th March 2024 at 8:30am" in shown, shown


def recent(site: Site) -> None:
    page = site.open("/")
    page.locator(".tc-sidebar-tabs button", has_text="Recent").click()
    page.locator(".tc-timeline").wait_for()
    titles = page.locator(".tc-timeline a").all_inner_texts()
    assert titles == ["Pasta", "Curry", "Pie", "Salad", "Bread", "Soup", "Welcome"], titles


def search_case(site: Site) -> None:
    page = site.open("/")
    box = page.locator(".tc-sidebar-search input")
    box.click()
    box.fill("cURRY")
    results = page.locator(".tc-search-drop-down")
    results.get_by_text("Title matches").wait_for()
    expect(results.get_by_role("link", name="Curry").first).to_be_visible(timeout=2000)


def search_shortcut(site: Site) -> None:
    page = site.open("/")
    box = page.locator(".tc-sidebar-search input")
    _frame(page, "Welcome").locator(".tc-subtitle").click()
    expect(box).not_to_be_focused()
    page.keyboard.press("Control+Shift+F")
    expect(box).to_be_focused(timeout=2000)


def export_csv(site: Site) -> None:
    page = site.open("/#" + quote("$:/AdvancedSearch"))
    search = _frame(page, "$:/AdvancedSearch")
    search.locator(".tc-tab-buttons button", has_text="Filter").click()
    search.locator(".tc-advanced-search input").fill("[tag[Recipe]]")
    search.get_by_label("export tiddlers").click()
    with page.expect_download() as download:
        search.get_by_role("button", name="CSV file").click()
    minutes = [row["minutes"] for row in csv.DictReader(download.value.path().read_text().splitlines())]
    assert sorted(minutes) == ["10", "17", "24", "31", "38", "45"], minutes


def phone(site: Site) -> None:
    page = site.open("/", phone=True)
    _frame(page, "Welcome").wait_for()
    width = page.evaluate("document.documentElement.scrollWidth")
    assert width <= PHONE_WIDTH, f"{width}px wide"


def toast(site: Site) -> None:
    page = site.open("/#Soup")
    _frame(page, "Soup").get_by_label("more", exact=True).click()
    _frame(page, "Soup").get_by_label("permalink").click()
    notification = page.locator(".tc-notification")
    notification.wait_for()
    shown = time.monotonic()
    expect(notification).to_have_count(0)
    assert time.monotonic() - shown > 2, "gone too soon"


def skinny_list(site: Site) -> None:
    listed = {tiddler["title"]: tiddler for tiddler in site.page.request.get(f"{TIDDLERS}.json").json()}
    assert "Soup" in listed, "not listed"
    assert not any("text" in tiddler for tiddler in listed.values()), "the text is included"


def tag_contrast(site: Site) -> None:
    _put(site, "Winter", color="#000080")
    _put(site, "Stew", tags="Winter", text="Simmer.")
    label = _frame(site.open("/#Stew"), "Stew").locator(".tc-tag-label")
    expect(label).to_have_css("background-color", "rgb(0, 0, 128)")
    colour = label.locator("span").last.evaluate("label => getComputedStyle(label).color")
    dark, light = sorted([_luminance(colour), _luminance("rgb(0, 0, 128)")])
    assert (light + 0.05) / (dark + 0.05) >= 4.5, colour


def discard_title(site: Site) -> None:
    asked = []

    def accept(dialog: Dialog) -> None:
        asked.append(dialog.message)
        dialog.accept()

    site.page.on("dialog", accept)
    draft = _edit(site, "Pie")
    draft.locator("input.tc-titlebar").fill("Tart")
    draft.get_by_label("Discard changes to this tiddler").click()
    draft.wait_for(state="detached")
    assert asked, "discarded without asking"


def rename_tag(site: Site) -> None:
    _put(site, "Sweet", text="Puddings.")
    _put(site, "Trifle", tags="Sweet", text="Layer.")
    draft = _edit(site, "Sweet")
    draft.locator("input.tc-titlebar").fill("Dessert")
    draft.get_by_role("checkbox").first.check()
    draft.get_by_label("Confirm changes to this tiddler").click()
    assert _soon(lambda: bool(_stored(site, "Dessert", "text"))), "not renamed"
    assert _soon(lambda: _stored(site, "Trifle", "tags") == "Dessert", 3), "still has the old tag"


def save_error(site: Site) -> None:
    draft = _edit(site, "Salad")
    site.page.route(f"**{TIDDLERS}/Salad", lambda route: route.fulfill(status=500))
    with site.page.expect_response(lambda response: response.status == 500):
        _rewrite(draft, "Toss well.")
    expect(site.page.locator(".tc-alert")).to_contain_text("500", timeout=2000)


def offline(site: Site) -> None:
    draft = _edit(site, "Bread")
    site.page.context.set_offline(True)
    _rewrite(draft, "Knead twice.")
    site.page.locator(".tc-alert").wait_for()
    site.page.wait_for_timeout(1500)
    site.page.context.set_offline(False)
    assert _soon(lambda: _stored(site, "Bread", "text") == "Knead twice.", 10), "not on the server"


def other_tab(site: Site) -> None:
    _put(site, "Scraps", text="Use up by Friday.")
    second = site.page.context.new_page()
    second.goto("/#Scraps")
    body = _frame(second, "Scraps").get_by_text("Use up by Friday.")
    body.wait_for()
    site.page.on("dialog", lambda dialog: dialog.accept())
    _edit(site, "Scraps").get_by_label("Delete this tiddler").click()
    assert _soon(lambda: not _stored(site, "Scraps", "text")), "not deleted"
    second.get_by_label("Server status").click()
    second.get_by_label("Refresh from server").click()
    expect(body).to_have_count(0, timeout=4000)


def delete_log(site: Site) -> None:
    port = free_port()
    with scratch() as root:
        (root / "wiki/tiddlers").mkdir(parents=True)
        shutil.copy(site.tree / "wiki/tiddlywiki.info", root / "wiki")
        (root / "wiki/tiddlers/Scraps.tid").write_text("title: Scraps\n\nUse up by Friday.")
        log = root / "server.log"
        command = ["node", "tiddlywiki.js", str(root / "wiki"), "--listen", f"port={port}"]
        with log.open("w") as output, subprocess.Popen(command, cwd=site.tree, env=site.env, stdout=output) as server:
            try:
                assert _soon(lambda: "Serving on" in log.read_text(), 20), "did not start"
                httpx.delete(f"http://127.0.0.1:{port}/bags/default/tiddlers/Scraps", headers=WRITER, trust_env=False)
                assert _soon(lambda: bool(re.search("delete.*Scraps", log.read_text())), 3), log.read_text()[-100:]
            finally:
                server.kill()
