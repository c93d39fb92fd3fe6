"""`explain`: how the rules read each item of a plan."""

import io
import json
import shutil
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from runner.checks.check import Check
from runner.commands.job import Job
from runner.plan.item import Item
from runner.rules.reading import ParsedItem

_NARROWEST = 100


def show(job: Job, items: Sequence[Item], readings: Sequence[ParsedItem], as_json: bool) -> None:
    if as_json:
        entries = [_entry(item, reading) for item, reading in zip(items, readings, strict=True)]
        document = json.dumps({"schema": 1, "items": _redacted(entries, job)}, indent=2, ensure_ascii=False)
        job.console.data(document)
    elif items:
        job.console.print(_table(items, readings, job))
        complete = sum(reading.complete for reading in readings)
        job.console.print(f"The rules can decide {complete} of {len(items)} items without a model.")


def _entry(item: Item, reading: ParsedItem) -> dict[str, object]:
    check = reading.check or Check()
    return {
        "text": item.text,
        "checked": item.checked,
        "parent": item.context[-1] if item.context else None,
        "classification": reading.classification,
        "commands": check.commands,
        "complete": reading.complete,
        "steps": [str(step) for step in check.steps],
        "reason": str(reading.skip or ""),
        "suggestion": reading.suggestion,
    }


def _redacted(value: object, job: Job) -> object:
    """Before JSON's escapes make a secret unrecognisable."""
    if isinstance(value, dict):
        return {key: _redacted(entry, job) for key, entry in value.items()}
    if isinstance(value, list):
        return [_redacted(entry, job) for entry in value]
    return job.console.redactor(value) if isinstance(value, str) else value


def _table(items: Sequence[Item], readings: Sequence[ParsedItem], job: Job) -> str:
    table = Table(box=box.SIMPLE_HEAD, show_lines=False, leading=1, pad_edge=False, expand=True)
    table.add_column("#", justify="right")
    table.add_column("Item", ratio=2, overflow="fold")
    table.add_column("Kind")
    table.add_column("Decided by")
    table.add_column("How it is read", ratio=3, overflow="fold")
    for number, (item, reading) in enumerate(zip(items, readings, strict=True), 1):
        text = f"{'  ' * len(item.context)}[{'x' if item.checked else ' '}] {item.text}"
        cells = (str(number), text, reading.classification, _decider(reading), "\n".join(_account(reading)))
        # A secret must be taken out before the table folds it over two lines.
        table.add_row(*(Text(job.console.safe(cell)) for cell in cells))
    rendered = io.StringIO()
    Console(file=rendered, width=max(shutil.get_terminal_size().columns, _NARROWEST), color_system=None).print(table)
    return "\n".join(line.rstrip() for line in rendered.getvalue().splitlines())


def _decider(reading: ParsedItem) -> str:
    if reading.complete:
        return "rules"
    if reading.check and not reading.check.claims:
        return "only a step"
    return "a person" if reading.final else "a model"


def _account(reading: ParsedItem) -> list[str]:
    check = reading.check or Check()
    lines = [
        f"go on from item {check.builds_on + 1}" if check.builds_on is not None else "",
        *check.setting,
        *(f"• {step}" for step in check.steps),
        {
            "fails": "• it fails on the base",
            "no_new_failures": "• or it fails no more than on the base",
            "other_files": "• or it fails as on the base, in files that did not change",
        }.get(check.on_base, ""),
        str(reading.skip or ""),
        reading.advice,
    ]
    return [line for line in lines if line]
