"""Words that are looked up in the project: its workflows, test files and scripts. And false items in the same shape."""

import pytest

from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectCi, ExpectClean, ExpectTests
from tests.rules.sample import make_project, read, steps

WORKFLOW = """name: Guest Libraries
on: [pull_request]
jobs:
  smoke-test:
    name: Smoke ${{ matrix.crate }}
    strategy:
      matrix:
        crate: [pairing, keccak]
        exclude: [{crate: bigint}]
    steps: [run: cargo test]
  races:
    name: Race Detection
    steps:
      - run: make races
      - {run: make audit, continue-on-error: true}
      - {run: make fuzz, if: github.ref == 'main'}
  licenses:
    steps: [run: ./licenses]
"""
MAIN = 'if __name__ == "__main__":\n    main()\n'


def defining(*names):
    return "".join(f"def test_{name}():\n    pass\n" for name in names)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    files = {
        "pytest.ini": "",
        "Makefile": "style:\n\truff check .\nwheel-slim:\n\t./pack\nchecks: style deadcode\ndeadcode:\n\t./unused\n",
        ".pre-commit-config.yaml": "repos:\n  - repo: local\n    hooks:\n      - id: mypy\n",
        "Dockerfile": "",
        "shop/__init__.py": "",
        "pyproject.toml": '[project]\ndependencies = ["httpx"]\n',
        ".github/workflows/guest.yml": WORKFLOW,
        ".github/workflows/nightly.yml": "on: schedule\njobs:\n  soak:\n    name: Memory Soak\n",
        "tests/billing/test_invoice.py": defining("totals"),
        "tests/billing/test_refund.py": defining("partial"),
        "tests/test_cart.py": defining("merges", "billing_address", "gift_wrap")
        + "@pytest.mark.skip\n"
        + defining("loyalty_points"),
        "tests/test_search.py": defining("ranks"),
        "tests/e2e/test_search.py": defining("finds"),
        "tests/test_postgres.py": defining("locks"),
        "tests/test_empty_stub.py": "",
        "tools/check_links.py": MAIN,
        "tools/check_skill_tests.py": MAIN,
        "tools/rules.py": "def check():\n    pass\n",
        **dict.fromkeys(("tools/sync.py", "old/sync.py"), MAIN),
    }
    return make_project(tmp_path_factory.mktemp("shop"), files)


@pytest.mark.parametrize(
    ("text", "names", "platforms"),
    [
        ("The `pairing` matrix job in guest-libraries CI passes", ["Guest Libraries"], ["pairing"]),
        ("smoke-test (keccak) CI job passes", ["smoke-test"], ["keccak"]),
        ("CI Race Detection on this PR", ["Race Detection"], []),
        ("On this PR, sanity-check macOS/Ubuntu smoke-test jobs still pass", ["smoke-test"], ["macos", "ubuntu"]),
        ("The CLA check is green on the PR", ["cla"], []),
        ("CI is green on `make races`", ["Race Detection"], []),
    ],
)
def test_checks_are_found_by_the_words_of_their_workflow(text, names, platforms, shop):
    reading = read(text, shop)
    assert reading.complete
    assert steps(reading)[-1] == ExpectCi(names=names, platforms=platforms)


def test_a_platform_after_a_list_of_checks_is_that_of_each(shop):
    reading = read("The `races` job and the `licenses` job pass on Windows", shop)
    assert [step.platforms for step in steps(reading)] == [("windows",), ("windows",)]


def test_each_subject_of_tests_in_ci_needs_a_check(shop):
    (step,) = steps(read("Billing and cart tests pass in CI", shop))
    assert step.platforms == ("billing", "cart")


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("Existing billing tests still pass", "tests/billing tests/test_cart.py"),
        ("All 2 billing tests pass", "tests/billing"),
        ("Existing `GiftWrap` tests pass", "tests/test_cart.py"),
        ("Search unit tests pass", "tests/test_search.py"),
        ("Invoice, refund and cart tests pass (5 tests)", "tests/billing/test_{invoice,refund}.py tests/test_cart.py"),
        ("No regressions in the existing refund tests", "tests/billing/test_refund.py"),
        ("`tests/billing/test_{invoice,refund}.py` pass", "tests/billing/test_{invoice,refund}.py"),
        ("`billing/test_*.py` tests pass", "tests/billing/test_{invoice,refund}.py"),
        ("`tests/billing/**` still pass", "tests/billing"),
    ],
)
def test_tests_are_found_by_their_subject_or_a_pattern(text, paths, shop):
    paths = paths.replace("{invoice,refund}", "invoice.py tests/billing/test_refund")
    reading = read(text, shop)
    assert (reading.complete, reading.check.commands) == (True, [f"python3 -m pytest {paths}"])


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        (
            "`check_links.py`, `check_skill_tests.py` all clean",
            ["python3 tools/check_links.py", "python3 tools/check_skill_tests.py"],
        ),
        ("`tools/sync.py`: all validations passed", ["python3 tools/sync.py"]),
        ("Docker image builds successfully", ["docker build ."]),
        ("`make style` passes (touched files)", ["make style"]),
        (
            "CI: `tests/test_cart.py` and billing tests pass",
            ["python3 -m pytest tests/test_cart.py", "python3 -m pytest tests/billing tests/test_cart.py"],
        ),
        ("make wheel-slim succeeds", ["make wheel-slim"]),
        ("`make checks` is clean (style, dead code)", ["make checks"]),
        ("`from shop.cart import Cart` works", ["python3 -c 'from shop.cart import Cart'"]),
        ("All pre-commit hooks pass (mypy)", ["pre-commit run --all-files"]),
        ("Pre-commit hooks pass (`ruff check tools`)", ["pre-commit run --all-files", "ruff check tools"]),
        ("`pytest tests` — `test_merges`", ["pytest tests", "python3 -m pytest tests/test_cart.py::test_merges"]),
        ("Unit suite: `pytest --ignore=tests/e2e` — 6 passed", ["pytest --ignore=tests/e2e"]),
        ("E2E tests pass (`pytest --ignore=tests/e2e`)", ["python3 -m pytest tests/e2e", "pytest --ignore=tests/e2e"]),
        ("`pytest -q` passes against the bumped httpx", ["pytest -q"]),
        ("`pytest -q` passes without the removed retry helper", ["pytest -q"]),
    ],
)
def test_what_is_run(text, commands, shop):
    reading = read(text, shop)
    assert (reading.complete, reading.check.commands) == (True, commands)


