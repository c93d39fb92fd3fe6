"""Requests to the app, and what its responses prove."""
