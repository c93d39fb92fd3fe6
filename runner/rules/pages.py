"""Which page a browser Check starts on: its own route, that of an item it builds on, or the root."""

import re
from dataclasses import dataclass

from runner.checks.actions import Action, Open
from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectPage
from runner.checks.check import Check, Step
from runner.config import Config

_LOGIN_ROUTE = re.compile(r"(?i)/(?:log-?in|sign[-_]?in|sign[-_]?up|register|forgot-password)\b")


@dataclass(frozen=True)
class Earlier:
    """An item whose page a later one may go on from."""

    index: int
    check: Check
    only_if_needed: bool = False
    """An item that names its own route starts afresh, or from `otherwise`."""
    otherwise: "Earlier | None" = None


def opens_a_page(check: Check) -> bool:
    steps = [step for step in check.steps if step.medium == "browser" and step.do != "emulate"]
    return bool(steps) and steps[0].do == "open"


def placed(check: Check, earlier: Earlier | None, config: Config) -> Check:
    if earlier and earlier.only_if_needed and opens_a_page(check):
        earlier = earlier.otherwise
    if earlier and (not opens_a_page(check) or _leaves_traces(earlier.check)):
        before = earlier.check
        if check.user in ("", before.user) and check.signed_out <= before.signed_out:
            return check.replace(
                builds_on=earlier.index,
                prelude=before.actions,
                literal=before.literal or opens_a_page(check),
                user=before.user,
                signed_out=before.signed_out,
                signed_in=check.signed_in or before.signed_in,
                service=check.service or before.service,
            )
    if earlier and not opens_a_page(check):
        check = check.replace(steps=(*earlier.check.actions, *check.steps))
    if not opens_a_page(check):
        return _at_the_root(check)
    about_login = not (check.user or check.signed_in) and any(_is_login(step, config) for step in check.steps)
    return check.replace(literal=True, signed_out=check.signed_out or about_login, steps=_sized_first(check.steps))


def _leaves_traces(check: Check) -> bool:
    return bool(check.user or check.signed_out or check.signed_in) or any(step.do != "open" for step in check.actions)


def _sized_first(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    if len(steps) > 1 and (steps[0].do, steps[1].do) == ("open", "emulate"):
        return (steps[1], steps[0], *steps[2:])
    return steps


def _at_the_root(check: Check) -> Check:
    """The root is a guess until something on it has been used, so a miss before then blames nobody."""
    steps: list[Step] = []
    used = False
    for step in check.steps:
        if step.medium == "browser" and step.do != "emulate" and not any(s.do == "open" for s in steps):
            steps.append(Open())
        used = used or (isinstance(step, Action) and step.medium == "browser" and step.do != "emulate")
        guessed = isinstance(step, Assertion) and step.medium == "browser" and not used
        steps.append(step.replace(guessed=True) if guessed else step)
    return check.replace(steps=tuple(steps))


def _is_login(step: Step, config: Config) -> bool:
    if isinstance(step, Open):
        place = step.url
    elif isinstance(step, ExpectPage) and step.of == "url":
        place = step.text.equals or step.text.contains or ""
    else:
        return False
    configured = config.login.url if config.login else None
    return _LOGIN_ROUTE.search(place) is not None or (configured not in (None, "/") and place == configured)


def can_start_at_the_root(check: Check, text: str) -> bool:
    """With no route, an absence could be that of the wrong page, and a lone text could be anywhere in the app."""
    claimed = (step for step in check.steps if not isinstance(step, Assertion) or step.claim is not None)
    first = next(step for step in claimed if step.medium == "browser" and step.do != "emulate")
    if isinstance(first, Action):
        return hasattr(first, "target") and first.target is not None
    present = getattr(first, "shown", True) and getattr(first, "state", "") != "hidden"
    return present and re.search(r"(?i)\bpage\b", text) is not None
