"""Judges `expect_event` by what has happened since the last action began."""

import re
from dataclasses import dataclass
from urllib.parse import unquote_plus

from runner.browser.page_reader import PageReader
from runner.checks.assertions import ExpectEvent
from runner.checks.comparing import compare
from runner.checks.outcome import StepOutcome, refuted
from runner.checks.reading import Reading

_BARE_COMMA = re.compile(r'("[^"]*")|,')


@dataclass(frozen=True)
class Happening:
    name: str
    content: str = ""
    status: int | None = None
    is_complete: bool = True

    def compared_with(self, step: ExpectEvent) -> StepOutcome:
        is_prose = step.event == "dialog"
        # In a CSV file, "7,500" is two values unless it is quoted.
        cells = _BARE_COMMA.sub(lambda found: found[1] or ", ", self.content) if self.name.endswith(".csv") else None
        name = Reading(self.name, (unquote_plus(self.name),), prose=is_prose)
        content = Reading(
            self.content, (cells or unquote_plus(self.content),), complete=self.is_complete, prose=is_prose
        )
        outcomes = [
            StepOutcome("ok" if step.status in (None, self.status) else "false"),
            *(
                compare(f"the {step.event}", reading, wanted, match_case=step.match_case)
                for reading, wanted in ((name, step.name), (content, step.content))
                if wanted
            ),
        ]
        return min(outcomes, key=lambda found: (found.outcome != "false", found.outcome == "ok"))

    def __str__(self) -> str:
        return f"{self.name} ({self.status})" if self.status else self.name


async def judge_event(reader: PageReader, step: ExpectEvent) -> StepOutcome:
    seen, quote = await _happenings(reader, step), reader.context.quote
    outcomes = [(one, one.compared_with(step)) for one in seen]
    if match := next((one for one, found in outcomes if found.outcome == "ok"), None):
        return StepOutcome() if step.happened else refuted(f"there was a {step.event}: {quote(str(match))}")
    if doubt := next((found for _, found in outcomes if found.outcome != "false"), None):
        return doubt
    if not step.happened:
        return StepOutcome()
    others = ", ".join(
        quote(str(one)) + (f" with {quote(one.content, 200)}" if step.content and one.content != one.name else "")
        for one in seen[-5:]
    )
    return refuted(
        f"there was no {step.describe().removeprefix('there is a ')}" + (f", only {others}" if others else "")
    )


async def _happenings(reader: PageReader, step: ExpectEvent) -> list[Happening]:
    context, since = reader.context, reader.action.events_since
    events, traffic = context.events, context.traffic
    match step.event:
        case "request":
            sent = (one for one in traffic.exchanges if one.began >= since)
            return [Happening(traffic.label(one), one.body, one.status) for one in sent]
        case "download":
            files = await reader.downloads("action")
            return [Happening(str(one["name"]), str(one["content"]), None, bool(one["complete"])) for one in files]
        case "new tab":
            return [Happening(context.addresses.short(page.url)) for at, page in events.tabs if at >= since]
    lines = {"clipboard write": events.copied, "dialog": events.dialogs, "console line": events.console}[step.event]
    return [Happening(line.text, line.text) for line in lines if line.at >= since]
