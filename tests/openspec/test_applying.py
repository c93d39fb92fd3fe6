import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from runner.errors import RunnerError
from runner.openspec.applying import apply_results
from runner.openspec.folder import resolve_change
from runner.openspec.tasks import TaskTree
from tests.support.repository import write

TASKS = "openspec/changes/cart-total/test_tasks.md"
IDS = ["1.1", "1.1.1", "1.1.1.1", "1.1.2", "1.1.2.1", "1.1.2.2", "1.1.2.2", "1.1.10", "1.10", "1.10.1"]


def tree(marks):
    return "".join(f"- [{mark}] {task} 合计\n" for task, mark in zip(IDS, marks, strict=True))


def change_with(root, content):
    write(root, {TASKS: content})
    return resolve_change(root, "cart-total")


@pytest.mark.parametrize(
    ("before", "arguments", "after"),
    [
        ("x ✗      ✗", (["1.1"], [], []), "x✓✓✓✓✓✓✓ ✗"),
        ("✓✓✓✓✓✓✓✓  ", (["1.10"], ["1.1"], ["1.1.2.1"]), "✗✓✓✗✗   ✓✓"),
        ("          ", ([], ["1.1"], ["1.1.2.2"]), "✗✓✓✗✓✗✗   "),
        ("xxxxxxxxxx", ([], ["1.1"], ["1.1.2"]), "✗xx✗    xx"),
        ("          ", ([], ["1.10", "1.1"], ["1.10.1", "1.1.10"]), "✗✓✓✓✓✓✓✗✗✗"),
        ("✓✓✓✓✓✓✓✓✓✓", ([], ["1.1"], [None]), "✗       ✓✓"),
    ],
)
def test_marks(tmp_path, before, arguments, after):
    assert apply_results(change_with(tmp_path, tree(before)), *arguments) == []
    assert (tmp_path / TASKS).read_text() == tree(after)


@pytest.mark.parametrize(
    ("arguments", "errors"),
    [
        ((["9.9", "1.1.1"], [], []), [("9.9", "CASE_NOT_FOUND"), ("1.1.1", "CASE_ID_INVALID")]),
        ((["1.10"], [], ["1.1.1"]), [("global", "INPUT_MISMATCH")]),
        ((["1.1"], ["1.1"], []), [("1.1", "INPUT_CONFLICT"), ("1.1", "FAIL_STEP_MISSING")]),
        (([], ["1.1", "1.1"], ["1.1.1", "1.1.2"]), [("1.1", "INPUT_CONFLICT")]),
        ((["1.10"], ["1.1"], ["1.1.7"]), [("1.1", "FAIL_MARKER_NOT_FOUND")]),
        (([], ["1.1"], ["1.10.1"]), [("1.1", "FAIL_MARKER_SCOPE_INVALID")]),
        (([], ["1.1"], ["1.1"]), [("1.1", "FAIL_MARKER_LEVEL_INVALID")]),
    ],
)
def test_errors_are_collected_and_nothing_is_written(tmp_path, arguments, errors):
    found = apply_results(change_with(tmp_path, tree(" " * 10)), *arguments)
    assert [(error.case, error.error_code) for error in found] == errors
    assert (tmp_path / TASKS).read_text() == tree(" " * 10)


def test_no_other_byte_changes(tmp_path):
    text = "\ufeff- [{0}] 1.1 a \r\n\t* [{0}]\u30001.1.1\u2028b\n"
    text += "```\n- [ ] 1.1.2\n```\n<!--\n- [ ] 1.1.3\n-->\n+ [{0}] 1.1.4"
    apply_results(change_with(tmp_path, text.format(" ").encode()), ["1.1"], [], [])
    assert (tmp_path / TASKS).read_bytes() == text.format("✓").encode()


def test_concurrent_calls_take_turns(tmp_path):
    cases = [f"1.{number}" for number in range(40)]
    change = change_with(tmp_path, "".join(f"- [ ] {case} a\n" for case in cases))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda case: apply_results(change, [case], [], []), cases))
    assert change.read(TASKS).count("✓") == 40
    assert [path.name for path in (tmp_path / TASKS).parent.iterdir()] == ["test_tasks.md"]


def test_only_a_cases_own_line_decides_its_batch():
    tasks = TaskTree("- [ ] 2.1 状态：a\n- [ ] 2.2 切换: a -> b\n- [ ] 3.1 c\n  - [ ] 3.1.1 状态: a\n")
    assert [tasks.batch(case) for case in tasks.cases] == ["state", "transition", "rest"]


def test_names(tmp_path):
    write(tmp_path, {f"openspec/changes/{name}/a": "" for name in ("cart", "cart-total", "cta-button", "archive")})
    resolved = [resolve_change(tmp_path, given).name for given in ("cart", "ct", "cart-", "openspec/changes/cart/")]
    assert resolved == ["cart", "cart-total", "cart-total", "cart"]
    with pytest.raises(RunnerError, match=r"Several .*: cart, cart-total$"):
        resolve_change(tmp_path, "car")
    with pytest.raises(RunnerError, match=r"No change .*: cart, cart-total, cta-button$"):
        resolve_change(tmp_path, "archive")


def test_the_command(job):
    job.local({TASKS: tree(" " * 10)})
    outcome = job.call("change", "apply", "ct", "--successes", " 1.1，1.10, ", "--json")
    assert (outcome.code, json.loads(outcome.stdout), (job.dir / TASKS).read_text()) == (0, [], tree("✓" * 10))
    outcome = job.call("change", "apply", "nothing", "--json")
    assert (outcome.code, json.loads(outcome.stdout)[0]["error_code"]) == (1, "PATH_RESOLVE_ERROR")
    assert job.call("change", "run", "nothing").code == 3
