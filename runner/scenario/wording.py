"""The lines of a `browser` fence as one Check."""

import re
from collections.abc import Sequence

from runner.checks.actions import Emulate, Open
from runner.checks.assertion import Assertion
from runner.checks.check import Check
from runner.project.detect.facts import Project
from runner.rules.reading import ParsedItem, read_browser_lines

_BULLET = re.compile(r"^(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?")


def lines_in(code: str) -> list[str]:
    lines = (_BULLET.sub("", line.strip()) for line in code.splitlines())
    return [line for line in lines if line and not line.startswith("# ")]


def by_visitor(lines: Sequence[str], project: Project) -> list[list[str]]:
    """Splits before each line that names another visitor. Lines that only set the scene belong to the first one."""
    parts: list[list[str]] = [[]]
    nobody = visitor = ("", False)
    has_begun = False
    for line in lines:
        check = read_fence([line], project).check or Check()
        if (named := (check.user, check.signed_out)) not in (nobody, visitor):
            if has_begun:
                parts.append([])
            visitor = named
        has_begun |= visitor != nobody or not all(isinstance(step, Open | Emulate) for step in check.steps)
        parts[-1].append(line)
    return parts


def read_fence(lines: Sequence[str], project: Project, page_is_open: bool = False) -> ParsedItem:
    """Reading stops at a line that rules cannot finish, since the rest goes on from it."""
    check = Check(literal=True)
    earlier = ["Go to /"] if page_is_open else []  # Rules open a page for a first line that names none.
    readings = read_browser_lines([*earlier, *lines], project)[len(earlier) :]
    for position, reading in enumerate(readings):
        if reading.check:
            check = _joined(check, reading.check)
        if not (reading.check and reading.check.steps) or reading.check.unchecked:
            unread = lines[position + 1 :] if reading.check and reading.check.unchecked else lines[position:]
            check = check.replace(unchecked=(*check.unchecked, *unread))
            return ParsedItem("browser", check, reading.skip, reading.final)
    return ParsedItem("browser", check)


def _joined(first: Check, second: Check) -> Check:
    offset = len(first.claims)
    steps = (
        step.replace(claim=step.claim + offset) if isinstance(step, Assertion) and step.claim is not None else step
        for step in second.steps
    )
    return first.replace(
        claims=(*first.claims, *second.claims),
        steps=(*first.steps, *steps),
        unchecked=second.unchecked,
        user=first.user or second.user,
        signed_out=first.signed_out or second.signed_out,
        signed_in=first.signed_in or second.signed_in,
        allow_status=tuple(sorted({*first.allow_status, *second.allow_status})),
        error_pages=tuple(sorted({*first.error_pages, *second.error_pages})),
        literal=first.literal and second.literal,
    )
