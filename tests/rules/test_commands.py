"""Commands, tasks, tests, requests, files and CI."""

import pytest

from runner.rules.reading import read_expectation
from tests.rules.sample import make_project, read, steps

OK = "the command succeeds"
UNCHANGED = "it changes no file"


def passed(count):
    return f"at least {count} of its tests passed, and 0 failed"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Style: `make lint`", f"run `make lint`; {OK}"),
        ("Lint is clean (`./lint.sh`)", f"run `./lint.sh`; {OK}; {UNCHANGED}"),
        ("Run go vet: `go vet ./api`", f"run `go vet ./api`; {OK}"),
        ("`make test` — all tests pass", f"run `make test`; {OK}"),
        ("`make build` — all tests pass", f"run `make build`; {OK}; run `make test`; {OK}"),
        ("9 tests pass, no type errors", f"run `make test`; {OK}; {passed(9)}; run `make typecheck`; {OK}"),
        ("`pytest` and `ruff check` pass (40 tests)", f"run `pytest`; {OK}; {passed(40)}; run `ruff check`; {OK}"),
        ("`cargo test` — 1,200 unit + 4 doc tests pass", f"run `cargo test`; {OK}; {passed(1204)}"),
        ("`cargo clippy` — no warnings", f"run `cargo clippy`; {OK}; {UNCHANGED} and reports no warning"),
        ("`prettier --check` passes", f"run `prettier --check .`; {OK}"),
        ("`bash -n` passes on `up.sh`", f"run `bash -n up.sh`; {OK}"),
        ("Lint/build pass", f"run `make lint`; {OK}; run `make build`; {OK}"),
        ("Tests, lints pass", f"run `make test`; {OK}; run `make lint`; {OK}"),
        ("`tools/check.sh a` passes", f"run `tools/check.sh a`; {OK}"),
        ("`test ! -e new.txt` succeeds", f"run `test ! -e new.txt`; {OK}"),
        ("`[ -f x ]` succeeds", f"run `[ -f x ]`; {OK}"),
        ("All RSpec tests pass", f"run `bundle exec rspec`; {OK}"),
        ("Ruff lint passes", f"run `ruff check .`; {OK}"),
        ("go test ./... -race passes.", f"run `go test ./... -race`; {OK}"),
        ("make sure the build passes", f"run `make build`; {OK}"),
        ("Web tests pass", f"run `npm test` in web; {OK}"),
        ("web: `npm --prefix web test`", f"run `npm --prefix web test`; {OK}"),
        ("`acme -V` → 2.4.0", f'run `acme -V`; {OK}; its output contains "2.4.0"'),
        ('`acme -x` prints "unknown option"', 'run `acme -x`; its output contains "unknown option"'),
        ('`acme -x` exits 1 with "no"', 'run `acme -x`; the command exits with 1; its output contains "no"'),
        ("`grep -r Old src` returns nothing", "run `grep -r Old src`; the command finds nothing"),
        ("`git status --short` is clean", f"run `git status --short`; {OK}; its stdout is empty"),
        ("`npm run dev` starts", f"start `npm run dev`; {OK}"),
        ("`test_rounds` passes", f"run `python3 -m pytest tests/test_prices.py::test_rounds`; {OK}"),
        ("`curl <base-url>/up` returns 200", "run `curl $BASE_URL/up`; the response is 200"),
        ("`/api/up` returns `{ok: true}`", 'send GET /api/up; its body includes `{"ok": true}`'),
        ("`prices.py` contains `RATE`", 'src/prices.py contains "RATE"'),
        ("CI passes (lint, tests)", "all other checks succeeded on this commit"),
        ("The `docs` job is green", "docs succeeded on this commit"),
    ],
)
def test_what_is_asserted(text, expected, project):
    reading = read(text, project)
    assert (steps(reading), reading.complete) == (expected, True)


@pytest.mark.parametrize(
    "command",
    ["swift test", "mix test", "./gradlew check", "bin/acme sync", "acme doctor --strict", "cd ui && bun test"],
)
def test_a_command_is_known_where_it_is_not_installed(command, empty):
    reading = read(f"`{command}` passes", empty)
    assert (reading.check.commands, reading.complete) == ([command], True)


@pytest.mark.parametrize(
    "text", ["Type check passes", "`test_nothing` passes", "`gone.py` no longer contains `x`", "Cargo tests pass"]
)
def test_what_cannot_be_found_is_not_complete(text, empty):
    reading = read(text, empty)
    assert (reading.check, reading.final) == (None, False)
    assert reading.skip.kind == "unproven"


