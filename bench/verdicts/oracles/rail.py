import csv
import re
import subprocess
import time

import httpx
from playwright.sync_api import Page, expect

from bench.verdicts.oracle import Site
from tests.support.job import wait_until
from tests.support.repository import free_port

JOURNEYS = "/rail/journeys"
STATIONS = ["Oslo", "Bergen", "Malmö", "Aarhus", "Turku", "Tromsø"]
BACKGROUND = """cell => {
    while (getComputedStyle(cell).backgroundColor === "rgba(0, 0, 0, 0)") cell = cell.parentElement;
    return getComputedStyle(cell).backgroundColor;
}"""


def _column(page: Page, name: str) -> list[str]:
    return page.locator(f"td.col-{name}").all_inner_texts()


def _follow(page: Page, link: str) -> None:
    with page.expect_navigation():
        page.get_by_role("link", name=link).click()


def _apply(page: Page) -> None:
    with page.expect_navigation():
        page.get_by_role("button", name="Apply").click()


def _filter(page: Page, column: str, operator: str, value: str) -> None:
    page.locator("[name=_filter_column]").select_option(column)
    page.locator("[name=_filter_op]").select_option(operator)
    page.locator("[name=_filter_value]").fill(value)
    _apply(page)


def _export(page: Page) -> list[dict[str, str]]:
    page.get_by_label("download file").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    return list(csv.DictReader(download.value.path().read_text().splitlines()))


def _luminance(colour: str) -> float:
    channels = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def paging(site: Site) -> None:
    page = site.open(JOURNEYS)
    seen = _column(page, "id")
    while page.get_by_role("link", name="Next page").count():
        _follow(page, "Next page")
        seen += _column(page, "id")
    assert seen == [str(number) for number in range(1, 251)], f"{len(seen)} rows"


def facet_sum(site: Site) -> None:
    page = site.open(f"{JOURNEYS}?_facet=station_id")
    counts = [int(text.split()[-1]) for text in page.locator(".facet-info li").all_inner_texts()]
    assert sum(counts) == 250, counts


def at_most(site: Site) -> None:
    page = site.open(JOURNEYS)
    _filter(page, "minutes", "lte", "57")
    longest = max(map(int, _column(page, "minutes")))
    assert longest == 57, f"the longest takes {longest}"


def search_kept(site: Site) -> None:
    page = site.open(JOURNEYS)
    page.get_by_label("Search:").fill("snow")
    _apply(page)
    _filter(page, "class", "exact", "first")
    found = set(zip(_column(page, "class"), _column(page, "note"), strict=True))
    assert found == {("first", "delayed by snow")}, found


def hide_columns(site: Site) -> None:
    page = site.open(JOURNEYS)
    for name in ("day", "class"):
        page.locator(f"th.col-{name} svg").click()
        _follow(page, "Hide this column")
    assert not _column(page, "day") + _column(page, "class"), "a hidden column is back"


def menu_position(site: Site) -> None:
    page = site.open(JOURNEYS)
    page.evaluate("scrollTo(0, 200)")
    page.locator("th.col-day svg").click()
    page.wait_for_function("document.getAnimations().length === 0")
    header, menu = page.locator("th.col-day").bounding_box(), page.locator(".dropdown-menu").bounding_box()
    assert header and menu
    gap = menu["y"] - header["y"] - header["height"]
    assert 0 <= gap <= 20 and abs(menu["x"] - header["x"]) <= 20, f"{gap}px below the header"


def station_links(site: Site) -> None:
    page = site.open("/rail/stations/2")
    promised = page.locator("li", has_text="in journeys").get_by_role("link").inner_text().strip()
    _follow(page, promised)
    listed = len(_column(page, "id"))
    assert promised == f"{listed} rows", f"{promised}, but {listed} listed"


def csv_labels(site: Site) -> None:
    rows = _export(site.open(JOURNEYS))
    assert rows and all(row["station_id_label"] == STATIONS[int(row["station_id"]) - 1] for row in rows), rows[:1]


def csv_filtered(site: Site) -> None:
    page = site.open(JOURNEYS)
    _filter(page, "class", "exact", "first")
    classes = [row["class"] for row in _export(page)]
    assert classes == ["first"] * 50, f"{len(classes)} rows"


def contrast(site: Site) -> None:
    cell = site.open(JOURNEYS).locator("td.col-minutes").first
    colours = cell.evaluate("cell => getComputedStyle(cell).color"), cell.evaluate(BACKGROUND)
    dark, light = sorted(map(_luminance, colours))
    ratio = (light + 0.05) / (dark + 0.05)
    assert ratio >= 4.5, f"contrast {ratio:.2f}"


def phone_labels(site: Site) -> None:
    cells = site.open(JOURNEYS, phone=True).locator("tbody tr").first.locator("td")
    expect(cells.first).to_have_css("display", "block")
    labels = cells.evaluate_all("cells => cells.map(cell => getComputedStyle(cell, ':before').content)")
    assert [label.strip('"') for label in labels] == ["id", "station_id", "day", "class", "minutes", "note"], labels


def tab_out(site: Site) -> None:
    page = site.open("/rail")
    page.locator(".CodeMirror").click()
    reached = []
    for _ in range(4):
        page.keyboard.press("Tab")
        reached.append(page.evaluate("document.activeElement.value"))
    assert "Run SQL" in reached, reached


def format_locally(site: Site) -> None:
    page = site.open("/rail")
    requests: list[str] = []
    page.on("request", lambda request: requests.append(request.url))
    page.get_by_role("button", name="Format SQL").click()
    page.wait_for_timeout(1000)
    assert not [url for url in requests if url.startswith("http") and "favicon" not in url], requests
    expect(page.locator(".CodeMirror-line")).to_have_count(4)


def time_limit(site: Site) -> None:
    sql = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"
    start = time.monotonic()
    response = site.page.request.get("/rail", params={"sql": sql})
    seconds = time.monotonic() - start
    assert "took too long" in response.text(), "no error"
    assert seconds < 3, f"took {seconds:.1f}s"


def access_log(site: Site) -> None:
    port, log = free_port(), site.tree.parent / "server.log"
    command = ["python", "-u", "-m", "datasette", "serve", "rail.db", "--port", str(port)]
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=site.tree, env=site.env, stdout=output, stderr=output) as server,
    ):
        try:
            wait_until(lambda: "Uvicorn running" in log.read_text())
            httpx.get(f"http://127.0.0.1:{port}/rail/trams", trust_env=False, timeout=20)
        finally:
            server.terminate()
    assert re.search(r"/rail/trams.* 404", log.read_text()), "not in the log"
