"""Elements of a page, as people name them."""

from collections.abc import Iterator, Sequence

from runner.checks.target import Target
from runner.rules import spans
from runner.rules.patterns import Captures, Slot, Vocabulary
from runner.rules.tokens import Token

ROLES = {
    "button": "button",
    "link": "link",
    "tab": "tab",
    "checkbox": "checkbox",
    "radio": "radio",
    "radio button": "radio",
    "heading": "heading",
    "dialog": "dialog",
    "modal": "dialog",
    "menu item": "menuitem",
    "row": "row",
    "image": "img",
    "table": "table",
    "list item": "listitem",
    "option": "option",
    "alert": "alert",
    # What these are in the accessibility tree varies, so only the name is looked for.
    **dict.fromkeys(
        ("field", "input", "input field", "text field", "box", "textbox", "textarea", "dropdown", "select", "menu"), ""
    ),
    **dict.fromkeys(("toggle", "switch", "icon", "card", "section", "element", "filter", "item", "chip"), ""),
}
_SIDEBAR = Target(css="aside, [role=complementary], .sidebar, #sidebar")
REGIONS = {
    **dict.fromkeys(("sidebar", "side bar", "side panel"), _SIDEBAR),
    **dict.fromkeys(("nav", "navbar", "nav bar", "navigation", "navigation bar"), Target(role="navigation")),
    **dict.fromkeys(("header", "page header", "top bar"), Target(role="banner")),
    **dict.fromkeys(("footer", "page footer"), Target(role="contentinfo")),
    **dict.fromkeys(("main content", "main area"), Target(role="main")),
    **dict.fromkeys(("heading", "page heading"), Target(role="heading")),
    **dict.fromkeys(("toast", "notification"), Target(css="[role=alert], [role=status], output, .toast")),
    "status": Target(role="status"),
    "table": Target(role="table"),
    "list": Target(css="ul:not(nav *), ol:not(nav *), [role=list]"),
    "form": Target(css="form, [role=form]"),
    "toolbar": Target(css="[role=toolbar], .toolbar"),
}
"""Parts of a page that go by their kind alone. An app may mark them up in another way, so each is a precondition."""
_CONTAINERS = ("dialog", "row", "table", "alert", "listitem")
_POSITIONS = {"first": 0, "second": 1, "third": 2, "last": -1}
_NAMED = (
    "[the | a | an] [<position>] (<exact> [<role>] | <role> [named | labelled | labeled | called | titled] <exact>"
    " | <plain> <role> | <role>) [(next to | beside | for | near) <near=exact>]"
    " [(in | inside | within) the (<box=exact> <box_role=role>"
    " | <region> | <box_role=role> [(for | with | containing) <box=exact>])]"
)

TERMS = {"role": " | ".join(ROLES), "position": " | ".join(_POSITIONS), "region": " | ".join(REGIONS)}


def plain_name(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, str]]:
    """A name without quotes is known by its capital: the Save button, the Sign In link."""
    for end in range(at + 1, min(at + 3, len(tokens)) + 1):
        token = tokens[end - 1]
        if token.kind != "word" or not token.text[0].isupper() or token.key in ("the", "a", "an", "no") or not at:
            return
        yield end, " ".join(token.text for token in tokens[at:end])


def target_slot(vocabulary: Vocabulary, *, unquoted: bool = False) -> Slot:
    """An unquoted name will do to act on. Where it is to be seen, it may be a description and not the text."""
    pattern = _NAMED.replace("<exact>", "<exact=caption>") if unquoted else _NAMED

    def find(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, Target]]:
        for end, found in vocabulary.matches(pattern, tokens, at):
            if (unquoted or "plain" not in found) and (target := _target(found)):
                yield end, target

    return find


def place_slot(vocabulary: Vocabulary) -> Slot:
    """What holds text. In `"Total" shows "$30"` the first may be a label beside the value, so a name is not enough."""
    find = target_slot(vocabulary)

    def find_place(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, Target]]:
        for end, found in vocabulary.matches("(the | a | an) (<region> | <kind=role>)", tokens, at):
            if "region" in found or found["kind"] == "alert":
                yield end, REGIONS.get(found.get("region", ""), Target(role="alert"))
        for end, target in find(tokens, at):
            if target.role in _CONTAINERS or target.css or tokens[end - 1].key in ("section", "card"):
                yield end, target

    return find_place


def field_slot(vocabulary: Vocabulary) -> Slot:
    """A target that is called a field, so that what it "shows" is its value."""
    find = target_slot(vocabulary)
    return lambda tokens, at: [
        (end, target) for end, target in find(tokens, at) if tokens[end - 1].key in ("field", "input", "textarea")
    ]


def _target(found: Captures) -> Target | None:
    name, role = found.get("exact") or found.get("plain", ""), ROLES.get(found.get("role", ""), "")
    identified = name or (
        role and ("near" in found or "position" in found or "box" in found or "region" in found or role == "dialog")
    )
    if not identified or spans.route_in(Token("code", name, 0, 0)):
        return None
    within = REGIONS.get(found.get("region", ""))
    if "box_role" in found:
        box, box_role = found.get("box", ""), ROLES[found["box_role"]]
        if not (box_role or box):
            return None
        within = Target(role=box_role, containing=box) if box_role else Target(name=box)
    nth, near = _POSITIONS.get(found.get("position", "")), found.get("near", "")
    if name[:1] in ("#", ".", "[") and name[1:2].isalpha() and " " not in name:
        return Target(css=name, near=near, within=within, nth=nth)
    if role in ("row", "listitem", "alert"):
        return Target(role=role, containing=name or near, within=within, nth=nth)
    return Target(name=name, role=role, near=near, within=within, nth=nth)
