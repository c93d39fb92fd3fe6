"""The plan's browser items in plain Playwright: one browser, and a fresh context for each, or `--one-page`."""

import os
import sys

from playwright.sync_api import Page, expect, sync_playwright


def home(page: Page) -> None:
    page.goto("/")
    expect(page.get_by_text("Quayside Books")).to_be_visible()


def link(page: Page) -> None:
    page.goto("/")
    page.get_by_role("link", name="Basket").click()
    expect(page).to_have_url("/basket")


def mobile(page: Page) -> None:
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto("/")
    expect(page.get_by_role("button", name="Browse")).to_be_visible()


def add(page: Page) -> None:
    page.goto("/basket")
    page.get_by_role("button", name="Add").click()
    expect(page.get_by_text("1 book")).to_be_visible()


def disabled(page: Page) -> None:
    page.goto("/basket")
    expect(page.get_by_role("button", name="Check out")).to_be_disabled()


def absent(page: Page) -> None:
    page.goto("/basket")
    expect(page.get_by_text("Out of stock")).to_be_hidden()


def join(page: Page) -> None:
    page.goto("/club")
    page.get_by_label("Name").fill("Ada")
    page.get_by_label("Shelf").select_option("Poetry")
    page.get_by_label("Send me post").check()
    page.get_by_role("button", name="Join").click()
    expect(page.get_by_text("Hello Ada of Poetry")).to_be_visible()


def search(page: Page) -> None:
    page.goto("/search")
    page.get_by_label("Title").fill("Tides")
    page.get_by_role("button", name="Find").click()
    expect(page.get_by_text("Results for Tides")).to_be_visible()


def store(page: Page) -> None:
    page.goto("/account")
    page.get_by_role("button", name="Store").click()
    expect(page.get_by_text("Stored")).to_be_visible()


def console(page: Page) -> None:
    page.goto("/club")
    assert not page.page_errors()
    assert all(message.type != "error" for message in page.console_messages())


flows = (home, link, mobile, add, disabled, absent, join, search, store, console)
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=os.environ["CHROMIUM"] or None)
    for group in [flows] if "--one-page" in sys.argv else [[flow] for flow in flows]:
        with browser.new_context(base_url=f"http://127.0.0.1:{os.environ['PORT']}") as context:
            page = context.new_page()
            for flow in group:
                flow(page)
