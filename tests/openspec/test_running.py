"""`change run` with pytest suites, on a checkout and on a pull request."""

import re

import pytest

from runner.openspec.expectations import agreement, expected_by_test
from runner.openspec.sources import Place
from tests.support.job import plan
from tests.support.model import ScriptedModel, answer
from tests.support.repository import CONFIG, git

TASKS, KNOWLEDGE = (f"openspec/changes/cart/{name}.md" for name in ("test_tasks", "knowledge"))
TESTS = "tests/unit/cart/test_cart.py"


def tasks(*cases, mark=" "):
    return "".join(
        f"- [{mark}] {c} a\n  - [{mark}] {c.split()[0]}.1 b\n  - [{mark}] {c.split()[0]}.2 c #期望: [33]\n"
        for c in cases
    )


def marks(text):
    """For each case, its mark and those of its steps."""
    return re.findall("...", "".join(re.findall(r"- \[(.)\]", text)))


def one_test(check="assert 30 == 33"):
    return {TASKS: tasks("1.1"), TESTS: f"def test_1_1_total():\n    # 1.1.2 total\n    {check}\n"}


SUITE = """
    import os, pytest, shop

    def note(case):
        with open("order", "a") as file:
            file.write(case + " ")

    def test_1_1():
        note("rest")
        # 1.1.2 total
        assert shop.total() == 33

    def test_1_2_wrong_value():
        # 1.2.2 total
        assert shop.total() == 35

    def test_1_3_slip():
        # 1.3.1 fill
        shpo.total()

    @pytest.fixture
    def cart():
        raise OSError("no data")

    def test_1_4_fixture(cart):
        # 1.4.1 fill
        pass

    def test_1_5_flaky():
        seen = os.path.exists("seen")
        open("seen", "w").close()
        # 1.5.2 total
        assert seen

    def test_1_6_crash():
        # 1.6.1 fill
        shop.crash()

    def test_1_7_misnumbered():
        # 1.7.9 total
        assert shop.total() == 33

    @pytest.mark.skip
    def test_1_8_skipped():
        pass

    def filled():
        # 1.11.1 fill
        assert shop.total() > 0
        # 1.11.2 total
        assert 33 == shop.total()

    def test_1_10_transition():
        note("transition")
        # 1.10.1 状态: filled
        filled()

    def test_1_11_state():
        note("state")
        filled()

    def test_9_9_unknown():
        assert False
"""


def test_batches_steps_and_classes(job):
    cases = [*(f"1.{n}" for n in range(1, 10)), "1.10 切换:", "1.11 状态:", "4.1", "4.2"]
    files = {
        TASKS: tasks(*cases, mark="x"),
        TESTS: SUITE,
        "shop.py": "def total(): return 30\ndef crash(): return {}['tax']\n",
        "tests/unit/cart/test_bug_tax.py": "def test_4_1_before():\n    assert False\n",
        "tests/unit/cart/test_bugfix_tax.py": "def test_4_1_after():\n    assert sum([30, 3]) == 33\n",
        "tests/unit/cart/test_unloadable.py": "import no_such_helper\ndef test_4_2_a():\n    pass\n",
    }
    outcome = job.local(files).call("change", "run", "c")
    found = {
        case["case"] or case["title"]: (case["step"], diagnosis["classification"], diagnosis["tentative"])
        if (diagnosis := case["diagnosis"])
        else case["status"]
        for case in outcome.results["cases"]
    }
    assert found == {
        "1.1": ("1.1.2", "product_bug", False),
        "1.2": ("1.2.2", "test_defect", False),
        "1.3": ("1.3.1", "test_defect", False),
        "1.4": (None, "test_defect", False),
        "1.5": ("1.5.2", "test_defect", False),
        "1.6": ("1.6.1", "product_bug", True),
        "1.7": (None, "test_defect", False),
        "1.8": "skip",
        "1.9": "skip",
        "1.10": ("1.10.1", "product_bug", True),
        "1.11": ("1.11.2", "product_bug", False),
        "4.1": "pass",
        "4.2": "skip",
        "test_unloadable.py": (None, "test_defect", False),
        "test_9_9_unknown": (None, "test_defect", False),
    }
    expected = ["✗x✗", "✗x✗", "✗✗ ", "✗  ", "✗x✗", "✗✗ ", "✗  ", "xxx", "xxx", "✗✗ ", "✗x✗", "xxx", "xxx"]
    assert marks((job.dir / TASKS).read_text()) == expected
    assert (job.dir / "order").read_text().split() == ["state"] * 2 + ["transition"] * 2 + ["rest"] * 2
    assert outcome.code == 1 and f"Reproduce: python3 -m pytest {TESTS} -k test_1_6_crash" in outcome.stdout


