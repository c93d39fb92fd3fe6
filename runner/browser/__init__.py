"""Performs browser steps in Chromium. Playwright is imported only when the browser is launched."""

from runner.browser.browser import Browser
from runner.browser.session import Bookmark, BrowserSession

__all__ = ["Bookmark", "Browser", "BrowserSession"]
