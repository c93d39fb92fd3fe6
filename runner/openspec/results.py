"""The results of `change run`, as `results.json` stores them."""

from typing import Literal

from pydantic import ConfigDict, Field, computed_field

from runner.checks.data import Data
from runner.checks.results import Usage
from runner.openspec.tasks import Batch

Kind = Literal["test_defect", "product_bug"]


class Diagnosis(Data):
    classification: Kind
    tentative: bool = False
    evidence: str
    """Why it is of this class."""
    lesson: str
    classified_by: Literal["rules", "model"] = "rules"
    patch: str = ""
    """A change to the tests with which the case passed. It is only suggested."""

    @property
    def label(self) -> str:
        return f"{self.classification} (tentative)" if self.tentative else self.classification


class CaseResult(Data):
    case: str
    """Empty for a test, or a file of tests, that belongs to no case."""
    title: str
    status: Literal["pass", "fail", "skip"]
    batch: Batch = "rest"
    reason: str = ""
    """What the failure looked like, or why the case did not run."""
    step: str | None = None
    location: str = ""
    reproduce: str = ""
    diagnosis: Diagnosis | None = None


class Finding(Data):
    """A problem that belongs to no case."""

    title: str
    detail: str
    advice: str


class Applied(Data):
    batch: Batch
    successes: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()
    fail_steps: tuple[str | None, ...] = ()


class ChangeResults(Data):
    model_config = ConfigDict(extra="ignore", validate_by_name=True, serialize_by_alias=True)

    version: Literal[1] = Field(default=1, alias="schema")
    kind: Literal["change"] = "change"
    change: str
    pr: int | None = None
    head_sha: str | None = None
    cases: tuple[CaseResult, ...] = ()
    applied: tuple[Applied, ...] = ()
    findings: tuple[Finding, ...] = ()
    updated: tuple[str, ...] = ()
    """The documents that changed."""
    commit: str | None = None
    notes: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    usage: Usage = Usage()

    def having(self, status: str) -> list[CaseResult]:
        return [case for case in self.cases if case.status == status]

    def classed(self, kind: Kind) -> list[CaseResult]:
        return [case for case in self.cases if case.diagnosis and case.diagnosis.classification == kind]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def counts(self) -> dict[str, int]:
        by_status = {status: len(self.having(status)) for status in ("pass", "fail", "skip")}
        return by_status | {
            "test_defect": len(self.classed("test_defect")),
            "product_bug": len(self.classed("product_bug")),
        }

    @computed_field  # type: ignore[prop-decorator]
    @property
    def blockers(self) -> list[str]:
        """What stands between this change and a tree that is all passed."""
        unrun: dict[str, list[str]] = {}
        for case in self.having("skip"):
            unrun.setdefault(case.reason, []).append(case.case or case.title)
        return [
            *(f"{finding.title}: {finding.advice}" for finding in self.findings),
            *(
                f"{case.case or case.title}: {case.diagnosis.label}" + (f" at {case.step}" if case.step else "")
                for case in self.cases
                if case.diagnosis
            ),
            *(f"{', '.join(cases)}: {reason}" for reason, cases in unrun.items()),
        ]
