"""What the tests that a command runs are about, as their files tell it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from runner.checks.actions import Run
from runner.project.detect.definitions import block
from runner.project.detect.facts import Project
from runner.project.detect.task_runners import FILES, needed
from runner.rules.programs import TOOLS

_TITLE = re.compile(
    r"(?m)^[ \t]*(?:(?:pub )?(?:async )?(?:def|func|fn|fun|class|mod) |(?:RSpec\.|Deno\.|@)?(?:x?it|test|x?describe"
    r"|context)\b(?! =)|[ts]\.Run\(|name: )(?:(?!\) \{).)*"
)
_A_TEST = re.compile(r"(?i)test|^\s*(?:RSpec\.)?(?:x?it|x?describe|context)\b|\.Run\(")
_MAY_NOT_RUN = re.compile(
    r"(?i:\bskip(?:if\w*|unless\w*|f|now|test)?\s*[(:]|[.:]skip(?:if\w*|unless\w*)?\b|^\s*skip\b(?! =)|importorskip)"
    r"|\.todo\b|\bx(?:it|describe|fail)\b|\.runIf\b|\bignore: "
    r"|@(?:(?:module|describe)?tag :?(?:skip|slow|integration)|Ignore|Disabled)\b"
    r"|\bmark\.(?!parametrize|asyncio|anyio|django_db|usefixtures|filterwarnings|timeout)"
)
_MAY_NOT_RUN_IN_RUST = re.compile(r"#\[ignore|#!?\[cfg(?:_attr)?\((?!test\))")
_DECORATES = re.compile(r"\s*(?:@(?!test|moduletag|describetag)|#\[)")
_COMMENT = re.compile(r"(?m)(?:^|[ \t])(?:# |//).*|^[ \t]*/\*[\s\S]*?\*/")
_RUNS_ALONE = re.compile(r"\b(?:it|test|describe)\.only\b|^\s*f(?:it|describe)\b", re.M)


def packages_behind(run: Run, project: Project) -> list[str]:
    """The packages that it names or that its script works in."""
    folders = {call.folder for call in project.scripts.calls(run.command, run.folder)}
    packages = [folder.rpartition("/")[2] for folder in sorted(folders) if project.first(folder, "package.json")]
    return packages + [project.packages[word] for word in run.command.split() if word in project.packages]


def leaves_projects_out(run: Run, project: Project) -> bool:
    """Go stops at the next module, and Cargo takes only the top crate or the default members unless told."""
    if run.command.startswith("go "):
        return len(project.folders_with("go.mod")) > 1
    if not run.command.startswith("cargo ") or {"--workspace", "--all", "fmt"} & set(run.command.split()):
        return False
    manifest = project.nearest(run.folder, "Cargo.toml")
    is_narrowed = project.table(manifest, "package") or project.value(manifest, "workspace", "default-members")
    return bool(is_narrowed and project.value(manifest, "workspace", "members"))


def steps_behind(run: Run, project: Project) -> list[str]:
    """The programs that a script calls, and the other scripts and targets that it needs."""
    names = []
    for call in project.scripts.calls(run.command, run.folder):
        path = project.nearest(call.folder, *FILES.get(call.program, ()))
        names += [word for word in call.words[1:3] if call.program in TOOLS and not word.startswith("-")]
        names += [call.program, *needed(project.scripts.recipes(call.program, path), call.words[1:])]
    return names


@lru_cache(maxsize=4)
def subjects(run: Run, project: Project, *, with_code: bool) -> tuple[str, ...]:
    """Each test that the command runs: its path, the titles around it, and its own title or its code."""
    return tuple(
        f"{file}\n{test}"
        for file, wanted in project.tests_run_by(run).items()
        for test in _tests(_sure_to_run(file, project, wanted).splitlines(), with_code=with_code)
    )


def titles(file: str, project: Project, *, surely: bool = False) -> list[str]:
    """With `surely`, without those of tests that may be skipped."""
    text = _sure_to_run(file, project, "") if surely else project.read(file) or ""
    return [test for test in _tests(text.splitlines(), with_code=False) if not test.startswith("func TestMain(")]


def _tests(lines: Sequence[str], *, with_code: bool) -> Iterator[str]:
    """Imports and helpers are left out: words that stand in different tests do not add up to a case."""
    around: list[tuple[range, str]] = []
    titles = {at: found[0] for at, line in enumerate(lines) if (found := _TITLE.match(line))}
    for at, title in titles.items():
        span = block(lines, at)
        around = [*(outer for outer in around if at in outer[0]), (span, title)]
        if any(_A_TEST.search(text) for _, text in around) or (at and "test" in lines[at - 1]):
            end = next((inner for inner in span[1:] if inner in titles and _A_TEST.search(titles[inner])), span.stop)
            yield "\n".join([*(text for _, text in around), *(lines[at:end] if with_code else ())])


def _sure_to_run(file: str, project: Project, wanted: str) -> str:
    """A word that is found in a test which is skipped or filtered out shows nothing."""
    text, is_rust = project.read(file) or "", file.endswith(".rs")
    if _RUNS_ALONE.search(text) or "//go:build" in text:
        return ""
    text = _COMMENT.sub("", text)
    if is_rust and "tests/" not in file and not re.search(r"tests?\.rs$", file):
        text = text.partition("#[cfg(test)]")[2]  # The rest is the code under test.
    lines, mark = text.splitlines(), _MAY_NOT_RUN_IN_RUST if is_rust else _MAY_NOT_RUN
    kept = set(range(len(lines)))
    if wanted and (file.endswith(".go") or f"/{wanted.strip(':').replace('::', '/')}" not in file):
        titles = (at for at, line in enumerate(lines) if wanted.rpartition("::")[2] in line and _TITLE.match(line))
        kept = (
            {at for title in titles for at in _with_its_attribute(lines, title)} if not wanted.endswith("::") else set()
        )
    for at in (at for at, line in enumerate(lines) if mark.search(line)) if kept else ():
        named = re.match(r"(?!pytestmark)(\w+) = pytest\.mark", lines[at])
        for use in [use for use, line in enumerate(lines) if named[1] in line and use != at] if named else [at]:
            kept.difference_update(_governed(lines, use))
    return "\n".join(lines[at] for at in sorted(kept))


def _with_its_attribute(lines: Sequence[str], title: int) -> range:
    """In Rust, only the line above shows that a function is a test."""
    return range(title - bool(title and _DECORATES.match(lines[title - 1])), block(lines, title).stop)


def _governed(lines: Sequence[str], at: int) -> range:
    """The lines that a skip takes out of the run. Outside a test, it may reach any of them."""
    around = (up for up in range(at, -1, -1) if _TITLE.match(lines[up]) and at in block(lines, up))
    start = next(around, None)
    head = next((lines[up] for up in range(at, -1, -1) if lines[up][:1].strip()), "")
    if _DECORATES.match(lines[at]) or (start is None and _DECORATES.match(head)):
        return block(lines, next((below for below in range(at, len(lines)) if _TITLE.match(lines[below])), at))
    return block(lines, start) if start is not None and _A_TEST.search(lines[start]) else range(len(lines))
