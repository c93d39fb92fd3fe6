"""Opens Checks and results of schema 1, in which a claim's words still steered how it was run."""

from runner.checks.check import SCHEMA, Check
from runner.checks.results import Result, RunResults
from runner.checks.verdict import SKIP_PREFIXES
from runner.rules.implied import with_implied_fields


def migrate_check(check: Check, schema: int) -> Check:
    return with_implied_fields(check) if schema == 1 else check


def migrate_results(results: RunResults) -> RunResults:
    if "checks_schema" in results.model_fields_set:
        return results
    return results.replace(checks_schema=SCHEMA, items=tuple(map(_migrate_result, results.items)))


def _migrate_result(result: Result) -> Result:
    kinds = (kind for kind, prefix in SKIP_PREFIXES.items() if result.reason.startswith(prefix))
    return result.replace(
        check=result.check and migrate_check(result.check, 1),
        skip_kind=next(kinds, "unproven") if result.status == "skip" else None,
    )
