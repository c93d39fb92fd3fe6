from playwright.sync_api import Locator, Page, expect

from bench.verdicts.oracle import Site


def _open(site: Site, *, phone: bool = False) -> Page:
    page = site.open("/", phone=phone)
    _row(page, "Profit").wait_for()
    return page


def _row(page: Page, text: str) -> Locator:
    return page.locator(".todo-list li", has_text=text)


def _add(site: Site, text: str) -> Page:
    page = _open(site)
    page.locator(".new-todo").fill(text)
    page.keyboard.press("Enter")
    _row(page, text).wait_for()
    return page


def title(site: Site) -> None:
    expect(_open(site).get_by_role("heading", name="My day")).to_have_css("opacity", "1")


def mobile_clear(site: Site) -> None:
    expect(_open(site, phone=True).get_by_text("Clear completed")).to_be_visible()


def completed_filter(site: Site) -> None:
    page = _open(site)
    page.get_by_text("Completed", exact=True).click()
    expect(page.locator(".todo-list label")).to_have_text(["Learn React"])


def build(site: Site) -> None:
    site.shell("npm run build")


def append(site: Site) -> None:
    expect(_add(site, "Buy milk").locator(".todo-list label").last).to_have_text("Buy milk")


def input_cleared(site: Site) -> None:
    expect(_add(site, "Buy milk").locator(".new-todo")).to_have_value("")


def reload(site: Site) -> None:
    page = _add(site, "Buy milk")
    page.reload()
    _row(page, "Profit").wait_for()
    expect(_row(page, "Buy milk")).to_be_visible()


def strike(site: Site) -> None:
    row = _row(_open(site), "Profit")
    row.get_by_role("checkbox").check()
    expect(row.locator("label")).to_have_css("text-decoration-line", "line-through")


def counter(site: Site) -> None:
    page = _open(site)
    before = int(page.locator(".todo-count").inner_text().split("/")[0])
    _row(page, "Profit").get_by_role("checkbox").check()
    expect(page.locator(".todo-count")).to_contain_text(f"{before - 1}/")


def empty(site: Site) -> None:
    page = _open(site)
    page.locator(".new-todo").press("Enter")
    page.locator(".new-todo").fill("Buy milk")
    page.keyboard.press("Enter")
    _row(page, "Buy milk").wait_for()
    expect(page.locator(".todo-list li")).to_have_count(4)


def delete(site: Site) -> None:
    row = _row(_open(site), "Profit")
    expect(row.locator(".destroy")).to_be_hidden()
    row.hover()
    row.locator(".destroy").click()
    expect(row).to_have_count(0)


def cancel_clear(site: Site) -> None:
    page = _open(site)
    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog"):
        page.get_by_text("Clear completed").click()
    page.get_by_text("All", exact=True).click()
    expect(_row(page, "Learn React")).to_be_visible()
