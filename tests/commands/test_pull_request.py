import re

import pytest
from junitparser import JUnitXml

from runner.commands.stored_results import read_results
from tests.support.job import plan
from tests.support.repository import CONFIG, backed_up, commit, git, write
from tests.support.scripts import BAD, MARK, OK, SCRIPTS


def test_a_usual_run(job, github, leaves_nothing):
    litter = "#!/bin/sh\ngit rev-parse HEAD > ../at; echo x > new.txt; echo x >> README.md\n"
    litter += "touch \"$(printf 'caf\\351')\"; mkdir __pycache__; touch __pycache__/a.pyc\n"
    body = plan("`./litter.sh` succeeds", "`test ! -e new.txt` succeeds", BAD, "Manually check the colours")
    outcome = job.open(body.replace("\n", "\r\n"), SCRIPTS | {"litter.sh": litter}).run()
    assert (outcome.code, outcome.statuses) == (1, ["pass", "pass", "fail", "skip"])
    assert github.body == body.replace("[ ]", "[x]", 2).replace("\n", "\r\n")
    assert (job.root / "at").read_text().strip() == github.sha()
    for part in ("**Test plan results — 2 pass / 0 fixed / 1 fail / 1 skip**", "it broke", github.sha()[:7], "/runs/"):
        assert part in github.comment and part in job.summary
    assert job.outputs.items() >= {"result": "fail", "passed": "2", "results-dir": "pr-test-results"}.items()
    assert job.outputs["comment-url"] in outcome.log and "::error title=" in outcome.log
    assert backed_up(job.dir, "new.txt") == [b"x\n"] and not list(outcome.out.rglob("*.patch"))
    assert len(github.requests) <= 8
    leaves_nothing()


def test_on_a_persons_machine_unpushed_work_survives(job, github):
    job.clone(plan(OK), SCRIPTS)
    mine = commit(job.dir, {"ok.sh": "#!/bin/sh\nexit 1\n"})
    job.push({"other.txt": "pushed from elsewhere"})
    write(job.dir, {"notes.txt": "untracked"})
    assert job.run().statuses == ["pass"]
    assert (git(job.dir, "rev-parse", "HEAD"), git(job.dir, "branch", "--show-current")) == (mine, github.branch)
    assert git(job.dir, "rev-parse", "--is-shallow-repository") == "false"
    assert (job.dir / "notes.txt").read_text() == "untracked"


def test_the_heading_comes_from_the_prs_own_config(job, github):
    job.open(f"## Sign-off\n- [ ] {OK}\n", SCRIPTS | {CONFIG: "heading: Sign-off"}, event="workflow_dispatch")
    assert job.run(f"{github.url}/{github.repo}/pull/7/files#diff").statuses == ["pass"]
    assert "[x]" in github.body


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (None, "has no ## Test plan section"),
        ("## Test plan\n- ran it", "`- [ ] …`"),
        ("Test plan:\n- [x] a", "already"),
    ],
)
def test_nothing_to_run_is_decided_before_trust_and_state(job, github, body, said):
    job.open(body)
    github.state, github.permissions = "closed", {}
    outcome = job.run()
    assert (outcome.code, github.writes, job.outputs["result"]) == (0, [], "nothing")
    assert said in outcome.log


def test_events_that_need_no_run(job, github):
    job.open(plan(MARK, OK).replace("[ ]", "[x]", 1), SCRIPTS)
    assert job.checkout(action="closed").run().code == job.run("7").code == 0
    ticking = {"action": "edited", "sender": github.user("app[bot]"), "changes": {"body": {"from": plan(MARK, OK)}}}
    assert job.checkout(**ticking).run().code == 0
    assert github.requests == []


def test_what_stops_a_run_is_named_and_runs_nothing(job, github):
    job.open(plan(MARK), SCRIPTS)
    assert "not a PR" in job.run("seven").log
    assert job.run("--fix", "sometimes").code == 3
    write(job.dir, {"README.md": "my edit", "results.json": "mine"})
    assert "would overwrite" in job.run("--out", ".").log
    dirty = job.run()
    assert dirty.code == 3 and "README.md" in dirty.log and (job.dir / "README.md").read_text() == "my edit"
    github.state = "closed"
    assert "--allow-closed" in job.run().log
    assert not (job.root / "ran").exists()


def test_approval_covers_one_plan_at_one_commit(job, github):
    github.author, github.permissions = "helper[bot]", {"helper[bot]": None}
    refusal = job.open(plan(MARK), SCRIPTS).run()
    assert refusal.code == 3 and MARK in refusal.log and "trusted-authors: helper[bot]" in refusal.log
    digest = re.search(r"approve: ([0-9a-f]{12,})", refusal.log)[1]
    assert not (job.root / "ran").exists()
    assert job.run("--approve", digest, "--dry-run").statuses == ["pass"]
    job.push({"more.txt": ""})
    assert job.run("--approve", digest).code == 3
    assert github.writes == []
    assert job.run("--trusted-authors", "ann, Helper[bot]").statuses == ["pass"]


