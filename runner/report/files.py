"""The files of a results folder."""

import json
from pathlib import Path

from runner.checks.results import RunResults
from runner.report.page import render_page
from runner.system.capture import plain


def report_files(results: RunResults, summary: str, evidence: Path) -> dict[str, str]:
    """By file name. `results` must be redacted already."""
    return data_files(results, summary) | {"report.html": render_page(results, evidence)}


def data_files(results: RunResults, summary: str) -> dict[str, str]:
    """Those that a later step may read, and so needs even from a run without items."""
    return {
        "summary.md": summary,
        "junit.xml": _junit(results),
        "results.json": json.dumps(results.model_dump(mode="json"), indent=1, ensure_ascii=False) + "\n",
    }


def _junit(results: RunResults) -> str:
    from xml.etree.ElementTree import tostring

    from junitparser import Failure, JUnitXml, Skipped, TestCase, TestSuite

    suite = TestSuite("Test plan")
    for item in results.items:
        case = TestCase(_xml(item.text), f"test-plan.{item.classification}", item.duration_ms / 1000)
        if not item.proved:
            outcome = (Failure if item.status == "fail" else Skipped)(_xml(item.reason.partition("\n")[0]))
            outcome.text = _xml(item.reason)
            case.result = [outcome]
        case.system_out = _xml("\n".join(f"{seen.step}: {seen.outcome}" for seen in item.observations))
        suite.append(case)
    document = JUnitXml()
    document.add_testsuite(suite)
    document.update_statistics()
    return tostring(document._elem, encoding="unicode", xml_declaration=True)


def _xml(text: str) -> str:
    """XML has no way to write control characters and non-characters."""
    return plain(text).replace("\ufffe", "").replace("\uffff", "")
