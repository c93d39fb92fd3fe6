"""The jobs of a project's workflows, as an item may name them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from runner.checks.assertions import ExpectCi
from runner.github.checks import CommitCheck
from runner.github.ci_tasks import does
from runner.github.workflows import DeclaredJob, jobs_of
from runner.project.detect.facts import Project
from runner.rules.programs import PLATFORMS, names
from runner.rules.qualifiers import KINDS, stems_of

_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")
_OF_A_SERVICE = re.compile(r"(?:codecov|buildkite|netlify)/[\w-]+")
"""Statuses that another service reports, and so no workflow names."""
_OF_ANY_CHECK = names("""ci github actions job workflow matrix check stage lane leg gate pipeline suite the all in of
    and new existing yml yaml""")
_MOST_JOBS = 3


def check_named(project: Project, *spellings: str) -> str | None:
    """The name under which a workflow or a job of the project's own is reported."""
    if status := next(filter(_OF_A_SERVICE.fullmatch, spellings), None):
        return status
    wanted = {_letters(spelling) for spelling in spellings}
    jobs = _names(_jobs(project))
    return next((name for key, name in jobs if wanted & {_letters(name), _letters(key)} - {""}), None)


def checks_described(project: Project, words: str) -> ExpectCi | None:
    """The checks of a pull request in whose workflow, job or matrix each of the words is found."""
    platforms = [word for word in re.findall(r"\w+", words.lower()) if word in PLATFORMS]
    wanted = stems_of(words.replace("macOS", "macos")) - stems_of(" ".join([*_OF_ANY_CHECK, *platforms]))
    found: dict[str, tuple[bool, tuple[str, ...]]] = {}
    for job in (job for job in _jobs(project) if job.checks_changes and wanted):
        flow, own = stems_of(f"{job.workflow} {job.file.rpartition('.')[0]}"), stems_of(f"{job.key} {_name(job)}")
        legs = tuple(value for value in job.matrix if set() < stems_of(value) <= wanted - own)
        rest = wanted - stems_of(" ".join(legs))
        left = rest - flow - own
        if not (legs or rest - {"test"}) or left - {"test"} or (left and not _runs_tests(job)):
            continue
        if _is_called(job.workflow, rest) or not (legs or rest & own):
            found[job.workflow] = _is_called(job.workflow, rest), legs
        else:
            is_exact = _is_called(_name(job), rest) or _is_called(job.key, rest)
            found[_own_name(job, project)] = is_exact, legs
    chosen = [name for name, (is_exact, _) in found.items() if is_exact]
    if not chosen and len(found) <= _MOST_JOBS and wanted - stems_of(" ".join(KINDS)):  # "CI lint" is a task.
        chosen = list(found)
    if not chosen:
        return None
    platforms += [leg.lower() for name in chosen for leg in found[name][1]]
    return ExpectCi(names=tuple(chosen), platforms=tuple(dict.fromkeys(platforms)))


def jobs_running(project: Project, command: str) -> list[str]:
    """Those with a step of just that command, which cannot be skipped and whose failure is the job's."""
    return [
        _own_name(job, project)
        for job in _jobs(project)
        if job.checks_changes
        and any(step.command == command and not (step.is_conditional or step.may_fail) for step in job.steps)
    ]


def _own_name(job: DeclaredJob, project: Project) -> str:
    is_shared = sum(_name(other) == _name(job) for other in _jobs(project)) > 1
    return f"{job.workflow} / {_name(job)}" if is_shared else _name(job)


def _is_called(name: str, stems: set[str]) -> bool:
    return stems_of(name) - stems_of(" ".join(_OF_ANY_CHECK)) == stems


def _runs_tests(job: DeclaredJob) -> bool:
    return does("test", CommitCheck(job.name, "", job.workflow, job=job))


@lru_cache(maxsize=1)
def _jobs(project: Project) -> list[DeclaredJob]:
    paths = filter(_WORKFLOW.fullmatch, project.under(".github/workflows"))
    return [job for path in paths for job in jobs_of(project.value(path), path.rpartition("/")[2])]


def _names(jobs: Sequence[DeclaredJob]) -> Iterator[tuple[str, str]]:
    """The key and name of each job, and the name of each workflow."""
    yield from ((job.key, _name(job)) for job in jobs)
    yield from (("", job.workflow) for job in jobs)


def _name(job: DeclaredJob) -> str:
    name = re.sub(r" *\(\$\{\{.*\)$", "", job.name)  # A check goes by its name without its matrix too.
    return job.key if "${{" in name else name


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
