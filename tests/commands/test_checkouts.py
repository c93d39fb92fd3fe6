"""The checkouts and events that GitHub really hands a job. A tick is true of the commit that the comment names."""

import hashlib
import json
import shutil

import pytest

from tests.support.job import plan
from tests.support.repository import CONFIG, commit, git, write
from tests.support.scripts import MARK, OK, SCRIPTS

SAYS = "`cat {}` prints `{}`".format


def behind_base(job, body, files, base, later, event="pull_request", **checkout):
    job.publish(body, files, base)
    job.push_to_base(later)
    return job.checkout(event, **checkout)


def test_the_merge_queue_is_not_blocked(job, github):
    outcome = job.open(plan(MARK), SCRIPTS, event="merge_group").run()
    assert (outcome.code, job.outputs["result"], github.requests) == (0, "nothing", [])


def test_installed_packages_do_not_keep_the_job_from_the_head(job, github):
    behind_base(job, plan(SAYS("v.txt", "old")), {"a": ""}, {"v.txt": "old\n"}, {"v.txt": "new\n"})
    write(job.dir, {"node_modules/left-pad/index.js": "", ".env": "PORT=1\n"})
    assert job.run().statuses == ["pass"]
    assert git(job.dir, "rev-parse", "HEAD") == github.sha() and "merge commit" not in github.comment


@pytest.mark.parametrize(
    ("later", "made"), [({}, "public/bundle.js"), ({"yarn.lock": "2"}, "node_modules/left-pad/index.js")]
)
def test_after_a_build_of_the_merge_commit_that_commit_is_tested_and_named(job, github, later, made):
    files = {CONFIG: "fixers: [{when: cat, run: echo good > a.txt}]", "a.txt": "bad\n"}
    body = plan(SAYS("v.txt", "new"), SAYS("a.txt", "good"))
    behind_base(job, body, files, {"v.txt": "old\n"}, {"v.txt": "new\n"} | later)
    write(job.dir, {made: "new"})
    head, merge = github.sha(), job.env["GITHUB_SHA"]
    outcome = job.run()
    assert (outcome.statuses, outcome.results["merge_sha"]) == (["pass", "fail"], merge)
    assert merge[:7] in github.comment and "+good" in github.comment and github.sha() == head


def test_a_build_of_the_default_branch_proves_nothing_of_the_pr(job, github):
    job.open(plan(SAYS("out/v.txt", "works")), {"v.txt": "broken\n"}, {".gitignore": "out\n"}, "workflow_dispatch")
    write(job.dir, {"out/v.txt": "works\n"})
    assert job.run("7").statuses == ["fail"]
    assert "Set aside" in github.comment and (job.dir / "out/v.txt").exists()


@pytest.mark.parametrize(
    ("event", "base"), [("pull_request", {CONFIG: "manual: skip"}), ("issue_comment", {})], ids=["edited", "added"]
)
def test_a_config_that_reached_the_base_later_applies(job, event, base):
    config = json.dumps({"heading": "Sign-off", "setup": "echo ready > state"})
    behind_base(job, f"## Sign-off\n- [ ] {SAYS('state', 'ready')}\n", {"a": ""}, base, {CONFIG: config}, event)
    assert job.run().statuses == ["pass"]


def test_a_file_committed_against_its_attributes_neither_stops_the_run_nor_joins_a_fix(job, github):
    files = {CONFIG: "fixers: [{when: cat, run: touch *.ini; echo good > a.txt}]", "a.txt": "bad\n"}
    job.publish(plan(SAYS("a.txt", "good")), files, {"app.ini": b"a\r\n", "db.ini": b"a\r\nb\n"})
    write(job.author, {".git/info/attributes": "* -text\n"})
    job.push({".gitattributes": "*.ini text eol=crlf\n"})
    job.push_to_base({"app.ini": b"b\r\n"})
    for name in ("app.ini", "db.ini"):
        (job.checkout().dir / name).touch()
    assert "app.ini" in git(job.dir, "status", "--short")
    assert job.run().statuses == ["fixed"]
    assert git(github.bare, "show", "--format=", "--name-only", github.branch) == "a.txt"


def test_git_lfs_needs_no_program(job):
    if shutil.which("git-lfs"):
        pytest.skip("this machine has the real program")
    content = b"picture\n" * 20_000
    digest = hashlib.sha256(content).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(content)}\n"
    base = {".gitattributes": "*.png filter=lfs diff=lfs merge=lfs -text\n", "logo.png": pointer}
    items = ("`git diff --exit-code` passes", "`./shrink.sh` passes", "`grep -q picture logo.png` passes")
    behind_base(job, plan(*items), {"shrink.sh": "#!/bin/sh\necho small > logo.png\n"}, base, {"later": ""})
    write(job.dir, {"logo.png": content})
    for key, value in {"process": "git-lfs filter-process", "clean": "git-lfs clean -- %f", "required": "true"}.items():
        git(job.dir, "config", f"filter.lfs.{key}", value)
    assert job.run().statuses == ["pass"] * 3
    assert (job.dir / "logo.png").read_bytes() == content


def test_a_sparse_checkout_is_whole_for_the_run(job, github):
    files = {"web/page.txt": "head\n", "api/old.txt": "TODO\n", CONFIG: "setup: touch web/ready"}
    items = (SAYS("web/page.txt", "head"), "`test -e web/ready` passes", "`test ! -e api/old.txt` passes")
    behind_base(job, plan(*items), files, {"docs/a.md": "a\n"}, {"docs/a.md": "b\n"}, sparse=["web"])
    assert job.run().statuses == ["pass", "pass", "fail"]
    assert not (job.dir / "api").exists() and (job.dir / "web/page.txt").exists()
    assert git(job.dir, "rev-parse", "HEAD") == github.sha()


@pytest.mark.parametrize("is_reachable", [True, False])
def test_a_submodule_follows_to_the_head_or_else_the_merge_commit_is_named(job, github, is_reachable):
    library = job.root / "library"
    git(job.root, "init", "--quiet", library)
    old, new = commit(library, {"v.txt": "old\n"}), commit(library, {"v.txt": "new\n"})
    job.publish(plan(SAYS("lib/v.txt", "old")))
    write(job.author, {".gitmodules": f'[submodule "lib"]\npath = lib\nurl = {library.as_uri()}\n'})
    git(job.author, "switch", "--quiet", "main")
    git(job.author, "add", ".gitmodules")
    for version in (old, new):
        git(job.author, "update-index", "--add", "--cacheinfo", f"160000,{version},lib")
        git(job.author, "commit", "--quiet", "--message", "Move the library")
    git(
        job.author,
        "branch",
        "--force",
        github.branch,
        git(job.author, "commit-tree", "-p", "@~", "-m", "x", "@~^{tree}"),
    )
    git(job.author, "push", "--quiet", "--force", "--all", github.bare)
    job.checkout(submodules=True).env["GIT_ALLOW_PROTOCOL"] = "http:file"
    if not is_reachable:
        shutil.rmtree(library)
    outcome = job.run()
    assert (outcome.statuses, "merge commit" in github.comment) == (
        (["pass"], False) if is_reachable else (["fail"], True)
    )


def test_a_checklist_under_an_unknown_heading_is_pointed_out(job):
    outcome = job.open(f"## Summary\nx\n### :robot: Agent's <b>proof</b>\n- [ ] {OK}\n", SCRIPTS).run()
    assert outcome.code == 0 and "`heading: Agent's proof`" in job.summary
