"""Whether a command demonstrably did its work: it started, had something to do, and came to its own end."""

import os
import posixpath
import re
from collections.abc import Sequence

from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectOutput
from runner.checks.comparing import compare
from runner.checks.reading import Reading
from runner.checks.sources.output import Output
from runner.checks.values import Expect
from runner.http.judge import is_about_absence
from runner.project.detect.task_runners import FILES, needed
from runner.shell import tools
from runner.shell.crashes import crash_in, never_started
from runner.shell.invocations import Invocation, flattened
from runner.shell.judge.left_out import ignores_every_file
from runner.shell.judge.told_failures import told_failure
from runner.shell.result import CommandResult
from runner.shell.statuses import is_silent_make, lost_statuses

_HOME_OR_CHECKOUT = re.compile(r"""(?<![^\s="'])/(?:Users|home|workspaces?|mnt|Volumes)/[\w.-]+""")
_CANNOT_CONNECT = 7
_TIMED_OUT = 124
_NOTHING_TO_DO = re.compile(
    r"^(?:make: (?:Nothing to be done for .*|['`‘].*['’] is up to date\.)"
    r"|No projects (?:matched the filters|found) in .*|None of the (?:selected )?packages has a .* script"  # pnpm
    r"|\W{0,9}No tasks were executed as part of this run\.|\W{0,9}NX +No tasks were run"  # Turborepo, Nx
    r"|warning: No Python files found under .*|No Python files are present to be formatted\..*"  # Ruff, Black
    r"|go: warning: .* matched no packages|\W{0,9}No staged files (?:found|match).*"  # Go, lint-staged
    r"|(?:Checked|Scanned|Linted|Linting|Inspecting) 0 (?:\w+ )?files?\b.*)$",
    re.MULTILINE,
)
_HOOK_RESULT = re.compile(r"\.{3}(?:\(no files to check\))?(Passed|Failed|Skipped)$", re.MULTILINE)
_IGNORED_BY_MAKE = re.compile(r"^make(?:\[\d+\])?: .* Error \d+ \(ignored\)$", re.MULTILINE)
_SKIPS = re.compile(r"\bskip(?:s|ped|ping)?\b", re.IGNORECASE)
_LACKS_SOMETHING = re.compile(r"\bnot (?:installed|found|available|set|configured|running)|unavailable|missing", re.I)
_ALL_IS_WELL = re.compile(
    r"\b(?:clean|ok|pass(?:ed|es)?|success\w*|good|done|linted|no (?:\w+ )?(?:error|issue|problem)s)\b", re.IGNORECASE
)
_UNKNOWN_ARGUMENT = re.compile(
    r"^.*\b(?:(?:unrecognized|unknown|unexpected|no such) (?:argument|option|flag|(?:sub)?command)s?|invalid choice)"
    r"(?P<rest>.*)",
    re.IGNORECASE | re.MULTILINE,
)


def why_idle(ran: CommandResult) -> str | None:
    """Why a command that ended with status 0 may have done nothing."""
    if ran.without_input and not ran.code:
        return f"it had nothing to do: `xargs` got no input for `{ran.without_input[0]}`"
    if ran.code or ran.only_reads:
        return None
    output = ran.done.output.text
    if said := _NOTHING_TO_DO.search(output):
        return f"it had nothing to do: {said[0].strip()[:200]}"
    if set(_HOOK_RESULT.findall(output)) == {"Skipped"}:
        return "every hook was skipped"
    if not ran.summaries:
        lines = output.strip().splitlines()
        # A build or a migration may leave out one part and go on. A check that does so has not checked.
        is_check = any(map(tools.is_named_as_check, ran.direct))
        for line in lines if is_check else lines[-1:]:
            gives_up = _SKIPS.search(line) or (is_check and line == lines[-1] and _is_fallback(line, ran))
            if gives_up and _LACKS_SOMETHING.search(line):
                return f"it left its work undone: {line.strip()[:200]}"
    return next(filter(None, (_silently_idle(each, ran) for each in ran.direct)), None)


def why_failure_is_hidden(ran: CommandResult, claimed: Sequence[Assertion]) -> str | None:
    """Why something may have failed although the status is 0."""
    for culprit, how in lost_statuses(ran.invocations, ran.project):
        # The report of a test runner tells what its status would, but for a limit on coverage.
        if not tools.runs_tests(culprit) or "cov" in " ".join(culprit.layers[0]):
            return f"`{culprit.line[:80]}` may have failed, since {how}."
    ignored = _IGNORED_BY_MAKE.findall(ran.done.stderr.text)
    if len(ignored) > sum(each.call.hidden_by == "||" for each in ran.direct):
        return f"make ignored an error: {ignored[-1]}"
    if why := why_not_its_answer(ran, claimed):
        return why
    # A scenario has rules of its own for these, and an item that quotes the output has looked at it.
    return None if ran.traced or any(map(quotes_output, claimed)) else told_failure(ran)


