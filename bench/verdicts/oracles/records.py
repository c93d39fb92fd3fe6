from playwright.sync_api import Locator, Page, expect

from bench.verdicts.oracle import Site


def _note(page: Page, number: int) -> Locator:
    return page.locator("tr", has_text=f"Listening note {number:02}")


def _submit(page: Page, button: str) -> None:
    """Presses a button whose success the app announces, whether or not anything was stored."""
    page.get_by_role("button", name=button, exact=True).click()
    page.locator(".alert-success").wait_for()
    page.reload()


def column_required(site: Site) -> None:
    page = site.open("/notes/add-column/")
    page.get_by_role("button", name="Add column").click()
    expect(page.get_by_text("Name and column type are required")).to_be_visible()


def cancel_drop(site: Site) -> None:
    page = site.open("/albums/drop/")
    page.get_by_role("link", name="Cancel").click()
    expect(page).to_have_url("/albums/")


def usage(site: Site) -> None:
    assert "--read-only" in site.shell("python -m sqlite_web.sqlite_web --help"), "not in the help"


def index_listed(site: Site) -> None:
    expect(site.open("/albums/").get_by_text("albums_by_year").filter(visible=True)).to_have_count(1)


def update(site: Site) -> None:
    page = site.open("/notes/content/")
    _note(page, 1).get_by_role("link", name="Edit").click()
    page.wait_for_url("**/update/**")
    page.locator("[name=chk_body]").check()
    page.locator("#id_body").fill("Rewritten")
    _submit(page, "Update")
    expect(page.get_by_text("Rewritten")).to_be_visible()


def delete(site: Site) -> None:
    page = site.open("/notes/content/")
    _note(page, 2).get_by_role("link", name="Delete").click()
    _submit(page, "Delete")
    expect(_note(page, 2)).to_have_count(0)


def bulk_delete(site: Site) -> None:
    page = site.open("/notes/content/")
    for number in (3, 4):
        _note(page, number).get_by_role("checkbox").check()
    _submit(page, "Bulk Delete")
    expect(_note(page, 3).or_(_note(page, 4))).to_have_count(0)


def integer(site: Site) -> None:
    page = site.open("/notes/insert/")
    page.locator("#id_body").fill("Loud")
    page.locator("#id_stars").fill("many")
    page.get_by_role("button", name="Insert").click()
    expect(page.locator("#id_stars ~ .invalid-feedback")).to_be_visible()


def add_column(site: Site) -> None:
    page = site.open("/notes/add-column/")
    page.get_by_label("Column name").fill("mood")
    page.get_by_label("Column type").select_option("TEXT")
    _submit(page, "Add column")
    expect(page.get_by_role("cell", name="mood", exact=True)).to_be_visible()


def export(site: Site) -> None:
    page = site.open("/albums/export/")
    page.get_by_label("year").uncheck()
    page.get_by_label("Format").select_option("csv")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    header = download.value.path().read_text().splitlines()[0]
    assert "title" in header and "year" not in header, header


def import_csv(site: Site) -> None:
    page = site.open("/notes/import/")
    content = b"body,stars\nFrom a file,3\n"
    page.get_by_label("Input file").set_input_files({"name": "new.csv", "mimeType": "text/csv", "buffer": content})
    _submit(page, "Import")
    expect(page.get_by_text("From a file")).to_be_visible()


def bookmark(site: Site) -> None:
    page = site.open("/albums/query/")
    page.get_by_title("Add Bookmark").click()
    page.locator("#bookmark-name").fill("Everything")
    page.locator("#save-bookmark").click()
    page.locator("#bookmarks", has_text="Everything").wait_for(state="attached")
    page.reload()
    page.get_by_role("button", name="Bookmarks").click()
    expect(page.locator("#bookmarks").get_by_text("Everything")).to_be_visible()
