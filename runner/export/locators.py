"""A Target as a Playwright locator."""

import re
from typing import Literal

from runner.checks.target import Target
from runner.export.code import Code, Inexpressible, call, has_variable

Purpose = Literal["control", "field", "container", "any"]

_HELPERS = ("beside(", "field(", "named(", "container_of(", "containing(", "with_role(", ".get_by_text(")
FIRST, LAST = Code("first()", "first"), Code("last()", "last")
# People name these by their text, which ARIA does not make their name.
_NAMED_BY_TEXT = ("alert", "article", "cell", "listitem", "paragraph", "row", "status")
_NAMED_BY_HEADING = ("alertdialog", "banner", "complementary", "dialog", "form", "group", "list", "region", "table")


def locator(page: Code, target: Target, purpose: Purpose = "any", matched: Target | None = None) -> Code:
    """`matched` is the element that the run found, whose real role and name beat the item's words for them."""
    if target.ref or not (target.name or target.role or target.css or target.containing or target.near):
        raise Inexpressible("it does not say which element it means")
    # Of several matches, the run chose the one in a dialog, or the first link to one address.
    dialog = matched.within if matched else None
    if matched and matched.nth is not None:
        target = target.replace(nth=matched.nth)
    if dialog and not (target.within or target.near):
        target, dialog = target.replace(within=dialog), None
    root = page.call("frame_locator", target.frame) if target.frame else page
    scope = locator(root, target.within, "container") if target.within else root
    if not (matched and matched.role and target.name) or purpose == "container":
        matched = None
    # These helpers look for their locator inside other elements, so it cannot have a scope of its own.
    is_relative = bool(target.near or (target.containing and (target.name or target.role or target.css)))
    found = _described(root if target.near else page if is_relative else scope, target, purpose, matched)
    if target.containing and (target.name or target.role or target.css):
        found = call("containing", found, target.containing)
    if target.near:
        found = call("beside", scope, target.near, found)
    elif is_relative and scope != page:
        found = scope.call("locator", found)
    if dialog:
        found = found.call("and_", root.call("get_by_role", dialog.role).call("locator", "*"))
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
    """Role locators, and those by what an element contains, leave out hidden elements by themselves."""
    return (
        found
        if _is_one_role(found) or found.py.startswith(("containing(", "mentions("))
        else found.call("filter", visible=True)
    )


def _is_one_role(found: Code) -> bool:
    return ".get_by_role(" in found.py and not any(other in found.py for other in (".locator(", ".or_(", *_HELPERS))


def _letters(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def _as_found(scope: Code, name: str, matched: Target) -> Code:
    """The name that the run found is used only if it has the same words: "Cart (2)" would not find "Cart (3)"."""
    own, found = _letters(name), _letters(matched.name)
    if "".join(own) == "".join(found):
        # The run reads curly quotes, dashes and ellipses as plain ones, and misses the marks that a style adds.
        if name.casefold() == matched.name.casefold() and not re.search(r"""['"-]|\.\.\.""", name):
            return scope.call("get_by_role", matched.role, name=matched.name, exact=True)
        return scope.call("get_by_role", matched.role, name=call("label", min(matched.name, name, key=len)))
    if own and any(found[at : at + len(own)] == own for at in range(len(found))):
        return scope.call("get_by_role", matched.role, name=call("phrase", name))
    return call("with_role", scope, matched.role, name)


def _described(scope: Code, target: Target, purpose: Purpose, matched: Target | None) -> Code:
    role = {"image": "img"}.get(target.role.lower(), target.role.lower())
    # The run's fresh value is in the name that it found, and a later run has another.
    is_comparable = matched and matched.name and not has_variable(target.name)
    if matched and is_comparable and matched.role not in (*_NAMED_BY_TEXT, *_NAMED_BY_HEADING):
        found = _as_found(scope, target.name, matched)
    elif role and target.name:
        found = _by_role_and_name(scope, role, target.name)
    elif role:
        found = scope.call("get_by_role", role)
    elif target.name:
        found = _by_name(scope, target.name, purpose)
    elif target.css:
        found = scope.call("locator", target.css)
    elif target.containing:
        text = call("mentions", scope, target.containing)
        return call("container_of", text) if purpose == "container" else text
    else:
        found = scope.call("locator", "input, select, textarea" if purpose == "field" else "a, button, input")
    if target.css and (role or target.name):
        found = found.call("and_", scope.call("locator", target.css))
    return found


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
