"""The tables of phrasings. Of two rows that read equally far, the earlier is tried first."""

from runner.rules.phrasings import (
    ci,
    commands,
    counts,
    files,
    framing,
    http,
    outcomes,
    page_actions,
    page_claims,
    tasks,
    tests,
)

TABLES = (
    commands.TABLE,
    outcomes.RESULTS,
    counts.TABLE,
    outcomes.OUTPUT,
    outcomes.BASE,
    framing.NOTES,
    ci.TABLE,
    tests.TABLE,
    tasks.TABLE,
    http.TABLE,
    files.TABLE,
    page_actions.TABLE,
    page_claims.TABLE,
    framing.TABLE,
)
PHRASINGS = tuple(row for table in TABLES for row in table.rows)
