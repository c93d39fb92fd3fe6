"""Changes boxes, and nothing else."""

from collections.abc import Iterable

from runner.plan.item import Item


def flip(document: str, tick: Iterable[Item] = (), untick: Iterable[Item] = ()) -> str:
    """The items must have been parsed from this very document."""
    characters = list(document)
    for item in tick:
        if not item.checked:
            characters[item.offset] = "x"
    for item in untick:
        characters[item.offset] = " "
    return "".join(characters)
