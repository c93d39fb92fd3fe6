"""A command that has run, with all that is needed to judge it."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from runner.checks.reading import Reading
from runner.http.responses import Response
from runner.project.detect.facts import Project
from runner.shell.invocations import Invocation, flattened, unfold
from runner.shell.summaries import Summary, summaries_in
from runner.shell.tools import READERS, is_search
from runner.system.processes import Completed
from runner.system.worktree import Change

# npm, pnpm, yarn and bun announce a script, arguments and all, before they run it.
_ANNOUNCEMENT = re.compile(
    r"^> (?:\S+@\S* )?[\w:.-]+(?: /.*)?\n(?:> .*\n)+|^\$ .*\n|^yarn run v.*\n|^Done in [\d.]+m?s.*\n", re.MULTILINE
)
_TRACES = re.compile(r"^(?:set|(?:#!\S*/)?(?:ba)?sh) (?:-[a-z]*x|-o xtrace)")
_MAKE_CHATTER = re.compile(r"make(?:\[\d+\])?: (?:Entering|Leaving) directory")


@dataclass(frozen=True)
class Failure:
    """A pipeline of the command that failed, whether or not the command went on."""

    statuses: tuple[int, ...]
    command: str
    """Its last stage."""


@dataclass(frozen=True)
class CommandResult:
    command: str
    done: Completed
    project: Project
    folder: str = ""
    """Where it ran, from the project's folder."""
    changes: Callable[[], Awaitable[Sequence[Change]]] | None = None
    """Finds what it did to the checkout. None where nobody watched."""
    failures: tuple[Failure, ...] = ()
    responses: tuple[Response, ...] = ()
    unset: tuple[str, ...] = ()
    """Variables that it uses and that have no value here."""
    has_server: bool = False
    report_files: str = ""
    """The heads of the JUnit reports that it wrote, for runners that print no counts."""
    exited_early: bool = False
    """A test of node:test ended its own process."""
    without_input: tuple[str, ...] = ()
    """The programs for which `xargs` got an empty list."""
    traced: bool = False
    """Whoever ran it saw the status of each of its own calls, and judges those."""
    itemised: bool = False
    """Whoever ran it has the outcome of each test, and answers for those that were left out."""

    @property
    def code(self) -> int:
        return self.done.code

    @cached_property
    def invocations(self) -> tuple[Invocation, ...]:
        return unfold(self.command, self.project, self.folder)

    @cached_property
    def everything(self) -> list[Invocation]:
        return list(flattened(self.invocations))

    @cached_property
    def direct(self) -> list[Invocation]:
        """What the item and its tasks call. A script of the tree is the code under test, and answers for itself."""
        return [each for each in self.everything if each.origin != "script" and each.words]

    @cached_property
    def only_reads(self) -> bool:
        """Its output is the text of files or pages, and no report on what it did."""
        return all(each.program in READERS | {"git", "cd", "curl"} for each in self.direct)

    @cached_property
    def runs_own_program(self) -> bool:
        """A script, a Python module or a published command of the project, as opposed to somebody's tool."""

        def is_own(each: Invocation) -> bool:
            module = each.words[0].replace(".", "/") if "-m" in each.layers[0] else ""
            is_module = module and self.project.first(each.folder, f"{module}.py", f"{module}/__main__.py")
            is_built = each.line.startswith(("cargo run", "go run")) or each.program in self.project.own_programs
            return bool((each.script and each.source) or is_module or is_built)

        return any(map(is_own, self.direct))

    @cached_property
    def summaries(self) -> list[Summary]:
        runs = [each for each in self.everything if not each.call.stage and each.program != "cd"]
        is_once = len(runs) == 1 and not runs[0].call.repeated and runs[0].call.words[:1] != ("find",)
        one_pytest = is_once and runs[0].program == "pytest"
        printed = [] if self.only_reads else summaries_in(self.done.output.raw, one_pytest=one_pytest)
        has_counts = any(each.counted and not each.is_empty for each in printed)
        return printed if has_counts else summaries_in(self.report_files) or printed

    @property
    def found_nothing(self) -> bool:
        """Its status of 1 is that of a search without a match, and no error."""
        return self.code == 1 and any(map(is_search, self.direct)) and not self.done.stderr.size

    @property
    def status(self) -> str:
        return f"killed by signal {-self.code}" if self.code < 0 else f"exit status {self.code}"

    def ending(self, what: str) -> str:
        """A reason: what happened, and the last lines of output."""
        return f"{what}\n{self.done.output.last_lines()}".strip()

    def reading(self, stream: Literal["output", "stdout", "stderr"]) -> Reading:
        """Notices on stderr are no part of what a program answers, so stdout alone is a spelling of its output."""
        capture = getattr(self.done, stream)
        raw = capture.raw
        own = self.own_words(raw)
        answer = self.own_words(self.done.stdout.raw) if stream == "output" and self.done.stderr.size else ""
        return Reading(
            own,
            spellings=(answer,) if answer.strip() else (),
            wide=(raw,) if raw != own and own.strip() else (),
            complete=not capture.truncated,
        )

    def own_words(self, text: str) -> str:
        """Without the echo of a task or of `set -x`, in which an expected text would be found unprinted."""
        if any(_TRACES.search(each.line[:200]) or _TRACES.search(each.source[:100]) for each in self.everything):
            text = re.sub(r"(?m)^\++ .*\n", "", text)
        tasks = [each for each in self.everything if each.children and each.children[0].origin == "task"]
        if not tasks:
            return text
        if any(each.program in ("npm", "pnpm", "yarn", "bun") for each in tasks):
            text = _ANNOUNCEMENT.sub("", text)
        if any(each.program == "task" for each in tasks):
            text = re.sub(r"(?m)^task: (?:\[|Task ).*\n", "", text)
        recipe = [" ".join(line.split()) for each in tasks for line in each.source.splitlines()]
        echoes = {form for line in recipe for form in (line, line.removesuffix(" || true")) if form}
        # Make echoes a line with its variables filled in, so only its beginning is known.
        beginnings = tuple(start for line in recipe if "$" in line and " " in (start := line.partition("$")[0]))

        def is_echo(line: str) -> bool:
            words = " ".join(line.replace("\\\n", " ").split())
            return words in echoes or words.startswith(beginnings) or _MAKE_CHATTER.match(line) is not None

        return "".join(line for line in re.split(r"(?<=\n)(?<!\\\n)", text) if not is_echo(line))
