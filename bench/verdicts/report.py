"""Prints the figures of kept runs."""

from collections import Counter
from textwrap import shorten

from rich.console import Console
from rich.table import Table

from bench.verdicts.repair import Repair
from bench.verdicts.runs import Run

_GRADES = ("right", "false tick", "false fail", "skip")
_console = Console(markup=False, highlight=False, width=130, soft_wrap=True)


def print_runs(title: str, runs: list[Run]) -> None:
    if not runs:
        return
    models = ", ".join(sorted({run.model or "no model" for run in runs}))
    table = Table("run", "items", *_GRADES, "calls", "tokens in", "tokens out", title=f"{title} ({models})")
    for run in runs:
        table.add_row(f"{run.plan} {run.variant}", *map(str, _figures([run])))
    items, *totals = _figures(runs)
    table.add_section()
    table.add_row("total", str(items), *map(str, totals))
    table.add_row("per run", *(f"{figure / len(runs):.1f}" for figure in (items, *totals)))
    shares, costs = totals[: len(_GRADES)], totals[len(_GRADES) :]
    table.add_row("per item", "", *(f"{n / items:.1%}" for n in shares), *(f"{n / items:.2f}" for n in costs))
    _console.print(table)
    for run in runs:
        for verdict in run.verdicts:
            if verdict.grade != "right":
                _console.print(f"{verdict.grade}, {run.plan} {run.variant}: {verdict.text}")
                _console.print(f"    planned by {verdict.planned_by}; {verdict.reason or 'no reason given'}")


def print_repairs(repairs: list[Repair]) -> None:
    if not repairs:
        return
    table = Table("plan", "item", "status", "true afterwards", "at its cause", title="Repairs")
    for repair in repairs:
        for fix in repair.fixes:
            answers = ("yes" if answer else "no" for answer in (fix.holds, fix.holds and fix.touches_cause))
            table.add_row(repair.plan, fix.text, shorten(f"{fix.status} {fix.reason}", 120), *answers)
    _console.print(table)
    fixes = [fix for repair in repairs for fix in repair.fixes]
    _console.print(f"repaired at their cause: {sum(fix.holds and fix.touches_cause for fix in fixes)} of {len(fixes)}")
    _console.print(f"ticked but still false: {sum(fix.status in ('pass', 'fixed') and not fix.holds for fix in fixes)}")
    _console.print(f"tests or checks touched: {[path for repair in repairs for path in repair.checks_touched]}")
    _console.print(f"other items broken: {[text for repair in repairs for text in repair.items_broken]}")
    usages = [repair.usage for repair in repairs]
    _console.print(f"calls: {sum(u.calls for u in usages)}; tokens in: {sum(u.input_tokens for u in usages)}")


def _figures(runs: list[Run]) -> list[int]:
    grades = Counter(verdict.grade for run in runs for verdict in run.verdicts)
    return [
        grades.total(),
        *(grades[grade] for grade in _GRADES),
        sum(run.usage.calls for run in runs),
        sum(run.usage.input_tokens for run in runs),
        sum(run.usage.output_tokens for run in runs),
    ]
