"""Which checks are the tests, the linter or the build, and whether they really ran them."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import get_args

from runner.checks.assertions import CiTask
from runner.github.checks import CommitCheck
from runner.github.workflows import DeclaredStep
from runner.system.shell_syntax import calls_in

_E2E = r"e2e|end to end|playwright|cypress"
_WORDS: dict[CiTask, str] = {
    # Both for the name of a job or a step, and for a command.
    "test": rf"(?:py|unit)?tests?|testing|r?specs?|unit|integration|jest|vitest|mocha|nextest|phpunit|{_E2E}",
    "unit": r"unit(?:tests?)?",
    "integration": r"integration",
    "e2e": _E2E,
    "lint": r"\w*lint(?:ers?|ing)?|ruff(?! format)|flake8|clippy|rubocop|vet|biome|shellcheck|pre commit",
    "typecheck": r"type ?check\w*|types|typing|mypy|pyright|tsc",
    "build": r"build|compile",
    "format": r"format\w*|\w*fmt|prettier|black",
    "docs": r"docs?|documentation|mkdocs|sphinx",
}
# These have the word, and only prepare for the task or report on it.
_ABOUT_A_TASK = re.compile(
    r"\b(?:plan|report\w*|results?|summary|codecov|coveralls|upload|download|publish|deploy\w*|install|set ?up|prepare"
    r"|no run|cache|notify|comment|detect|changes|title|commit ?lint|commits?(?<!pre commit))\b"
)
_HOUSEKEEPING = re.compile(
    r"\b(?:label\w*|triage|cla|dco|stale|(?:auto ?)?assign\w*|welcome|greet\w*|title|semantic|size|wip"
    r"|(?:auto ?)?merge\w*|dependabot|changes|paths? filter|review\w*|coderabbit\w*|comments?|notify"
    r"|release drafter|changelog)\b"
)
_LAUNCHER = re.compile(
    r"npm|pnpm|yarn|bunx?|npx|deno|node|uvx?|poetry|pdm|hatch|pipenv|python3?|coverage|run|exec|bundle|rake|rails|just"
    r"|task|mise|turbo|nx|cargo|go|mvnw?|gradlew?|dotnet|mix|swift|composer|[tn]ox|manage\.py|ruff|playwright|cypress"
    r"|bash|sh|sudo|xvfb-run|env|time|clean"
)
_NO_WORK = ("echo", "printf", "true", ":", "exit", "cd", "ls", "cat", "test", "[", "[[", "mkdir", "cp", "rm", "export")


def does(task: CiTask, check: CommitCheck) -> bool:
    """By the steps of its job where they tell, and else by its name."""
    if check.job and _steps_for(task, check):
        return True
    if check.job and check.job.steps and not any(map(_may_do_anything, check.job.steps)):
        return False
    if _says(task, check.name):
        return True
    has_own_subject = any(_says(other, check.name) for other in get_args(CiTask)) or is_housekeeping(check)
    return _says(task, check.workflow) and not has_own_subject and not _ABOUT_A_TASK.search(_words(check.name))


def is_housekeeping(check: CommitCheck) -> bool:
    """It tends the pull request, and does not try its code."""
    if any(_says(task, check.name) or _steps_for(task, check) for task in get_args(CiTask)):
        return False
    return _HOUSEKEEPING.search(_words(f"{check.workflow} {check.name}")) is not None


def why_not_run(task: CiTask, check: CommitCheck, conclusions: Mapping[str, str]) -> str | None:
    """A job succeeds with steps that were skipped, or allowed to fail. `conclusions` are its steps', where known."""
    steps = _steps_for(task, check)
    if allowed := next((step for step in steps if step.may_fail or _ignores_status(task, step)), None):
        return f'its step "{allowed.name}" is allowed to fail'
    # Steps may be alternatives, one for each leg of a matrix.
    if any(not step.is_conditional or conclusions.get(step.name) == "success" for step in steps):
        return None
    if steps:
        seen = "was skipped" if steps[0].name in conclusions else "has a condition, and is not known to have run"
        return f'its step "{steps[0].name}" {seen}'
    named = {name: conclusion for name, conclusion in conclusions.items() if _says(task, name)}
    return f'its step "{next(iter(named))}" did not succeed' if named and "success" not in named.values() else None


def _steps_for(task: CiTask, check: CommitCheck) -> list[DeclaredStep]:
    steps = check.job.steps if check.job else ()
    return [
        step
        for step in steps
        if _may_do_anything(step) and (_says(task, step.title) or any(_says(task, line) for line in _work(step)))
    ]


def _work(step: DeclaredStep) -> list[str]:
    calls = calls_in(step.command, tolerant=True) or ()
    return [_task_of(call.words) for call in calls if call.words and call.words[0] not in _NO_WORK]


def _task_of(words: Sequence[str]) -> str:
    """The program and its task, without what it works on: `ruff check src tests` runs no tests."""
    plain = [
        word for word in words if word in ("--no-run", "--test") or not (word.startswith(("-", "+")) or "=" in word)
    ]
    launchers = len(list(takewhile(lambda word: _LAUNCHER.fullmatch(word.rpartition("/")[2]), plain)))
    named = plain if plain[:1] == ["make"] else plain[: launchers + 1]
    # `tox -e lint` is about its environment. Without one, or with a Python version, it runs the tests.
    text = " ".join([*named, *{"--no-run"} & set(plain)])
    return re.sub(r"\b[tn]ox\b(?= *$| py| \d| \$)", "test", text)


def _may_do_anything(step: DeclaredStep) -> bool:
    return not step.command.startswith("actions/") and bool(_work(step))


def _ignores_status(task: CiTask, step: DeclaredStep) -> bool:
    calls = calls_in(step.command, tolerant=True) or ()
    ends_in_failure = any(call.words[:1] == ("exit",) and call.words[1:] != ("0",) for call in calls)
    ignored = (_task_of(call.words) for call in calls if call.hidden_by == "||")
    return not ends_in_failure and any(_says(task, line) for line in ignored)


def _says(task: CiTask, text: str) -> bool:
    words = _words(text)
    return re.search(rf"\b(?:{_WORDS[task]})\b", words) is not None and not _ABOUT_A_TASK.search(words)


def _words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", text.lower())
