"""Writes docs/wording.md from the tables of phrasings: `python -m runner.rules.reference > docs/wording.md`."""

from runner.report.templates import render
from runner.rules.phrasings import TABLES


def page() -> str:
    return render("docs/wording.md.j2", tables=TABLES)


if __name__ == "__main__":
    print(page(), end="")
