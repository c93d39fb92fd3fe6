"""A change's results in words. They must be redacted already, since texts are cut and escaped here."""

from runner.openspec.results import ChangeResults
from runner.report.markdown import as_code, as_text
from runner.report.templates import render


def summary(results: ChangeResults, run_url: str | None, limit: int) -> str:
    for most in (500, 50, 20, 10, 3):
        text = render("change/summary.md.j2", run=results, run_url=run_url, most=most, text=as_text, code=as_code)
        if len(text) <= limit:
            break
    return text


def terminal_summary(results: ChangeResults) -> str:
    """Without escapes, so that a command can be copied from it."""
    return render("change/summary.md.j2", run=results, run_url=None, most=500, text=_whole, code=_whole)


def _whole(text: str, limit: int = 0) -> str:
    return " ".join(text.split())
