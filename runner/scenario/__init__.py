"""Markdown scenario files: reading, running and writing them."""
