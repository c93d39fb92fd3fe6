"""A Markdown document as a flat sequence of titles and bullets, with their source positions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from runner.errors import RunnerError
from runner.plan.headings import is_emphasised, is_footer, names_the_plan
from runner.plan.item import Block

MAX_DEPTH = 25
LINE = 7
"""The level of a line that stands in for a heading: below all six real ones."""

_BOX = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]+\[([ xX])\][ \t]")
_LIKE_A_BOX = re.compile(r"[\s\u200b]*(?:[-*+•–]|\d{1,9}[.)])?\s*(?:\\?\[[ xX]{0,3}\\?\](?![(\[:])|☐)\s*\S")
_HTML_TITLE = re.compile(r"<(?:h([1-6])|summary)\b[^<>]{0,200}>(.{0,300}?)</(?:h[1-6]|summary)>", re.I | re.S)
_CODE_OR_COMMENT = re.compile(r"(``(?:[^`]|`(?!`)){0,2000}``|`[^`]{0,2000}`)|<!--.{0,2000}?-->")
_LISTS = ("bullet_list", "ordered_list")


@dataclass(frozen=True)
class Title:
    """A heading, or a line of prose that may stand in for one."""

    text: str
    level: int = LINE


@dataclass
class Bullet:
    text: str
    raw_line: str
    box: int | None
    """The offset of the character inside its box."""
    parent: "Bullet | None"
    prose: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


class Outline:
    def __init__(self, document: str) -> None:
        self._lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|$)", document)
        self._starts = [0, *accumulate(map(len, self._lines))]
        # Only blocks are parsed: inline rules are slow on hostile text, and items keep their Markdown anyway.
        parser = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_DEPTH + 10})
        tokens = parser.enable("table").disable(["inline", "reference"]).parse(document)
        # Past its own limit the parser drops the rest of the document without a word. A list takes two of its levels.
        if deep := next((token.map for token in tokens if token.level > 2 * MAX_DEPTH + 1 and token.map), None):
            raise RunnerError(
                f"Line {deep[0] + 1} is nested more than {MAX_DEPTH} levels deep, which is the limit. Flatten the list."
            )
        self._tree = SyntaxTreeNode(tokens)
        self._last: Bullet | None = None
        self._in_comment = False

    def entries(self) -> list[Title | Bullet]:
        return [entry for node in self._tree.children for entry in self._top_level(node)]

    def mistyped_boxes(self) -> Iterator[int]:
        """The numbers of lines that begin like an item, and that Markdown takes for prose."""
        for node in self._tree.walk():
            if node.type == "paragraph" and node.map:
                for row in range(*node.map):
                    if _LIKE_A_BOX.match(self._lines[row][:200]) and not _BOX.match(self._lines[row]):
                        yield row + 1

    def _top_level(self, node: SyntaxTreeNode) -> Iterator[Title | Bullet]:
        last, self._last = self._last, None
        if node.type == "html_block":
            yield from self._html(node.content)
        elif self._in_comment:
            return
        elif node.type == "heading":
            yield Title(node.children[0].content, int(node.tag[1]))
        elif node.type == "paragraph":
            yield from map(Title, node.children[0].content.splitlines())
        elif node.type in _LISTS:
            yield from self._list(node, None)
        elif node.type == "fence" and last and last.text.endswith(":"):
            last.blocks.append(_block(node))

    def _html(self, html: str) -> Iterator[Title]:
        """A comment that an HTML block leaves open hides the Markdown after it."""
        if is_footer(html):
            yield Title(html)
        elif not self._in_comment and not html.lstrip().startswith("<!--"):
            for level, text in _HTML_TITLE.findall(html.partition("<!--")[0]):
                yield Title(text.strip(), int(level)) if level else Title(f"{text.strip()}:")
        if "<!--" in html or "-->" in html:
            self._in_comment = html.rfind("<!--") > html.rfind("-->")

    def _list(self, node: SyntaxTreeNode, parent: Bullet | None) -> Iterator[Title | Bullet]:
        for entry in node.children:
            first = entry.children[0] if entry.children and entry.children[0].type == "paragraph" else None
            bullet, following = self._bullet(entry, first, parent)
            self._last = bullet
            if not self._in_comment:
                yield bullet
                yield from map(Title, following)
            for child in entry.children[1 if first else 0 :]:
                if child.type in _LISTS:
                    yield from self._list(child, bullet)
                elif child.type == "html_block":
                    yield from self._html(child.content)
                elif self._in_comment:
                    continue
                elif child.type in ("fence", "code_block"):
                    bullet.blocks.append(_block(child))
                elif child.type in ("paragraph", "blockquote", "table") and (prose := _prose(child)):
                    bullet.prose.append(prose)

    def _bullet(
        self, entry: SyntaxTreeNode, paragraph: SyntaxTreeNode | None, parent: Bullet | None
    ) -> tuple[Bullet, list[str]]:
        """The bullet, and the lines that Markdown joins to it although their author began something new."""
        assert entry.map
        row = entry.map[0]
        lines = paragraph.children[0].content.split("\n") if paragraph else []
        end = next((n for n in range(1, len(lines)) if _starts_anew(self._lines[row + n])), len(lines))
        text = _joined(lines[:end])
        box = _BOX.match(self._lines[row]) if text[:1] == "[" and text[3:].strip() else None
        offset = self._starts[row] + box.start(1) if box else None
        bullet = Bullet(text[3:].strip() if box else text, self._lines[row].rstrip("\r\n"), offset, parent)
        return bullet, lines[end:]


def _starts_anew(line: str) -> bool:
    return not line[:1].isspace() and (is_footer(line) or is_emphasised(line) or names_the_plan(line))


def _joined(lines: list[str]) -> str:
    return _CODE_OR_COMMENT.sub(lambda found: found[1] or "", " ".join(line.strip() for line in lines)).strip()


def _prose(node: SyntaxTreeNode) -> str:
    lines = [line for part in node.walk() if part.type == "inline" for line in part.content.split("\n")]
    return _joined([line for line in lines if not is_footer(line)])


def _block(node: SyntaxTreeNode) -> Block:
    return Block((node.info.split() or [""])[0].lower(), node.content)