def why_not_its_answer(ran: CommandResult, claimed: Sequence[Assertion] = ()) -> str | None:
    """Why a status or an output may not be the answer of the program that the item is about."""
    if not ran.code:
        # A tool that ends with 0 has dealt with what it logged. A script of the project may just have gone on.
        may_go_on = ran.runs_own_program or any(each.call.hidden_by or each.call.negated for each in ran.direct)
        return _breakdown(ran, claimed) if may_go_on else None
    if ran.code in (126, 127):
        return "the program never started"
    if ran.code < 0 or 128 < ran.code < 160:
        return "it was killed by a signal"
    if ran.code == _TIMED_OUT and any(each.layers[0][:1] == ("timeout",) for each in ran.direct):
        return "`timeout` ended it"
    if why := _breakdown(ran, claimed):
        return why
    is_test_run = ran.summaries or (bool(ran.direct) and tools.runs_tests(ran.direct[-1]))
    if is_test_run and not any(summary.failed or summary.passed for summary in ran.summaries):
        return "no test ran"
    if unread := _unread_input(ran, claimed):
        return f"it did not understand its arguments, and so never read `{unread}`"
    if could_not_connect(ran):
        return "no server answered"
    if ran.unset:
        return f"${ran.unset[0]} is not set here"
    # Bash reports no failure of a command before `&&`.
    calls = [each for each in ran.invocations if each.words and not each.call.inside and not each.call.stage]
    ends_itself = any(each.program == "exit" or each.call.negated for each in ran.invocations)
    if len(calls) > 1 and not (ran.failures or ran.traced or ends_itself):
        return "it stopped before its last command"
    return None


def ran_to_its_end(ran: CommandResult) -> bool:
    """Whether its output has all of its findings. A chain of tools stops at the first that fails."""
    if ran.done.output.truncated or ran.done.timed_out:
        return False
    if not ran.code:
        return True
    if why_not_its_answer(ran) or any(summary.is_unfinished for summary in ran.summaries):
        return False
    programs = [each for each in ran.direct if (each.script or not each.children) and not tools.is_chore(each)]
    if any(map(tools.stops_at_first_failure, programs)):
        return False
    return len(programs) < 2 or (tools.runs_tests(programs[-1]) and bool(ran.summaries))


def authors_folder(ran: CommandResult) -> str | None:
    """A folder of the machine on which the item was written, for want of which the command failed."""
    named = _HOME_OR_CHECKOUT.findall(ran.command) if ran.code and not ran.traced else []
    return next((path for path in named if not os.path.lexists(path) and path in ran.done.stderr.text), None)


def could_not_connect(ran: CommandResult) -> bool:
    return ran.code == _CANNOT_CONNECT and any(each.program == "curl" for each in ran.invocations)


def _breakdown(ran: CommandResult, claimed: Sequence[Assertion]) -> str | None:
    """A crash is no refusal, unless the item names the error. The traces in a test report are its tests'."""
    is_merged = ran.code or "2>&1" in ran.command
    errors = (ran.done.output if is_merged and not ran.only_reads else ran.done.stderr).text
    if any(summary.passed or summary.failed for summary in ran.summaries):
        return None
    if never_started(errors):
        return "a program never started"
    crash = crash_in(errors)
    if crash and not any(_names(step, crash) for step in claimed):
        return f"the program crashed: {crash.splitlines()[0]}"
    return None


def _unread_input(ran: CommandResult, claimed: Sequence[Assertion]) -> str | None:
    """A file that follows an unknown option or subcommand. The usage error is no verdict on that file."""
    error = _UNKNOWN_ARGUMENT.search(ran.done.output.text)
    if not error or not ran.direct or any(_names(step, error[0]) for step in claimed):
        return None
    rejected, words = re.findall(r"[\w-]+", error["rest"])[:1], ran.direct[-1].words
    later = words[words.index(rejected[0]) + 1 :] if rejected and rejected[0] in words else ()
    return next((word for word in later if re.fullmatch(r"\w[\w./-]*\.[a-z]\w*", word)), None)


def _is_fallback(line: str, ran: CommandResult) -> bool:
    """Whether a branch of a task or a script prints it, as `else echo "no linter"` does."""
    branches = (each for each in ran.everything if each.program == "echo" and each.call.conditional)
    return any(" ".join(each.words[1:]).strip() == line.strip() for each in branches)


def quotes_output(step: Assertion) -> bool:
    is_about_output = isinstance(step, ExpectOutput) or (isinstance(step, Expect) and isinstance(step.value, Output))
    return is_about_output and not is_about_absence(step)


