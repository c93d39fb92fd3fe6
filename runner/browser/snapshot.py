"""A page's accessibility tree within a limit: dialogs and main content first, repeats folded, any part by its ref."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, islice

LIMIT = 8_000
_LINE_LIMIT = 300
_IN_FRONT = ("alertdialog", "dialog", "alert", "menu", "listbox")
_WRAPPERS = ("generic", "rowgroup")
_ON_ONE_LINE = ("row", "listitem")
_DEEPEST = 100
_SHOWN_OF_A_RUN = 3
_SMALLEST_SHARE = 110
_REF = re.compile(r"\[ref=(\w+)\]")
_TOP_LEVEL = re.compile(r"\n(?=- )")
_WORDS = re.compile(r'"((?:[^"\\]|\\.)+)"|: (.+)')


@dataclass
class _Node:
    line: str
    children: list["_Node"] = field(default_factory=list)

    @cached_property
    def role(self) -> str:
        return re.split(r"[ :]", self.line, maxsplit=1)[0]

    @property
    def ref(self) -> str:
        return found[1] if (found := _REF.search(self.line)) else ""

    @property
    def shape(self) -> tuple[str, ...]:
        return (self.role, *(child.role for child in self.children))

    @cached_property
    def whole(self) -> list[str]:
        """Its lines. Not to be asked for until the tree has its last shape."""
        if self.role in _ON_ONE_LINE and self.children:
            # A row's or a cell's name only repeats what is in it.
            inside = islice(self.walk(), _LINE_LIMIT // 2)
            parts = [re.sub(r' ".*"(?= \[)', "", one.line) if one.children else one.line for one in inside]
            if len(line := f"{parts[0]}: {' | '.join(parts[1:])}") <= 2 * _LINE_LIMIT:
                return [f"- {line}"]
        head = f"- {self.line if self.role == '…' else _cut(self.line, _LINE_LIMIT)}"
        return [head, *(f"  {line}" for child in self.children for line in child.whole)]

    def size(self, depth: int) -> int:
        return _size(self.whole) + 2 * depth * len(self.whole)

    def walk(self) -> Iterator["_Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def words(self) -> list[str]:
        found = (_WORDS.search(node.line) for node in islice(self.walk(), _DEEPEST))
        return list(dict.fromkeys(one[1] or one[2] for one in found if one))


def outline(tree: str, ref: str = "", limit: int = LIMIT) -> str:
    """`tree` is Playwright's `aria_snapshot`, redacted. With `ref`, only that element, and its own list unfolded."""
    root = _parse(tree)
    if ref:
        node = next((node for node in root.walk() if node.ref == ref), None)
        if not node:
            return f"There is no [ref={ref}] on the page now."
        return "\n".join(_fitted(_Node(node.line, _without_wrappers(node.children)), limit, 0))
    root.children = _without_wrappers(root.children)
    _fold(root)
    parts = [_take(root, _IN_FRONT), _take(root, ("main",)), root.children]
    sizes = [sum(node.size(0) for node in part) for part in parts]
    lines: list[str] = []
    for at, part in enumerate(parts):
        room = limit - _size(lines)
        lines += _shared(part, room - min(sum(sizes[at + 1 :]), room // 4), 0)
    return "\n".join(lines)


def without_refs(snapshot: str) -> str:
    """For a page that has been closed."""
    return re.sub(f" {_REF.pattern}", "", snapshot)


def without_repeats(snapshot: str, earlier: str) -> str:
    """Shortens the large parts, such as a sidebar, that the reader has just seen."""
    seen = set(_TOP_LEVEL.split(without_refs(earlier)))
    parts = _TOP_LEVEL.split(snapshot)
    return "\n".join(
        f"{part.splitlines()[0]} … as before" if part.count("\n") > 3 and without_refs(part) in seen else part
        for part in parts
    )


def _parse(tree: str) -> _Node:
    path = [(-1, _Node(""))]
    for raw in tree.splitlines():
        depth = len(raw) - len(raw.lstrip())
        line = raw.strip().removeprefix("- ").removesuffix(":").replace("[cursor=pointer]", "[clickable]")
        line = re.sub(r"^'((?:[^']|'')*)'", lambda quoted: quoted[1].replace("''", "'"), line)  # YAML's quotes
        while path[-1][0] >= depth or len(path) > _DEEPEST:
            path.pop()
        parent = path[-1][1]
        if line.startswith("/"):  # a property, such as /url or /placeholder
            parent.line += f" [{line[1:100].replace(': ', '=', 1)}]"
            continue
        node = _Node(line)
        if node.role not in ("generic", "img", "row", "cell", "listitem"):
            node.line = line.replace(" [clickable]", "")
        parent.children.append(node)
        path.append((depth, node))
    return path[0][1]


def _without_wrappers(nodes: Sequence[_Node]) -> list[_Node]:
    """A nameless box stays only where it is one of several alike, as a card is."""
    for node in nodes:
        node.children = _without_wrappers(node.children)
    shapes = Counter(node.shape for node in nodes)
    kept: list[_Node] = []
    for node in nodes:
        is_bare = _REF.sub("", node.line).replace("[active]", "").strip() == node.role
        is_card = len(node.children) > 1 and shapes[node.shape] > 2
        is_wrapper = node.role in _WRAPPERS and not is_card
        kept += node.children if is_bare and is_wrapper else [node]
    return kept


def _fold(node: _Node) -> None:
    """Of a long run of like entries, such as rows, those in the middle are only named. A new one is often last."""
    children: list[_Node] = []
    for _, group in groupby(node.children, key=lambda child: child.shape):
        run = list(group)
        is_repeat = len(run) > _SHOWN_OF_A_RUN + 3 and (run[0].children or run[0].role == "option")
        if is_repeat and node.role != "row":
            run = [*run[:_SHOWN_OF_A_RUN], _Node(_summary(run[_SHOWN_OF_A_RUN:-1], 2 * _LINE_LIMIT)), run[-1]]
        children += run
    node.children = children
    for child in children:
        _fold(child)


def _take(node: _Node, roles: Sequence[str]) -> list[_Node]:
    """Cuts the outermost nodes of these roles out of the tree."""
    taken: list[_Node] = []
    for child in node.children:
        taken += [child] if child.role in roles else _take(child, roles)
    node.children = [child for child in node.children if child.role not in roles]
    return taken


def _fitted(node: _Node, room: int, depth: int) -> list[str]:
    if node.size(depth) <= room:
        return ["  " * depth + line for line in node.whole]
    head = f"{'  ' * depth}- {_cut(node.line, max(room // 2, _SMALLEST_SHARE) if node.children else room)}"
    if not node.children:
        return [head]
    if room - len(head) < 2 * _SMALLEST_SHARE:
        return [f"{head} … {_cut(', '.join(node.words()), max(room - len(head), 30))}"]
    return [head, *_shared(node.children, room - len(head), depth + 1)]


def _shared(nodes: Sequence[_Node], room: int, depth: int) -> list[str]:
    """Small nodes stay whole, and large ones share what those leave."""
    sizes = [node.size(depth) for node in nodes]
    share, left = room, room
    for position, size in enumerate(sorted(sizes)):
        share = left // (len(sizes) - position)
        if size > share:
            break
        left -= size
    lines: list[str] = []
    for at, node in enumerate(nodes):
        more = _fitted(node, max(share, _SMALLEST_SHARE), depth)
        if share < _SMALLEST_SHARE and lines and _size(lines) + _size(more) > room - _SMALLEST_SHARE:
            return [*lines, f"{'  ' * depth}- {_summary(nodes[at:], _SMALLEST_SHARE)}"]
        lines += more
    return lines


def _summary(nodes: Sequence[_Node], room: int) -> str:
    named = (
        f"{_cut(' '.join(node.words()[:2]) or node.role, 40)} [ref={node.ref}]".removesuffix(" [ref=]")
        for node in nodes
    )
    return _cut(f"… {len(nodes)} more: {', '.join(named)}", room)


def _cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    ref = _REF.search(text)
    return f"{text[:limit]}…" + (f" {ref[0]}" if ref and ref.end() > limit else "")


def _size(lines: Sequence[str]) -> int:
    return sum(map(len, lines)) + len(lines)
