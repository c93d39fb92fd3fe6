"""For an item that the rules cannot finish, a wording that they could."""

from collections.abc import Sequence

from runner.checks.check import Check, Classification
from runner.rules import spans
from runner.rules.programs import TOOLS
from runner.rules.tokens import Token


def suggest(tokens: Sequence[Token], classification: Classification, check: Check | None) -> str:
    """It keeps what the item already names. Angle brackets mark what the author has to fill in."""
    route = next((route for token in tokens if token.text != "/" and (route := spans.route_in(token))), None)
    quotes = [token.text for token in tokens if token.kind == "quote"]
    keys = {token.key for token in tokens}
    if classification == "ci":
        return "The `<name>` job passes" if keys & {"job", "workflow"} else "CI passes"
    if classification == "browser":
        acts = bool(keys & {"click", "clicking", "tap", "press", "submit", "toggle", "select"})
        button = quotes.pop(0) if acts and quotes else "<button>"
        text = quotes[-1] if quotes else "<text>"
        outcome = f'click "{button}" → "{text}" appears' if acts else f'"{text}" is shown'
        return f"On `{route or '/<route>'}`, {outcome}"
    commands = [t.text for t in tokens if t.kind == "code" and " " in t.text and t.text.split()[0] in TOOLS]
    if check and check.commands and check.claims:
        return f"`{check.commands[0]}` passes, and in an item of its own: `<test name or file>` passes"
    if commands:
        return f'`{commands[0]}` prints "{quotes[-1] if quotes else "<text>"}"'
    if route:
        return f"`GET {route}` returns <status>"
    if keys & {"test", "tests", "spec", "specs"}:
        return "`<test name or file>` passes"
    # Nothing in the item says whether it is about a program or a page.
    return '`<command>` prints "<text>", or: On `/<route>`, "<text>" is shown'
