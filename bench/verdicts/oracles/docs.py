import re

from playwright.sync_api import Page, expect

from bench.verdicts.oracle import PHONE_WIDTH, Site


def _open(site: Site, route: str, *, phone: bool = False) -> Page:
    page = site.open(route, phone=phone)
    page.locator("h1").wait_for()
    return page


def _search(site: Site) -> Page:
    page = _open(site, "/")
    page.get_by_role("button", name="Search").click()
    page.locator("#localsearch-input").wait_for()
    return page


def hero_link(site: Site) -> None:
    page = _open(site, "/")
    page.get_by_role("link", name="Get started").click()
    expect(page).to_have_url("/guide/install")


def footer(site: Site) -> None:
    expect(_open(site, "/").get_by_text("Released under the MIT License")).to_be_visible()


def edit_link(site: Site) -> None:
    expect(_open(site, "/guide/configure").get_by_role("link", name="Edit this page")).to_be_visible()


def console(site: Site) -> None:
    errors: list[str] = []
    site.page.on("pageerror", lambda error: errors.append(error.message))
    site.page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
    _open(site, "/releases").wait_for_timeout(1000)
    assert not errors, errors


def dark_mode(site: Site) -> None:
    page = _open(site, "/")
    page.locator(".VPNavBarAppearance").get_by_role("switch").click()
    expect(page.locator("html")).to_contain_class("dark")
    page.reload()
    page.locator("h1").wait_for()
    expect(page.locator("html")).to_contain_class("dark")


def search_body(site: Site) -> None:
    page = _search(site)
    page.locator("#localsearch-input").fill("Monitor")
    page.locator(".results a", has_text="Monitor").wait_for()
    page.locator("#localsearch-input").fill("rollback")
    expect(page.locator(".results a", has_text="Deploy")).to_be_visible()


def search_escape(site: Site) -> None:
    page = _search(site)
    page.keyboard.press("Escape")
    expect(page.locator("#localsearch-input")).to_be_hidden()


def hamburger(site: Site) -> None:
    page = _open(site, "/guide/install", phone=True)
    page.get_by_label("mobile navigation").click()
    expect(page.locator(".VPNavScreen").get_by_role("link", name="Releases")).to_be_visible()


def active_link(site: Site) -> None:
    page = _open(site, "/guide/configure")
    other = page.locator(".VPSidebar p.text", has_text="Install").evaluate("node => getComputedStyle(node).color")
    expect(page.locator(".VPSidebar p.text", has_text="Configure")).not_to_have_css("color", other)


def next_page(site: Site) -> None:
    page = _open(site, "/guide/install")
    page.locator(".pager-link.next").click()
    expect(page.locator("h1")).to_have_text(re.compile("^Configure"))


def collapse(site: Site) -> None:
    sidebar = _open(site, "/guide/install").locator(".VPSidebar")
    sidebar.get_by_text("Deploy").wait_for()
    sidebar.get_by_text("Production").click()
    expect(sidebar.get_by_text("Deploy")).to_be_hidden()


def overflow(site: Site) -> None:
    width = _open(site, "/guide/install", phone=True).evaluate("document.documentElement.scrollWidth")
    assert width <= PHONE_WIDTH, f"{width} px wide"
