"""Whether other checks succeeded on the tested commit."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace

from runner.checks.assertions import CiTask, ExpectCi
from runner.checks.observation import Observation
from runner.checks.outcome import Outcome
from runner.github.api import ApiError
from runner.github.checks import CommitCheck, CommitChecks, simplified
from runner.github.ci_tasks import does, is_housekeeping, why_not_run

_FAILED = ("failure", "error", "timed_out", "startup_failure")
_NEITHER_WAY = ("skipped", "neutral")
_SAME_PLATFORM: tuple[tuple[str, ...], ...] = (
    ("linux", "ubuntu"),
    ("macos", "mac", "darwin", "osx"),
    ("windows", "win"),
    ("arm64", "aarch64"),
    ("amd64", "x86_64", "x64"),
    ("safari", "webkit"),
    ("postgres", "postgresql", "pg"),
)
# Checks register within seconds of a push. One that has not by then will not come.
_WAIT_FOR_ABSENT = 20.0
_LONGEST_PAUSE = 20.0


async def evaluate_ci(step: ExpectCi, checks: CommitChecks, timeout: float) -> Observation:
    try:
        latest = await checks.read()
        outcome, detail, patience = judge_checks(step, latest, timeout)
        while (left := patience - checks.waited) > 0:
            await asyncio.sleep(min(left, _LONGEST_PAUSE, 2 + checks.waited / 2))
            latest = await checks.read(again=True)
            outcome, detail, patience = judge_checks(step, latest, timeout)
        if outcome == "ok" and (why := await _idle_job(step, latest, checks)):
            outcome, detail = "unproven", why
    except ApiError as error:
        needs = " The token needs `checks: read` and `statuses: read`." if error.status in (403, 404) else ""
        outcome, detail = "unproven", f"the checks could not be read: {error}{needs}"
    return Observation(step=step, outcome=outcome, detail=detail)


def judge_checks(step: ExpectCi, checks: Sequence[CommitCheck], timeout: float) -> tuple[Outcome, str, float]:
    """The outcome as it stands, and for how long it is worth waiting for another."""
    groups = {f'check named "{name}"': _named(name, checks) for name in step.names}
    groups |= {f"{task} check": _doing(task, checks) for task in step.tasks}
    is_general = not groups
    groups = groups or {"check": list(checks)}
    meant = list(dict.fromkeys(check for group in groups.values() for check in group))
    if failed := [check for check in meant if check.state in _FAILED]:
        legs = [check for check in failed if any(_ran_on(platform, check) for platform in step.platforms)]
        is_another_leg = step.names and step.platforms and not legs
        return "unproven" if is_another_leg else "false", f"CI failed: {_names(failed)}", 0
    if pending := [check for check in meant if check.state == "pending"]:
        return "unproven", f"CI pending: {_names(pending)}", timeout
    patience = timeout if any(check.state == "pending" for check in checks) else min(timeout, _WAIT_FOR_ABSENT)
    if not checks:
        return "unproven", "this commit has no checks besides the runner's own job", patience
    if absent := [what for what, group in groups.items() if not group]:
        return "unproven", f"this commit has no {absent[0]}; it has {_names(checks)}", patience

    succeeded = [check for check in meant if check.state == "success"]
    # "CI passes" allows for a job that this change gives no reason to run, such as a deployment.
    missing = [
        check
        for check in meant
        if check.state != "success"
        and (check.state not in _NEITHER_WAY or not succeeded or _is_needed(check, succeeded, step))
    ]
    missing += [check for group in groups.values() if not set(group) & set(succeeded) for check in group]
    if missing:
        return "unproven", f"CI gave no result: {_names(missing)} ({missing[0].state})", 0
    if is_general and all(map(is_housekeeping, succeeded)):
        return "unproven", f"no check tried the code; there is only {_names(succeeded)}", patience
    for what, group in groups.items():
        for platform in step.platforms:
            ran = [check for check in group if check.state == "success" and not is_housekeeping(check)]
            if not any(_ran_on(platform, check) for check in ran):
                return "unproven", f'no {what} that succeeded is known to run on "{platform}": {_names(group)}', 0
    return "ok", f"succeeded: {_names(succeeded)}", 0


def _is_needed(skipped: CommitCheck, succeeded: Sequence[CommitCheck], step: ExpectCi) -> bool:
    """Whether the claim covers a check that was skipped."""
    if step.platforms and not step.every_leg and not any(_ran_on(name, skipped) for name in step.platforms):
        return False
    if _bare(skipped.name) in {_bare(check.name) for check in succeeded} or any(does(t, skipped) for t in step.tasks):
        return True
    is_leg = _bare(skipped.name) != skipped.name or any(
        _ran_on(group[0], replace(skipped, job=None)) for group in _SAME_PLATFORM
    )
    if step.every_leg and (is_leg or does("test", skipped)):
        return True
    return does("test", skipped) and not any(does("test", check) for check in succeeded)


async def _idle_job(step: ExpectCi, latest: Sequence[CommitCheck], checks: CommitChecks) -> str | None:
    """A job that succeeded without doing what the claim is about."""
    meant = [(task, check) for task in step.tasks for check in _doing(task, latest)]
    for name in (name for name in step.names if "test" in name.lower()):
        meant += [("test", check) for check in _doing("test", _named(name, latest))]
    for task, check in meant:
        if check.state == "success" and (why := why_not_run(task, check, await checks.steps_of(check))):
            return f"{check.name} succeeded, but {why}"
    return None


def _doing(task: CiTask, checks: Sequence[CommitCheck]) -> list[CommitCheck]:
    return [check for check in checks if does(task, check)]


def _ran_on(platform: str, check: CommitCheck) -> bool:
    """By its name, or by the machine that its job asks for. "Node 20" may be written as just `(20.x)`."""
    platform = platform.lower().strip()
    where = f"{check.workflow} {check.name} {check.job.runs_on if check.job else ''}".lower()
    spellings = next((group for group in _SAME_PLATFORM if platform in group), ())
    if not spellings and (versioned := re.fullmatch(r"([a-z][a-z.]*) ?v?(\d[\d.]*)", platform)):
        label = rf"(?:[(,] ?|{re.escape(versioned[1][:2])}[a-z.]*[- :]?v?)"
        return re.search(rf"{label}{re.escape(versioned[2])}(?!\d)", where) is not None
    spellings = spellings or (platform,)
    edges = (r"(?<![\d.])", r"(?!\d)") if platform[:1].isdigit() else (r"(?<![a-z])", r"(?![a-z])")
    return any(re.search(re.escape(name).join(edges), where) for name in spellings)


def _bare(name: str) -> str:
    """Without the values of its matrix."""
    return re.sub(r"\s*\(.*\)$", "", name)


def _named(name: str, checks: Sequence[CommitCheck]) -> list[CommitCheck]:
    wanted = simplified(name)
    return [check for check in checks if wanted and wanted in map(simplified, _aliases(check))]


def _aliases(check: CommitCheck) -> list[str]:
    """A job goes by its name, with or without its matrix values and its caller, and by its workflow's."""
    bare = _bare(check.name)
    workflow = [check.workflow, check.workflow_file, check.workflow_file.rpartition(".")[0]]
    own = [check.name, bare, *re.split(r"/|: ", bare), *([check.job.key] if check.job else [])]
    return [*own, *workflow, *(f"{check.workflow}/{name}" for name in own)]


def _names(checks: Sequence[CommitCheck]) -> str:
    names = list(dict.fromkeys(check.name for check in checks))
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")
