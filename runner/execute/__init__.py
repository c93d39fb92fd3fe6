"""Performs steps: commands, requests, files, CI and the browser."""
