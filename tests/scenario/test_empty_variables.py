"""A variable that is missing never widens what a command deletes."""

import pytest

from tests.scenario.samples import scenario

WIPE = 'rm -rf "uploads/$TENANT"'


@pytest.fixture
def photo(project):
    (project / "uploads/customer").mkdir(parents=True)
    (project / "uploads/customer/photo").write_text("precious")
    return project / "uploads/customer/photo"


@pytest.mark.parametrize(
    "parts",
    [
        {"front": "env: [TENANT]\n", "cleanup": WIPE},
        {"front": "env: [TENANT]\n", "setup": WIPE},
        {"front": "env: [TENANT]\n", "setup": f"sh -c '{WIPE}'", "cleanup": f"sh -c '{WIPE}'"},
        {"front": "env: [BLANK]\n", "cleanup": "rm -rf uploads/$BLANK"},
        {"front": "env: [TENANT]\n", "setup": '. ./missing.env\nsh -c "rm -r uploads/$TENANT"'},
        {"front": "env: [TENANT?]\n", "cleanup": 'rm -rf "uploads/${TENANT:-}"'},
        {"step": "TENANT=$(false)", "cleanup": WIPE},
        {"step": "exit 1\nTENANT=a", "cleanup": "python3 -c \"import shutil; shutil.rmtree('uploads/$TENANT')\""},
        {"step": "echo SKIP: later; exit\nTENANT=a", "cleanup": "find uploads/ $TENANT -type f -delete"},
        {"setup": 'TENANT=$(no-such-tool)\nexport DIR="uploads/$TENANT"; ALIAS=$DIR', "cleanup": 'rm -rf "$ALIAS"'},
        {"setup": f"wipe() {{ {WIPE}; }}", "cleanup": "wipe"},
        {"setup": f"trap '{WIPE}' EXIT"},
        {"cleanup": 'rm -rf "uploads/$(no-such-tool)"'},
        {"cleanup": 'for each in uploads/$TENANT*; do rm -r "$each"; done'},
        {"cleanup": 'echo "uploads/$TENANT" | xargs rm -r'},
        {"cleanup": 'cd "$WORK"\nrm -rf ./*'},
        {"setup": "cd work", "cleanup": "rm -rf uploads"},
        {"cleanup": f"{WIPE}\nif then"},
        {"step": WIPE},
        {"front": "env: [TENANT]\n", "setup": 'cd "uploads/$TENANT"', "cleanup": "rm -rf ./*"},
        {"front": "tools: [no-such-tool]\n", "step": "no-such-tool new work\ncd work", "cleanup": "rm -rf ./*"},
    ],
    ids=str,
)
def test_nothing_is_deleted_for_want_of_a_value(perform, photo, parts):
    parts = dict(parts)
    perform(scenario(parts.pop("step", "true"), **parts))
    assert photo.exists()


def test_the_rest_of_cleanup_runs_and_a_warning_names_the_variable(perform, photo, project):
    record = perform(scenario("touch a b c", cleanup=f'rm a $NONE; {WIPE}; rm "${{NAME:-b}}"; [ "$PID" ] || rm c'))
    assert [path.name for path in project.iterdir()] == ["uploads"]
    assert record.overall_result == "PASS" and f"`{WIPE}` was not run, since $TENANT is empty" in record.warnings[0]


def test_a_cleanup_that_cannot_use_the_missing_variable_runs(perform, project):
    record = perform(scenario("true", front="env: [TENANT]\n", cleanup="touch cleaned"))
    assert record.overall_result == "PARTIAL" and (project / "cleaned").exists()


def test_setup_may_provide_a_required_variable(perform, photo, project):
    (project / "settings").write_text("TENANT=customer\n")
    record = perform(scenario('test -d "uploads/$TENANT"', front="env: [TENANT]\n", setup=". ./settings", cleanup=WIPE))
    assert (record.overall_result, record.warnings, photo.exists()) == ("PASS", (), False)
