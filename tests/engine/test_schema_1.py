"""The files in schema_1/ were written by commit 319fcbf, in a run of its plan.md on its app. Never edit them."""

import json
import shutil
from pathlib import Path

import pytest

from runner.commands.stored_results import read_results
from tests.support.repository import free_port

STORED = Path(__file__).with_name("schema_1")
PLAN = (STORED / "plan.md").read_text()


@pytest.fixture
def app():
    config = {".github/pr-test-runner.yml": f"server: {{command: python app.py, port: {free_port()}}}\n"}
    return config | {name: (STORED / "app" / name).read_text() for name in ("app.py", "index.html")}


def assert_holds_all_of(new, old):
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds_all_of(new[key], value)
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds_all_of(*pair)
    else:
        assert new == old


def test_results_open_whole():
    opened = read_results(STORED / "results.json").model_dump(mode="json")
    assert_holds_all_of(opened, json.loads((STORED / "results.json").read_text()))


def test_what_the_words_of_stored_results_implied_becomes_fields():
    _, saving, joining, *_ = items = read_results(STORED / "results.json").items
    assert [item.skip_kind for item in items] == [None] * 5 + ["manual", "ambiguous"]
    assert saving.check.steps[-1].transient and not saving.check.allow_status
    assert 409 in joining.check.allow_status and not joining.check.steps[-1].transient


def test_a_cached_check_still_replays_with_no_model(job, app, tmp_path):
    (tmp_path / "cache").mkdir()
    shutil.copy(STORED / "checks-v1.json", tmp_path / "cache")
    [joining] = [line for line in PLAN.splitlines() if "Joining" in line]
    [item] = job.open(f"## Test plan\n{joining}\n", app).run("--cache-dir", tmp_path / "cache").items
    assert (item["status"], item["planned_by"]) == ("pass", "cache"), item["reason"]


def test_an_exported_scenario_still_passes(job, app):
    outcome = job.local(app | {"exported.md": (STORED / "exported.md").read_text()}).call(
        "scenario", "run", "exported.md"
    )
    assert outcome.code == 0, outcome.log


def test_the_state_in_a_comment_still_says_which_ticks_are_the_runners(job):
    job.open(PLAN.partition("\n- [ ] On")[0].replace("[ ]", "[x]"), {"a.txt": ""})
    job.github.add_comment((STORED / "comment.md").read_text())
    assert job.run("--recheck", "own").statuses == ["pass"]
