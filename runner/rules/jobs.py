"""The jobs of a project's workflows, as an item may name them."""

import re
from collections.abc import Iterator, Sequence

from runner.project.detect.facts import Project
from runner.rules.qualifiers import has_words

_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")
_OF_A_SERVICE = re.compile(r"(?:codecov|buildkite|netlify)/[\w-]+")
"""Statuses that another service reports, and so no workflow names."""
_OF_A_PULL_REQUEST = re.compile(r"(?m)\bpull_request|\bworkflow_call\b|^\s*push:|^on:.*\bpush\b")
_MOST_JOBS = 3


def check_named(project: Project, *spellings: str) -> str | None:
    """The name under which a workflow or a job of the project's own is reported."""
    if status := next(filter(_OF_A_SERVICE.fullmatch, spellings), None):
        return status
    wanted = {_letters(spelling) for spelling in spellings}
    jobs = _jobs(project, _workflows(project))
    return next((name for key, name in jobs if wanted & {_letters(name), _letters(key)} - {""}), None)


def jobs_called(project: Project, words: str) -> list[str]:
    """The few jobs and workflows that a pull request starts, and that have all these words in their name."""
    workflows = [path for path in _workflows(project) if _OF_A_PULL_REQUEST.search(project.read(path) or "")]
    names = list(dict.fromkeys(name for _, name in _jobs(project, workflows) if has_words(name, words)))
    return names if len(names) <= _MOST_JOBS else []


def _workflows(project: Project) -> list[str]:
    return list(filter(_WORKFLOW.fullmatch, project.under(".github/workflows")))


def _jobs(project: Project, workflows: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The key and name of each job, and the name of each workflow."""
    for path in workflows:
        for key in (*project.table(path, "jobs"), ""):
            name = (project.string(path, "jobs", key, "name") or key) if key else project.string(path, "name")
            name = re.sub(r" *\(\$\{\{.*\)$", "", name)  # A check goes by its name without its matrix too.
            if name and "${{" not in name:
                yield key, name


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
