"""What the tests that a command runs are about, as their files tell it."""

import re
from collections.abc import Iterator

from runner.checks.actions import Run
from runner.project.detect.facts import Project
from runner.rules import spans

_TITLE = re.compile(
    r"(?m)^\s*(?:(?:async )?(?:def|func|fn|class|mod) |(?:RSpec\.)?(?:it|test|describe|context)\b|t\.Run\(|name: ).*"
)
_MAY_NOT_RUN = re.compile(
    r"(?i:\bskip(?:if\w*|unless\w*|f|now|test)?\s*[(:]|[.:]skip|importorskip)|\.todo\b|\bx(?:it|describe|fail)\b"
    r"|\.runIf\b"
    r"|#\[ignore|#!?\[cfg\((?!test\))|//go:build|@(?:module|describe)?tag\b|\bmark\.(?!parametrize|asyncio|anyio)"
)
_BETWEEN_DEFINITIONS = re.compile(r"(?m)^(?=func )|(?<=\n\n)(?= {0,4}(?:#\[|(?:pub )?(?:async )?fn |mod ))")
_TEST = re.compile(r"^func (?P<go>Test\w*)|#\[[\w:]*test\b[^{]*?\bfn (?P<rust>\w+)")
_COMMENT = re.compile(r"(?m)(?:^|\s)(?:# |//).*")


def names_behind(run: Run, project: Project) -> list[str]:
    """The packages that its script works in, and the titles in the test files that it names."""
    folders = {call.folder for call in project.scripts.calls(run.command, run.folder)}
    packages = [folder.rpartition("/")[2] for folder in sorted(folders) if project.first(folder, "package.json")]
    files = [file for word in run.command.split()[:20] if spans.is_test_file(word) for file in project.find(word)[:1]]
    return packages + [title for file in files for title in _TITLE.findall(project.read(file) or "")]


def subjects(run: Run, project: Project, *, with_code: bool) -> Iterator[str]:
    """For each file of tests that the command picks out, its path with their titles or their code."""
    for file, wanted in project.tests_run_by(run).items():
        if text := _sure_to_run(file, project.read(file) or "", wanted):
            yield "\n".join([file, _COMMENT.sub("", text) if with_code else "\n".join(_TITLE.findall(text))])


def _sure_to_run(file: str, text: str, wanted: str) -> str:
    """A word that is found in a test which is skipped or filtered out shows nothing."""
    if file.endswith(".rs") and "tests/" not in file:
        text = text.partition("#[cfg(test)]")[2]  # The rest is the code under test.
    if not file.endswith((".go", ".rs")):  # Where tests nest, a skip may reach any of them.
        return "" if _MAY_NOT_RUN.search(text) else text
    parts = _BETWEEN_DEFINITIONS.split(text)
    tests = {part: name["go"] or name["rust"] for part in parts if (name := _TEST.search(part))}
    if any(_MAY_NOT_RUN.search(part) for part in parts if part not in tests):
        return ""
    return "\n".join(part for part, name in tests.items() if wanted in name and not _MAY_NOT_RUN.search(part))
