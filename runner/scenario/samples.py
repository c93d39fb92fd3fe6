"""Compares a step's output, line by line, with a fence that shows what it should be."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

from runner.checks.matcher import quote
from runner.checks.matchers.includes import parse_json
from runner.checks.matching import surely_has, tidy
from runner.checks.outcome import StepOutcome, refuted, unproven
from runner.shell.result import CommandResult
from runner.system.capture import plain

_PLACEHOLDER = re.compile(r"<[A-Za-z][\w -]*>|(?<!\$)\{[A-Za-z][\w-]*\}|\.\.\.|…")
_GAPS = ("...", "…", "[...]", "(...)")


@dataclass(frozen=True)
class LineCount:
    """As in "two `OK:` lines". Without a count, there is at least one."""

    text: str
    count: int | None

    def __str__(self) -> str:
        return f'{self.count or "some"} of its lines have "{self.text}"'

    def judge(self, ran: CommandResult) -> StepOutcome:
        found = sum(surely_has(line, self.text) for line in ran.done.output.raw.split("\n") if self.text in line)
        if ran.done.output.truncated:
            return unproven("only part of the output was read, so its lines could not be counted")
        holds = found > 0 if self.count is None else found == self.count
        return StepOutcome() if holds else refuted(f"expected that {self}; {found} do")


def literal_parts(text: str) -> list[str]:
    """What stands around placeholders such as `<id>`, `{uuid}` and `...`. In markup, and alone, they are none."""
    parts = _PLACEHOLDER.split(text)
    return parts if "</" not in text and re.search(r"\w", "".join(parts)) else [text]


def compare_sample(sample: str, ran: CommandResult, *, is_excerpt: bool) -> StepOutcome:
    """It holds if the output is the sample, and is false if a line is missing. With lines to spare, it is in doubt."""
    typed = {f"$ {line}" for line in _lines(ran.command)}
    wanted = [line for line in _lines(sample) if line not in typed]
    with contextlib.suppress(ValueError):
        if parse_json(sample) == parse_json(ran.done.stdout.raw) and sample.lstrip()[0] in "{[":
            return StepOutcome()
    if not set(wanted) - set(_GAPS):
        return unproven("the expected output has no line to compare")
    outcomes = [
        _compare_lines(wanted, _lines(ran.own_words(stream.raw)), is_excerpt)
        for stream in (ran.done.output, ran.done.stdout)
    ]
    best = max(outcomes, key=lambda found: (found.outcome == "ok", found.outcome != "false"))
    return unproven("only part of the output was read") if ran.done.output.truncated and not is_excerpt else best


def _compare_lines(wanted: Sequence[str], printed: Sequence[str], is_excerpt: bool) -> StepOutcome:
    at, may_skip, spare = 0, is_excerpt, None
    for line in wanted:
        if line in _GAPS:
            may_skip = True
            continue
        parts = literal_parts(line)
        found = next((n for n in range(at, len(printed)) if _fits(printed[n], parts)), None)
        if found is None:
            if any(surely_has(each, line) for each in printed[at:] if line in each):
                return unproven(f"the output has {quote(line)} only as a part of a longer line")
            where = "in that place" if any(_fits(each, parts) for each in printed) else "at all"
            return refuted(f"the expected line {quote(line)} is not in the output {where}")
        spare = spare or (printed[at] if found > at and not may_skip else None)
        at, may_skip = found + 1, is_excerpt
    spare = spare or (printed[at] if at < len(printed) and not may_skip else None)
    if spare:
        return unproven(f"the output also has {quote(spare)}; write a line `...` where more may be printed")
    return StepOutcome()


def _lines(text: str) -> list[str]:
    return [" ".join(words) for line in tidy(plain(text)).split("\n") if (words := line.split())]


def _fits(line: str, parts: Sequence[str]) -> bool:
    """Whether it is the parts in order, with something in place of each placeholder."""
    if len(parts) == 1:
        return line == parts[0]
    at = len(parts[0]) if line.startswith(parts[0]) else -1
    for part in parts[1:-1]:
        found = line.find(part, at + 1) if at >= 0 else -1
        at = found + len(part) if found >= 0 else -1
    return at >= 0 and line.endswith(parts[-1]) and len(line) - len(parts[-1]) > at
