"""The model that mends a failure has the tools of the one that explores."""

from tests.agent.drafts import run
from tests.support.job import plan
from tests.support.model import ScriptedModel, answer, call
from tests.support.repository import git


def test_it_can_try_a_command_and_what_that_changes_is_no_part_of_the_fix(job, github):
    files = {"tests/check.sh": "#!/bin/sh\ngrep -q good src/a.txt\n", "src/a.txt": "bad\n", "src/b.txt": "kept\n"}
    job.open(plan("`tests/check.sh` passes"), files)
    trial = call("try", steps=[run("rev src/a.txt; echo lost > src/b.txt")])
    fix = answer(finding="fix", summary="say good", edits=[{"path": "src/a.txt", "old": "bad", "new": "good"}])
    with ScriptedModel(trial, fix, answer(veto=False)) as model:
        outcome = job.run(*model.options)
    assert outcome.statuses == ["fixed"] and "\ndab\n" in model.texts[1]
    assert git(github.bare, "diff", "--name-only", "feature~", "feature").split() == ["src/a.txt"]
