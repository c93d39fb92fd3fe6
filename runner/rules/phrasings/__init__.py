"""The tables of phrasings. Of two rows that read equally far, the earlier is tried first."""

from runner.rules.phrasings import (
    base_branch,
    ci,
    commands,
    counts,
    figures,
    files,
    folders,
    framing,
    http,
    labels,
    outcomes,
    page_actions,
    page_claims,
    tasks,
    tests,
    visitors,
)

TABLES = (
    commands.TABLE,
    folders.TABLE,
    outcomes.RESULTS,
    counts.TABLE,
    figures.TABLE,
    outcomes.OUTPUT,
    base_branch.TABLE,
    labels.NOTES,
    ci.TABLE,
    tests.TABLE,
    tasks.TABLE,
    ci.BY_NAME,
    http.TABLE,
    files.TABLE,
    page_actions.TABLE,
    page_claims.TABLE,
    visitors.TABLE,
    framing.TABLE,
    labels.TABLE,
)
PHRASINGS = tuple(row for table in TABLES for row in table.rows)
