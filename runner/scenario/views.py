"""Scenario results in words. Records must be redacted already, since texts are cut and escaped here."""

from collections.abc import Sequence

from runner.report.markdown import as_text
from runner.report.templates import render
from runner.scenario.records import Overall, ScenarioRecord

ICONS = {"PASS": "✅", "FAIL": "❌", "PARTIAL": "⚠️"}
_ORDER = ("FAIL", "PARTIAL", "PASS")
# How many scenarios get a row, how many of these their table of steps, and how wide a cell may be.
_LESS_AND_LESS = ((None, None, 300), (None, 20, 160), (None, 0, 100), (150, 0, 60), (30, 0, 40))


def overall(records: Sequence[ScenarioRecord]) -> Overall:
    results = {record.overall_result for record in records}
    return "FAIL" if "FAIL" in results else "PARTIAL" if "PARTIAL" in results else "PASS"


def results_table(record: ScenarioRecord, evidence: str = "", *, rendered: bool = False) -> str:
    """`rendered` is for where Markdown is drawn; a terminal would show the escapes."""
    cell = _markdown_cell if rendered else _plain_cell
    return render("scenario/results.md.j2", record=record, evidence=evidence, cell=cell, width=300)


def merged_report(records: Sequence[ScenarioRecord], notes: Sequence[str], run_url: str | None, limit: int) -> str:
    """Failures come first, and are the last to go when there is too little room."""
    ordered = sorted(records, key=lambda record: (_ORDER.index(record.overall_result), record.file))
    counts = {result: sum(record.overall_result == result for record in records) for result in _ORDER}
    for rows, tables, width in _LESS_AND_LESS:
        text = render(
            "scenario/report.md.j2",
            listed=ordered[:rows],
            detailed=[record for record in ordered[:tables] if record.steps and record.overall_result != "PASS"],
            total=len(records),
            counts=counts,
            notes=notes,
            run_url=run_url,
            icons=ICONS,
            cell=_markdown_cell,
            width=width,
        )
        if len(text) <= limit:
            break
    return text


def _markdown_cell(text: str, width: int) -> str:
    """A bar ends a table's cell even inside a code span, so there are none of those."""
    return as_text(text.replace("`", "'"), width)


def _plain_cell(text: str, width: int) -> str:
    line = " ".join(text.split()).replace("|", "\\|")
    return line if len(line) <= width else f"{line[:width]}…"
