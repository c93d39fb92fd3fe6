"""Proposers that are commands: those of the config, and the fixing forms of known linters and formatters."""

import json
import logging
import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product

from runner.agent.change_info import ChangeInfo
from runner.checks.results import Result
from runner.config import Fixer
from runner.project.detect.scripts import Scripts
from runner.repair.patch import Patch, Proposal
from runner.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Tool:
    words: tuple[str, ...]
    checking: tuple[str, ...]
    """The options that make it only check."""
    fixing: tuple[str, ...]
    only_formats: bool = True
    subcommand: str = ""
    """Takes the place of the last word, where that one cannot write."""


_TOOLS = (
    _Tool(("ruff", "check"), ("--no-fix", "--diff", "--exit-non-zero-on-fix"), ("--fix",), only_formats=False),
    _Tool(("eslint",), ("--fix-dry-run",), ("--fix",), only_formats=False),
    _Tool(("biome", "lint"), (), ("--write",), only_formats=False),
    *(
        _Tool(("biome", word), (), ("--write", *options), only_formats=not options, subcommand="check")
        for options in (["--formatter-enabled=false"], [])
        for word in ("check", "ci")
    ),
    _Tool(("biome", "format"), (), ("--write",)),
    _Tool(("ruff", "format"), ("--check", "--diff"), ()),
    _Tool(("black",), ("--check", "--diff"), ()),
    _Tool(("isort",), ("--check", "--check-only", "-c", "--diff"), ()),
    _Tool(("prettier",), ("--check", "-c", "--list-different", "-l"), ("--write",)),
    _Tool(("gofmt",), ("-l", "-d"), ("-w",)),
    _Tool(("cargo", "fmt"), ("--check",), ()),
)
_LAUNCHERS = [
    tuple(words.split())
    for words in (
        *("", "python -m", "uvx", "uv run", "uv run python -m", "uv tool run", "pipx run", "poetry run"),
        *("npx", "npx --yes", "npx -y", "bunx", "pnpm", "pnpm dlx", "yarn", "yarn dlx"),
    )
]


class _CommandProposer:
    def __init__(self, workspace: Workspace, subject: ChangeInfo) -> None:
        self._workspace, self._subject = workspace, subject

    async def veto(self, failure: Result, patch: Patch) -> str | None:
        return None

    async def _run(self, command: str, folder: str = "", **env: str) -> bool:
        """Whether it came to an end. Fixers often exit with 1 over what they could not mend."""
        workspace = self._workspace
        log.info("Trying `%s`", command)
        variables = await workspace.environment.ready(command, folder) | env
        limit = workspace.config.timeouts.command
        done = await workspace.processes.run(command, cwd=workspace.root / folder, env=variables, timeout=limit)
        if not done.ok:
            log.info("It ended with status %d:\n%s", done.code, done.output.last_lines())
        return not done.timed_out


class ConfiguredFixer(_CommandProposer):
    def __init__(self, workspace: Workspace, subject: ChangeInfo, fixer: Fixer) -> None:
        super().__init__(workspace, subject)
        self._fixer = fixer

    def applies_to(self, failure: Result) -> bool:
        commands = failure.check.commands if failure.check else []
        return any(self._fixer.when in text for text in commands or [failure.classification, failure.text])

    async def propose(self, failure: Result, setbacks: Sequence[str]) -> Proposal | None:
        processes = self._workspace.processes
        described = {
            "schema": 1,
            "item": failure.text,
            "reason": failure.reason,
            "commands": failure.check.commands if failure.check else [],
            "steps": [f"{seen.step}: {seen.outcome}" for seen in failure.observations],
            "output": "\n".join(seen.output for seen in failure.observations if seen.output),
            "changed_files": list(await self._subject.diff()),
            "earlier_attempts": list(setbacks),
        }
        path = processes.scratch_file("failure.json", processes.redactor(json.dumps(described, indent=1)))
        if not await self._run(self._fixer.run, PR_TEST_RUNNER_FAILURE=str(path)):
            return None
        return Proposal(f"edits by `{self._fixer.run}`")


class BuiltInFixer(_CommandProposer):
    """Runs the failed command's own tools, with its own options, and keeps what they did to the PR's files."""

    def applies_to(self, failure: Result) -> bool:
        return bool(self._tools_behind(failure))

    async def propose(self, failure: Result, setbacks: Sequence[str]) -> Proposal | None:
        tree, of_pull = self._workspace.tree, await self._subject.diff()
        used, linted, start = [], None, await tree.snapshot()
        for tool, command, folder in self._tools_behind(failure):
            before = await tree.snapshot()
            if not await self._run(command, folder):
                return None
            if await self._keep_only(of_pull, before):
                used.append(f"`{' '.join(tool.words)}`")
            if not tool.only_formats:
                linted = await Patch.between(tree, start, await tree.snapshot())
        names = " and ".join(dict.fromkeys(used))
        return Proposal(f"edits by {names}", only_formats=True, linted=linted) if used else None

    async def _keep_only(self, paths: Collection[str], before: str) -> bool:
        tree = self._workspace.tree
        patch = await Patch.between(tree, before, await tree.snapshot())
        if others := [path for path in patch.paths if path not in paths]:
            await tree.restore_paths(before, others, "formatting")
        return len(others) < len(patch.paths)

    def _tools_behind(self, failure: Result) -> list[tuple[_Tool, str, str]]:
        scripts = self._workspace.project.scripts
        runs = failure.check.runs if failure.check else []
        return [form for run in runs for form in fixing_forms(scripts, run.command, run.folder)]


def fixing_forms(scripts: Scripts, command: str, folder: str) -> list[tuple[_Tool, str, str]]:
    """The known tools behind a command, each with its fixing form and folder. Linters come before formatters."""
    calls = [call for call in scripts.calls(command, folder) if not scripts.behind(call)]
    found: dict[tuple[_Tool, tuple[str, ...], str], str] = {}
    for tool, call, launcher in product(_TOOLS, calls, _LAUNCHERS):
        start = len(launcher) + len(tool.words)
        if tuple(map(_program, call.words[:start])) == (*launcher, *tool.words):
            rest = tuple(word for word in call.words[start:] if word not in (*tool.checking, *tool.fixing))
            # Simple patterns are the shell's to expand. Prettier and ESLint read the others themselves.
            quoted = [word if re.fullmatch(r"[\w./-]*\*[\w.-]*", word) else shlex.quote(word) for word in rest]
            # A launcher's call comes before that of the tool which it starts, and stands for both.
            head = shlex.join([*call.words[: start - 1], tool.subcommand or call.words[start - 1]])
            found.setdefault((tool, rest, call.folder), " ".join([head, *tool.fixing, *quoted]))
    return [(tool, form, where) for (tool, _, where), form in found.items()]


def _program(word: str) -> str:
    """Without its folder, scope or version."""
    return re.sub(r"@.*|(?<=^python)[\d.]+", "", word.rpartition("/")[2])