@pytest.mark.parametrize("build", ["echo no compiler; exit 1", "echo ERROR no compiler"])
def test_a_failed_build_is_a_finding_and_marks_nothing(job, build):
    files = {TASKS: tasks("3.1", mark="x"), "tests/e2e/cart/test_a.py": "def test_3_1_a(): assert False"}
    outcome = job.local(files | {CONFIG: "commands: {build: sh build.sh}", "build.sh": build}).call(
        "change", "run", "cart"
    )
    assert outcome.code == 1 and outcome.results["updated"] == ["openspec/test_experience.md"]
    assert "no compiler" in (job.dir / "openspec/test_experience.md").read_text()


@pytest.mark.parametrize(
    ("spoiler", "said"),
    [
        ("import atexit, os\natexit.register(os._exit, 3)", "exit status 3"),
        ("import pytest\ndef test_1_3_leaves(): pytest.exit('enough', 0)", "cut short"),
    ],
)
def test_a_run_that_proves_no_item_marks_no_case_of_the_file_to_blame(job, spoiler, said):
    test = "def test_1_{0}_a():\n    # 1.{0}.2 total\n    assert sum([30, 3]) == 33\n"
    files = {TASKS: tasks("1.1", "1.2"), TESTS: test.format(1), "tests/unit/cart/test_z.py": test.format(2) + spoiler}
    outcome = job.local(files).call("change", "run", "cart")
    assert marks((job.dir / TASKS).read_text()) == ["✓✓✓", "   "]
    assert outcome.code == 1 and said in outcome.results["cases"][1]["reason"]


def test_the_build_runs_only_when_sources_changed(job):
    files = {TASKS: tasks("3.1"), "tests/e2e/cart/test_a.py": "def test_3_1_a(): assert int(33)", "app.txt": "1"}
    job.local(files | {CONFIG: "commands: {build: 'echo built >>../builds'}"})
    builds = []
    for edit in (None, "tests/e2e/cart/notes.txt", "app.txt"):
        if edit:
            (job.dir / edit).write_text("2")
        assert job.call("change", "run", "cart").code == 0
        builds.append((job.root / "builds").read_text().count("built"))
    assert builds == [1, 1, 2]


def test_on_a_pull_request_only_the_documents_are_pushed(job, github):
    job.open(plan(), one_test("open('README.md', 'w').write('litter'); assert 30 == 33"))
    tested = github.sha()
    assert job.call("change", "run", "cart").code == 1
    assert git(github.bare, "rev-parse", f"{github.branch}^") == tested
    assert git(github.bare, "diff", "--name-only", tested, github.branch).split() == [KNOWLEDGE, TASKS]
    assert "1 product_bug" in github.comment and github.sha()[:7] in github.comment and "1 product_bug" in job.summary
    assert (git(job.dir, "rev-parse", "HEAD"), git(job.dir, "status", "--porcelain")) == (github.sha(), "")
    pushed = github.sha()
    job.checkout().call("change", "run", "cart")
    assert github.sha() == pushed and "No document changed" in github.comment


@pytest.mark.parametrize(("option", "comments"), [("--fix=off", 1), ("--dry-run", 0)])
def test_documents_that_are_not_pushed_are_kept_as_a_patch(job, github, option, comments):
    job.clone(plan(), one_test("assert sum([30, 3]) == 33"), branch="main")
    tested = github.sha()
    outcome = job.call("change", "run", "cart", "--pr", github.number, option)
    assert (outcome.code, github.sha(), len(github.comments)) == (0, tested, comments)
    assert "+- [✓] 1.1 a" in (outcome.out / "evidence/changes.patch").read_text()
    assert git(job.dir, "status", "--porcelain", "--branch").startswith("## main") and not (job.dir / TASKS).exists()


