"""The lines of a change's documents, for edits that leave all other bytes alone."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

BOX = r"(?:[-*+]|\d+[.)])\s*\[(?P<mark>[^\]\n]{0,3})\]\s*(?:\*\*)?"
"""A bullet and its box."""


def lines_of(text: str) -> list[str]:
    """With their endings. `str.splitlines` also splits at characters that Markdown does not."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def newline_of(text: str) -> str:
    return found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"


def live_lines(text: str) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither in a fence nor commented out."""
    quoted = {
        number
        for token in MarkdownIt().parse(text)
        if token.map
        and (token.type == "fence" or (token.type == "html_block" and token.content.lstrip()[:4] == "<!--"))
        for number in range(*token.map)
    }
    return ((number, line) for number, line in enumerate(lines_of(text)) if number not in quoted)


def by_number(task_id: str) -> tuple[int, ...]:
    """The key that sorts 1.10 after 1.9."""
    return tuple(map(int, task_id.split(".")))
