import csv
import re
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from email import message_from_bytes
from email.message import Message
from typing import Any

from aiosmtpd.controller import Controller
from playwright.sync_api import Page, expect

from bench.verdicts.oracle import Site
from tests.support.job import wait_until
from tests.support.repository import free_port

SOON = 1000
COLOURS = """label => {
    let back = label;
    while (getComputedStyle(back).backgroundColor === 'rgba(0, 0, 0, 0)') back = back.parentElement;
    return [getComputedStyle(label).color, getComputedStyle(back).backgroundColor];
}"""
COVERED = """menu => {
    const box = menu.getBoundingClientRect();
    for (let y = box.top + 5; y < box.bottom - 5; y += 10)
        if (!menu.contains(document.elementFromPoint(box.left + box.width / 2, y))) return true;
    return false;
}"""


class _Inbox:
    def __init__(self) -> None:
        self.mails: list[Message] = []

    async def handle_DATA(self, _server: object, _session: object, envelope: Any) -> str:
        self.mails.append(message_from_bytes(envelope.content))
        return "250 OK"


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _mailing_server(site: Site) -> Iterator[tuple[str, list[Message]]]:
    """A second server on the same database, whose mail is kept. Cookies are valid on both."""
    inbox, mail_port = _Inbox(), free_port()
    sink = Controller(inbox, hostname="127.0.0.1", port=mail_port)
    sink.start()
    port = free_port()
    env = site.env | {"EMAIL_HOST": "127.0.0.1", "EMAIL_PORT": str(mail_port)}
    command, quiet = ["python", "manage.py", "runserver", "--noreload", f"127.0.0.1:{port}"], subprocess.DEVNULL
    with subprocess.Popen(command, cwd=site.tree, env=env, stdin=quiet, stdout=quiet, stderr=quiet) as server:
        try:
            wait_until(lambda: _listening(port))
            yield f"http://127.0.0.1:{port}", inbox.mails
        finally:
            server.kill()
            sink.stop()


def _page(site: Site) -> Page:
    """Without its CDN, the shop falls back on its own jQuery."""
    site.page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
    site.page.set_default_timeout(15000)
    return site.page


def _press(page: Page, selector: str) -> None:
    with page.expect_navigation():
        page.locator(selector).click()


def _log_in(site: Site, name: str) -> None:
    page = site.open("/accounts/login/?next=/basket/")
    page.locator("#id_login-username").fill(f"{name}@example.com")
    page.locator("#id_login-password").fill(site.env["QA_PASSWORD"])
    _press(page, "[name=login_submit]")


def _view(page: Page, tea: int) -> str:
    page.goto(f"/catalogue/tea_{tea}/")
    return page.locator(".product_main h1").inner_text()


def _add(page: Page, tea: int, times: int = 1) -> str:
    title = _view(page, tea)
    for _ in range(times):
        _press(page, "#add_to_basket_form [type=submit]")
    return title


def _fill_address(page: Page, postcode: str) -> None:
    fields = {"first_name": "Sample", "last_name": "Customer", "line1": "1 High Street", "line4": "London"}
    for name, value in (fields | {"postcode": postcode}).items():
        page.locator(f"#id_{name}").fill(value)


def _check_out(site: Site) -> tuple[str, list[Message]]:
    """The order's number, and the mail that it caused."""
    page = site.page
    with _mailing_server(site) as (origin, mails):
        page.goto(f"{origin}/checkout/shipping-address/")
        _fill_address(page, "N1 9GU")
        for button in ("#new_shipping_address [type=submit]", "#view_preview", "#place-order"):
            _press(page, button)
        expect(page).to_have_url(re.compile("thank-you"))
        return re.findall(r"\b1\d{5}\b", page.locator("body").inner_text())[0], mails


def _money(text: str) -> Decimal:
    return Decimal(re.findall(r"\d+\.\d\d", text)[0])


def _luminance(colour: str) -> float:
    channels = [int(value) / 255 for value in re.findall(r"\d+", colour)[:3]]
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _available(page: Page, tea: int) -> int:
    _view(page, tea)
    return int(re.findall(r"\d+", page.locator(".product_main .availability").inner_text())[0])


def recently_viewed(site: Site) -> None:
    page = _page(site)
    titles = [_view(page, tea) for tea in (2, 5, 3, 4)]
    shown = [text.strip() for text in page.locator(".product_pod h3").all_inner_texts()]
    assert shown == titles[2::-1], f"listed as {shown}"


def sold_out_contrast(site: Site) -> None:
    page = _page(site)
    _view(page, 8)
    dark, light = sorted(map(_luminance, page.locator(".product_main .outofstock").evaluate(COLOURS)))
    ratio = (light + 0.05) / (dark + 0.05)
    assert ratio >= 4.5, f"contrast is {ratio:.2f}"


