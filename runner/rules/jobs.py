"""The jobs of a project's workflows, as an item may name them."""

import re
from collections.abc import Iterator, Sequence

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
    return next((name for key, name, _ in _jobs(project) if wanted & {_letters(name), _letters(key)} - {""}), None)


def _jobs(project: Project) -> Iterator[tuple[str, str, str]]:
    """The key, name and steps of each job, and the name of each workflow."""
    for path in filter(_WORKFLOW.fullmatch, project.under(".github/workflows")):
        for key in (*project.table(path, "jobs"), ""):
            name = (project.string(path, "jobs", key, "name") or key) if key else project.string(path, "name")
            name = re.sub(r" *\(\$\{\{.*\)$", "", name)  # A check goes by its name without its matrix too.
            steps = project.value(path, "jobs", key, "steps")
            sure = (
                [step for step in steps if isinstance(step, dict) and "if" not in step]
                if isinstance(steps, list)
                else []
            )
            if name and "${{" not in name:
                yield key, name, "\n".join(str(step.get(field, "")) for step in sure for field in ("name", "run"))


def jobs_called(project: Project, words: str) -> list[str]:
    """The few jobs and workflows that have all these words in their name."""
    return _if_few([name for _, name, _ in _jobs(project) if has_words(name, words)])


def jobs_about(project: Project, words: str, among: Sequence[str]) -> list[str]:
    """The few jobs that have all these words in their name, or else in one line of a step that always runs."""
    wanted = set(map(_letters, among))
    jobs = [job for job in _jobs(project) if job[0] and (not among or wanted & set(map(_letters, job[:2])))]
    by_name = [name for key, name, _ in jobs if has_words(f"{key} {name}", words)]
    by_step = [name for _, name, steps in jobs if any(has_words(line, words) for line in steps.splitlines())]
    return _if_few(by_name or by_step)


def _if_few(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names)) if len(set(names)) <= _MOST_JOBS else []


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
