import signal

import pytest

from runner.github.comments import marker
from tests.support.job import plan, wait_until
from tests.support.model import ScriptedModel
from tests.support.repository import CONFIG, write
from tests.support.scripts import BAD, OK, SCRIPTS

WAIT = "#!/bin/sh\necho x > litter.txt\ntouch ../waiting\nwhile [ ! -e ../go ]; do sleep 0.05; done\n"
FILES = SCRIPTS | {"wait.sh": WAIT}


@pytest.mark.parametrize("fault", [{"applied": True}, {"hang": 0.05}, {"status": 403, "retry_after": 0}])
def test_each_call_in_turn_goes_wrong_once(job, github, leaves_nothing, fault):
    body = plan(OK, BAD)
    job.open(body, SCRIPTS)
    calls = ["GET .*/pulls/7$", "permission", "GET .*/comments", "PATCH .*/pulls/7", "POST .*/comments"]
    faults = [github.fail(call, **fault) for call in calls]
    faults += [github.fail(call, nth=3, **fault) for call in (calls[0], calls[2])]
    assert job.run("--fix", "off").code == 1
    assert all(fault.fired for fault in faults)
    assert github.body == body.replace("[ ]", "[x]", 1) and '"ticks":{"' in github.comment
    leaves_nothing()


@pytest.mark.parametrize(("call", "comments"), [("PATCH .*/pulls/7", 1), ("POST .*/comments", 0)])
def test_results_that_cannot_be_published_are_an_error_and_still_in_the_summary(job, github, call, comments):
    job.open(plan(OK), SCRIPTS)
    github.fail(call, status=422, times=99)
    outcome = job.run()
    assert (outcome.code, outcome.statuses, len(github.comments)) == (3, ["pass"], comments)
    assert "could not be published" in outcome.log and "1 pass" in job.summary


@pytest.mark.parametrize(
    ("meddle", "ticked", "said"),
    [
        (lambda job: setattr(job.github, "body", "Reworded.\n" + job.github.body), True, "1 pass"),
        (lambda job: setattr(job.github, "body", job.github.body + "- [ ] more\n"), False, "test plan changed"),
        (lambda job: job.push({"late.txt": ""}), False, "The head moved"),
    ],
)
def test_what_someone_did_during_the_run_is_not_lost(job, github, meddle, ticked, said):
    edited = []
    job.open(plan(OK), SCRIPTS)
    github.on("GET .*/comments", lambda: (meddle(job), edited.append(github.body)))
    job.run()
    assert github.body == (edited[0].replace("[ ]", "[x]") if ticked else edited[0])
    assert said in github.comment


def test_an_older_run_does_not_overwrite_a_newer_one(job, github):
    once = "#!/bin/sh\n[ -e ../waiting ] && exit 1\n" + WAIT.replace("echo x > litter.txt", "")
    older = job.open(plan("`./once.sh` passes"), {"once.sh": once}).start("run", "--out", "../older")
    wait_until((job.root / "waiting").exists)
    assert job.run("--fix", "off").statuses == ["fail"]
    write(job.root, {"go": ""})
    assert older.wait().statuses == ["pass"]
    assert "1 fail" in github.comment and "[x]" not in github.body


@pytest.mark.parametrize(("started", "stays"), [("2000", "1 pass"), ("3000", "The other run")])
def test_of_two_runs_that_post_at_once_the_newer_comment_stays(job, github, started, stays):
    other = "The other run" + marker("plan", {"started_at": started})
    job.open(plan(OK), SCRIPTS)
    github.on("POST .*/comments", lambda: (github.add_comment(other), github.add_comment(other, "someone")))
    assert job.run().code == 0
    assert stays in github.comment and len(github.comments) == 2


def test_a_failed_look_for_such_a_comment_costs_nothing(job, github):
    job.open(plan(OK), SCRIPTS)
    fault = github.fail("GET .*/comments", status=422, nth=2)
    assert job.run().code == 0 and fault.fired and "1 pass" in github.comment


def test_an_error_of_the_runners_own_still_publishes_what_is_known(job, github):
    body = plan(OK, "`./wreck.sh` passes")
    outcome = job.open(body, SCRIPTS | {"wreck.sh": "#!/bin/sh\necho x > .git/index\n"}).run()
    assert (outcome.code, outcome.statuses) == (3, ["pass", "fail"])
    assert github.body == body.replace("[ ]", "[x]", 1) and "stopped the run" in github.comment


def test_the_runs_limit_publishes_what_is_known(job, github, leaves_nothing):
    outcome = job.open(plan("`./wait.sh` passes", OK), FILES).run("--timeout", "3")
    assert outcome.statuses == ["fail", "fail"] and all(reason.startswith("timeout") for reason in outcome.reasons)
    assert "[x]" not in github.body and "limit of 3 s" in github.comment
    leaves_nothing()


@pytest.mark.parametrize(
    ("item", "config"),
    [
        ("`./wait.sh` passes", ""),
        ('`/` shows "Hello"', "server: {command: ./wait.sh, on_busy_port: move}"),
        (BAD, "fixers: [{when: bad, run: ./wait.sh}]"),
    ],
    ids=["a command", "the server's start", "a repair"],
)
def test_a_run_cancelled_during(job, github, leaves_nothing, item, config):
    body = plan(OK, item)
    running = job.open(body, FILES | {CONFIG: config}).start("run")
    wait_until((job.root / "waiting").exists)
    running.signal(signal.SIGINT)
    running.signal(signal.SIGTERM)
    assert running.wait().statuses == ["pass", "fail"]
    assert github.body == body.replace("[ ]", "[x]", 1) and "cancelled" in github.comment
    leaves_nothing()


def test_a_run_cancelled_during_set_up(job, github, leaves_nothing):
    running = job.open(plan(OK), FILES | {CONFIG: "setup: ./wait.sh"}).start("run")
    wait_until((job.root / "waiting").exists)
    running.signal(signal.SIGTERM)
    assert running.wait().statuses == ["fail"] and "[x]" not in github.body and "cancelled" in github.comment
    leaves_nothing()


def test_a_run_cancelled_while_the_model_thinks(job, github, leaves_nothing):
    def think(request):
        running.signal(signal.SIGINT)
        wait_until(lambda: github.comments)
        return 500

    job.open(plan(OK, "The retry helper backs off"), SCRIPTS)
    with ScriptedModel(think) as model:
        running = job.start("run", *model.options)
        assert running.wait().statuses == ["pass", "fail"]
    assert github.body.count("[x]") == 1
    leaves_nothing()


@pytest.mark.parametrize(
    ("call", "code", "ticks"), [("permission", 3, 0), ("GET .*/check-runs", 1, 1), ("PATCH .*/pulls/7", 0, 1)]
)
def test_a_run_cancelled_while_it_talks_to_github(job, github, leaves_nothing, call, code, ticks):
    job.open(plan(OK, *(["CI passes"] if "check" in call else [])), SCRIPTS)
    github.add_check("unit", None)
    github.on(call, lambda: running.signal(signal.SIGINT))
    running = job.start("run")
    assert (running.wait().code, github.body.count("[x]"), len(github.comments)) == (code, ticks, ticks)
    leaves_nothing()
