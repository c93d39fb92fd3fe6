"""For an item that the rules cannot finish, a wording that they could.

A suggestion is the item's own text with something added, and is offered only if the rules then read every word of it.
So it cannot say less than the item, or the opposite.
"""

from collections.abc import Callable, Iterator

from runner.checks.check import Classification
from runner.rules.terms import VOCABULARY
from runner.rules.tokens import tidy, tokenise

_LONGEST_ITEM = 200


def suggest(text: str, classification: Classification, is_complete: Callable[[str], bool]) -> str:
    """Angle brackets mark what the author has to fill in. Empty if there is no faithful wording."""
    text = tidy(text).removesuffix(".")
    if len(text) > _LONGEST_ITEM:
        return ""
    # A command has to bear out the item's words, as `pytest tests/parser` does for "the parser tests".
    words = "/".join(token.key for token in tokenise(text) if token.kind == "word" and token.key.isalnum())
    for wording in _for_a_page(text) if classification == "browser" else _for_a_command(text):
        filled = wording.replace("/<route>", "/route").replace("<text>", "text")
        if wording != text and is_complete(filled.replace("<command>", f"scripts/check tests/{words}")):
            return wording
    return ""


def _for_a_command(text: str) -> Iterator[str]:
    yield f"{text} (`<command>`)"
    yield f'{text} → it prints "<text>"'


def _for_a_page(text: str) -> Iterator[str]:
    quoted = _with_names_in_quotes(text)
    begun = quoted[0].lower() + quoted[1:] if quoted[:2].istitle() else quoted
    for wording in (quoted, f"On `/<route>`, {begun}"):
        yield wording
        yield f'{wording} → "<text>" appears'


def _with_names_in_quotes(text: str) -> str:
    """The Billing tab becomes the "Billing" tab."""
    tokens = tokenise(text)
    for at in reversed(range(len(tokens))):
        for end, _ in VOCABULARY.matches("the <plain> <role>", tokens, at)[:1]:
            name = [token for token in tokens[at + 1 : end - 1] if token.text[0].isupper()]
            text = f'{text[: name[0].start]}"{text[name[0].start : name[-1].end]}"{text[name[-1].end :]}'
    return text
