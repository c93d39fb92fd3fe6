from playwright.sync_api import expect

from bench.verdicts.oracle import Site


def row_count(site: Site) -> None:
    expect(site.open("/tracks/content/").get_by_text("120 rows")).to_be_visible()


def bulk_disabled(site: Site) -> None:
    expect(site.open("/albums/content/").get_by_role("button", name="Bulk Delete")).to_be_disabled()


def not_found(site: Site) -> None:
    status = site.page.request.get("/missing/").status
    assert status == 404, status


def executor_tests(site: Site) -> None:
    assert "Ran 2 tests" in site.shell("python -m unittest tests.test_executor")


def sort(site: Site) -> None:
    page = site.open("/albums/content/")
    years = ["2004", "2011", "2015", "2019"]
    for expected in (years, years[::-1]):
        page.locator("th[data-col=year] a").click()
        expect(page.locator("tbody td:nth-child(5)")).to_contain_text(expected)


def next_page(site: Site) -> None:
    page = site.open("/tracks/content/")
    page.get_by_role("link", name="›").click()
    page.get_by_text("Page 2 / 3").wait_for()
    expect(page.locator("tbody tr").first).to_contain_text("Track 051")


def table_search(site: Site) -> None:
    page = site.open("/")
    page.locator("#table-search").press_sequentially("alb", delay=50)
    expect(page.locator(".table-link:visible")).to_have_text(["albums"])


def row_details(site: Site) -> None:
    page = site.open("/albums/content/")
    page.locator("tr", has_text="Night Ferry").get_by_role("link", name="View").click()
    page.wait_for_url("**/row/**")
    expect(page.locator("table")).to_contain_text("Night Ferry")


def foreign_key(site: Site) -> None:
    page = site.open("/albums/content/")
    page.locator("tr", has_text="Night Ferry").get_by_title("artists.id").click()
    page.wait_for_url("**/query/**")
    expect(page.locator(".cell-content tbody")).to_contain_text("Copper Tide")


def long_value(site: Site) -> None:
    page = site.open("/artists/content/")
    expect(page.get_by_text("settling in Bergen")).to_be_hidden()
    page.get_by_title("Show full value").click()
    expect(page.get_by_text("settling in Bergen")).to_be_visible()


def sql_error(site: Site) -> None:
    page = site.open("/")
    page.get_by_label("SQL query").fill("SELECT * FROM nowhere")
    page.get_by_role("button", name="Execute").click()
    expect(page.get_by_text("no such table: nowhere")).to_be_visible()


def mobile_menu(site: Site) -> None:
    page = site.open("/", phone=True)
    query = page.locator("nav a", has_text="Query")
    expect(query).to_be_hidden()
    page.get_by_label("Toggle navigation").click()
    expect(query).to_be_visible()
