"""Finds the plan in a document, and its items."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from runner.errors import RunnerError
from runner.plan import headings
from runner.plan.item import Item
from runner.plan.outline import LINE, Bullet, Outline, Title

MAX_ITEMS = 500
MAX_ITEM_CHARACTERS = 10_000
MAX_PLAN_CHARACTERS = 500_000

_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n[\w-]+:.*?\n---[ \t]*(?=\r?\n)", re.DOTALL)

Labelled = tuple[Bullet, tuple[str, ...]]


@dataclass(frozen=True)
class Plan:
    items: tuple[Item, ...] = ()
    found: bool = False
    standard_heading: bool = False
    """It is headed "Test plan", so that no configured heading could take its place."""
    has_plain_bullets: bool = False
    other_checklists: tuple[str, ...] = ()
    """Where it has no items: the titles that the document's boxes stand under, with "" for none."""

    @property
    def digest(self) -> str:
        return hashlib.sha256("".join(item.digest for item in self.items).encode()).hexdigest()


def parse_plan(document: str, heading: str | None = None, *, whole_if_unheaded: bool = False) -> Plan:
    if len(document) > MAX_PLAN_CHARACTERS:
        raise RunnerError(f"The plan has more than {MAX_PLAN_CHARACTERS:,} characters, which is the limit. Split it.")
    entries = Outline(document).entries()
    boxless = None
    for matcher in headings.matchers(heading, in_file=whole_if_unheaded):
        if any(isinstance(entry, Title) and matcher(entry.text, entry.level < LINE) for entry in entries):
            plan = _plan(list(_sections(entries, matcher)), document, matcher is headings.names_the_plan)
            if plan.items or plan.standard_heading:
                return plan
            boxless = boxless or plan
    if whole_if_unheaded:
        return _plan(list(_Section(level=0).read(entries)), document, standard_heading=False)
    return replace(boxless or Plan(), other_checklists=_titles_of_boxes(entries))


def parse_plan_file(document: str, heading: str | None = None) -> Plan:
    """In a PR's body, an author sees that a box is broken. In a file nothing would show it, and the rest would pass."""
    document = document.replace("\u00a0", " ")
    # Markdown would take it for a heading that every item stands under.
    if (header := _FRONT_MATTER.match(document)) and not re.search(r"\[[ xX]\]", header[0]):
        document = re.sub(r"\S", " ", header[0]) + document[header.end() :]
    plan = parse_plan(document, heading, whole_if_unheaded=True)
    if line := next(Outline(document).mistyped_boxes(), None):
        raise RunnerError(f"Line {line} of the plan has a box that Markdown does not read. Begin it with `- [ ] `.")
    return plan


def _titles_of_boxes(entries: Sequence[Title | Bullet]) -> tuple[str, ...]:
    title, titles = Title(""), []
    for entry in entries:
        if isinstance(entry, Bullet):
            titles += [headings.as_setting(title.text)] * (entry.box is not None)
        elif entry.level < LINE or (title.level == LINE and _is_label(entry)):
            title = entry
    return tuple(dict.fromkeys(titles))


def _sections(entries: Sequence[Title | Bullet], matcher: headings.Matcher) -> Iterator[Labelled]:
    section = None
    for entry in entries:
        if isinstance(entry, Title) and matcher(entry.text, entry.level < LINE):
            if not (section and section.level < entry.level):
                section = _Section(entry.level, entry.text)
            elif not headings.names_the_plan(entry.text):  # Such as "Manual testing" under "Testing".
                yield from section.read([entry])
        elif section and section.ends_at(entry):
            section = None
        elif section:
            yield from section.read([entry])


class _Section:
    """Follows the sub-headings and lead-in lines under a plan's title."""

    def __init__(self, level: int, title: str = "") -> None:
        self.level = level
        # "Test plan (after merge)" says something about every item.
        qualified = "(" in title or "manual" in title.lower()
        self._labels = [Title(title, level - 1)] if qualified else []
        self._has_bullets = False
        self._is_grouped = False

    def ends_at(self, entry: Title | Bullet) -> bool:
        if isinstance(entry, Bullet):
            return False
        if entry.level < LINE and entry.level <= self.level:
            return True
        if not self._has_bullets:
            return False
        if headings.is_footer(entry.text) or headings.names_another_section(entry.text):
            return True
        # Under a title that is a mere line, a like line is the next title, unless the plan began with such a group.
        return self.level == LINE and _is_label(entry) and not self._is_grouped

    def read(self, entries: Sequence[Title | Bullet]) -> Iterator[Labelled]:
        for entry in entries:
            if isinstance(entry, Bullet):
                self._has_bullets = True
                yield entry, tuple(label.text.strip("*_: \t") for label in self._labels)
            elif _is_label(entry):
                self._is_grouped |= not self._has_bullets
                self._labels = [*(label for label in self._labels if label.level < entry.level), entry]


def _is_label(title: Title) -> bool:
    text = title.text.strip()
    is_short = 0 < len(text.split()) <= 4 and text[-1].isalnum()
    return title.level < LINE or text.endswith(":") or headings.is_emphasised(text) or is_short


def _plan(bullets: Sequence[Labelled], document: str, standard_heading: bool) -> Plan:
    if sum(bullet.box is not None for bullet, _ in bullets) > MAX_ITEMS:
        raise RunnerError(f"The plan has more than {MAX_ITEMS} items, which is the limit. Split it.")
    details = _details([bullet for bullet, _ in bullets])
    items: dict[int, Item] = {}
    seen: Counter[str] = Counter()
    for bullet, labels in bullets:
        if bullet.box is None:
            continue
        above = _ancestors(bullet)
        item = Item(
            text=bullet.text,
            index=len(items),
            checked=document[bullet.box] != " ",
            raw_line=bullet.raw_line,
            offset=bullet.box,
            parent=next((items[up.box] for up in reversed(above) if up.box in items), None),
            context=tuple(up.text for up in above if up.text),
            labels=labels,
            details=(*bullet.prose, *details.get(bullet.box, ())),
            blocks=tuple(bullet.blocks),
        )
        _refuse_if_long(item)
        items[bullet.box] = replace(item, repeat=seen[item.digest])
        seen[item.digest] += 1
    return Plan(tuple(items.values()), True, standard_heading, has_plain_bullets=len(bullets) > len(items))


def _details(bullets: Sequence[Bullet]) -> dict[int, list[str]]:
    """Plain bullets by the box that they stand under. One that heads boxes is their context instead."""
    heads = {id(up) for bullet in bullets if bullet.box is not None for up in _ancestors(bullet)}
    details: dict[int, list[str]] = {}
    for bullet in bullets:
        boxes = [up.box for up in _ancestors(bullet) if up.box is not None]
        if bullet.box is None and boxes and id(bullet) not in heads:
            said = [bullet.text, *bullet.prose, *(f"`{block.code.strip()}`" for block in bullet.blocks)]
            details.setdefault(boxes[-1], []).extend(filter(None, said))
    return details


def _ancestors(bullet: Bullet) -> list[Bullet]:
    return [*_ancestors(bullet.parent), bullet.parent] if bullet.parent else []


def _refuse_if_long(item: Item) -> None:
    parts = [item.text, *item.context, *item.labels, *item.details, *(block.code for block in item.blocks)]
    if sum(map(len, parts)) > MAX_ITEM_CHARACTERS:
        raise RunnerError(
            f"Item {item.index + 1} has more than {MAX_ITEM_CHARACTERS:,} characters, which is the limit. "
            "Move its commands into a script."
        )
