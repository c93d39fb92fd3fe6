"""Passed Checks as a test file for `@playwright/test` or pytest-playwright."""
