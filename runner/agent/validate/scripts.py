"""Commands, probes and requests that must not run, or whose outcome would say nothing about the project."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from runner.agent.validate import wording
from runner.agent.validate.steps import source_of
from runner.checks.actions import Open, Probe, Request, Run
from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectFile, ExpectOutput
from runner.checks.check import Check, Step
from runner.checks.comparing import satisfies
from runner.checks.reading import Reading
from runner.checks.sources.file import File
from runner.checks.sources.output import Output
from runner.checks.values import Expect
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
_PLACEHOLDER = re.compile(r"\{\{\w+\}\}")
_STAND_IN = re.compile(
    r"\b(?:mock|MagicMock|monkeypatch|sys\.modules|require\.cache|Module\._load|jsdom|happy-dom|testing-library"
    r"|react-test-renderer|renderTo(?:String|StaticMarkup)|render_to_string|test_client|TestClient|RequestFactory"
    r"|django\.test|supertest)\b"
)
_CALLS_OUT = re.compile(r"\b(?:subprocess|child_process|runpy|importlib|BASE_URL|django|createRequire|pathToFileURL)\b")


def why_refused(step: Step, project: Project, base_url: str | None) -> str | None:
    step = step.map_text(lambda text: _PLACEHOLDER.sub("x", text)) if not _is_kept_link(step) else Open()
    match step:
        case Run():
            return refusal(step.command, project, step.folder, base_url)
        case Probe(language="bash"):
            return refusal(step.script, project, step.folder, base_url)
        case Probe():
            return refusal_of_code(step.script, project, step.folder, base_url)
        case Open() | Request() if not step.url.startswith(("/", "#", "?", "http://", "https://")):
            return "its url must be a path that begins with /"
        case Open() | Request():
            return refusal_of_url(step.url, project, base_url)
    return None


def _is_kept_link(step: Step) -> bool:
    """Such as one from a mail. Its host is checked when it is known."""
    return isinstance(step, Open | Request) and _PLACEHOLDER.match(step.url) is not None


def replaces_the_app(step: Step) -> bool:
    """A script that runs a part of the project among stand-ins, in place of the page."""
    return isinstance(step, Run | Probe) and _STAND_IN.search(_script_of(step)[1]) is not None


def hollow_proofs(check: Check, project: Project, item_text: str, *, acted: bool = False) -> Iterator[str]:
    for step, judges in _with_their_judges(check.steps):
        reads_file = isinstance(step, ExpectFile) or isinstance(source_of(step), File)
        only_reads = reads_file and isinstance(step, Assertion) and step.claim is not None
        if isinstance(step, Run | Probe):
            language, script = _script_of(step)
            only_reads = not _runs_code(language, script, project)
            if judges and (why := _why_hollow(step, judges, project, acted)):
                yield why
        if only_reads and not acted and (judges or reads_file):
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


def _why_hollow(step: Run | Probe, judges: Sequence[Step], project: Project, acted: bool) -> str:
    """Once the Check has `acted`, a script may merely read what became of that, as from a database."""
    language, script = _script_of(step)
    outputs = [judge for judge in judges if isinstance(judge, ExpectOutput) or isinstance(source_of(judge), Output)]
    if isinstance(step, Probe) and not outputs:
        return "a probe's exit status proves nothing; print what it observes, and judge that with expect_output"
    if language == "bash":
        if _programs(script) <= _INERT:
            return "the command only prints or exits, whatever the project does"
        if len(outputs) < len(judges) and (why := cannot_fail(script, project, step.folder)):
            return f"the command cannot fail: {why}"
    constants = "\n".join(_constants(language, script))
    if constants and any(_is_met_by(constants, output) for output in outputs):
        return "the script prints the expected text as a constant; print the values that it observes"
    reads = re.search(r"open\(|read|Path\(", script) or (acted and re.search(r"connect|fetch|urlopen", script))
    if language != "bash" and not (_runs_code(language, script, project) or reads):
        return "the script never calls the project's code"
    return ""


def _is_met_by(text: str, judge: Step) -> bool:
    if isinstance(judge, Expect):
        return not judge.is_absence and judge.compare(Reading(text)).outcome == "ok"
    return isinstance(judge, ExpectOutput) and not judge.is_absence and satisfies(text, judge.text)


def _constants(language: str, script: str) -> list[str]:
    if language != "bash":
        return ["".join(groups) for groups in _PRINTED_CONSTANT.findall(script)]
    # What is piped or redirected is input for something else.
    from_calls = (call for call in calls_in(script) or () if not (call.feeds or call.writes or call.inside))
    printed = (" ".join(call.words[1:]) for call in from_calls if call.words and call.words[0] in _PRINTERS)
    return [text for text in printed if "$" not in text]