@pytest.mark.parametrize(
    "excuse",
    [
        "the 3 failures are pre-existing symlink errors in the profiler tests, unrelated to carts",
        "only a pre-existing keychain test fails locally due to missing Secret Service",
        "`ty` diagnostics identical to baseline",
    ],
)
def test_an_old_fault_in_any_words_is_checked_on_the_base(excuse, shop):
    reading = read(f"`pytest` passes ({excuse})", shop)
    assert (reading.complete, reading.check.on_base) == (True, "no_new_failures")


def test_a_requirement_allows_no_skip_and_makes_a_failure_a_doubt(shop):
    found = steps(read("`pytest` — 9 passed (requires Docker)", shop))
    assert ExpectTests(skipped=0, guessed=True) in found
    assert all(step.guessed for step in found if isinstance(step, Assertion))


def test_no_warning_of_a_kind_is_proved_by_no_warning_at_all(shop):
    found = steps(read("`pytest` passes with no deprecation warnings", shop))
    assert found[-1] == ExpectClean(no_warnings=True, guessed=True)


@pytest.mark.parametrize(
    "text",
    [
        # Checks
        "The `bigint` matrix job in guest-libraries CI passes",
        "CI Memory Soak on this PR",
        "CI Race Detection timeout on this PR",
        "Delete the Race Detection CI job",
        "CI Race Detection is skipped",
        "CI Race Detection disabled",
        "The Race Detection job",
        "Login passes on this PR",
        # Subjects
        "Search tests pass",
        "All 3 gift wrap tests pass",
        "Gift wrap tests pass (3/3)",
        "`test_wrap_gift` and `test_merges` tests pass",
        "Loyalty points tests pass",
        "Billing and shipping tests pass",
        "The new billing tests pass",
        "Billing export tests pass",
        "Empty stub tests pass",
        "Postgres tests pass",
        "Billing e2e tests pass",
        "Add tests for billing",
        "Tests for billing",
        "No regressions in checkout speed",
        "No regressions in the UI and tests",
        # Patterns
        "`tests/billing/test_{invoice,credit}.py` pass",
        "`shipping/test_*.py` tests pass",
        "`tools/**` pass",
        "`tests/billing/**` are deleted",
        "`tests/billing/test_*.py` pass on Windows",
        # Scripts
        "`rules.py` passes",
        "make wheel-fat succeeds",
        "`make checks` is clean (style, dead links)",
        "`import shop`",
        "`import httpx` works",
        "`import shop` is fast",
        "`sync.py` passes",
        "`check_links.py`",
        "`check_links.py` passes on the staging site",
        "`check_links.py` compiles",
        "`check_links.py` is formatted",
        "`check_links.py` type-checks",
        # Scopes
        "`make style` — 2 files changed",
        "`make style` (2 files changed)",
        "`make style` passes, both files changed",
        "`pytest` passes (touched files)",
        "`make style` fails on this file only",
        # The diff
        "`pytest` passes against the bumped limit",
        "`pytest` passes against the new Postgres API",
        "`pytest` passes with the updated secret",
        "`pytest` passes without the removed cache config",
        "`pytest` passes against the new staging deps",
        # Old faults
        "`pytest` passes (the existing error page renders)",
        "`pytest` passes (existing users see a warning)",
        "`pytest` passes (known errors return 400)",
        "`pytest` passes (pre-existing failures vanish)",
        "`pytest` passes (unrelated errors propagate to the caller)",
        "`pytest` passes (one pre-existing failure, existing carts survive)",
        "`pytest` passes (handles the known error)",
        "`pytest` passes (known failures fail loudly)",
        # Requirements
        "`pytest` passes (needs review)",
        "`pytest` passes (requires Postgres)",
        "`pytest` passes (requires no Docker)",
        "`pytest` passes, and login requires a token",
        "`pytest` passes (requires Docker and returns 200)",
        "`acme deploy-status` passes (requires Docker)",
        # Warnings
        "`pytest` passes with no console warnings",
        "`pytest` passes with no deprecation warnings in production",
        "`pytest` passes with no deprecation errors",
        "`acme list` shows no expiry warning",
        "`pytest` passes with deprecation warnings",
    ],
)
def test_a_word_that_is_not_found_leaves_the_item_unproven(text, shop):
    assert not read(text, shop).complete


@pytest.mark.parametrize("command", ["make audit", "make fuzz", "make soak"])
def test_a_step_that_may_fail_or_not_run_does_not_stand_for_its_command(command, shop):
    reading = read(f"CI is green on `{command}`", shop)
    assert not reading.complete
