"""Opens the `results.json` of another run, which may be of an earlier release."""

from pathlib import Path

from pydantic import ValidationError

from runner.checks.results import RunResults
from runner.errors import RunnerError
from runner.rules.migration import migrate_results

MAX_RESULTS_BYTES = 50_000_000


def read_results(path: Path) -> RunResults:
    try:
        if path.stat().st_size > MAX_RESULTS_BYTES:
            raise RunnerError(f"{path} is larger than {MAX_RESULTS_BYTES // 1_000_000} MB, which is the limit.")
        return migrate_results(RunResults.model_validate_json(path.read_text(encoding="utf-8-sig")))
    except (OSError, UnicodeDecodeError) as error:
        raise RunnerError(f"Cannot read {path}: {error}") from error
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "the file"
        raise RunnerError(f"{path} is not a results file of this release: {where}: {problem['msg']}.") from error
