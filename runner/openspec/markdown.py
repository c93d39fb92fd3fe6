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
    """The numbered lines that are neither in a fence nor commented out. What is never closed hides nothing."""
    quoted: set[int] = set()
    for token in MarkdownIt().disable("inline").parse(text):
        lines = range(*token.map or (0, 0))
        is_comment = token.type == "html_block" and token.content.lstrip()[:4] == "<!--" and "-->" in token.content
        if is_comment or (
            token.type == "fence" and len(lines) == token.content.count("\n") + 2 and token.content[-1:] in "\n"
        ):
            quoted.update(lines)
    return ((number, line) for number, line in enumerate(lines_of(text)) if number not in quoted)


def by_number(task_id: str) -> tuple[int, ...]:
    """The key that sorts 1.10 after 1.9."""
    return tuple(map(int, task_id.split(".")))
