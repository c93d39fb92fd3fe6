"""A person's own clone, in which they go on working."""

import signal

import pytest

from tests.support.job import plan, wait_until
from tests.support.repository import CONFIG, backed_up, commit, git, write
from tests.support.scripts import BAD, OK, SCRIPTS

WAIT = "#!/bin/sh\ntouch ../waiting\nwhile [ ! -e ../go ]; do sleep 0.02; done\n"
FILES = SCRIPTS | {"wait.sh": WAIT, "notes.md": "old\n"}
WAITS = "`./wait.sh` passes"


def meanwhile(job, work):
    running = job.start("run", "7")
    wait_until((job.root / "waiting").exists)
    work()
    write(job.root, {"go": ""})
    return running.wait()


def test_their_commit_stays_on_their_branch_and_is_not_what_gets_tested(job, github):
    job.clone(plan(WAITS, OK), FILES)
    outcome = meanwhile(job, lambda: commit(job.dir, {"ok.sh": "#!/bin/sh\nexit 1\n"}, "My work"))
    assert outcome.statuses == ["pass", "pass"]
    assert git(job.dir, "log", "-1", "--format=%s %D") == f"My work HEAD -> {github.branch}"
    assert git(job.dir, "status", "--porcelain") == ""


@pytest.mark.parametrize(("item", "config"), [(WAITS, ""), (BAD, "fixers: [{when: bad, run: ./wait.sh}]")])
def test_a_commit_made_while_the_head_is_detached_gets_a_branch(job, item, config):
    job.clone(plan(item), FILES | {CONFIG: config}, branch="main")
    outcome = meanwhile(job, lambda: commit(job.dir, {"notes.md": "mine\n"}, "My work"))
    assert "My work" in git(job.dir, "log", "--branches", "--format=%s") and "pr-test-runner-kept-" in outcome.log
    assert git(job.dir, "branch", "--show-current") == "main"


def test_a_commit_made_outside_any_command_leaves_the_items_unproven(job, github):
    job.clone(plan(OK), FILES | {CONFIG: "setup: ./wait.sh"})
    outcome = meanwhile(job, lambda: commit(job.dir, {"more.txt": ""}, "My work"))
    assert outcome.statuses == ["skip"] and "[x]" not in github.body
    assert git(job.dir, "log", "-1", "--format=%s") == "My work" and git(job.dir, "status", "--porcelain") == ""


def test_an_edit_during_set_up_outlasts_the_next_run(job):
    job.clone(plan(BAD), FILES | {CONFIG: "setup: ./wait.sh"})
    meanwhile(job, lambda: write(job.dir, {"notes.md": b"caf\xe9\r\n"}))
    job.run("7")
    assert backed_up(job.dir, "notes.md") == [b"caf\xe9\r\n"]


def test_a_folder_that_was_never_added_makes_nothing_pass(job, github):
    job.clone(plan("`cat pages/about.txt` passes", "`test -s .env` passes"), {".gitignore": "dist\n"})
    write(job.dir, {"pages/about.txt": "About\n", ".env": "PORT=1\n", "dist/app.js": ""})
    assert job.run().statuses == ["fail", "pass"]
    assert "hold them: pages" in github.comment and "hold: .env, dist" in github.comment
    assert (job.dir / "pages/about.txt").read_text() == "About\n"


def test_files_that_a_killed_run_had_set_aside_come_back(job):
    job.clone(plan(WAITS), FILES)
    write(job.dir, {"draft.md": "mine\n"})
    running = job.start("run")
    wait_until((job.root / "waiting").exists)
    running.signal(signal.SIGKILL)
    write(job.root, {"go": ""})
    running.wait()
    assert job.run().statuses == ["pass"] and (job.dir / "draft.md").read_text() == "mine\n"


def test_a_user_name_that_the_plan_states_is_no_secret(job, github):
    config = "login: {email_env: QA_USER, password_env: QA_PASSWORD, users: {other: {email_env: QA_OTHER}}}"
    script = "#!/bin/sh\necho $QA_USER $QA_OTHER $QA_PASSWORD\nexit 1\n"
    job.clone(plan("`./say.sh clerk sesame` passes"), {CONFIG: config, "say.sh": script})
    job.env |= {"QA_USER": "clerk", "QA_OTHER": "ann7", "QA_PASSWORD": "sesame"}
    job.run()
    assert "./say.sh clerk ***" in github.comment and "clerk *** ***" in github.comment


@pytest.mark.parametrize(
    ("item", "is_told"), [("`true` passes and feels snappy", True), ("Manual: it is pretty", False)]
)
def test_an_unproven_item_names_the_variable_for_a_key(job, item, is_told):
    outcome = job.local({"plan.md": f"- [ ] {item}\n"}).run("--plan", "plan.md")
    assert outcome.statuses == ["skip"] and ("PR_TEST_RUNNER_MODEL_API_KEY" in outcome.log) == is_told
