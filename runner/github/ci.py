"""Whether other checks succeeded on the tested commit."""

import asyncio
import re
from collections.abc import Sequence

from runner.checks.assertions import ExpectCi
from runner.checks.observation import Observation
from runner.checks.outcome import Outcome
from runner.github.api import ApiError
from runner.github.checks import CommitCheck, CommitChecks, simplified

_FAILED = ("failure", "error", "timed_out", "startup_failure")
_NEITHER_WAY = ("skipped", "neutral")
_SAME_PLATFORM = (
    ("linux", "ubuntu"),
    ("macos", "mac", "darwin", "osx"),
    ("windows", "win"),
    ("arm64", "aarch64"),
    ("amd64", "x86_64", "x64"),
    ("safari", "webkit"),
)
# Checks register within seconds of a push. One that has not by then will not come.
_WAIT_FOR_ABSENT = 20.0
_LONGEST_PAUSE = 20.0


async def evaluate_ci(step: ExpectCi, checks: CommitChecks, timeout: float) -> Observation:
    try:
        outcome, detail, patience = _judge(step, await checks.read(), timeout)
        while (left := patience - checks.waited) > 0:
            await asyncio.sleep(min(left, _LONGEST_PAUSE, 2 + checks.waited / 2))
            outcome, detail, patience = _judge(step, await checks.read(again=True), timeout)
    except ApiError as error:
        needs = " The token needs `checks: read` and `statuses: read`." if error.status in (403, 404) else ""
        outcome, detail = "unproven", f"the checks could not be read: {error}{needs}"
    return Observation(step=step, outcome=outcome, detail=detail)


def _judge(step: ExpectCi, checks: Sequence[CommitCheck], timeout: float) -> tuple[Outcome, str, float]:
    """The outcome as it stands, and for how long it is worth waiting for another."""
    groups = {name: _named(name, checks) for name in step.names} or {"": list(checks)}
    meant = list(dict.fromkeys(check for group in groups.values() for check in group))
    if failed := [check for check in meant if check.state in _FAILED]:
        return "false", f"CI failed: {_names(failed)}", 0
    if pending := [check for check in meant if check.state == "pending"]:
        return "unproven", f"CI pending: {_names(pending)}", timeout
    if absent := [name for name, group in groups.items() if not group]:
        patience = timeout if any(check.state == "pending" for check in checks) else min(timeout, _WAIT_FOR_ABSENT)
        if not checks:
            return "unproven", "this commit has no checks besides the runner's own job", patience
        return "unproven", f'this commit has no check named "{absent[0]}"; it has {_names(checks)}', patience
    undecided = [check for check in meant if check.state not in ("success", *_NEITHER_WAY)]
    idle = [check for group in groups.values() if all(c.state in _NEITHER_WAY for c in group) for check in group]
    if without_result := undecided or idle:
        return "unproven", f"CI gave no result: {_names(without_result)} ({without_result[0].state})", 0
    succeeded = [check for check in meant if check.state == "success"]
    if unseen := [name for name in step.platforms if not any(_ran_on(name, check) for check in succeeded)]:
        return "unproven", f'no check that succeeded has "{unseen[0]}" in its name: {_names(succeeded)}', 0
    return "ok", f"succeeded: {_names(succeeded)}", 0


def _ran_on(platform: str, check: CommitCheck) -> bool:
    spellings = next((group for group in _SAME_PLATFORM if platform in group), (platform,))
    return any(re.search(rf"(?<![a-z]){name}(?![a-z])", f"{check.workflow} {check.name}".lower()) for name in spellings)


def _named(name: str, checks: Sequence[CommitCheck]) -> list[CommitCheck]:
    wanted = simplified(name)
    return [check for check in checks if wanted and wanted in map(simplified, _aliases(check))]


def _aliases(check: CommitCheck) -> list[str]:
    """A job goes by its name, with or without its matrix values and its caller, and by its workflow's."""
    bare = re.sub(r"\s*\(.*\)$", "", check.name)
    workflow = [check.workflow, check.workflow_file, check.workflow_file.rpartition(".")[0]]
    qualified = [f"{check.workflow}/{name}" for name in (check.name, bare)]
    return [check.name, bare, *re.split(r"/|: ", bare), *workflow, *qualified]


def _names(checks: Sequence[CommitCheck]) -> str:
    names = list(dict.fromkeys(check.name for check in checks))
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")
