"""Playwright's errors."""

import re


def playwright_error() -> type[Exception]:
    """For `except` clauses, which evaluate it late: a run without browser items never imports Playwright."""
    from playwright.async_api import Error

    return Error


def gist(error: Exception) -> str:
    """A Playwright error without the name of the call, and without the call log, which repeats what was typed."""
    return re.sub(r"^(\w+\.\w+: )?(Error: )?", "", str(error).partition("\n")[0])
