"""What the output of a test run proves."""

import json

import pytest

from runner.checks.assertions import ExpectClean, ExpectExit, ExpectTests
from runner.config import Config
from runner.project.detect.facts import Project
from tests.shell.results import judged, result
from tests.support.repository import write

PASSES = ExpectExit()
TWO = "== 2 passed in 0.1s ==\n"
BEGINS = "== test session starts ==\nrootdir: /shop\n"
QUOTED = ".== test session starts ==\nplatform linux\nrootdir: /tmp/pytest-of-ci/pytest-1/test_a0\n"
IN_THREAD = "  a.py:1: PytestUnhandledThreadExceptionWarning: Exception in thread T\n  \n  Traceback:\n"
MOCHA = "  2 passing (3ms)\n"
NODE = "ok 1 - {}\n# pass 1\n# fail 0\n"
SCRIPTS = {
    "test": "node check.js",
    "test:unit": "exit 0",
    "both": "mocha bare.test.js && mocha filtered.test.js",
    "e2e": "nx run web:e2e",
    "lint": "echo 'no linter is configured yet'",
    "typecheck": "exit 0",
    "check": "npm run lint && tsc",
}
FILES = {
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "Makefile": "test:\nifdef COV\n\tpytest --cov\nelse\n\tpytest\nendif\nspec:\n\t@echo TODO\n"
    "verify: $(STEPS)\n\t@echo All checks passed\n",
    "check.js": "main()",
    "web/focused.test.js": "it.only('a', () => {})",
    "ci.sh": "set -e\npytest -q\n",
    "lint.sh": 'ruff check\nif [ -n "$FULL" ]; then pytest; fi\n',
    "test_idle.py": "def test_a():\n    assert 0\n",
    "test_main.py": "def test_a():\n    assert 1\ntest_a()\n",
    "test_twice.py": "def test_a(): assert 0\ndef test_a(): pass\n",
    "test_misnamed.py": "class CartCase:\n    def test_a(self): assert 0\n",
    "test_mixin.py": "class Shared:\n    def test_a(self): pass\nclass TestCart(Shared): pass\n",
    "api/pyproject.toml": '[tool.ruff]\nextend-exclude = ["app"]\n',
    "api/.flake8": "[flake8]\nexclude = .git,\n  *.py\n",
    "api/app/main.py": "",
    "api/tasks.py": "",
    "web/.prettierignore": "*\n",
    "bare.test.js": "require('assert').ok(1)",
    "filtered.test.js": "require('node:test').test('a', () => require('assert').ok(1))",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    write(root := tmp_path_factory.mktemp("suites"), FILES)
    return Project(root, list(FILES), Config(), "")


@pytest.mark.parametrize(
    ("command", "output", "outcome"),
    [
        ("pytest", TWO, "ok"),
        ("pytest -qq", "..   [100%]\n", "ok"),
        ("pytest -q", ".", "unproven"),
        ("pytest", "1 failed, 1 passed in 0.1s\n", "false"),
        ("pytest -s", f"1 failed in 0.1s\n{TWO}", "ok"),
        ("tox", f"{BEGINS}{QUOTED}== 1 failed in 0.1s ==\n{TWO}", "ok"),
        ("pytest -s && mypy", f"{BEGINS}{QUOTED}{QUOTED}== 1 error in 1s ==\n{QUOTED}{TWO}", "ok"),
        ("tox", f"{BEGINS}== 1 failed in 0.1s ==\n{BEGINS}{TWO}", "false"),
        ("pytest a.py b.py", f"collected 2 items / 1 skipped\n{TWO}", "unproven"),
        ("pytest tests", f"collected 2 items / 1 skipped\n{TWO}", "ok"),
        ("pytest", f"PytestReturnNotNoneWarning: but a.py::test_a returned <class 'bool'>.\n{TWO}", "unproven"),
        ("pytest", f"{IN_THREAD}  AssertionError: assert 0\n{TWO}", "unproven"),
        ("pytest", f"{IN_THREAD}  OSError: closed\n{TWO}", "ok"),
        ("node check.js in.csv", "Usage: check.js IN OUT\n", "unproven"),
        ("node check.js --help", "Usage: check.js IN OUT\n", "ok"),
        ("pytest", "3 skipped in 0.1s\n", "unproven"),
        ("pytest", "== 2 tests collected in 0.1s ==\n", "unproven"),
        ("pytest --collect-only", "== 2 tests collected in 0.1s ==\n", "ok"),
        ("pytest a.py::x a.py::y", "1 passed, 1 skipped in 0.1s\n", "unproven"),
        ("pytest a && pytest b", TWO, "unproven"),
        ("pytest a && pytest b", TWO * 2, "ok"),
        ("pytest a && pytest b", f"{TWO}1 skipped in 0.1s\n", "unproven"),
        ("pytest && rspec", f"{TWO}0 examples, 0 failures\n", "unproven"),
        ("./all", f"{TWO}0 examples, 0 failures\n", "ok"),
        ("./all", "== test session starts ==\ntest_a.py .", "unproven"),
        ("./all", "No tests to run.\n", "ok"),
        ("rspec > /dev/null", "", "unproven"),
        ("jest --passWithNoTests", "No tests found, exiting with code 0\n", "unproven"),
        ("go test ./...", "--- PASS: TestA (0.00s)\nok  \tshop\t0.1s\n", "ok"),
        ("go test ./...", "--- PASS: TestA (0.00s)\nok  \tshop\t(cached)\n", "unproven"),
        ("go test ./...", "ok  \tshop\t0.1s\n", "unproven"),
        ("go test ./... | tail -1", "ok  \tshop\t0.1s\n", "ok"),
        ("./gradlew test", "> Task :test UP-TO-DATE\n", "unproven"),
        ("turbo test", f"web:test: cache hit, replaying logs 1a\nweb:test: {TWO}", "unproven"),
        ("node --test", NODE.format("sums"), "ok"),
        ("node --test", NODE.format("bare.test.js"), "ok"),
        ("node --test", NODE.format("filtered.test.js"), "unproven"),
        ("node filtered.test.js", "", "unproven"),
        ("python3 test_idle.py", "", "unproven"),
        ("python3 test_main.py", "", "ok"),
        ("make test", TWO, "ok"),
        ("make -n test", "pytest\n", "unproven"),
        ("make spec", "TODO\n", "unproven"),
        ("npm run lint", "no linter is configured yet\n", "unproven"),
        ("npm run typecheck", "", "unproven"),
        ("npm run check", "no linter is configured yet\n", "ok"),
        ("make verify", "All checks passed\n", "ok"),
        ("mocha web", MOCHA, "unproven"),
        ("mocha bare.test.js", MOCHA, "ok"),
        ("npm run both", MOCHA * 2, "ok"),
        ("npm run both", MOCHA, "unproven"),
        ("npm run test:unit", "", "unproven"),
        ("npm run e2e", "done\n", "unproven"),
        ("npm test", "3 passed, 0 failed\n", "ok"),
        ("npm test", "FAIL sum: 1 is not 2\n", "unproven"),
        ("npm test", "0 tests passed\n", "unproven"),
        ("pytest test_twice.py", TWO, "unproven"),
        ("pytest test_misnamed.py", TWO, "unproven"),
        ("pytest test_mixin.py", TWO, "ok"),
        ("cd api && ruff check app", "", "unproven"),
        ("cd api && ruff check .", "", "ok"),
        ("cd api && ruff check app/main.py", "", "ok"),
        ("cd api && flake8", "", "unproven"),
        ("cd web && prettier --check .", "", "unproven"),
        ("prettier --check .", "", "ok"),
        ("sh ci.sh", TWO, "ok"),
        ("sh ci.sh", "", "unproven"),
        ("sh lint.sh", "✖ 3 problems (0 errors, 3 warnings)\n", "ok"),
        ("sh lint.sh", "FAIL: a.py has no header\n", "unproven"),
    ],
)
def test_status_zero_takes_a_complete_report_with_a_test(project, command, output, outcome):
    found = judged(result(command, output, project=project), PASSES)
    assert found.outcome == outcome, found.detail


@pytest.mark.parametrize(
    ("output", "stated", "outcome"),
    [
        ("5 passed in 1s", {"passed": 5}, "ok"),
        ("4 passed in 1s", {"passed": 5}, "false"),
        ("4 passed, 1 skipped in 1s", {"passed": 5}, "unproven"),
        ("5 passed, 1 skipped in 1s", {"passed": 5, "skipped": 1}, "ok"),
        ("5 passed, 1 skipped in 1s", {"passed": 5, "skipped": 0}, "unproven"),
        ("5 passed, 3 warnings in 1s", {"warnings": 3}, "ok"),
        ("5 passed, 3 warnings in 1s", {"warnings": 2}, "false"),
        ("2 failed, 5 passed in 1s", {"passed": 5, "failed": 2}, "ok"),
        ("3 failed, 5 passed in 1s", {"passed": 5, "failed": 2}, "false"),
        ("ok  \tshop\t0.1s", {}, "ok"),
        ("ok  \tshop\t0.1s", {"passed": 5}, "unproven"),
        ("fine", {}, "unproven"),
    ],
)
def test_stated_figures_are_honoured(output, stated, outcome):
    found = judged(result("./all", output), ExpectTests(**stated))
    assert found.outcome == outcome, found.detail


def test_more_tests_than_stated_hold_with_a_note():
    found = judged(result("pytest", "7 passed in 1s"), ExpectTests(passed=5))
    assert (found.outcome, found.note) == ("ok", "7 passed, where the item says 5")


@pytest.mark.parametrize(
    ("command", "output", "outcome"),
    [
        ("./lint", "warning: unused variable", "false"),
        ("./lint", "  3:1  warning  Unexpected any", "false"),
        ("./lint", "test_warning ok\n✓ warns of deprecated keys\n0 errors, 0 warnings", "ok"),
        ("./lint", "Option --out is deprecated", "unproven"),
        ("./lint 2>/dev/null", "", "unproven"),
        ("eslint --quiet .", "", "unproven"),
        ("make docs", "make: 'docs' is up to date.", "unproven"),
    ],
)
def test_no_warnings_takes_the_whole_output_of_a_run(command, output, outcome):
    assert judged(result(command, output), ExpectClean(no_warnings=True)).outcome == outcome


@pytest.mark.parametrize(("name", "outcome"), [("TestTax::test_rates", "unproven"), ("TestTax", "ok")])
def test_a_named_test_passes_only_with_all_of_its_cases(name, outcome):
    ran = result(f"pytest tax_test.py::{name}", "== 5 passed, 2 skipped in 0.1s ==\n")
    assert judged(ran, PASSES).outcome == outcome


@pytest.mark.parametrize(("coroutine", "outcome"), [("Api.test_login", "unproven"), ("Pool.close", "ok")])
def test_a_test_that_was_never_awaited_did_not_pass(coroutine, outcome):
    warning = f"  case.py:579: RuntimeWarning: coroutine '{coroutine}' was never awaited\n"
    assert judged(result("pytest", warning + TWO), PASSES).outcome == outcome


@pytest.mark.parametrize(("command", "outcome"), [("cargo clippy", "unproven"), ("cargo build", "ok")])
def test_a_linter_that_warns_is_not_known_to_be_clean(command, outcome):
    assert judged(result(command, stderr="warning: unneeded `return`\n"), ExpectClean()).outcome == outcome


def test_an_error_outside_the_tests_is_not_among_the_failures_that_an_item_allows():
    escaped = "⎯⎯⎯⎯ Unhandled Rejection ⎯⎯⎯⎯⎯\nAssertionError: expected 30 to be 33\n"
    report = "      Tests  1 failed | 2 passed (3)\n     Errors  1 error\n"
    found = judged(result("vitest run", escaped + report, code=1), ExpectTests(passed=2, failed=1))
    assert found.outcome == "false" and "to be 33" in found.detail