def test_a_writers_pr_from_someone_elses_fork_is_not_trusted(job, github):
    github.fork = "stranger/shop"
    assert job.open(plan(MARK), SCRIPTS, event="pull_request_target").run().code == 3
    assert not (job.root / "ran").exists()


def test_ticks_are_remembered_and_only_the_runners_own_are_taken_back(job, github):
    body = plan(OK, MARK) + f"- [x] {BAD}\n"
    job.open(body, SCRIPTS).run()
    first = github.sha()
    forged = github.comment.replace('"ticks":{', '"ticks":{"x":"0000000",')
    github.add_comment(forged, login="stranger")
    assert "already checked" in job.run("--recheck", "own").log
    github.body += "- [ ] `test -e ok.sh` succeeds\n"
    job.push({"ok.sh": "#!/bin/sh\nexit 1\n"})
    assert job.checkout().run().statuses == ["pass"]
    assert f"✅ {OK} — at `{first[:7]}`" in github.comment
    assert job.run("--recheck", "all", "--fix", "off").statuses == ["fail", "pass", "fail", "pass"]
    assert re.findall(r"\[(.)\]", github.body) == [" ", "x", "x", "x"]
    assert github.comments[1]["body"] == forged


def test_comparison_with_the_base(job, github):
    base = {"old.sh": "#!/bin/sh\necho 'a.py:1: error: old'\nexit 1\n", "ok.sh": SCRIPTS["ok.sh"], "value": "wrong"}
    files = {"value": "right", "tests/new.sh": "#!/bin/sh\ngrep -q right value\n", "tests/idle.sh": "#!/bin/sh\n"}
    before = "fails before this change and passes after"
    items = ("`./old.sh` passes", OK, f"`tests/new.sh` {before}", f"`tests/idle.sh` {before}")
    outcome = job.open(plan(*items, "`./old.sh` reports no new errors"), files, base).run("--compare-base")
    assert outcome.statuses == ["fail", "pass", "pass", "fail", "pass"]
    assert [item["base"] for item in outcome.items[:2]] == ["already fails on base", "also passes without this PR"]
    assert len(git(job.dir, "worktree", "list").splitlines()) == 1


def test_a_local_plan_reports_changes_and_undoes_nothing(job):
    job.local({"plan.md": "\ufeff- [ ] `touch made` succeeds\r\n- [ ] The sidebar feels right\r\n"})
    job.env |= {"PYTHONIOENCODING": "ascii"}
    outcome = job.run("--plan", "plan.md", "--fail-on", "unproven")
    assert (outcome.code, outcome.statuses) == (1, ["pass", "skip"])
    assert "made" in outcome.reasons[0] and git(job.dir, "status", "--porcelain") == "?? made"


def test_output_cannot_issue_commands_or_show_a_secret(job, github):
    noisy = "#!/bin/sh\necho '::error::forged'; echo 'a ##[error]forged'\n"
    noisy += "echo $SHOP_SECRET | base64; echo $SHOP_SECRET; exit 1\n"
    job.open(plan("`./noisy.sh ##[error]forged` passes"), {"noisy.sh": noisy}).env["SHOP_SECRET"] = "open-sesame-42"
    outcome = job.run("--fix", "off")
    live = re.sub(r"(?s)::stop-commands::(\w+).*?::\1::", "", outcome.log)
    assert outcome.statuses == ["fail"] and "##[" not in live and not re.search(r"(?m)^\s*::error::forged", live)
    stored = "".join(path.read_text() for path in outcome.out.rglob("*") if path.is_file())
    assert not re.search("sesame|b3Blbi1zZXNh", outcome.log + github.comment + job.summary + stored)


def test_a_plan_that_is_all_ticked_leaves_results_that_later_steps_can_read(job, github):
    outcome = job.open("## Test plan\n- [x] a\n").run()
    stored = read_results(outcome.out / "results.json").model_dump(mode="json")
    assert outcome.results.items() <= stored.items() and (stored["pr"], stored["head_sha"]) == (7, github.sha())
    assert JUnitXml.fromfile(str(outcome.out / "junit.xml")).tests == 0


def test_nothing_to_run_loads_no_heavy_library(job):
    job.open("## Checklist\n- [ ] docs\n", {CONFIG: "manual: skip"}).env["PYTHONPROFILEIMPORTTIME"] = "1"
    loaded = set(re.findall(r"\| +(\w+)$", job.run().stderr, re.MULTILINE))
    assert "click" in loaded and not loaded & {"github", "pydantic", "playwright", "jinja2", "rich", "httpx"}
