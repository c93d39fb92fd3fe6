"""The files in summaries/ are the real tools' output for one suite: two good tests, a bad one and a skipped one.

`mixed` ran all of it, `passing` and `uncounted` the good tests, `skipped` only skipped ones, and `empty` none.
`partly` ran one good test and skipped one. In `unfinished`, a test ended the run with status 0.
"""

from pathlib import Path

import pytest

from runner.shell.summaries import Summary, summaries_in
from runner.system.capture import plain

CAPTURED = {path.stem: plain(path.read_text()) for path in sorted(Path(__file__).with_name("summaries").iterdir())}


@pytest.mark.parametrize("name", CAPTURED)
def test_captured_output(name):
    tool, kind = name.split("-")[:2]
    (summary,) = summaries_in(CAPTURED[name])
    assert summary.is_unfinished == (kind == "unfinished")
    assert summary.runner.lower().startswith(tool)
    assert {
        "mixed": (summary.passed, summary.failed, summary.skipped) == (2, 1, 1),
        "passing": (summary.passed, summary.failed) == (2, 0),
        "skipped": summary.is_empty and summary.skipped > 0,
        "empty": summary.is_empty,
        "partly": (summary.passed, summary.failed, summary.skipped) == (1, 0, 1),
        "unfinished": summary.is_unfinished and not summary.failed,
        "uncounted": not summary.counted and not summary.is_empty,
    }[kind], summary


@pytest.mark.parametrize("prefix", ["", "@acme/web:test: ", "packages/web test: ", "api-1  | ", "[@acme/web]: "])
@pytest.mark.parametrize("tool", ["pytest", "jest", "vitest", "mocha", "node", "cargo", "go"])
def test_the_summaries_of_a_workspace_add_up(tool, prefix):
    lines = (CAPTURED[f"{tool}-passing"] + CAPTURED[f"{tool}-mixed"]).splitlines()
    (summary,) = summaries_in("\n".join(prefix + line for line in lines))
    assert (summary.passed, summary.failed) == (4, 1)


def test_a_file_that_does_not_load_is_a_failure():
    output = "Test Suites: 1 failed, 1 passed, 2 total\nTests:       2 passed, 2 total\n"
    assert summaries_in(output) == [Summary("Jest", passed=2, failed=1)]


def test_expected_failures_are_not_failures():
    assert summaries_in("Ran 3 tests in 0.1s\n\nOK (expected failures=1)") == [Summary("unittest", 2, 0, 1)]
    assert summaries_in("== 2 passed, 1 xfailed, 3 warnings in 61.20s (0:01:01) ==") == [Summary("pytest", 2, 0, 1)]


@pytest.mark.parametrize("line", ["12 files checked in 0.3s", "built in 1.2s", "Found 3 errors.", "ok then"])
def test_other_output_is_no_summary(line):
    assert summaries_in(line) == []


@pytest.mark.parametrize(
    ("output", "summary"),
    [
        ("1..3\nok 1 a\nnot ok 2 b\nok 3 c # SKIP no db", Summary("TAP", 1, 1, 1)),
        ("1..3\nok 1 a", Summary("TAP", 1, is_unfinished=True)),
        ("..s.  [ 80%]\nF     [100%]", Summary("pytest", 3, 1, 1)),
    ],
)
def test_a_report_without_a_summary_is_counted_test_by_test(output, summary):
    assert summaries_in(output) == [summary]