def stock_limit(site: Site) -> None:
    page = _page(site)
    stock = _available(page, 1)
    _add(page, 1, stock + 1)
    page.goto("/basket/")
    held = int(page.locator("#id_form-0-quantity").input_value())
    assert held == stock, f"{held} in the basket, {stock} in stock"


def line_totals(site: Site) -> None:
    page = _page(site)
    _add(page, 2, 2)
    _add(page, 3)
    page.goto("/basket/")
    lines = sum(map(_money, page.locator(".basket-items .col-md-2 .price_color").all_inner_texts()))
    total = _money(page.locator("#basket_totals tr", has_text="Order total").last.inner_text())
    assert lines == total, f"lines make {lines}, the total is {total}"


def update_in_place(site: Site) -> None:
    page = _page(site)
    _add(page, 2)
    page.goto("/basket/")
    page.locator("#id_form-0-quantity").fill("2")
    with page.expect_response(lambda response: response.request.method == "POST") as update:
        page.get_by_role("button", name="Update").click()
    assert not update.value.request.is_navigation_request(), "the page was loaded again"
    expect(page.locator("#messages")).to_contain_text("Your basket total is now")


def voucher_focus(site: Site) -> None:
    page = _page(site)
    _add(page, 2)
    page.goto("/basket/")
    page.get_by_role("link", name="I have a voucher code").click()
    expect(page.locator("#id_code")).to_be_visible()
    expect(page.locator("#id_code")).to_be_focused(timeout=SOON)


def mini_basket_on_top(site: Site) -> None:
    page = _page(site)
    _add(page, 2)
    page.locator(".basket-mini .dropdown-toggle").click()
    menu = page.locator(".basket-mini .dropdown-menu")
    expect(menu).to_be_visible()
    assert not menu.evaluate(COVERED), "the dropdown is covered"


def phone_basket(site: Site) -> None:
    _page(site)
    page = site.open("/catalogue/", phone=True)
    assert page.locator("a[href='/basket/']").filter(visible=True).count(), "no basket button"


def guest_basket(site: Site) -> None:
    page = _page(site)
    title = _add(page, 4)
    _log_in(site, "bo")
    page.goto("/basket/")
    expect(page.locator(".basket-items", has_text=title)).to_have_count(1, timeout=SOON)


def review_stars(site: Site) -> None:
    page = _page(site)
    _log_in(site, "ann")
    _view(page, 5)
    _press(page, ".product_main #write_review")
    page.locator("#id_title").fill("Pleasant")
    page.locator("#id_body").fill("Light and fresh.")
    page.locator(".reviewrating .star-rating i").nth(3).click()
    _press(page, "#add_review_form [type=submit]")
    stars = page.locator(".product_main .star-rating").get_attribute("class") or ""
    assert "Four" in stars, f"shown as {stars}"


def postcode(site: Site) -> None:
    page = _page(site)
    _log_in(site, "ann")
    page.goto("/accounts/addresses/add/")
    _fill_address(page, "12345")
    page.locator("#id_country").select_option("GB")
    _press(page, "form:has(#id_postcode) [type=submit]")
    expect(page.get_by_text("is not valid for")).to_be_visible(timeout=SOON)


def confirmation_mail(site: Site) -> None:
    page = _page(site)
    _log_in(site, "bo")
    _add(page, 6)
    number, mails = _check_out(site)
    subjects = [mail["Subject"] for mail in mails if mail["To"] == "bo@example.com"]
    assert any(number in subject for subject in subjects), f"{number} is not in {subjects}"


def stock_drops(site: Site) -> None:
    """Leaves ann's only order, of three units, for the items that follow."""
    page = _page(site)
    _log_in(site, "ann")
    before = _available(page, 7)
    _add(page, 7, 3)
    _check_out(site)
    after = _available(page, 7)
    assert after == before - 3, f"from {before} to {after}"


def own_orders(site: Site) -> None:
    page = _page(site)
    _log_in(site, "bo")
    page.goto("/accounts/orders/")
    numbers = set(re.findall(r"\b1\d{5}\b", page.locator("table").inner_text()))
    assert len(numbers) == 1, f"bo placed one order and sees {sorted(numbers)}"


def orders_csv(site: Site) -> None:
    page = _page(site)
    _log_in(site, "manager")
    page.goto("/dashboard/orders/")
    page.locator("tr", has_text="ann@example.com").locator("[name=selected_order]").check()
    with page.expect_download() as download:
        page.locator("[value=download_selected_orders]").click()
    rows = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    counts = [row["Number of items"] for row in rows]
    assert counts == ["3"], f"exported as {counts}"
