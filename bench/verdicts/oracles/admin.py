"""Shared by the plans on the Django admin."""

from playwright.sync_api import Page

from bench.verdicts.oracle import Site

BOOKS, AUTHORS = "/admin/library/book/", "/admin/library/author/"


def signed_in(site: Site, route: str, *, phone: bool = False) -> Page:
    page = site.open("/admin/login/")
    page.get_by_label("Username").fill(site.env["QA_EMAIL"])
    page.get_by_label("Password").fill(site.env["QA_PASSWORD"])
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url("/admin/")
    return site.open(route, phone=phone)
