import json

import pytest

from tests.support.job import plan
from tests.support.model import ScriptedModel, answer
from tests.support.node import provide_modules
from tests.support.repository import CONFIG, backed_up, git, write

GOOD = "echo good > src/a.txt"
HOOK = {".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"}


def project(fixer=None, names="a", **config):
    fixers = [{"when": "check.sh", "run": fixer}] if fixer else []
    return {
        "tests/check.sh": "#!/bin/sh\ngrep -q good src/$1.txt\n",
        CONFIG: json.dumps({"fixers": fixers} | config),
        **{f"src/{name}.txt": "bad\n" for name in names},
    }


def item(name):
    return f"`tests/check.sh {name}` passes"


def test_fixes_are_pushed_once_and_cure_what_they_cure(job, github):
    commits_itself = "git -c user.name=a -c user.email=a@b.c commit -qam mine"
    fixer = f"cp $PR_TEST_RUNNER_FAILURE ../told; {GOOD}; echo good > src/b.txt; {commits_itself}"
    job.open(plan(item("a"), item("b"), "CI passes"), project(fixer, "ab"))
    before = github.sha()
    write(job.dir, {"notes.txt": "untracked"})
    outcome = job.run()
    assert (outcome.code, outcome.statuses) == (0, ["fixed", "fixed", "skip"])
    assert github.sha("feature^") == before and github.body.count("[x]") == 2
    assert outcome.items[0]["commits"] == outcome.items[1]["commits"] == [github.sha()] == [outcome.results["head_sha"]]
    assert git(github.bare, "diff", "--name-only", before, "feature").split() == ["src/a.txt", "src/b.txt"]
    assert git(github.bare, "log", "-1", "--format=%s", "feature").endswith(f"(test plan: {item('a')})")
    assert json.loads((job.root / "told").read_text())["commands"] == ["tests/check.sh a"]
    assert "until a maintainer approves them" in github.comment
    assert (git(job.dir, "rev-parse", "HEAD"), git(job.dir, "status", "--porcelain")) == (github.sha(), "?? notes.txt")


def test_on_a_persons_machine_the_branch_follows_the_push(job, github):
    assert job.clone(plan(item("a")), project(GOOD)).run().statuses == ["fixed"]
    assert git(job.dir, "rev-parse", github.branch) == github.sha()
    assert git(job.dir, "status", "--porcelain", "--branch").startswith(f"## {github.branch}")


@pytest.mark.parametrize(
    ("fixer", "reason", "attempts"),
    [
        ("echo worse > src/a.txt; echo x > src/new.txt", "fix attempts exhausted: ", 2),
        (f"{GOOD}; rm notes.txt", "fix out of scope: ", 1),
        (f"{GOOD}; echo bad > src/b.txt", "fix attempts exhausted: the fix broke another item", 2),
        ("echo tidied >> README.md; echo good > src/ignored.txt", "fix out of scope: it now passes without", 0),
    ],
)
def test_a_bad_fix_leaves_nothing_and_deletes_nothing(job, github, fixer, reason, attempts):
    files = project(fixer) | {"src/b.txt": "good\n", ".gitignore": "ignored.txt\n"}
    job.open(plan(item("b"), item("ignored" if "ignored" in fixer else "a")), files)
    before = github.sha()
    write(job.dir, {"notes.txt": "untracked"})
    outcome = job.run()
    assert outcome.statuses == ["pass", "fail"] and outcome.reasons[1].startswith(reason)
    assert outcome.items[1]["fix_attempts"] == attempts
    assert github.sha() == before == git(job.dir, "rev-parse", "HEAD")
    assert git(job.dir, "status", "--porcelain") == "?? notes.txt"


def test_python_runs_the_patch_and_no_stale_bytecode(job, github):
    fixer = "touch -r calc.py ../then; echo 'total = 1 + 2' > calc.py; touch -r ../then calc.py"
    files = project(fixer) | {"calc.py": "total = 1 - 2\n"}
    files["tests/check.sh"] = "#!/bin/sh\nPYTHONDONTWRITEBYTECODE= python3 -c 'import calc; assert calc.total == 3'\n"
    assert job.open(plan(item("a")), files).run().statuses == ["fixed"]