@pytest.mark.parametrize(
    "text",
    [
        "The docs no longer tell people to run `make build`",
        "Do not run `make build`",
        "~~`make test` passes~~",
        "The interpreter survives `exit 256`",
        "No `npm notice` lines",
        "`import os` works",
        "`install is a no-op on a fresh tree` still passes",
        "`parse_date()` passes",
        "`/help` lists the commands",
        "Without the key, `make test` fails",
        "`make test` passes without the key",
        "`make test` should not pass",
        "`make test` — 9 passed, 2 failed",
        "`make test` (needs Docker)",
        "Delete the lock file, then `make test` passes",
        "Run `acme sync --bad` and verify a helpful message is printed",
        "`acme sync` works",
        "`cat notes.txt`",
        "Run `make cluster-up`",
        "Tested with `acme init --force`",
        "`bash -n` passes",
        "`test (linux)` passes",
        "Engine: 24 tests pass",
        "The README no longer suggests: `make build`",
        "`make test || true` passes",
        "`npm run dev`",
        "`util.py` exists",
        "All 12 parser tests pass",
        "Add a test for the parser",
        "As admin, `GET /api/users` returns 200",
        "`/a` and `/b` return 200",
    ],
)
def test_nothing_runs(text, project):
    assert read(text, project).check is None


@pytest.mark.parametrize(
    "text",
    [
        "`make test` passes and the export handles leap years in any zone",
        "The export handles leap years (`make test`)",
        "`make test` passes (idempotent)",
    ],
)
def test_a_part_runs_so_that_a_false_claim_fails(text, project):
    reading = read(text, project)
    assert (reading.check.commands, reading.complete, reading.final) == (["make test"], False, False)
    assert len(reading.check.unchecked) == 1


@pytest.mark.parametrize(
    "text",
    [
        "`cargo publish`",
        "`make lint` and `make ship` succeed",
        "`curl https://example.com/up` returns 200",
        "`acme --spec ...` passes",
        'Open https://example.com and verify it shows "Hi"',
    ],
)
def test_a_refusal_is_final(text, project):
    reading = read(text, project)
    assert (reading.check, reading.final) == (None, True)
    assert reading.skip.kind == "unproven"


@pytest.mark.parametrize(
    ("text", "on_base"),
    [
        ("`test_rounds` fails on main, passes here", "fails"),
        ("`pytest` — 97/99, 2 pre-existing failures, unrelated", "no_new_failures"),
        ("ESLint passes on the changed files", "no_new_failures"),
        ("`mypy .` reports no errors", ""),
    ],
)
def test_when_the_base_matters(text, on_base, project):
    reading = read(text, project)
    assert (reading.check.on_base, reading.complete) == (on_base, True)


def test_the_config_says_what_a_task_is(tmp_path):
    project = make_project(tmp_path, {}, commands={"lint": "./check.sh style"})
    assert read("Lint passes", project).check.commands == ["./check.sh style"]


@pytest.mark.parametrize(
    ("text", "classification", "skip"),
    [
        ("Manual: `make test` passes", "manual", "manual verification"),
        ("Spot-check the charts in dark mode", "manual", "manual verification"),
        ("After merge, run `make test`", "manual", "manual verification: after merge"),
        ("`make test` passes (post-deploy)", "manual", "manual verification: after merge"),
        ("Scan a code on a real device", "manual", "manual verification: needs a device"),
        ("Trigger the backup workflow", "manual", "manual verification: needs a live system"),
        ("Make sure nothing is broken", "ambiguous", "ambiguous: it names nothing to do or to look at"),
    ],
)
def test_what_no_model_is_asked_about(text, classification, skip, project):
    reading = read(text, project)
    assert (reading.classification, str(reading.skip), reading.final, reading.check) == (
        classification,
        skip,
        True,
        None,
    )


def test_manual_items_can_be_attempted(tmp_path):
    project = make_project(tmp_path, manual="attempt")
    assert read("Manual: `make test` passes", project).complete
    assert read("Manually run `make test`", project).complete
    assert not read("Manually check the colours", project).final
    assert read("Manual: after merge, check the colours", project).final


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        ("Exit code 0", [OK]),
        ('Output contains "a" and `b`.', ['its output contains "a"', 'its output contains "b"']),
        ("Exits with code 2, stderr contains `usage`", ["the command exits with 2", 'its stderr contains "usage"']),
        ('Exit code 0, "PASS" printed', [OK, 'its output contains "PASS"']),
        ("All tests pass", [OK]),
        ("Exit code 0 and the report looks sane", None),
        ("`make test` passes", None),
        ("", None),
    ],
)
def test_a_scenarios_expectation(prose, expected):
    found = read_expectation(prose)
    assert (found and [str(step) for step in found]) == expected


@pytest.mark.parametrize(
    "text",
    [
        "`test_prices.py` passes 10/10 runs",
        "`make build` — the binary builds and runs",
        "`pytest` — backend build passes",
        "Build and run succeed",
        "The app builds and runs",
        "`make build` passes, no regressions",
        "`pytest` — 40 passed, including new tests for the parser",
    ],
)
def test_a_claim_made_of_familiar_words_is_still_a_claim(text, project):
    assert not read(text, project).complete
