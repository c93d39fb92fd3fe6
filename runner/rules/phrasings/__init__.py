"""The tables of phrasings. Of two rows that read equally far, the earlier is tried first."""

from runner.rules.phrasings import ci, commands, files, framing, http, outcomes, page_actions, page_claims, tasks

TABLES = (
    commands.TABLE,
    outcomes.RESULTS,
    outcomes.OUTPUT,
    outcomes.BASE,
    tasks.TABLE,
    ci.TABLE,
    http.TABLE,
    files.TABLE,
    page_actions.TABLE,
    page_claims.TABLE,
    framing.TABLE,
)
PHRASINGS = tuple(row for table in TABLES for row in table.rows)
