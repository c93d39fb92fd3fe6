import json
from pathlib import Path

import pytest

from runner.errors import RunnerError
from runner.scenario.listing import find_scenarios, matrix
from runner.scenario.merging import expected_files, merge
from runner.scenario.records import ScenarioRecord, StepRecord
from runner.scenario.views import merged_report
from tests.scenario.samples import scenario
from tests.support.job import plan
from tests.support.repository import git, write


def record(file="a.md", result="PASS", finished="2030-01-01T10:00:00+00:00", details=""):
    step = StepRecord(step=1, name="Pay", result=result, details=details)
    return ScenarioRecord(scenario="a", file=file, overall_result="PASS", finished_at=finished).with_steps([step])


def test_list_run_and_report(job, github):
    files = {
        "scenarios/README.md": "# About these\n",
        "scenarios/a.md": scenario("true", name="alpha", cleanup="true"),
        "scenarios/b.md": scenario("absent-tool", name="beta", front="tools: {optional: [absent-tool]}\n"),
        "scenarios/c.md": scenario("absent-tool", name="gamma", front="tools: {required: [absent-tool]}\n"),
        "scenarios/d.md": "---\n- a list\n---\n",
    }
    listed = json.loads(job.open(plan(), files).call("scenario", "list", "scenarios", "--json").stdout)["scenarios"]
    assert listed[0] == {"file": "scenarios/a.md", "name": "alpha", "steps": 1, "has_setup": False, "has_cleanup": True}
    assert listed[3].keys() == {"file", "error"} and job.outputs["count"] == "4"
    expected = job.outputs["matrix"]
    legs = json.loads(expected)["include"][:3]
    ran = [job.call("scenario", "run", leg["file"], "--out", job.root / "legs" / leg["name"]) for leg in legs]
    assert [outcome.code for outcome in ran] == [0, 0, 2] and "::warning" in ran[1].stdout
    assert "## Results: gamma" in job.summary and github.writes == []

    assert job.call("report", job.root / "legs", "--expect", expected).code == 1
    assert "1 pass / 1 fail / 2 partial" in github.comment and "delivered no results" in github.comment
    merge_commit = git(job.dir, "rev-parse", "HEAD")
    assert f"Tested at {merge_commit[:7]} (the head was {github.sha()[:7]})." in github.comment
    assert "is now" not in github.comment
    assert job.call("report", job.root / "legs/alpha", job.root / "legs/beta").code == 0
    assert "1 pass / 0 fail / 1 partial" in github.comment


@pytest.mark.parametrize(("count", "legs"), [(0, 0), (256, 256), (300, 256)])
def test_every_file_is_in_one_leg(tmp_path, count, legs):
    write(tmp_path, {f"{number:03} a.md": "## Step 1" for number in range(count)})
    found = find_scenarios(tmp_path, [Path()])
    assert len(matrix(found)["include"]) == legs and len(found) == count
    assert expected_files(json.dumps(matrix(found))) == list(found)


def test_a_matrix_that_is_none_is_refused():
    with pytest.raises(RunnerError, match="--expect"):
        expected_files('{"include": [1]}')


def test_the_later_result_wins(tmp_path):
    write(tmp_path / "a", record(result="PASS", finished="2030-01-01T10:00:00+00:00").files())
    write(tmp_path / "b", record(result="FAIL", finished="2030-01-01T11:00:00+02:00").files())
    assert [each.overall_result for each in merge([tmp_path], ["a.md"])] == ["PASS"]


@pytest.mark.parametrize(
    "files",
    [
        record(result="FAIL").replace(overall_result="PASS").files(),
        record().replace(overall_result="FAIL").files(),
        record().replace(step_files=("../step-1.json",)).files(),
        record().files() | {"step-1.json": "{"},
        {"evidence.json": "[]"},
        {"evidence.json": b"\xff\xfe"},
    ],
)
def test_evidence_that_does_not_add_up_fails(tmp_path, files):
    write(tmp_path / "leg", files)
    assert [each.overall_result for each in merge([tmp_path], [])] == ["FAIL"]


def test_a_legs_text_stays_text_and_fits():
    hostile = "@team <img src=x> | `a|b` ![x](y)\n</details>"
    records = [record(f"{number}.md", "FAIL", details=hostile * 20) for number in range(600)]
    text = merged_report(records, [], None, 60_000)
    assert len(text) <= 60_000 and "600 fail" in text
    assert not any(markup in text for markup in ("@team", "<img", "![x]", "a|b"))
