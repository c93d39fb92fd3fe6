"""Commands, probes and requests that must not run, or whose outcome would say nothing about the project."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from runner.agent.validate import wording
from runner.checks.actions import Open, Probe, Request, Run
from runner.checks.assertion import Assertion
from runner.checks.assertions import Comparison, ExpectFile, ExpectOutput
from runner.checks.check import FRESH, Check, Step
from runner.checks.comparing import satisfies
from runner.project.detect.facts import Project
from runner.shell.safety.refusals import cannot_fail, refusal, refusal_of_code, refusal_of_url
from runner.system.shell_syntax import calls_in, simple_commands

_PRINTERS = frozenset(["echo", "printf"])
_INERT = _PRINTERS | {"true", "false", ":", "exit", "cd", "set", "export", "sleep", "pwd", "yes", "seq", "date", "expr"}
_READS = re.compile(
    r"[ef]?grep|rg|ag|cat|head|tail|sed|awk|ls|find|test|\[\[?|wc|stat|sort|uniq|cut|tr|diff|cmp|jq|yq|xargs|git"
)
_INLINE = re.compile(r"(python[\d.]*|node|bash|sh) (-c|-e|-p|--eval)")
_PRINT = re.compile(r"\b(?:print|console\.log|stdout\.write)\s*\(")
_PRINTED_CONSTANT = re.compile(
    rf"""{_PRINT.pattern}\s*(?:"([^"\n]*)"|'([^'\n]*)'|`([^`$]*)`|(\d+|[Tt]rue|[Ff]alse))\s*\)"""
)
_IMPORTS = re.compile(r"(?:\b(?:from|import)\s+|\b(?:require|import|import_module|from)\s*\(?\s*)['\"`]?([\w@./-]+)")
_CALLS_OUT = re.compile(r"\b(?:subprocess|child_process|runpy|importlib|BASE_URL|django|createRequire|pathToFileURL)\b")


def why_refused(step: Step, project: Project, base_url: str | None) -> str | None:
    match step:
        case Run():
            return refusal(step.command.replace(FRESH, "x"), project, step.folder, base_url)
        case Probe(language="bash"):
            return refusal(step.script.replace(FRESH, "x"), project, step.folder, base_url)
        case Probe():
            return refusal_of_code(step.script, project, step.folder, base_url)
        case Open() | Request() if not step.url.startswith(("/", "#", "?", "http://", "https://")):
            return "its url must be a path that begins with /"
        case Open() | Request():
            return refusal_of_url(step.url.replace(FRESH, "x"), project, base_url)
    return None


def hollow_proofs(check: Check, project: Project, item_text: str) -> Iterator[str]:
    acted = False
    for step, judges in _with_their_judges(check.steps):
        only_reads = isinstance(step, ExpectFile) and step.claim is not None
        if isinstance(step, Run | Probe):
            language, script = _script_of(step)
            only_reads = not _runs_code(language, script, project)
            if judges and (why := _why_hollow(step, judges, project)):
                yield why
        if only_reads and not acted and (judges or isinstance(step, ExpectFile)):
            if not wording.is_about_files(item_text):
                yield "the item is about behaviour, which reading files cannot prove; run the project's code"
        elif not only_reads and not isinstance(step, Assertion):
            acted = True


def _with_their_judges(steps: Sequence[Step]) -> Iterator[tuple[Step, list[Step]]]:
    """Each step, with the claim-bound assertions about its outcome."""
    for position, step in enumerate(steps):
        judges: list[Step] = []
        for later in steps[position + 1 :]:
            if not isinstance(later, Assertion):
                break
            if later.claim is not None and later.medium == "command" and not later.lasting:
                judges.append(later)
        yield step, judges


def _script_of(step: Run | Probe) -> tuple[str, str]:
    if isinstance(step, Probe):
        return step.language, step.script
    commands = simple_commands(step.command) or []
    if len(commands) == 1 and len(words := commands[0]) == 3 and _INLINE.fullmatch(" ".join(words[:2])):
        return "bash" if words[0].endswith("sh") else "node" if words[0] == "node" else "python", words[2]
    return "bash", step.command


def _programs(script: str) -> set[str]:
    return {
        PurePosixPath(words[0]).name if words[0][:1] == "/" else words[0] for words in simple_commands(script) or []
    }


def _runs_code(language: str, script: str, project: Project) -> bool:
    if language == "bash":
        return any(name not in _INERT and not _READS.fullmatch(name) for name in _programs(script))
    own = {part.partition(".")[0] for path in project.files for part in path.split("/")} | project.package_names
    imported = {part for name in _IMPORTS.findall(script) for part in (name, *re.split(r"[./]", name))}
    by_path = re.search(r"\b(?:require|import)\s*\(\s*(?:[\w.]+\s*[(+]|`)", script)
    return bool((imported & own) - {""} or by_path or _CALLS_OUT.search(script))


def _why_hollow(step: Run | Probe, judges: Sequence[Step], project: Project) -> str:
    language, script = _script_of(step)
    outputs = [judge for judge in judges if isinstance(judge, ExpectOutput)]
    if isinstance(step, Probe) and not outputs:
        return "a probe's exit status proves nothing; print what it observes, and judge that with expect_output"
    if language == "bash":
        if _programs(script) <= _INERT:
            return "the command only prints or exits, whatever the project does"
        if len(outputs) < len(judges) and (why := cannot_fail(script, project, step.folder)):
            return f"the command cannot fail: {why}"
    constants = "\n".join(_constants(language, script))
    if constants and any(satisfies(constants, output.text) and _expects_text(output) for output in outputs):
        return "the script prints the expected text as a constant; print the values that it observes"
    if language != "bash" and not (_runs_code(language, script, project) or re.search(r"open\(|read|Path\(", script)):
        return "the script never calls the project's code"
    return ""


def _expects_text(output: ExpectOutput) -> bool:
    return output.text.replace(lacks=None) != Comparison()


def _constants(language: str, script: str) -> list[str]:
    if language != "bash":
        return ["".join(groups) for groups in _PRINTED_CONSTANT.findall(script)]
    # What is piped or redirected is input for something else.
    from_calls = (call for call in calls_in(script) or () if not (call.feeds or call.writes or call.inside))
    printed = (" ".join(call.words[1:]) for call in from_calls if call.words and call.words[0] in _PRINTERS)
    return [text for text in printed if "$" not in text]
