"""Which programs of a command can fail without the command failing, as far as its text and its tasks tell."""

import re
from collections.abc import Iterator, Sequence

from runner.project.detect.facts import Project
from runner.project.detect.task_runners import FILES, RECIPE_RUNNERS
from runner.shell import tools
from runner.shell.invocations import Invocation, flattened, unfold
from runner.shell.wrappers import SHELLS, names, program_of

_NEVER_FAILS = re.compile(
    r"(?<= )(?:--exit-zero|--no-fail|--soft-fail|--fail-never|--(?:issues-)?exit-code[= ]0|--ignore-errors"
    r"|-Dmaven\.test\.failure\.ignore(?:=true)?)(?!\S)"
)
_PASS_TEXT_ON = names("tee cat tail head sed awk sort uniq cut tr column ts less wc")
_AWAITS_A_SERVER = re.compile(r"\b(?:sleep|wait-on|wait-for|wait-port|curl|kill)|\$!")
_ONLY_A_STATUS = re.compile(r"(?:test|\[|cmp) |[ef]?grep (?:.* )?-\w*q")
_IGNORED = "`|| true`, a leading `-` or `ignore_error` drops its status"
_STOPS_ON_ERROR = re.compile(r"errexit|(?<!\S)-[a-z]*e[a-z]*(?!\S)")


def cannot_fail(command: str, project: Project, folder: str = "") -> str | None:
    """Why the command's status proves nothing, whatever happens."""
    invocations = unfold(command, project, folder)
    if invocations and all(tools.is_inert(each) for each in flattened(invocations) if each.origin == "item"):
        return f"`{command}` cannot fail"
    return hidden_failure(invocations)


def hidden_failure(invocations: Sequence[Invocation]) -> str | None:
    """Why the program that should decide the command's status does not."""
    for each in flattened(invocations):
        option = _NEVER_FAILS.search(each.line) or (each.program == "make" and _make_option("i", each))
        if option and each.origin != "script":
            return f"`{each.program}` cannot fail with `{option[0]}`"
    if culprit := _swallowed(invocations):
        return f"the status of `{' '.join(culprit.call.words)}` is ignored, so the command cannot fail"
    return None


def lost_statuses(invocations: Sequence[Invocation], project: Project) -> Iterator[tuple[Invocation, str]]:
    """Each program whose status a task drops, and how. The runner sees those that the item's own shell drops."""
    for parent in flattened(invocations):
        # Before another action of `find`, a test only selects the files.
        is_last_test = parent.layers[0][-1:] == (";",) and _ONLY_A_STATUS.match(parent.line)
        if parent.origin == "script" or (tools.is_chore(parent) and not is_last_test):
            continue
        if program_of(parent.layers[0]) == "find" and ";" in parent.layers[0]:
            yield parent, "`find -exec … ;` ignores its status. End it with `+`"
        if job := unawaited_job(parent.children):
            yield job, "`wait` without a process id ignores its status"
        options = _shell_options(parent, project)
        is_one_shell = ".ONESHELL" in options and not _STOPS_ON_ERROR.search(options)
        children = [each for each in parent.children if each.origin != "script"]
        for child in children:
            if tools.is_chore(child) or child.call.inside or child.call.negated:
                continue
            if how := _how_lost(child, [each for each in children if each.text == child.text], options):
                yield child, how
            elif ".IGNORE" in options:
                yield child, "the Makefile tells make to ignore errors"
            elif is_one_shell and child.text != children[-1].text:
                yield child, "`.ONESHELL` keeps only the last status. Add `-e` to `.SHELLFLAGS`"


def is_silent_make(invocation: Invocation) -> bool:
    return invocation.program == "make" and bool(_make_option("s", invocation) or "--silent" in invocation.words)


def unawaited_job(calls: Sequence[Invocation]) -> Invocation | None:
    """Also in a script of the tree, whose status cannot answer for jobs that it never asks about."""
    waits = [each for each in calls if each.program == "wait"]
    if not waits or any(len(each.words) > 1 or each.call.function for each in waits):
        return None
    jobs = (each for each in calls if each.call.hidden_by == "&")
    # A job that is killed is a server, and a check after the `wait` may examine what the jobs left.
    is_examined = any(each.program == "kill" for each in calls) or not all(
        map(tools.is_housekeeping, calls[calls.index(waits[-1]) :])
    )
    return None if is_examined else next((job for job in jobs if not tools.is_chore(job)), None)


