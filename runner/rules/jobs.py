"""The jobs of a project's workflows, as an item may name them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from runner.github.workflows import DeclaredJob, jobs_of
from runner.project.detect.facts import Project
from runner.rules.qualifiers import has_words

_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")
_OF_A_SERVICE = re.compile(r"(?:codecov|buildkite|netlify)/[\w-]+")
"""Statuses that another service reports, and so no workflow names."""
_MOST_JOBS = 3


def check_named(project: Project, *spellings: str) -> str | None:
    """The name under which a workflow or a job of the project's own is reported."""
    if status := next(filter(_OF_A_SERVICE.fullmatch, spellings), None):
        return status
    wanted = {_letters(spelling) for spelling in spellings}
    jobs = _names(_jobs(project))
    return next((name for key, name in jobs if wanted & {_letters(name), _letters(key)} - {""}), None)


def jobs_called(project: Project, words: str) -> list[str]:
    """The few jobs and workflows that a pull request starts, and that have all these words in their name."""
    started = [job for job in _jobs(project) if job.checks_changes]
    names = list(dict.fromkeys(name for _, name in _names(started) if has_words(name, words)))
    return names if len(names) <= _MOST_JOBS else []


@lru_cache(maxsize=1)
def _jobs(project: Project) -> list[DeclaredJob]:
    paths = filter(_WORKFLOW.fullmatch, project.under(".github/workflows"))
    return [job for path in paths for job in jobs_of(project.value(path), path.rpartition("/")[2])]


def _names(jobs: Sequence[DeclaredJob]) -> Iterator[tuple[str, str]]:
    """The key and name of each job, and the name of each workflow."""
    for job in jobs:
        name = re.sub(r" *\(\$\{\{.*\)$", "", job.name)  # A check goes by its name without its matrix too.
        yield job.key, job.key if "${{" in name else name
    yield from (("", job.workflow) for job in jobs)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
