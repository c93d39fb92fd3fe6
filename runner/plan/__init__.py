"""Markdown to items, and boxes flipped in place. Pure."""