def test_a_fix_may_not_break_a_tick_of_an_earlier_run(job, github):
    job.open(plan(item("b")), project(f"{GOOD}; echo bad > src/b.txt") | {"src/b.txt": "good\n"}).run()
    before = github.sha()
    github.body += f"- [ ] {item('a')}\n"
    outcome = job.run()
    assert outcome.statuses == ["fail"] and "broke another item" in outcome.reasons[0] and github.sha() == before


def test_the_runs_budget_and_then_no_chasing_of_its_own_commits(job, github):
    job.open(plan(*map(item, "abcdef")), project("echo good > $(grep -l bad src/*.txt | head -1)", "abcdef"))
    outcome = job.run()
    assert outcome.statuses == ["fixed"] * 5 + ["fail"] and outcome.reasons[5].startswith("global fix budget exhausted")
    pushed = github.sha()
    assert job.checkout().run().statuses == ["fail"]
    assert github.sha() == pushed and "does not chase its own commits" in github.comment


@pytest.mark.parametrize(
    ("prepare", "said"),
    [
        (lambda job: job.github.on("GET .*/pulls/7$", lambda: job.push({"x": ""}), nth=2), "push rejected"),
        (lambda job: job.github.fail("git push", status=403, times=9), "the token cannot push"),
        (lambda job: setattr(job.github, "fork", True), "the branch is in a fork"),
        (lambda job: write(job.dir, HOOK), "refused by a hook"),
    ],
)
def test_a_fix_that_cannot_land_ticks_nothing(job, github, prepare, said):
    job.open(plan(item("a")), project(GOOD))
    tested = github.sha()
    prepare(job)
    outcome = job.run()
    assert (outcome.statuses, outcome.results["head_sha"]) == (["fail"], tested)
    assert said in github.comment and ("+good" in github.comment) == ("hook" not in said)
    assert "[x]" not in github.body and git(github.bare, "show", "feature:src/a.txt") == "bad"
    assert (git(job.dir, "rev-parse", "HEAD"), git(job.dir, "status", "--porcelain")) == (tested, "")


def test_data_left_on_the_server_makes_no_flake_and_no_cure(job, github):
    server = """
import os
from http.server import BaseHTTPRequestHandler, HTTPServer
class App(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.send_header("Content-Type", "text/html"); self.end_headers()
        saved = os.path.exists("../db") and os.path.getsize("../db") > 1
        self.wfile.write(b"<form method=post><button>Save</button></form>" + b"Saved" * saved)
    def do_POST(self):
        with open("../db", "a") as db: db.write("x")
        self.do_GET()
HTTPServer(("127.0.0.1", int(os.environ["PORT"])), App).serve_forever()
"""
    config = {"server": {"command": "python3 app.py", "on_busy_port": "move"}, "timeouts": {"expect": 0.3}}
    files = project(GOOD, **config) | {"app.py": server, "once.sh": "#!/bin/sh\n[ -e ../once ] || ! touch ../once\n"}
    save = 'On `/`, click "Save" → "Saved" appears'
    again = "`POST /` returns 200"
    outcome = job.open(plan("`./once.sh` passes", '`/` shows "Saved"', save, again, item("a")), files).run()
    assert outcome.statuses == ["pass", "fail", "fail", "pass", "fixed"]
    assert outcome.reasons[0] == "flaked, retried clean"


def test_a_control_that_times_out_confirms_no_fix(job, github):
    by_turn = "#!/bin/sh\necho >> ../runs\ncase $(wc -l < ../runs) in 3) ;; 4) sleep 30 ;; *) exit 1 ;; esac\n"
    files = project(GOOD, timeouts={"command": 2}) | {"tests/check.sh": by_turn}
    outcome = job.open(plan(item("a")), files).run()
    assert outcome.statuses == ["fail"] and "did not fail again without the patch" in outcome.reasons[0]


