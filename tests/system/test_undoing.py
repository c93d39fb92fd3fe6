"""Whatever is undone is kept first, and no commit loses its branch."""

import asyncio
import logging
import os
import re
import subprocess

import pytest

from runner.system.git import Git, GitError
from runner.system.processes import Processes
from runner.system.redaction import Redactor
from runner.system.worktree import WorkTree
from tests.support.repository import backed_up, commit, git, write

FILES = {"notes.md": "old\n", "app.py": "x = 1\n", ".gitignore": ".env\n", ".gitattributes": "*.csv text\n"}


@pytest.fixture
def root(tmp_path):
    git(tmp_path, "init", "--quiet", "--initial-branch", "work", "shop")
    commit(tmp_path / "shop", FILES)
    return tmp_path / "shop"


def undo(root, work):
    """Does `work` between a checkpoint and the way back to it."""

    async def main(processes):
        tree = await WorkTree.open(processes, root, Git(processes, root))
        before = await tree.checkpoint()
        work()
        await tree.go_back(before, "item-1")

    with Processes({"PATH": os.environ["PATH"], "HOME": str(root.parent)}, Redactor()) as processes:
        asyncio.run(main(processes))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.md", b"an hour of work\n"),
        ("prices.csv", "Größe;café\r\n".encode("latin-1")),
        ("new folder/-clip [1]\n.bin", bytes(range(256)) * 4000),
    ],
    ids=["an edit", "one that git would convert", "an odd name"],
)
def test_a_file_is_kept_byte_for_byte(root, name, content):
    undo(root, lambda: write(root, {name: content}))
    assert git(root, "status", "--porcelain") == ""
    assert backed_up(root, name) == [content]


def test_the_command_in_the_log_brings_everything_back(root, caplog):
    def work():
        write(root, {"notes.md": "new\n", "run.sh": "#!/bin/sh\n", "app.py": None})
        (root / "link").symlink_to("notes.md")

    caplog.set_level(logging.INFO)
    logging.getLogger("runner").propagate = True
    undo(root, work)
    git(root, "gc", "--quiet", "--prune=now")
    git(root, *re.search(r"git (cherry-pick .*)", caplog.text)[1].split())
    assert (root / "link").read_text() == "new\n" and (root / "link").is_symlink()
    assert os.access(root / "run.sh", os.X_OK) and not (root / "app.py").exists()


def test_a_version_that_was_only_staged_is_kept_too(root):
    def work():
        write(root, {"notes.md": "staged\n"})
        git(root, "add", "notes.md")
        write(root, {"notes.md": "typed since\n"})

    undo(root, work)
    assert sorted(backed_up(root, "notes.md")) == [b"staged\n", b"typed since\n"]


def test_a_branch_stays_on_a_commit_made_meanwhile(root):
    start = git(root, "rev-parse", "HEAD")
    undo(root, lambda: commit(root, {"notes.md": "mine\n"}, "My work"))
    assert git(root, "log", "-1", "--format=%s", "work") == "My work"
    assert (git(root, "rev-parse", "HEAD"), git(root, "status", "--porcelain")) == (start, "")


def test_a_commit_on_a_detached_head_gets_a_branch(root):
    git(root, "switch", "--quiet", "--detach")
    undo(root, lambda: commit(root, {"notes.md": "mine\n"}, "My work"))
    assert git(root, "log", "-1", "--format=%s", "--branches=pr-test-runner-*") == "My work"


def test_other_ignore_rules_neither_expose_nor_hide_a_file(root):
    write(root, {".env": "KEY=1\n"})
    undo(root, lambda: write(root, {".gitignore": "draft.txt\n", "draft.txt": "mine\n"}))
    assert (root / ".env").exists() and git(root, "status", "--porcelain") == ""
    assert backed_up(root, "draft.txt") == [b"mine\n"] and backed_up(root, ".env") == []


def test_what_cannot_be_kept_is_not_undone(root):
    git(root, "update-ref", "refs/pr-test-runner-undone", "HEAD")  # No ref can be made below it.
    with pytest.raises(GitError, match=r"notes\.md could not be backed up"):
        undo(root, lambda: write(root, {"notes.md": "mine\n"}))
    assert (root / "notes.md").read_text() == "mine\n"


def test_a_repository_that_was_cloned_meanwhile_stays(root):
    undo(root, lambda: (git(root, "clone", "--quiet", ".", "other"), write(root, {"other/mine.txt": "mine\n"})))
    assert (root / "other/mine.txt").exists()


def test_work_in_a_submodule_is_kept_in_the_submodule(root):
    git(root.parent, "clone", "--quiet", "shop", "library")
    git(root, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", "../library", "lib")
    commit(root, {})
    undo(root, lambda: write(root, {"lib/notes.md": "mine\n"}))
    assert git(root, "status", "--porcelain") == "" and backed_up(root / "lib", "notes.md") == [b"mine\n"]


def test_a_file_committed_against_its_attributes_is_no_change(root):
    blob = subprocess.check_output(["git", "hash-object", "-w", "--stdin"], input=b"a\r\nb\r\n", cwd=root, text=False)
    git(root, "update-index", "--add", "--cacheinfo", f"100644,{blob.decode().strip()},old.csv")
    git(root, "commit", "--quiet", "--message", "CRLF")
    git(root, "checkout", "--", "old.csv")
    undo(root, (root / "old.csv").touch)
    assert git(root, "status", "--porcelain") == "M old.csv"
    assert git(root, "for-each-ref", "refs/pr-test-runner-undone") == ""


@pytest.mark.parametrize(
    "change",
    [
        "echo b > notes.md; rm mine.txt; mkdir d; echo n > 'd/n é*.txt'",
        "rm .gitignore",
        "echo '!.env' > sub/.gitignore",
        "rm notes.md; mkdir notes.md; echo x > notes.md/inner",
        "rm -r docs; echo x > docs",
    ],
)
def test_files_that_were_there_before_are_there_afterwards(root, change):
    def contents():
        return {path: path.read_text() for path in root.rglob("*") if path.is_file() and ".git" not in path.parts}

    write(root, {"docs/a.md": "a\n", "mine.txt": "untracked\n", "sub/.env": "ignored\n"})
    before = contents()
    undo(root, lambda: subprocess.run(change, shell=True, cwd=root, check=True))
    assert contents() == before
