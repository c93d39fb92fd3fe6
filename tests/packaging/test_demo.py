import shutil
from pathlib import Path

DEMO = Path(__file__).parents[2] / "examples/demo"


def test_the_demo_shows_every_kind_of_result(job):
    shutil.copytree(DEMO, job.dir, ignore=shutil.ignore_patterns("pr-test-results"))
    outcome = job.run("--plan", "plan.md", "--fail-on", "never")
    assert outcome.statuses == ["pass"] * 4 + ["fail", "skip", "skip"], outcome.log
    assert outcome.code == 0 and "3 books" in outcome.reasons[4]
