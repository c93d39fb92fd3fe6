"""Performs browser steps in Chromium. Playwright is imported only when the browser is launched."""

from runner.execute.browser.browser import Browser
from runner.execute.browser.tab import Bookmark, Tab

__all__ = ["Bookmark", "Browser", "Tab"]