def test_real_ruff_is_obeyed_in_the_prs_files_alone(job, github):
    untidy = "import os\n" + "".join(f"x{n}=[ {n} ]\n" for n in range(40))
    base = {"old/kept.py": "y=1\n", ".gitignore": ".ruff_cache\n"}
    job.open(
        plan("`ruff check src` passes", "`ruff format --check src` passes", "`ruff format --check .` passes"),
        {"src/a.py": untidy},
        base,
    )
    assert job.run().statuses == ["fixed", "fixed", "fail"]
    assert git(github.bare, "show", "feature:src/a.py").strip().startswith("x0 = [0]\n")
    assert git(github.bare, "show", "feature:old/kept.py") == "y=1"


def test_real_prettier_may_change_any_number_of_lines_after_a_linter(job, github):
    manifest = {
        "scripts": {"lint": "ruff check src && prettier --check src"},
        "devDependencies": {"prettier": "^3.10.3"},
    }
    base = {"package.json": json.dumps(manifest), ".gitignore": "node_modules/\n.ruff_cache/\n"}
    untidy = "".join(f"export const a{n} = {{b:'{n}'}}\n" for n in range(40))
    job.open(plan("`npm run lint` passes"), {"src/a.js": untidy, "src/b.py": "import os\n"}, base)
    provide_modules(job.dir)
    assert job.run().statuses == ["fixed"]
    assert git(github.bare, "show", "feature:src/a.js").startswith('export const a0 = { b: "0" };\n')
    assert "(edits by `ruff check` and `prettier`)" in github.comments[0]["body"]


def edit(path, old="bad"):
    return answer(finding="fix", summary="say good", edits=[{"path": path, "old": old, "new": "good"}])


@pytest.mark.parametrize(
    ("replies", "status", "reason"),
    [
        ([edit("src/a.txt", old="absent"), edit("src/a.txt"), answer(veto=False)], "fixed", ""),
        ([edit("src/a.txt"), answer(veto=True, why="hard-coded")], "fail", "fix out of scope: a review vetoed it"),
        ([edit("tests/check.sh", old="grep -q")], "fail", "fix out of scope: it changes a test"),
        ([edit("../outside.txt")], "fail", "fix out of scope: it changes `../outside.txt`"),
        ([answer(finding="not the code's fault", summary="no network")], "fail", "fix out of scope: not the code's"),
    ],
)
def test_a_models_patch(job, github, replies, status, reason):
    job.open(plan(item("a")), project())
    before = github.sha()
    write(job.root, {"outside.txt": "bad"})
    with ScriptedModel(*replies) as model:
        outcome = job.run(*model.options)
    assert outcome.statuses == [status] and outcome.reasons[0].startswith(reason)
    assert "+bad" in str(model.requests[0]) and len(model.requests) == len(replies)
    assert github.title in model.texts[0]
    assert (github.sha() != before) == (status == "fixed") and (job.root / "outside.txt").read_text() == "bad"


def test_a_flake_is_retried_without_fixes_but_a_later_items_build_makes_none(job):
    once = "#!/bin/sh\n[ -e dist/early.js ] && { [ -e ../once ] || ! touch ../once; }\n"
    files = {"once.sh": once, "build.sh": "#!/bin/sh\ntouch dist/app.js\n", ".gitignore": "dist\n"}
    files[CONFIG] = "setup: mkdir dist; touch dist/early.js"
    items = ("`./once.sh` passes", "`cat dist/app.js` passes", "`./build.sh` passes")
    outcome = job.open(plan(*items), files).run("--fix", "off")
    assert (outcome.statuses, outcome.reasons[0]) == (["pass", "fail", "pass"], "flaked, retried clean")


def test_what_a_person_saves_while_the_model_thinks_is_no_part_of_the_fix(job, github):
    def think(request):
        write(job.dir, {"README.md": "my draft\n"})
        return edit("src/a.txt")

    job.clone(plan(item("a")), project())
    with ScriptedModel(think, answer(veto=False)) as model:
        assert job.run(*model.options).statuses == ["fixed"]
    assert git(github.bare, "show", "--format=", "--name-only", github.branch) == "src/a.txt"
    assert backed_up(job.dir, "README.md") == [b"my draft\n"]
