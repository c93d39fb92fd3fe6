"""Performs browser steps in Chromium. Playwright is imported only when the browser is launched."""
