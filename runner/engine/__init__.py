"""Resolves items to Checks, and runs Checks in a session."""
