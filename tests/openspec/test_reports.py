"""What Vitest's report leaves out, or calls by another name."""

import json

from runner.config import Config
from runner.openspec.reports import read_vitest
from runner.openspec.suites import Selection, find_suites
from runner.project.detect.facts import load_project
from tests.support.repository import write


def outcomes(root, file, title, *errors):
    test = {"title": title, "ancestorTitles": [], "status": "failed" if errors else "passed", "failureMessages": errors}
    report = {"testResults": [{"name": file, "status": test["status"], "assertionResults": [test]}]}
    return list(read_vitest(json.dumps(report), root))


def test_a_test_that_is_expected_to_fail_proves_nothing(tmp_path):
    write(tmp_path, {"a.spec.js": "it.fails('1.1 a', () => {}); it('1.2 b', () => {});"})
    assert [outcomes(tmp_path, "a.spec.js", title)[0].status for title in ("1.1 a", "1.2 b")] == ["skipped", "passed"]


def test_a_timeout_points_at_no_step(tmp_path):
    (failure,) = outcomes(tmp_path, "a.spec.js", "1.1 a", f"Error: STACK_TRACE_ERROR\n    at {tmp_path}/a.spec.js:1:1")
    assert "timed out" in failure.message and not failure.frames


def test_a_batch_runs_the_files_that_may_hold_its_cases(tmp_path):
    tests = {"named": "it('2.1 a')", "other": "it('2.10 a')", "computed": "it(`${id} a`)"}
    files = {f"tests/unit/c/{name}.spec.js": text for name, text in tests.items()}
    write(tmp_path, files)
    (suite,) = find_suites(load_project(tmp_path, list(files), Config(), ""), "c")
    assert suite.files_for(Selection(["2.1"])) == ["tests/unit/c/computed.spec.js", "tests/unit/c/named.spec.js"]
