from playwright.sync_api import expect

from bench.verdicts.oracle import Site
from bench.verdicts.oracles.admin import BOOKS, signed_in


def result_count(site: Site) -> None:
    count = signed_in(site, f"{BOOKS}?q=Harbour").locator("#changelist-search .quiet").inner_text()
    assert count.startswith("2 results"), count


def nothing_selected(site: Site) -> None:
    page = signed_in(site, BOOKS)
    page.get_by_role("button", name="Go", exact=True).click()
    expect(page.get_by_text("Items must be selected")).to_be_visible()


def system_check(site: Site) -> None:
    output = site.shell("python manage.py check")
    assert "no issues" in output, output


def mobile_add(site: Site) -> None:
    expect(signed_in(site, BOOKS, phone=True).get_by_role("link", name="Add book")).to_be_visible()


def search_case(site: Site) -> None:
    page = signed_in(site, BOOKS)
    page.locator("#searchbar").fill("orchard")
    page.keyboard.press("Enter")
    page.wait_for_url("**/?q=*")
    expect(page.locator(".field-title")).to_have_text(["Golden Orchard", "Silent Orchard"])


def genre_filter(site: Site) -> None:
    page = signed_in(site, BOOKS)
    page.locator("#changelist-filter").get_by_text("Poetry").click()
    page.wait_for_url("**/?genre*")
    genres = set(page.locator(".field-genre").all_inner_texts())
    assert genres == {"Poetry"}, genres


def sort(site: Site) -> None:
    page = signed_in(site, BOOKS)
    page.locator(".column-pages a").click()
    page.wait_for_url("**/?o=*")
    lengths = [int(text) for text in page.locator(".field-pages").all_inner_texts()]
    assert lengths and lengths == sorted(lengths), lengths


def second_page(site: Site) -> None:
    page = signed_in(site, BOOKS)
    first = set(page.locator(".field-title").all_inner_texts())
    page.locator(".paginator").get_by_role("link", name="2").click()
    page.wait_for_url("**/?p=2")
    second = set(page.locator(".field-title").all_inner_texts())
    assert second and not first & second, first & second


def select_all(site: Site) -> None:
    page = signed_in(site, BOOKS)
    page.locator("#action-toggle").check()
    expect(page.locator(".action-select:checked")).to_have_count(10)
    expect(page.locator(".action-counter")).to_have_text("10 of 10 selected")


def sidebar(site: Site) -> None:
    page = signed_in(site, BOOKS)
    page.locator("#toggle-nav-sidebar").click()
    page.locator("#nav-sidebar").wait_for(state="hidden")
    page.reload()
    expect(page.locator("#nav-sidebar")).to_be_hidden()


def open_book(site: Site) -> None:
    page = signed_in(site, BOOKS)
    page.get_by_role("link", name="Golden Road").click()
    expect(page.locator("#id_title")).to_have_value("Golden Road")


def slug_tests(site: Site) -> None:
    assert "Ran 2 tests" in site.shell("python manage.py test library.tests.test_slugs")