def _make_option(letter: str, invocation: Invocation) -> re.Match[str] | None:
    """Alone, or among the other short options that take no value."""
    return re.search(rf"(?<= )-[BeiknrRsw]*{letter}[BeiknrRsw]*(?!\S)", invocation.line)


def _shell_options(parent: Invocation, project: Project) -> str:
    """The text that says how the shell of a task is started."""
    if parent.program in SHELLS:
        return " ".join(word for word in parent.words[1:] if " " not in word)
    if parent.program not in RECIPE_RUNNERS or not parent.children:
        return ""
    text = project.text(parent.children[0].folder, *FILES[parent.program])
    if parent.program == "task":
        return "errexit" + " pipefail" * bool(re.search(r"^set:(?:.*|(?:\s+- \w+)*\s+- )pipefail", text, re.MULTILINE))
    lines = re.findall(r"^(?:SHELL|\.SHELLFLAGS|\.ONESHELL|set shell)\b.*", text, re.MULTILINE)
    if re.search(r"^\.IGNORE *: *$|^MAKEFLAGS\b.*[ =](?:-[a-z]*i[a-z]*|--ignore-errors)(?!\S)", text, re.MULTILINE):
        lines.append(".IGNORE")
    return re.sub(r"""["',\[\]=]""", " ", " ".join(lines))


def _how_lost(invocation: Invocation, siblings: Sequence[Invocation], options: str) -> str:
    call = invocation.call
    options += "".join(f" {each.line}" for each in siblings if each.program == "set")
    last_stage = call.feeds[-1] if call.feeds else ()
    is_filtered = program_of(last_stage) in _PASS_TEXT_ON or last_stage[:2] == ("grep", "-v")
    if is_filtered and "pipefail" not in options and "PIPESTATUS" not in invocation.text:
        return f"the pipe to `{last_stage[0]}` hides its status. Set `pipefail` in the task"
    if _handles_failure(siblings) or "$?" in invocation.text:
        return ""
    if call.hidden_by == "||":
        return _IGNORED if _falls_back_to_success(invocation, siblings) else ""
    if call.hidden_by == "&":
        return "" if _AWAITS_A_SERVER.search(invocation.text) else "nobody waits for its status"
    if _STOPS_ON_ERROR.search(options) or call.hidden_by == "condition":
        return ""
    if call.hidden_by:
        return "the next command replaces its status. Join them with `&&`"
    return "the loop keeps only its last status. Add `|| exit 1`" if call.repeated else ""


def _handles_failure(invocations: Sequence[Invocation]) -> bool:
    return any(each.program in ("exit", "false") and each.words[1:] != ("0",) for each in invocations)


def _swallowed(invocations: Sequence[Invocation]) -> Invocation | None:
    if _handles_failure(invocations):
        return None
    real = [each for each in invocations if not tools.is_inert(each) and not tools.is_housekeeping(each)]
    for each in real:
        if each.call.hidden_by == "||" and _falls_back_to_success(each, invocations) and each.origin == "item":
            return each
    # A failure on an earlier line is seen when the command runs; a task's lines each have a status of their own.
    deciding = [each for each in real if each.call.hidden_by in ("", "newline")]
    deciding += [each for each in invocations if each.program == "wait" and len(each.words) > 1]
    if not deciding:
        return next((each for each in real if each.call.hidden_by != "substitution"), None)
    inner = [_swallowed([c for c in each.children if c.origin != "script"]) for each in deciding]
    return next(filter(None, inner), None)


def _falls_back_to_success(invocation: Invocation, siblings: Sequence[Invocation]) -> bool:
    later = siblings[siblings.index(invocation) + 1 :]
    fallback = next((each for each in later if each.call.hidden_by not in ("||", "substitution")), None)
    return fallback is not None and tools.is_inert(fallback)