def _names(step: Assertion, crash: str) -> bool:
    match step:
        case ExpectOutput() if not is_about_absence(step):
            return compare("the error", Reading(crash), step.text).outcome == "ok"
        case Expect(value=Output()) if not is_about_absence(step):
            return step.compare(Reading(crash)).outcome == "ok"
    return False


def _silently_idle(invocation: Invocation, ran: CommandResult) -> str | None:
    project, folder, words = ran.project, invocation.folder, invocation.words
    if "--if-present" in words and not invocation.children and not ran.done.output.size:
        return f"`{invocation.line}` found no such script"
    if invocation.program == "make" and (target := _shadowed_target(invocation, ran)):
        return f"`{target}` is a folder and not in `.PHONY`, so make takes it as up to date"
    if invocation.program == "task" and (name := _left_out_by_task(invocation, ran)):
        return f"Task runs `{name}` only on a condition, and nothing shows that it did"
    work = [each for each in invocation.children if each.origin == "task" and not tools.is_chore(each)]
    if (said := _only_prints(invocation, ran)) is not None and not _ALL_IS_WELL.search(said):
        return f"`{invocation.line}` runs no tool, so it checked nothing"
    is_optional = bool(work) and all(each.call.conditional for each in work) and tools.is_named_as_check(invocation)
    if is_optional and not ran.own_words(ran.done.output.raw).strip():
        return f"`{invocation.line}` runs `{work[0].program}` only on a condition, and nothing shows that it did"
    if ignores_every_file(invocation, project):
        return f"the settings of `{invocation.program}` exclude every file, so it checked none"
    if invocation.program == "tsc" and all(word in ("--noEmit", "--pretty", "--skipLibCheck") for word in words[1:]):
        config = project.read(posixpath.join(folder, "tsconfig.json")) or ""
        if re.search(r'"files"\s*:\s*\[\s*\]', config) and '"references"' in config and '"include"' not in config:
            return "`tsconfig.json` has only references, so `tsc` checked no file; `tsc -b` does"
    return None


def remark_on_stand_in(ran: CommandResult) -> str:
    """A check that only prints that all is well is believed, since make may have steps that were not read."""
    task = next((each for each in ran.direct if _only_prints(each, ran) is not None), None)
    return f"`{task.line}` seems to run no tool, and only to print its result" if task else ""


def _only_prints(task: Invocation, ran: CommandResult) -> str | None:
    """The words of a check that does nothing else."""
    behind = list(flattened(task.children))
    if task.origin != "item" or not (behind and tools.is_named_as_check(task)):
        return None
    does_nothing = all(
        (tools.is_inert(each) or (each.children and tools.task_names(each))) and not each.call.writes for each in behind
    )
    said = " ".join(word for each in behind if not each.children for word in each.words[1:])
    is_all = set(ran.own_words(ran.done.output.text).split()) <= set(said.split()) or len(ran.invocations) > 1
    return said if does_nothing and is_all and behind[0].origin == "task" else None


def _left_out_by_task(task: Invocation, ran: CommandResult) -> str | None:
    """One that was asked for, or a check that it needs. An install or a generator may well be up to date."""
    recipes = ran.project.scripts.recipes("task", ran.project.nearest(task.folder, *FILES["task"]))
    asked, output = tools.task_names(task) or ["default"], ran.done.output.text
    names = needed(recipes, asked)
    for name in names:
        if recipes[name].is_conditional and (name in asked or tools.is_name_of_check(name)):
            # Under `silent`, Task does not say whose output it is.
            is_alone = not any(recipes[other].lines for other in names if other != name)
            was_seen = f"task: [{name}]" in output or (is_alone and ran.own_words(output).strip())
            if not was_seen or f'Task "{name}" is up to date' in output:
                return name
    return None


def _shadowed_target(make: Invocation, ran: CommandResult) -> str | None:
    """Make says nothing when it leaves out a prerequisite. A folder of source files is never what a rule made."""
    project, folder = ran.project, make.children[0].folder if make.children else make.folder
    if {"-B", "--always-make"} & set(make.words) or not (path := project.first(folder, *FILES["make"])):
        return None
    recipes = project.scripts.recipes("make", path)
    declared = re.findall(r"^\.PHONY *:(.*)", (project.read(path) or "").replace("\\\n", " "), re.MULTILINE)
    phony, lines = " ".join(declared).split(), {each.text for each in make.children}
    if any("$" in name for name in phony):
        return None
    for name, recipe in recipes.items():
        is_due = bool(recipe.lines) and set(recipe.lines) <= lines and not recipe.needs and name not in phony
        if is_due and (project.root / folder / name).is_dir():
            is_source = any(project.under(posixpath.join(folder, name)))
            if is_source or (is_silent_make(make) and name in make.words):
                return name
    return None
