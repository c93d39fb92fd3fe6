"""Every program that a command leads to, through wrappers, tasks and the tree's scripts, each with its context."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Literal

from runner.project.detect.facts import Project
from runner.project.detect.scripts import Script, as_call
from runner.shell.wrappers import INTERPRETERS, SHELLS, Words, layers, operands, program_of
from runner.system.shell_syntax import Call, calls_in

Origin = Literal["item", "task", "script"]

_DEEPEST = 8
_MOST = 2000
_THIRD_PARTY = re.compile(r"(?:^|/)(?:mvnw$|gradlew$|node_modules/|\.?venv/)")
_SHEBANG = re.compile(r"#!.*\b(?:ba|z|da|k)?sh\b")
_STRING = r"""(?:'[^'\n]*'|"[^"\n]*"|`[^`\n]*`)"""
_STARTS_PROCESS = re.compile(
    r"\b(?:system|popen|Popen|subprocess\.(?:run|call)|check_call|check_output|(?:exec|execFile|spawn|execa)(?:Sync)?)"
    rf"\(\s*\[?\s*f?({_STRING}(?:\s*,\s*\[?\s*f?{_STRING})*)"
)


@dataclass(frozen=True)
class Invocation:
    call: Call
    layers: tuple[Words, ...]
    """The command as written, then what each wrapper starts."""
    folder: str
    origin: Origin
    """Who wrote it: the item, a task of a manifest, or a script of the tree."""
    text: str
    """The script that it is a call of."""
    source: str = ""
    """The text that it stands for, if it is a task or a script."""
    children: tuple["Invocation", ...] = ()

    @property
    def words(self) -> Words:
        return self.layers[-1]

    @property
    def program(self) -> str:
        return program_of(self.words)

    @property
    def line(self) -> str:
        return " ".join((self.program, *self.words[1:]))

    @property
    def script(self) -> str:
        """The file that it runs, if it names one."""
        if self.program in SHELLS | INTERPRETERS:
            if {"-c", "-e", "-n", "-p", "-l", "--check", "--test", "--eval"} & set(self.words[1:2]):
                return ""
            return next((word for word in operands(self.words, ("-o",)) if word != "run"), "")
        return self.words[0] if self.words and "/" in self.words[0] else ""


def unfold(command: str, project: Project, folder: str = "") -> tuple[Invocation, ...]:
    """The command's own calls. What each stands for is in its `children`."""
    return _Unfolder(project).script(Script(command, folder), "item", ())


def flattened(invocations: Sequence[Invocation]) -> Iterator[Invocation]:
    for invocation in invocations:
        yield invocation
        yield from flattened(invocation.children)


def commands_in_code(code: str) -> list[str]:
    """The literal commands that a Python, JavaScript or Ruby program starts."""
    found = ([part[1:-1] for part in re.findall(_STRING, call[1])] for call in _STARTS_PROCESS.finditer(code))
    return [parts[0] if len(parts) == 1 else shlex.join(parts) for parts in found]


class _Unfolder:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._count = 0

    def script(
        self, script: Script, origin: Origin, trail: tuple[Script, ...], arguments: Words = ()
    ) -> tuple[Invocation, ...]:
        if script in trail or len(trail) > _DEEPEST or self._count > _MOST:
            return ()
        calls = calls_in(script.text, tolerant=True) or ()
        found, folder = [], script.folder
        for call in _reachable(calls, arguments) if origin == "script" else calls:
            self._count += 1
            invocation = Invocation(call, layers(call.words), folder, origin, script.text)
            if invocation.program in ("cd", "pushd") and len(call.words) == 2:
                folder = self._moved(script.folder, folder, call.words[1])
            found.append(self._opened(invocation, (*trail, script)))
        return tuple(found)

    def _moved(self, start: str, folder: str, target: str) -> str:
        if "$" in target:
            return folder
        if target.startswith("~"):
            return "/"
        # In `(cd api && …) && (cd web && …)`, the second `cd` starts where the script did.
        base = folder if (self._project.root / folder / target).is_dir() else start
        return posixpath.normpath(posixpath.join(base, target)).removesuffix("." if target == "." else "")

    def _opened(self, invocation: Invocation, trail: tuple[Script, ...]) -> Invocation:
        origin: Origin = invocation.origin
        scripts = self._inline(invocation)
        if not scripts:
            scripts, origin = self._task(invocation), "script" if origin == "script" else "task"
        source = "\n".join(script.text for script in scripts)
        if not scripts and invocation.script and not _THIRD_PARTY.search(invocation.script):
            source, origin = self._project.read(posixpath.join(invocation.folder, invocation.script)) or "", "script"
            is_shell = invocation.program in SHELLS or invocation.script.endswith(".sh") or _SHEBANG.match(source)
            scripts = [Script(text, invocation.folder) for text in ([source] if is_shell else commands_in_code(source))]
        arguments = tuple(word for word in invocation.words[1:] if word != invocation.script)
        children = tuple(child for script in scripts for child in self.script(script, origin, trail, arguments))
        return replace(invocation, source=source, children=children)

    def _inline(self, invocation: Invocation) -> list[Script]:
        words = invocation.words
        if invocation.program == "eval":
            return [Script(" ".join(words[1:]), invocation.folder)]
        code = next((words[at + 1] for at in range(1, len(words) - 1) if re.fullmatch(r"-[a-z]*c|-e", words[at])), "")
        if invocation.program in INTERPRETERS:
            return [Script(text, invocation.folder) for text in commands_in_code(code)]
        if invocation.program in SHELLS:
            code = next((words[at + 1] for at in range(1, len(words) - 1) if re.fullmatch(r"-[a-z]*c", words[at])), "")
            return [Script(code, invocation.folder)] if code else []
        return []

    def _task(self, invocation: Invocation) -> list[Script]:
        for words in invocation.layers:
            call = as_call(words, "" if invocation.folder == "." else invocation.folder)
            if call and (scripts := self._project.scripts.behind(call)):
                return [*scripts[:-1], replace(scripts[-1], text=f"{scripts[-1].text} {_forwarded(words)}".strip())]
        return []


def _forwarded(words: Words) -> str:
    """The arguments that a package manager hands to the script. npm keeps the options before `--` for itself."""
    program = program_of(words)
    if program not in ("npm", "pnpm", "yarn", "bun"):
        return ""
    if "--" in words:
        return shlex.join(words[words.index("--") + 1 :])
    rest = words[2:] if words[1:2] == ("run",) else words[1:]
    is_plain = program != "npm" and rest and not rest[0].startswith(("-", "workspace"))
    return shlex.join(rest[1:]) if is_plain else ""


def _reachable(calls: Sequence[Call], arguments: Words) -> list[Call]:
    """Without the branches and functions that a script with subcommands does not enter for these arguments."""
    literal = {pattern for call in calls for pattern in call.branch if pattern != "*"}
    chosen = {pattern for pattern in literal if any(fnmatchcase(argument, pattern) for argument in arguments)}
    calls = [call for call in calls if not (chosen and call.branch) or chosen & set(call.branch)]
    entered = {"", *arguments}
    while more := {word for call in calls if call.function in entered for word in call.words} - entered:
        entered |= more
    return [
        call for call in calls if any(call.function.endswith(word) for word in arguments) or call.function in entered
    ]
