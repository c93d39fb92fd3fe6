"""What a command printed, and what it did to the files."""

import re
from collections.abc import Sequence

from runner.checks.assertions import ExpectClean
from runner.checks.outcome import StepOutcome, refuted, unproven
from runner.shell import tools
from runner.shell.result import CommandResult
from runner.system.git import listed
from runner.system.worktree import Change

_WARNING = re.compile(
    r"^\s*(?:warning|warn)(?:\[[\w-]+\])?:|: warning\b|\d+:\d+ +warning |\b[1-9]\d* warnings?\b|\[warn(?:ing)?\]"
    r"|(?-i:\b\w*Warning: |^\W*WARN(?:ING)?\b|: [CRW]\d{3,4}\b)|^\s*(?:\(!\)|⚠)|compiled with warnings|^npm warn",
    re.IGNORECASE,
)
# About this machine, not about the project.
_LAUNCHER_WARNING = re.compile(
    r"npm warn (?!deprecated)|VIRTUAL_ENV|Failed to hardlink|pip as the 'root' user|package\.json: No license field"
    r"|Unsupported engine|NO_COLOR",
    re.IGNORECASE,
)
_LITTER = re.compile(
    r"(?:^|/)(?:\.coverage[^/]*|coverage\.\w+|[^/]*\.(?:tsbuildinfo|log|pyc|lock)|package-lock\.json|\.eslintcache)$"
    r"|(?:^|/)(?:\.\w*cache|\.next|\.turbo|\.tox|\.gradle|target|coverage|htmlcov|test-results|[^/]*\.egg-info)/"
)


def judge_rewrites(changes: Sequence[Change]) -> StepOutcome | None:
    """For a formatter or a fixer. What else the command builds on the way is no rewrite."""
    rewritten = [change for change in changes if not change.is_new or change.path.endswith(("go.sum", ".snap"))]
    return (
        refuted(f"it succeeded only by rewriting {listed([change.path for change in rewritten])}")
        if rewritten
        else None
    )


def judge_clean(step: ExpectClean, ran: CommandResult, changes: Sequence[Change]) -> StepOutcome:
    makes_files = any(tools.builds(each) or tools.is_test_runner(each) for each in ran.direct)
    if changed := [each for each in changes if not (each.is_new and (makes_files or _LITTER.search(each.path)))]:
        return refuted(f"it changed {listed([change.path for change in changed])}")
    shows_changes = ran.direct and re.match(r"git (?:diff|status)\b", ran.direct[-1].line) and len(ran.direct) == 1
    if shows_changes and ran.done.stdout.raw.strip() and "nothing to commit" not in ran.done.stdout.raw:
        return refuted(ran.ending("it shows changes:"))
    return _warnings(ran) if step.no_warnings else StepOutcome()


def _warnings(ran: CommandResult) -> StepOutcome:
    lines = (line[:300] for line in ran.own_words(ran.done.output.text).splitlines())
    if warnings := [line for line in lines if _WARNING.search(line) and not _LAUNCHER_WARNING.search(line)]:
        return refuted("it reported warnings:\n" + "\n".join(warnings[:10]))
    if ran.done.output.truncated:
        return unproven("only part of the output was read, so a warning may have been missed")
    if any(each.call.writes or each.program in ("head", "tail") for each in ran.invocations):
        return unproven("the command hides part of its output, so a warning may have been missed")
    return StepOutcome()
