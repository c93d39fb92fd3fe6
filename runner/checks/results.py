"""The results of a run, as `results.json` stores them."""

from collections.abc import Sequence
from typing import Literal, get_args

from pydantic import ConfigDict, Field, computed_field

from runner.checks.check import SCHEMA, Check, Classification
from runner.checks.data import Data
from runner.checks.observation import Observation
from runner.checks.picture import Picture
from runner.checks.verdict import Cause, Skip, SkipKind, Status, Verdict, decide

PlannedBy = Literal["rules", "model", "cache", None]


class Fix(Data):
    summary: str
    patch: str = ""
    suggested: bool = False
    """It was verified, and not pushed."""
    failure: str = ""
    """Why the item failed without it."""


class Result(Data):
    text: str
    raw_line: str = ""
    parent: str | None = None
    classification: Classification = "cli"
    status: Status = "skip"
    reason: str = ""
    planned_by: PlannedBy = None
    fix_attempts: int = 0
    commits: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    duration_ms: int = 0
    key: str = ""
    """Identifies the item within its plan, across runs."""
    was_checked: bool = False
    cause: Cause = ""
    skip_kind: SkipKind | None = None
    advice: str = ""
    base: Literal["", "already fails on base", "also passes without this PR"] = ""
    fix: Fix | None = None
    not_fixed: str = ""
    """Why a failure was not repaired, if `reason` begins with that."""
    check: Check | None = None
    observations: tuple[Observation, ...] = ()
    pictures: tuple[Picture, ...] = ()
    logs: dict[str, str] = {}
    """By title: the page's requests and console, and what the app's services printed meanwhile."""

    @property
    def proved(self) -> bool:
        return self.status in ("pass", "fixed")

    @property
    def refuted(self) -> bool:
        """An evaluated assertion failed, as opposed to the machine or the clock."""
        return self.status == "fail" and self.cause == "assertion"

    def with_verdict(self, verdict: Verdict) -> "Result":
        return self.replace(
            status=verdict.status, reason=verdict.reason, cause=verdict.cause, skip_kind=verdict.skip_kind
        )

    def skipped(self, skip: Skip) -> "Result":
        return self.with_verdict(skip.verdict)

    def judged(self, check: Check, observations: Sequence[Observation]) -> "Result":
        return self.with_verdict(decide(check, observations)).replace(
            check=check,
            classification=check.classification,
            observations=tuple(observations),
            evidence=tuple(path for seen in observations for path in seen.evidence),
            advice=next((seen.advice for seen in observations if seen.advice), ""),
        )


class Usage(Data):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0


class RunResults(Data):
    model_config = ConfigDict(extra="ignore", validate_by_name=True, serialize_by_alias=True)

    version: Literal[1] = Field(default=1, alias="schema")
    checks_schema: int = SCHEMA
    """Of the Checks in `items`. A file without it has those of schema 1."""
    pr: int | None = None
    head_sha: str | None = None
    """The commit of which the results are true: the last fix, where fixes were pushed."""
    merge_sha: str | None = None
    """The head's merge into the base, where that was tested in its place."""
    heading: str | None = None
    """The configured heading of the plan, for a job that publishes these results and has no checkout."""
    repo: str | None = None
    plan_digest: str = ""
    started_at: str = ""
    run_url: str | None = None
    base_url: str | None = None
    model: str | None = None
    usage: Usage = Usage()
    notes: tuple[str, ...] = ()
    items: tuple[Result, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def counts(self) -> dict[str, int]:
        return {status: sum(item.status == status for item in self.items) for status in get_args(Status)}
