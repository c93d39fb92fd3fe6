"""Gathers the evidence of matrix legs. A leg ran the pull request's code, so what it delivered is only data."""

import json
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from runner.errors import RunnerError
from runner.scenario.document import MOST_STEPS
from runner.scenario.records import ScenarioRecord, StepRecord, unusable
from runner.system.files import read_inside


def expected_files(matrix: str | None) -> list[str]:
    if not matrix or not matrix.strip():
        return []
    try:
        data = json.loads(matrix)
        legs = data["include"] if isinstance(data, dict) else data
        return [posixpath.normpath(file.strip()) for leg in legs for file in leg["file"].splitlines() if file.strip()]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise RunnerError(
            '--expect should be the `matrix` output of the listing: {"include": [{"file": …}]}.'
        ) from error


def merge(folders: Sequence[Path], expected: Sequence[str]) -> list[ScenarioRecord]:
    """Of two results for one file, the later wins. An expected file with none has failed."""
    latest: dict[str, ScenarioRecord] = {}
    for record in sorted((record for folder in folders for record in _records_in(folder)), key=_finished):
        latest[posixpath.normpath(record.file or record.scenario)] = record
    absent = [
        unusable(file, "Its job delivered no results.", Path(file).stem) for file in expected if file not in latest
    ]
    return [*latest.values(), *absent]


def _records_in(top: Path) -> Iterator[ScenarioRecord]:
    for folder, subfolders, files in os.walk(top):
        subfolders.sort()
        if "results.json" in files and "evidence" in subfolders:
            subfolders.remove("evidence")  # That of a plan, some of whose items are scenarios.
        if "evidence.json" in files:
            subfolders.clear()  # Below it is the evidence of scenarios that this one ran.
            yield _read(Path(folder), Path(folder, "evidence.json").relative_to(top).as_posix())


def _read(folder: Path, shown: str) -> ScenarioRecord:
    """The verdict is worked out again from the steps, and a leg that says it did worse than they show is believed."""
    try:
        record = ScenarioRecord.model_validate_json(read_inside(folder, "evidence.json") or "")
    except ValidationError as error:
        return unusable(shown, f"This is not evidence that this release can read: {error.errors()[0]['msg']}.")
    names = record.step_files
    if len(names) > MOST_STEPS or len(set(names)) < len(names) or not all(map(_is_step_file, names)):
        return record.replace(error="Its list of step files is not valid.").with_steps(())
    try:
        steps = [StepRecord.model_validate_json(read_inside(folder, name) or "") for name in names]
    except ValidationError:
        return record.replace(error="A step's evidence is missing or cannot be read.").with_steps(())
    judged = record.with_steps([step.replace(stdout="", stderr="") for step in steps])
    if judged.overall_result != "FAIL" and record.overall_result not in ("PASS", judged.overall_result):
        return judged.replace(overall_result=record.overall_result)
    return judged


def _is_step_file(name: str) -> bool:
    return re.fullmatch(r"step-\d+\.json", name) is not None


def _finished(record: ScenarioRecord) -> float:
    try:
        time = datetime.fromisoformat(record.finished_at)
    except ValueError:
        return 0
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
