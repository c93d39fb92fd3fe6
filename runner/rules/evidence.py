"""What the tests that a command runs are about, as their files tell it."""

import re
from collections.abc import Iterator

from runner.checks.actions import Run
from runner.project.detect.facts import Project
from runner.rules import spans

_TITLE = re.compile(r"(?m)^\s*(?:(?:async )?(?:def|func|fn|class|mod) |(?:RSpec\.)?(?:it|test|describe|context)\b).*")
_MAY_NOT_RUN = re.compile(
    r"(?i:\bskip(?:if|unless|f|now|test)?\s*[(:]|[.:]skip|importorskip)|\.todo\b|\bx(?:it|describe|fail)\b|\.runIf\b"
    r"|#\[ignore|#!?\[cfg\((?!test\))|//go:build|@(?:module|describe)?tag\b|\bmark\.(?!parametrize|asyncio|anyio)"
)
_COMMENT = re.compile(r"(?m)(?:^|\s)(?:# |//).*")


def names_behind(run: Run, project: Project) -> list[str]:
    """The packages that its script works in, and the titles in the test files that it names."""
    folders = {call.folder for call in project.scripts.calls(run.command, run.folder)}
    packages = [folder.rpartition("/")[2] for folder in sorted(folders) if project.first(folder, "package.json")]
    files = [file for word in run.command.split()[:20] if spans.is_test_file(word) for file in project.find(word)[:1]]
    return packages + [title for file in files for title in _TITLE.findall(project.read(file) or "")]


def subjects(run: Run, project: Project, *, with_code: bool) -> Iterator[str]:
    """For each file of tests that the command picks out, its path with their titles or their code.

    A file that can skip a test is left out, since the test that a word is found in may be the one that does not run.
    """
    for file in project.tests_run_by(run):
        text = project.read(file) or ""
        if file.endswith(".rs") and "tests/" not in file:
            text = text.partition("#[cfg(test)]")[2]  # The rest is the code under test.
        if text and not _MAY_NOT_RUN.search(text):
            yield "\n".join([file, _COMMENT.sub("", text) if with_code else "\n".join(_TITLE.findall(text))])
