"""What a command printed, and what it did to the files."""

import re
from collections.abc import Sequence

from runner.checks.assertions import ExpectClean, ExpectOutput
from runner.checks.comparing import claims_absence, compare
from runner.checks.outcome import StepOutcome, refuted, unproven
from runner.checks.reading import Reading
from runner.http.responses import ResponseJudge
from runner.shell import tools
from runner.shell.judge.exits import not_its_own_failure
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


def judge_output(
    step: ExpectOutput, ran: CommandResult, responses: ResponseJudge, *, failure_expected: bool
) -> StepOutcome:
    capture = getattr(ran.done, step.stream)
    subject, shown = f"the {step.stream}", capture.last_lines()
    found = compare(
        subject,
        Reading(ran.own_words(capture.raw), complete=not capture.truncated),
        step.text,
        match_case=step.match_case,
        shown=shown,
    )
    is_whole_answer = bool(step.text.equals) or step.text.json_subset is not None
    if found.outcome == "false" and is_whole_answer and step.stream == "output" and step.text.lacks is None:
        # Progress and notices on stderr are no part of what a program answers.
        answer = compare(
            subject, Reading(ran.own_words(ran.done.stdout.raw), complete=not ran.done.stdout.truncated), step.text
        )
        found = answer if answer.outcome == "ok" else found
    doubt = responses.doubt(ran.responses[-1], step.text) if ran.responses else None
    if doubt and (found.outcome == "ok" or doubt.outcome == "auth"):
        return doubt
    if found.outcome != "ok" or not ran.code or failure_expected:
        return found
    if why := not_its_own_failure(ran):
        return unproven(ran.ending(f"{ran.status}: {why}"))
    found_nothing = ran.code == 1 and any(map(tools.is_search, ran.direct)) and not ran.done.stderr.size
    if claims_absence(step.text) and not found_nothing:
        return unproven(ran.ending(f"{ran.status}, so what is absent from its output proves nothing"))
    return found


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
    if ran.code and (why := not_its_own_failure(ran)):
        return unproven(ran.ending(f"{ran.status}: {why}"))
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
