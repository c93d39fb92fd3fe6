"""The evidence of a scenario: `evidence.json`, and one `step-N.json` for each step."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from pydantic import ConfigDict, Field

from runner.checks.data import Data

StepResult = Literal["PASS", "FAIL", "SKIPPED"]
Overall = Literal["PASS", "FAIL", "PARTIAL"]
STDOUT_BYTES, STDERR_BYTES = 10 * 1024, 2 * 1024
_CUT = "\n[… cut …]\n"


class _Stored(Data):
    model_config = ConfigDict(extra="ignore", validate_by_name=True, serialize_by_alias=True)


class StepRecord(_Stored):
    step: int
    """Its position, from 1. Setup and Cleanup have 0."""
    name: str
    tool: str = ""
    exit_code: int | None = None
    result: StepResult
    stdout: str = ""
    stderr: str = ""
    duration_ms: int = Field(default=0, ge=0, lt=10**12)
    executed_at: str = ""
    label: str = ""
    details: str = ""
    expect: str = ""
    asserted: tuple[str, ...] = ()
    """What code evaluated, beyond the exit status."""
    evidence: tuple[str, ...] = ()


class MissingTool(_Stored):
    tool: str
    install: str = ""


class ScenarioRecord(_Stored):
    version: Literal[1] = Field(default=1, alias="schema")
    scenario: str
    run_id: str = ""
    started_at: str = ""
    finished_at: str = ""
    overall_result: Overall
    pass_count: int = 0
    fail_count: int = 0
    skip_count: int = 0
    missing_tools: tuple[MissingTool, ...] = ()
    step_files: tuple[str, ...] = ()
    file: str = ""
    commit: str = ""
    """The one that was checked out. In a pull request's job, that is usually GitHub's merge commit."""
    pull_head: str = ""
    description: str = ""
    category: str = ""
    manual: bool = False
    duration_ms: int = Field(default=0, ge=0, lt=10**12)
    unmet: tuple[str, ...] = ()
    """The required tools and variables that were missing."""
    warnings: tuple[str, ...] = ()
    not_run: tuple[str, ...] = ()
    """The fences that belong to no step. With any, it is no PASS."""
    error: str = ""
    """Why it could not be run, or its results not be read."""
    setup: StepRecord | None = None
    cleanup: StepRecord | None = None
    steps: tuple[StepRecord, ...] = ()
    """They are stored in the step files."""

    def with_steps(self, steps: Sequence[StepRecord]) -> "ScenarioRecord":
        """The counts and the verdict follow from the steps. Nothing passes by having none."""
        passed, failed, skipped = (sum(step.result == kind for step in steps) for kind in ("PASS", "FAIL", "SKIPPED"))
        is_whole = passed and not skipped and not self.not_run
        return self.replace(
            steps=tuple(steps),
            step_files=tuple(f"step-{step.step}.json" for step in steps),
            pass_count=passed,
            fail_count=failed,
            skip_count=skipped,
            overall_result="FAIL" if failed or self.error else "PASS" if is_whole else "PARTIAL",
        )

    def files(self) -> dict[str, str]:
        """By name. `evidence.json` comes last, so that whoever finds it finds its steps."""
        stored = {name: step.model_dump(mode="json") for name, step in zip(self.step_files, self.steps, strict=True)}
        stored["evidence.json"] = self.model_dump(mode="json", exclude={"steps"})
        return {name: json.dumps(data, indent=1, ensure_ascii=False) + "\n" for name, data in stored.items()}

    @property
    def problem(self) -> str:
        """The first reason why it is not a PASS."""
        wanted = "FAIL" if self.overall_result == "FAIL" else "SKIPPED"
        said = (
            f"step {step.label or step.step} ({step.name}): {step.details}"
            for step in self.steps
            if step.result == wanted
        )
        return self.error or next(said, next(iter(self.not_run), "") if self.steps else "it has no step to run")


def unusable(file: str, why: str, name: str = "") -> ScenarioRecord:
    return ScenarioRecord(scenario=name or file, file=file, overall_result="FAIL", error=why, finished_at=now())


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def cut(text: str, limit: int) -> str:
    """At most `limit` bytes of a redacted text: its beginning and its end."""
    data = text.encode(errors="replace")
    if len(data) <= limit:
        return text
    half = (limit - len(_CUT.encode())) // 2
    return data[:half].decode(errors="ignore") + _CUT + data[-half:].decode(errors="ignore")
