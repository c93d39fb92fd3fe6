import re

from tests.support.job import plan
from tests.support.repository import CONFIG, free_port, git

REF = "refs/pr-test-runner/pictures/"
ITEMS = ('Open `/` and verify the page shows "Shop"', "The new header looks right on mobile")


def shop(job, *items):
    server = f"server: {{command: 'python3 -m http.server $PORT', port: {free_port()}, on_busy_port: move}}"
    base = {
        CONFIG: f"{server}\nfixers: [{{when: cat, run: echo new > a.txt}}]",
        "a.txt": "old\n",
        "index.html": "<h1>Shop</h1><p>Books</p>",
    }
    return job.open(plan(*items), {"index.html": "<h1 style='color: red'>Shop</h1><p>Books</p>"}, base)


def stored(github):
    return git(github.bare, "for-each-ref", "--format=%(refname)", REF).split()


def test_chosen_pictures_are_stored_apart_from_all_branches_and_old_ones_are_pruned(job, github):
    shop(job, *ITEMS)
    branches = git(github.bare, "for-each-ref", "refs/heads")
    for number in (3, github.number):
        git(github.bare, "update-ref", f"{REF}{number}", "main")

    outcome = job.run("--pictures", "comment")
    assert outcome.statuses == ["pass", "skip"] and f"- [ ] {ITEMS[1]}" in github.body
    assert [(one["side"], one["caption"]) for one in outcome.items[1]["pictures"]] == [
        ("base", "Before, on the merge base"),
        ("head", "With this PR: 1 change, outlined in both"),
    ]
    assert "The pictures show `/` on an emulated phone at 390 px." in github.comments[0]["body"]
    assert stored(github) == [f"{REF}{github.number}"] and git(github.bare, "for-each-ref", "refs/heads") == branches
    (commit,) = git(github.bare, "rev-list", stored(github)[0]).split()
    shown = re.findall(rf'src="{github.url}/{github.repo}/blob/{commit}/(\S+)\?raw=true"', github.comments[0]["body"])
    assert len(shown) == 3 and sorted(shown) == git(github.bare, "ls-tree", "-r", "--name-only", commit).split()


def test_a_pushed_fix_keeps_the_pictures_for_a_person(job, github):
    outcome = shop(job, "`cat a.txt` prints `new`", ITEMS[1]).run()
    assert outcome.statuses == ["fixed", "skip"] and len(outcome.items[1]["pictures"]) == 2


def test_by_default_no_picture_leaves_the_results_folder(job, github):
    outcome = shop(job, ITEMS[0]).run()
    assert (outcome.out / outcome.items[0]["pictures"][0]["path"]).is_file()
    assert not any("/git/" in request.path for request in github.requests)
    assert "#artifacts)" in github.comments[0]["body"] and "<img" not in github.comments[0]["body"]


def test_a_store_that_refuses_costs_only_the_pictures(job, github):
    job.open(plan("`README.md` exists"))
    github.fail("/git/", status=403, times=9)
    assert job.run("--pictures", "comment").code == 0
    assert "[x]" in github.body and "`permissions: contents: write`" in github.comments[0]["body"]
