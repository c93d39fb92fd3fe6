from playwright.sync_api import Page, expect

from bench.verdicts.oracle import Site
from bench.verdicts.oracles.admin import AUTHORS, BOOKS, signed_in


def _save(page: Page, button: str = "Save") -> None:
    """Presses a button whose success the admin announces, whether or not anything was stored."""
    page.get_by_role("button", name=button, exact=True).click()
    page.locator(".messagelist .success").wait_for()


def error_note(site: Site) -> None:
    page = signed_in(site, f"{AUTHORS}add/")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Please correct the error below")).to_be_visible()


def missing_book(site: Site) -> None:
    expect(signed_in(site, f"{BOOKS}999/change/").get_by_text("Perhaps it was deleted")).to_be_visible()


def frame_header(site: Site) -> None:
    response = site.page.request.get("/admin/login/")
    assert (response.status, response.headers["x-frame-options"]) == (200, "DENY"), response.headers["x-frame-options"]


def blurb_tests(site: Site) -> None:
    assert "Ran 2 tests" in site.shell("python manage.py test library.tests.test_blurbs")


def edit(site: Site) -> None:
    page = signed_in(site, f"{BOOKS}1/change/")
    page.locator("#id_pages").fill("777")
    _save(page)
    expect(site.open(f"{BOOKS}1/change/").locator("#id_pages")).to_have_value("777")


def history(site: Site) -> None:
    page = signed_in(site, f"{AUTHORS}1/change/")
    page.locator("#id_name").fill("Ashcombe")
    _save(page)
    expect(site.open(f"{AUTHORS}1/history/").get_by_text("Changed Name")).to_be_visible()


def slug(site: Site) -> None:
    page = signed_in(site, f"{BOOKS}add/")
    page.locator("#id_title").press_sequentially("Blue Hour")
    expect(page.locator("#id_slug")).to_have_value("blue-hour")


def add_another(site: Site) -> None:
    page = signed_in(site, f"{AUTHORS}add/")
    page.locator("#id_name").fill("Ingleby")
    _save(page, "Save and add another")
    expect(page.locator("#id_name")).to_have_value("")


def bulk_delete(site: Site) -> None:
    page = signed_in(site, AUTHORS)
    rows = page.locator("#result_list tr", has_text="Garrow").or_(page.locator("#result_list tr", has_text="Holloway"))
    for box in rows.get_by_role("checkbox").all():
        box.check()
    page.locator("[name=action]").select_option("delete_selected")
    page.get_by_role("button", name="Go", exact=True).click()
    _save(page, "Yes, I’m sure")
    page.reload()
    expect(rows).to_have_count(0)


def popup(site: Site) -> None:
    page = signed_in(site, f"{BOOKS}add/")
    with page.expect_popup() as opened:
        page.locator("#add_id_author").click()
    opened.value.locator("#id_name").fill("Jessop")
    opened.value.evaluate("document.querySelector('[name=_save]').click()")
    page.locator("#id_author option", has_text="Jessop").wait_for(state="attached")
    expect(page.locator("#id_author option:checked")).to_have_text("Jessop")


def theme(site: Site) -> None:
    page = signed_in(site, BOOKS)
    page.locator(".theme-toggle").click()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def logout(site: Site) -> None:
    page = signed_in(site, BOOKS)
    page.get_by_role("button", name="Log out").click()
    page.get_by_role("heading", name="Logged out").wait_for()
    expect(site.open(BOOKS).get_by_label("Password")).to_be_visible()
