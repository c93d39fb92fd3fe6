"""The ways in which an item says which tests, task or check it means."""

import json

import pytest

from runner.checks.assertions import ExpectTests
from tests.rules.sample import FILES, make_project, read, steps, succeeds

BOTH = "python3 -m pytest tests/test_prices.py tests/test_tax.py"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    files = {
        "package.json": json.dumps({"scripts": {"test": "vitest run", "test:snap": "./snap"}}),
        "src/cart.test.js": 'import { it } from "vitest";\nit("sums the cart", () => {});\n',
        "web/package.json": FILES["web/package.json"],
        "go.mod": "module shop\n",
        "internal/store/store_test.go": "package store\n",
        "pytest.ini": FILES["pytest.ini"],
        "tests/test_prices.py": FILES["tests/test_prices.py"],
        "tests/test_tax.py": "def test_adds_tax():\n    pass\n",
    }
    return make_project(tmp_path_factory.mktemp("shop"), files)


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("All snap tests pass", "npm run test:snap"),
        ("The `test:snap` suite is green", "npm run test:snap"),
        ("The `internal/store` test suite passes", "go test -v ./internal/store"),
        ("Tests for tax pass (`pytest -k tax`)", "pytest -k tax"),
        ('New test: "sums the cart"', "vitest run -t 'sums the cart' src/cart.test.js"),
        ("Run `cargo test` to confirm Rust tests pass", "cargo test"),
        ("`eslint .` → 0 errors/warnings", "eslint ."),
        ("Black is clean on every file touched", "black --check ."),
    ],
)
def test_what_runs(text, command, shop):
    reading = read(text, shop)
    assert (reading.check.commands, reading.complete) == ([command], True)


@pytest.mark.parametrize(
    "text",
    [
        "`test_prices.py` + `test_tax.py` → 3 passed",
        "`tests/test_prices.py tests/test_tax.py` — 3 passed",
        "All 3 tests in `test_prices.py` and `test_tax.py` pass",
        "3 new tests (`test_prices.py`, `test_tax.py`) pass",
    ],
)
def test_a_count_is_of_all_the_files_listed(text, shop):
    reading = read(text, shop)
    assert reading.complete
    assert steps(reading) == [*succeeds(BOTH), ExpectTests(passed=3)]


def test_a_folder_before_a_command(shop):
    assert steps(read("Web `npm test` passes", shop)) == succeeds("npm test", folder="web")


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("Go lint passes (gofmt, go vet)", ["go vet ./...", "gofmt -l . | diff /dev/null -"]),
        ("Python lint passes", ["ruff check ."]),
        ("All Rust unit tests pass", ["cargo test"]),
        ("Go and JS tests pass", ["go test ./... && npm test"]),
        ("go vet is clean", ["go vet ./..."]),
        ("Pre-commit hooks pass", ["lefthook run pre-commit --all-files"]),
        ("`cli.bats` passes", ["bats test/cli.bats"]),
    ],
)
def test_a_language_narrows_a_task_in_a_project_of_several(text, commands, tmp_path):
    files = dict.fromkeys(("go.mod", "Cargo.toml", "lefthook.yml", "test/cli.bats"), "")
    files |= {"package.json": FILES["web/package.json"], "pyproject.toml": "[tool.ruff]\n"}
    reading = read(text, make_project(tmp_path, files))
    assert (reading.check.commands, reading.complete) == (commands, True)


@pytest.mark.parametrize(
    "text",
    [
        "Tests for refunds pass",
        "Tests for tax (`pytest`)",
        "All smoke tests pass",
        "Run `npm test` to confirm Rust tests pass",
        "`test_tax.py` passes (including refund tests)",
        "`pytest tests/test_tax.py` — 1 levy test + refund tests pass",
        'New test: "nobody wrote this"',
    ],
)
def test_tests_that_nothing_identifies(text, shop):
    assert not read(text, shop).complete


@pytest.mark.parametrize(
    ("gloss", "is_a_description"),
    [
        ("a fresh basket has a total of zero", True),
        ("a fresh basket owes nothing", False),
        ("verifies the levy, and the basket total is zero", True),
        ("verifies the levy, and invoices are mailed", False),
        ("verifies the fix", True),
        ("verifies that invoices are mailed", False),
        ("covers the basket, asserting that receipts are printed", False),
        ("the basket owes nothing on Postgres", False),
        ("the basket total is not zero", False),
    ],
)
def test_a_tests_source_bears_out_its_description(gloss, is_a_description, tmp_path):
    source = "def test_levy():\n    basket = fresh()\n    assert basket.total == ZERO\n"
    source += "def test_b():\n    mailed(invoices)\n"
    project = make_project(tmp_path, {"pytest.ini": "", "test_a.py": source})
    assert read(f"`test_levy` — {gloss}", project).complete == is_a_description


def test_a_name_may_stand_for_several_tests(shop):
    (command,) = read("All `test_r*` tests pass", shop).check.commands
    assert [word.rpartition("::")[2] for word in command.split()[3:]] == ["test_rounds", "test_rejects_blank_title"]
