import pytest

from runner.checks.actions import Run
from runner.checks.assertions import ExpectExit
from runner.checks.base_comparison import judged_against_base
from runner.checks.check import Check, Claim
from runner.checks.observation import Observation
from runner.checks.results import Result

OLD = "a.py:4: error: bad"
OLD_TEST = "FAILED test_a.py::test_x - assert 0"


def ran(output, on_base="no_new_failures", **seen):
    """It failed if it printed anything. None stands for output that is not whole."""
    run, succeeds = Run(command="make check"), ExpectExit(claim=0)
    check = Check(claims=(Claim(text="no new errors"),), steps=(run, succeeds), on_base=on_base)
    verdict = Observation(step=succeeds, outcome="ok" if output == "" else "false")
    return Result(text="check").judged(check, [Observation(step=run, whole_output=output, **seen), verdict])


@pytest.mark.parametrize(
    ("head", "base", "status"),
    [
        ("a.py:9: error: bad\nFound 1 error", f"{OLD}\nb.py:1: error: odd\nFound 2 errors", "pass"),
        (f"{OLD}\na.py:12: error: bad", OLD, "fail"),
        ("b.py:4: error: bad", OLD, "fail"),
        ("FAILED test_a.py::test_x[2]", "FAILED test_a.py::test_x[1]", "fail"),
        (OLD, "", "fail"),
        (
            "a.js\n  3:1  error  no-var\nb.js\n  1:1  error  semi",
            "a.js\n  1:1  error  semi\nb.js\n  3:1  error  no-var",
            "fail",
        ),
        (
            f"test_b.py::test_error PASSED\n{OLD_TEST}\n1 failed, 9 passed in 2.1s",
            f"{OLD_TEST}\n1 failed in 0.3s",
            "pass",
        ),
        (f"{OLD}\nwould reformat pay.py", OLD, "skip"),
        (f"{OLD}\nb.py:1: warning: unused", OLD, "skip"),
        (f"{OLD}\n3 files would be reformatted", f"{OLD}\n2 files would be reformatted", "skip"),
        (f"{OLD}\nFound 9 errors", f"{OLD}\nFound 8 errors", "skip"),
        ("it went wrong", "it went wrong", "skip"),
        (None, OLD, "skip"),
    ],
)
def test_only_failures_that_the_base_has_too_are_tolerated(head, base, status):
    assert judged_against_base(ran(head), ran(base)).status == status


@pytest.mark.parametrize(("changed", "status"), [("api/a.py", "fail"), ("api/data.py", "pass")])
def test_an_old_failure_in_a_changed_file_counts_where_the_item_is_about_those(changed, status):
    assert judged_against_base(ran(OLD, "other_files"), ran(OLD, "other_files"), [changed]).status == status


def test_failing_before_the_change_takes_a_command_that_ran_there():
    bases = [ran(OLD), ran("", "fails"), ran("no such file", never_started=True)]
    assert [judged_against_base(ran("", "fails"), base).status for base in bases] == ["pass", "fail", "skip"]


def test_the_whole_output_is_not_stored():
    assert "bad" not in ran(OLD).model_dump_json()
