"""Items made only of familiar words, of which a part could go unchecked."""

import pytest

from runner.checks.actions import Run
from runner.checks.assertions import ExpectCi, ExpectClean, ExpectExit, ExpectTests
from tests.rules.sample import output, read, steps, succeeds

ROUNDS = "python3 -m pytest tests/test_prices.py::test_rounds"


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("All tests pass (including `test_rounds`)", ["make test", ROUNDS]),
        ("Price tests pass (`test_rounds`)", ["python3 -m pytest tests/test_prices.py", ROUNDS]),
        ("Tests pass (unit, integration, e2e)", ["make test", "make test-integration", "make e2e"]),
        ("Lint passes (flake8, mypy)", ["make lint", "flake8", "mypy ."]),
        ("Unit and e2e tests pass (`make unit`)", ["make e2e", "make unit"]),
        ("`make unit` — integration tests pass", ["make unit", "make test-integration"]),
        ("`make lint` passes, 32 tests pass", ["make lint", "make test"]),
        ("`go vet ./... / go build ./...` pass", ["go vet ./...", "go build ./..."]),
        ("No clippy warnings", ["cargo clippy"]),
        ("Windows build passes (`GOOS=windows go build`)", ["GOOS=windows go build"]),
        ("`npm audit` finds no vulnerabilities", ["npm audit"]),
        ("`pytest tests/test_prices.py` — 2 new tests pass", ["pytest tests/test_prices.py"]),
    ],
)
def test_every_check_that_is_named_runs(text, commands, project):
    reading = read(text, project)
    assert (reading.check.commands, reading.complete) == (commands, True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "`grep -r A src` and `grep -r B src` return nothing",
            [step for word in "AB" for step in (Run(command=f"grep -r {word} src"), ExpectExit(outcome="no_match"))],
        ),
        (
            "`acme a` and `acme b` print nothing",
            [*succeeds("acme a"), output(equals=""), *succeeds("acme b"), output(equals="")],
        ),
        (
            "Run `make build`, then `acme -x` fails",
            [*succeeds("make build"), Run(command="acme -x"), ExpectExit(outcome="failure")],
        ),
        ("The client is up to date (`acme gen`)", [*succeeds("acme gen"), ExpectClean()]),
        ("`make lint` passes and PR checks are green", [*succeeds("make lint"), ExpectCi()]),
        ("`make test` — **7 pass, 0 fail**", [*succeeds("make test"), ExpectTests(passed=7)]),
        ("`make lint` prints `0 errors`", [*succeeds("make lint"), output(contains="0 errors")]),
    ],
)
def test_a_claim_is_asserted_of_what_it_is_about(text, expected, project):
    reading = read(text, project)
    assert (steps(reading), reading.complete) == (expected, True)


@pytest.mark.parametrize(
    "text",
    [
        "Windows: `cargo test` passes",
        "Python 3.9: `pytest` passes",
        "Windows build passes (`cargo build`)",
        "`cargo build` passes (debug and release)",
        "`pytest` passes (py310, py312)",
        "`go test ./...` passes (race)",
        "`pytest` passes (lint, typecheck)",
        "Tests pass (server + client)",
        "Error case: `acme sync --bad`",
        "Idempotent: `make build`",
        "`make test` passes — 3 new tests added",
        "`make test` passes, 2 new tests",
        "`npm install` — 0 vulnerabilities",
        "`make build` and `acme -x` exits 1",
        '`acme a` and `acme b` fail with "no"',
        "`test_rounds` — rounds 10 times in a row",
        "`test_rejects_blank_title` passes (long titles unaffected)",
    ],
)
def test_what_the_command_cannot_show_is_not_complete(text, project):
    assert not read(text, project).complete