@pytest.mark.parametrize(
    ("hook", "code", "said"),
    [
        ("commit-msg", "echo no ticket; exit 1", "no ticket"),
        ("pre-commit", "echo more >README.md; git add README.md", "more than the documents"),
    ],
)
def test_the_commit_of_the_documents_obeys_hooks(job, github, hook, code, said):
    job.open(plan(), one_test())
    tested = github.sha()
    (job.dir / ".git/hooks").mkdir(exist_ok=True)
    (job.dir / ".git/hooks" / hook).write_text(f"#!/bin/sh\n{code}\n")
    (job.dir / ".git/hooks" / hook).chmod(0o755)
    outcome = job.call("change", "run", "cart")
    assert github.sha() == tested == git(job.dir, "rev-parse", "HEAD") and said in github.comment
    assert "+- [✗] 1.1 a" in (outcome.out / "evidence/changes.patch").read_text()


def test_nothing_is_pushed_to_a_branch_that_moved(job, github):
    job.open(plan(), one_test("assert sum([30, 3]) == 33"))
    github.on("GET .*/permission", lambda *_: job.push({"later.txt": ""}))
    job.call("change", "run", "cart")
    assert "push rejected" in github.comment and "Change the project" in git(github.bare, "log", "-1", github.branch)


def test_an_untrusted_authors_tests_do_not_run(job, github):
    job.open(plan(), one_test("open('ran', 'w')"))
    github.permissions[github.author] = "read"
    outcome = job.call("change", "run", "cart")
    assert outcome.code == 3 and "approve: " in outcome.log and not (job.dir / "ran").exists()


def test_a_model_changes_a_class_only_with_a_patch_that_passes_honestly(job):
    test = "def test_1_{0}_a():\n    # 1.{0}.2 total\n    assert dict(sum=30, total=33)['sum'] == 33  # {0}\n"
    files = {TASKS: tasks("1.1", "1.2", "1.3"), TESTS: "".join(test.format(n) for n in (1, 2, 3))}
    edits = [
        ("'sum'] == 33  # 1", "'total'] == 33  # 1"),
        ("33  # 2", "30  # 2"),
        ("'sum'] == 33  # 3", "'x'] == 33  # 3"),
    ]
    opinion = {"classification": "test_defect", "evidence": "A stale key.", "lesson": "Read the total."}
    with ScriptedModel(
        *(answer(**opinion, edit={"file": TESTS, "old": old, "new": new}) for old, new in edits)
    ) as model:
        outcome = job.local(files).call("change", "run", "cart", *model.options)
    diagnoses = [case["diagnosis"] for case in outcome.results["cases"]]
    assert [each["classification"] for each in diagnoses] == ["test_defect", "product_bug", "product_bug"]
    assert "['total']" in diagnoses[0]["patch"] and "Read the total." in (job.dir / KNOWLEDGE).read_text()
    assert marks((job.dir / TASKS).read_text()) == ["✗✓✗"] * 3 and (job.dir / TESTS).read_text() == files[TESTS]


@pytest.mark.parametrize(
    ("stated", "message", "code", "verdict"),
    [
        ("[3]", "AssertionError: expected 6 to be 3 // Object.is equality", "", "same"),
        ("[0]", "AssertionError: expected 6 to be +0 // Object.is equality", "", "same"),
        ("[33]", "assert 33 == 30", "assert EXPECTED == total", "same"),
        ("[33]", "assert 30 == 33", "assert 30 == 33", "same"),
        ("[33]", "AssertionError", "assert shop.total() == 33", "same"),
        ("[3.0]", "assert 6 == 3", "", "same"),
        ("[3]", "AssertionError: expected 3 to be 13", "", "different"),
        ("['Paid']", 'Error: expect(locator).toHaveText(expected) failed\nExpected: "Due"', "", "different"),
        ("[“已付”，2]", "AssertionError: expected 'x' to contain '已付'", "", "same"),
        ("[1, 2]", "AssertionError: expected [ 1 ] to deeply equal [ 1, 2 ]", "", "same"),
        ("[visible]", "Error: expect(locator).toBeVisible() failed\nExpected: visible", "", "same"),
        ("[至少1个]", "AssertionError: expected 0 to be 5", "", "unknown"),
        ("['summary']", "AssertionError: expected false to be true", "", "unknown"),
        ("[33]", "assert 1 == 2", "assert len(cart) == 2\nassert total == 33", "unknown"),
        ("[33]", "AssertionError: expected 3 not to be 3", "", "unknown"),
    ],
)
def test_whether_an_assertion_agrees_with_its_task(stated, message, code, verdict):
    assert agreement(stated, expected_by_test(message, code), Place("1.1.1", None, "", code)) == verdict
