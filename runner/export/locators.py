"""A Target as a Playwright locator."""

from typing import Literal

from runner.checks.target import Target
from runner.export.code import Code, Inexpressible, call

Purpose = Literal["control", "field", "container", "any"]

_HELPERS = ("beside(", "field(", "named(", "container_of(", ".get_by_text(")
FIRST, LAST = Code("first()", "first"), Code("last()", "last")
# People name these by their text, which ARIA does not make their name.
_NAMED_BY_TEXT = ("alert", "article", "cell", "listitem", "paragraph", "row", "status")
_NAMED_BY_HEADING = ("alertdialog", "banner", "complementary", "dialog", "form", "group", "list", "region", "table")


def locator(page: Code, target: Target, purpose: Purpose = "any", matched: Target | None = None) -> Code:
    """`matched` is the element that the run found, whose real role and name beat the item's words for them."""
    if target.ref or not (target.name or target.role or target.css or target.containing or target.near):
        raise Inexpressible("it does not say which element it means")
    root = page.call("frame_locator", target.frame) if target.frame else page
    scope = locator(root, target.within, "container") if target.within else root
    # The run's fresh value is in the name that it found, and a later run has another.
    if not (matched and matched.role and matched.name and target.name and _is_stable(target, matched)):
        matched = None
    found = _described(root if target.near else scope, target, purpose, matched)
    if target.near:
        found = call("beside", scope, target.near, found)
    if target.nth is None:
        return found
    found = visible(found)
    return (
        found.then(FIRST)
        if target.nth == 0
        else found.then(LAST)
        if target.nth == -1
        else found.call("nth", target.nth)
    )


def visible(found: Code) -> Code:
    """Role locators leave out hidden elements by themselves."""
    return found if _is_one_role(found) else found.call("filter", visible=True)


def _is_one_role(found: Code) -> bool:
    return ".get_by_role(" in found.py and not any(other in found.py for other in (".locator(", ".or_(", *_HELPERS))


def _is_stable(target: Target, matched: Target) -> bool:
    """Whether the names differ only in case and marks. "Cart (2)" would not find "Cart (3)"."""
    own, found = ([letter for letter in one.name.casefold() if letter.isalnum()] for one in (target, matched))
    return own == found


def _described(scope: Code, target: Target, purpose: Purpose, matched: Target | None) -> Code:
    role = {"image": "img"}.get(target.role.lower(), target.role.lower())
    if matched and matched.role not in (*_NAMED_BY_TEXT, *_NAMED_BY_HEADING) and purpose != "container":
        # The run reads a curly quote as a straight one.
        has_quote = "'" in matched.name or '"' in matched.name
        name = call("label", matched.name) if has_quote else matched.name
        found = scope.call("get_by_role", matched.role, name=name, exact=None if has_quote else True)
    elif role and target.name:
        found = _by_role_and_name(scope, role, target.name)
    elif role:
        found = scope.call("get_by_role", role)
    elif target.name:
        found = _by_name(scope, target.name, purpose)
    elif target.css:
        found = scope.call("locator", target.css)
    elif target.containing:
        text = scope.call("get_by_text", call("phrase", target.containing))
        return call("container_of", text) if purpose == "container" else text
    else:
        found = scope.call("locator", "input, select, textarea" if purpose == "field" else "a, button, input")
    if target.css and (role or target.name):
        found = found.call("and_", scope.call("locator", target.css))
    return found.call("filter", has_text=target.containing) if target.containing else found


def _by_role_and_name(scope: Code, role: str, name: str) -> Code:
    by_text = scope.call("get_by_role", role).call("filter", has_text=name)
    if role in _NAMED_BY_TEXT:
        return by_text
    if role in _NAMED_BY_HEADING:
        return scope.call("get_by_role", role, name=name).call("or_", by_text)
    return scope.call("get_by_role", role, name=call("label", name))


def _by_name(scope: Code, name: str, purpose: Purpose) -> Code:
    if purpose == "container":
        written = call("container_of", scope.call("get_by_text", call("label", name)))
        return scope.call("get_by_label", call("label", name)).call("or_", written)
    return call("field" if purpose == "field" else "named", scope, name)
