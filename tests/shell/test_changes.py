import asyncio

import pytest

from runner.checks.actions import Run
from runner.engine.execution import commands_in
from tests.support.repository import git, write

FILES = {"a.txt": "one\n", "b.txt": "two\n", ".gitignore": "dist\n"}
COMMIT = "git -c user.name=a -c user.email=a@example.com commit -qam more"


def state(root):
    return git(root, "status", "--porcelain=v2", "--branch"), git(root, "diff"), git(root, "diff", "--cached")


@pytest.mark.parametrize("dirty", [False, True])
@pytest.mark.parametrize(
    ("command", "note"),
    [
        ("echo more >> a.txt; rm b.txt; touch c.txt", "it changed a.txt, b.txt, c.txt (undone)"),
        ("echo more >> a.txt; git add a.txt", "it changed a.txt and staged changes (undone)"),
        (f"git switch -qc other; echo more >> a.txt; {COMMIT}", "it changed a.txt and moved HEAD (undone)"),
    ],
)
def test_changes_are_kept_and_undone(checkout, dirty, command, note):
    checkout.open(FILES)
    if dirty:
        write(checkout.root, {"notes.txt": "mine\n", "staged.txt": "mine\n"})
        git(checkout.root, "add", "staged.txt")
    before = state(checkout.root)
    checkout.perform(Run(command=command))
    assert state(checkout.root) == before
    assert checkout.note == note and "more" in git(checkout.root, "log", "--all", "--patch", "--format=")


def test_a_detached_head_is_put_back(checkout):
    git(checkout.open(FILES).root, "switch", "--quiet", "--detach")
    before = state(checkout.root)
    checkout.perform(Run(command="git switch -q work"))
    assert state(checkout.root) == before and checkout.note == "it moved HEAD (undone)"


def test_ignored_files_stay_and_need_no_mention(checkout):
    checkout.open(FILES).perform(Run(command="mkdir dist; touch dist/app.js"))
    assert (checkout.root / "dist/app.js").exists() and checkout.note == ""


def test_without_undo_changes_are_only_reported(checkout):
    checkout.open(FILES, undo=False).perform(Run(command="echo more >> a.txt"))
    assert (checkout.root / "a.txt").read_text() == "one\nmore\n" and checkout.note == "it changed a.txt"


def test_cancelling_does_not_interrupt_the_undoing(checkout):
    async def cancel_while_closing():
        commands = commands_in(checkout.workspace, "item")
        await commands.perform(Run(command="echo more >> a.txt"))
        closing = asyncio.create_task(commands.close())
        await asyncio.sleep(0)
        closing.cancel()
        await asyncio.wait([closing])
        return closing.cancelled()

    assert checkout.open(FILES).run(cancel_while_closing())
    assert git(checkout.root, "status", "--porcelain") == ""
