"""A change's test files, by the runner that runs them, and the command that selects some of their cases."""

import os
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from runner.openspec.reports import PYTEST_ID
from runner.project.detect.facts import Project
from runner.project.detect.node import package_at

Runner = Literal["Vitest", "Playwright Test", "pytest"]

_PLUGIN = "pr_test_runner_plugin"
_HOOK = Path(__file__).with_name("vitest_hook.cjs")
_PYTHON_TEST = re.compile(r"/(test_[^/]*|[^/]*_test)\.py$")
_NODE_TEST = re.compile(r"\.(spec|test)\.[cm]?[jt]sx?$")
_COMPUTED_TITLE = re.compile(r"""(?<![\w.])(?:it|test|(?:test\.)?describe)\(\s*(?:`\$\{|\w)|\)\(\s*["'`][$%]""")
_PYTHON_NAME = re.compile(r"^\s*(?:async def|def|class) (\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Selection:
    cases: Collection[str]
    all_but: Collection[str] | None = None
    """With it, every test that belongs to none of these cases runs too."""


@dataclass(frozen=True)
class Suite:
    project: Project
    runner: Runner
    files: tuple[str, ...]
    end_to_end: bool

    def files_naming(self, case: str) -> list[str]:
        """Those in which a test's title may begin with the case's id."""
        if self.runner == "pytest":
            return [file for file in self.files if case in self._python_names([file]).values()]
        quoted = re.compile(rf"""["'`]\s*((?i:bug)\S+\s+)?{re.escape(case)}(?!\d)|{_COMPUTED_TITLE.pattern}""")
        return [file for file in self.files if quoted.search(self.project.read(file) or "")]

    def files_for(self, selection: Selection) -> Sequence[str]:
        if selection.all_but is not None:
            return self.files
        return sorted({file for case in selection.cases for file in self.files_naming(case)})

    def command(self, selection: Selection, files: Sequence[str] = ()) -> str:
        paths = list(files or self.files_for(selection) or self.files)
        if self.runner == "pytest":
            keywords = self._keywords(selection)
            return shlex.join(["python3", "-m", "pytest", *paths, *(["-k", keywords] if keywords else [])])
        pattern = _pattern(selection)
        if self.runner == "Vitest":
            words = ["vitest", "run", *paths, *(["-t", pattern] if pattern else [])]
        else:  # It takes patterns for paths.
            escaped = (re.sub(r"[\[\]()+$*?^]", r"\\\g<0>", path) for path in paths)
            words = ["playwright", "test", *escaped, *(["--grep", pattern] if pattern else [])]
        package = package_at(self.project, "")
        return package.execute(shlex.join(words)) if package else f"npx --no-install {shlex.join(words)}"

    def reproduction(self, selection: Selection, files: Sequence[str]) -> str:
        """For a person's shell, which does not have the project's programs on its PATH."""
        command = self.command(selection, files)
        return f"npx {command}" if command.startswith(("vitest ", "playwright ")) else command

    def reporting(self, folder: Path, env: Mapping[str, str]) -> tuple[str, dict[str, str]]:
        """The options and variables with which it writes `folder/report`, and litters nowhere else."""
        report = folder / "report"
        if self.runner == "pytest":
            options = [f"--junitxml={report}", "-o", "junit_family=xunit1", "--tb=native", "--rootdir=."]
            options += ["--continue-on-collection-errors", "--maxfail=0", "-o", f"cache_dir={folder}/cache"]
            options += ["-o", "enable_assertion_pass_hook=true"]
            (folder / f"{_PLUGIN}.py").write_bytes(Path(__file__).with_name("pytest_plugin.py").read_bytes())
            path = os.pathsep.join(filter(None, [str(folder), env.get("PYTHONPATH")]))
            return shlex.join([*options, "-p", _PLUGIN]), {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": path}
        if self.runner == "Vitest":
            options = ["--reporter=default", "--reporter=json", f"--outputFile.json={report}", "--bail=0"]
            options += ["--coverage.enabled=false"]  # A batch would miss the limit that is set for all tests.
            (folder / _HOOK.name).write_bytes(_HOOK.read_bytes())
            preload = f'{env.get("NODE_OPTIONS", "")} --require "{folder / _HOOK.name}"'
            return shlex.join(options), {"NO_COLOR": "1", "NODE_OPTIONS": preload.strip()}
        options = ["--reporter=list,json", "--retries=0", "--max-failures=0", "--pass-with-no-tests"]
        variables = dict.fromkeys(("PLAYWRIGHT_JSON_OUTPUT_FILE", "PLAYWRIGHT_JSON_OUTPUT_NAME"), str(report))
        return shlex.join([*options, f"--output={folder}/output"]), variables

    def _python_names(self, files: Sequence[str]) -> dict[str, str]:
        """The case of each test function or class that has one."""
        names = (name for file in files for name in _PYTHON_NAME.findall(self.project.read(file) or ""))
        return {name: f"{found[1]}.{found[2]}" for name in names if (found := PYTEST_ID.match(name))}

    def _keywords(self, selection: Selection) -> str:
        names = self._python_names(self.files)

        def any_of(cases: Collection[str]) -> str:
            # `-k` matches parts of names, and test_1_1 is a part of test_1_10.
            others = [name for name, case in names.items() if case not in cases]
            return " or ".join(
                " and not ".join([name, *(other for other in others if name.lower() in other.lower())])
                for name, case in names.items()
                if case in cases
            )

        if selection.all_but is None:
            return any_of(selection.cases)
        return f"not ({left_out})" if (left_out := any_of(selection.all_but)) else ""


def _pattern(selection: Selection) -> str:
    def any_of(cases: Collection[str]) -> str:
        return rf"(^|\s)({'|'.join(map(re.escape, cases))})\b"

    if selection.all_but is None:
        return any_of(selection.cases)
    if not selection.all_but:
        return ""
    # A title may also mention a case that is left out.
    return "|".join([*([any_of(selection.cases)] if selection.cases else []), f"^(?!.*{any_of(selection.all_but)})"])


def find_suites(project: Project, change: str) -> list[Suite]:
    """Unit tests first. What a file imports overrules the folder that it is in."""
    groups: dict[tuple[Runner, bool], list[str]] = {}
    for level in ("unit", "e2e"):
        for file in project.files:
            if file.startswith(f"tests/{level}/{change}/") and (runner := _runner_of(project, file, level)):
                groups.setdefault((runner, level == "e2e" or runner == "Playwright Test"), []).append(file)
    return [Suite(project, runner, tuple(files), end_to_end) for (runner, end_to_end), files in groups.items()]


def _runner_of(project: Project, file: str, level: str) -> Runner | None:
    if not (project.root / file).is_file():
        return None
    if _PYTHON_TEST.search(file):
        return "pytest"
    if not _NODE_TEST.search(file):
        return None
    imported = re.search(r"""["'](vitest|@playwright/test)["']""", project.read(file) or "")
    return "Vitest" if (imported[1] == "vitest" if imported else level == "unit") else "Playwright Test"
