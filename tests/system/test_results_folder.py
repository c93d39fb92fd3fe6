import json

import pytest

from runner.errors import RunnerError
from runner.system.results_folder import clear_earlier_results, write_results
from tests.support.repository import write

RUN = {"evidence/item-1.log": "log", "summary.md": "1 pass", "results.json": json.dumps({"schema": 1, "items": []})}


def visible(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("[!.]*") if path.is_file()}


def test_a_later_run_clears_what_the_runner_wrote_and_nothing_else(tmp_path):
    write_results(tmp_path, RUN)
    write(tmp_path, mine := {"evidence/my-notes.txt": "mine", "todo.md": "mine"})
    clear_earlier_results(tmp_path)
    assert visible(tmp_path) == mine


@pytest.mark.parametrize("theirs", [{"junit.xml": "<x/>"}, {".gitignore": "*\n", "results.json": '{"items": []}'}])
def test_a_folder_with_somebodys_file_of_a_reports_name_is_refused(tmp_path, theirs):
    write(tmp_path, theirs)
    with pytest.raises(RunnerError, match="would overwrite"):
        clear_earlier_results(tmp_path)
    assert all((tmp_path / name).read_text() == text for name, text in theirs.items())


def test_a_report_that_somebody_edited_is_theirs(tmp_path):
    write_results(tmp_path, RUN)
    write(tmp_path, {"summary.md": "1 pass, and my remarks"})
    with pytest.raises(RunnerError, match=r"summary\.md"):
        clear_earlier_results(tmp_path)


def test_a_shared_folder_is_used_again_and_again_and_stays_visible_to_git(tmp_path):
    write(tmp_path, {"evidence/item-1.log": "mine"})
    for _ in range(2):
        clear_earlier_results(tmp_path)
        write_results(tmp_path, RUN)
    assert visible(tmp_path) == RUN | {"evidence/item-1.log": "mine"} and not (tmp_path / ".gitignore").exists()


def test_a_folder_of_the_first_release_is_cleared_but_for_its_copies_of_undone_work(tmp_path):
    write(tmp_path, RUN | {".gitignore": "*\n", "evidence/left-behind.patch": "+an hour of work"})
    clear_earlier_results(tmp_path)
    assert list(visible(tmp_path)) == ["evidence/left-behind.patch"]


def test_a_link_is_refused_and_not_replaced(tmp_path):
    (tmp_path / "out").symlink_to(tmp_path)
    with pytest.raises(RunnerError, match="link"):
        clear_earlier_results(tmp_path / "out")


def test_a_record_cannot_name_a_file_elsewhere(tmp_path):
    write_results(tmp_path / "out", RUN)
    record = tmp_path / "out/.pr-test-runner.json"
    record.write_text(record.read_text().replace("evidence/item-1.log", "../other.log"))
    write(tmp_path, {"other.log": "log"})
    clear_earlier_results(tmp_path / "out")
    assert (tmp_path / "other.log").exists()
