"""Runs one command in bash, and gathers what is needed to judge it."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from runner.app.app import App
from runner.checks.actions import Run
from runner.checks.outcome import StepFailed
from runner.http.responses import login_url
from runner.project.detect.facts import Project
from runner.project.setup.environment import Environment
from runner.shell import curl, tools, xargs
from runner.shell.instrument import NO_INPUT, instrumented, recorded_failures
from runner.shell.invocations import Invocation, flattened, unfold
from runner.shell.result import CommandResult
from runner.shell.safety.addresses import WEB_CLIENTS, web_addresses
from runner.shell.servers import serve
from runner.system.files import inside
from runner.system.links import read_unlinked
from runner.system.processes import Processes

OUTPUT_LIMIT = 1024 * 1024
"""Bytes of each stream that assertions see: the beginning and the end."""

_EARLY_EXIT = Path(__file__).with_name("early_exit.cjs")
_JUNIT_FOLDERS = ("target/surefire-reports", "build/test-results/*")
_SET_BY_BASH = {"PWD", "OLDPWD", "RANDOM", "PIPESTATUS", "SECONDS", "UID", "EUID", "PPID", "HOSTNAME", "OSTYPE", "IFS"}


@dataclass(frozen=True)
class CommandRunner:
    """Both methods raise StepFailed where the command cannot run, or its run shows nothing."""

    project: Project
    environment: Environment
    app: App
    processes: Processes
    top: Path
    """Of the repository. No command starts outside it."""

    async def prepare(self, step: Run) -> dict[str, str]:
        """Installs and starts what the command needs, and gives its variables."""
        self._folder(step)
        env = await self.environment.ready(step.command, step.folder)
        if step.needs_server and not step.serves:
            env |= {"BASE_URL": await self.app.url_for_command(step.command), "PORT": str(self.app.port)}
        return env

    async def run(self, step: Run, env: dict[str, str]) -> CommandResult:
        config, cwd = self.project.config, self._folder(step)
        origin = env["BASE_URL"] if step.needs_server and not step.serves else ""
        command = self.app.rewrite(step.command) if origin else step.command
        invocations = unfold(command, self.project, step.folder)
        everything = list(flattened(invocations))
        addresses = (address for each in invocations if each.program in WEB_CLIENTS for address in web_addresses(each))
        if why := next(filter(None, map(self.app.stranger, addresses)), None):
            raise StepFailed("unproven", why)
        if not step.serves and (watcher := tools.watcher_in(invocations)):
            raise StepFailed(
                "unproven",
                f"not run: `{watcher.line}` waits for changes, and so never ends. Give the form that runs once",
            )
        variables = self.processes.env | env
        env = env | for_test_runners(everything, variables)
        uses_clients = curl.are_used(everything)
        uses_node_test = any(each.program in ("node", "tsx") and tools.runs_tests(each) for each in everything)
        has_several_calls = len(invocations) > 1 or any(each.call.repeated for each in invocations)
        fed_tools = xargs.fed_tools(everything)
        is_recorded = uses_clients or uses_node_test or has_several_calls or fed_tools
        records = self.processes.scratch_folder() if is_recorded else None
        if records and uses_node_test:
            hook = self.processes.scratch_file(_EARLY_EXIT.name, _EARLY_EXIT.read_text(encoding="utf-8"))
            env["NODE_OPTIONS"] = f'{variables.get("NODE_OPTIONS", "")} --require "{hook}"'.strip()
            env["EARLY_EXIT_RECORD"] = str(records / "early-exit")
        if records and uses_clients:
            env["PATH"] = curl.install(records, everything, self.app, origin, variables.get("PATH", ""))
        if records and fed_tools:
            env["PATH"] = xargs.install(records, (variables | env).get("PATH", ""))
        script, began = instrumented(command, records), time.time()
        if step.serves:
            if self.app.running:
                await self.app.stop()  # It would hold the port. A later step starts it again.
            await self.environment.scaffold.take_away()
            if left := self.environment.scaffold.present:
                raise StepFailed("unproven", f"not run: the runner has made `{left[0]}` for the app, which may need it")
            done = await serve(script, cwd, env, self.processes, config)
        else:
            timeout = config.timeouts.command
            done = await self.processes.run(NO_INPUT + script, cwd=cwd, env=env, timeout=timeout, limit=OUTPUT_LIMIT)
        return CommandResult(
            command=command,
            done=done,
            project=self.project,
            folder=step.folder,
            failures=recorded_failures(records),
            responses=curl.recorded(records, cwd, self.processes.redactor, login_url(config)) if records else (),
            unset=_unset_variables(command, invocations, variables),
            has_server=bool(origin),
            report_files=_junit_reports(cwd, began) if any(map(tools.writes_junit, everything)) else "",
            exited_early=bool(records and (records / "early-exit").exists()),
            without_input=tuple(sorted(fed_tools & xargs.without_input(records))) if records else (),
        )

    def _folder(self, step: Run) -> Path:
        cwd = inside(self.top, self.project.root / step.folder)
        if cwd is None or not cwd.is_dir():
            raise StepFailed("unproven", f"the checkout has no folder `{step.folder}`")
        return cwd


def for_test_runners(invocations: Sequence[Invocation], env: Mapping[str, str]) -> dict[str, str]:
    """The variables that make them run their tests once, afresh, and count them."""
    runners = {each.program for each in invocations if tools.is_test_runner(each)}
    added = {}
    if runners & {"react-scripts", "vitest"}:
        added["CI"] = env.get("CI") or "true"  # Or they wait for changes.
    if "go" in runners:
        # Without -v, Go prints no counts, and `ok` even where every test was skipped.
        added["GOFLAGS"] = f"{env.get('GOFLAGS', '')} -v -count=1".strip()
    if runners or any(map(tools.is_named_as_tests, invocations)):
        caches = {"turbo": "TURBO_FORCE", "nx": "NX_SKIP_NX_CACHE"}
        added |= {caches[each.program]: "true" for each in invocations if each.program in caches}
    return added


def _junit_reports(folder: Path, since: float) -> str:
    """Those that Maven or Gradle has just written, for this project or its modules."""
    patterns = (f"{'*/' * depth}{place}/TEST-*.xml" for depth in range(4) for place in _JUNIT_FOLDERS)
    paths = (path for pattern in patterns for path in folder.glob(pattern) if path.lstat().st_mtime >= since)
    return "\n".join((read_unlinked(path, 4096) or b"").decode(errors="replace") for path in paths)


def _unset_variables(command: str, invocations: Sequence[Invocation], env: Mapping[str, str]) -> tuple[str, ...]:
    """Those that a program is given as arguments. A test of a variable is about whether it is set."""
    unquoted = re.sub(r"'[^']*'", "", command)
    arguments = " ".join(each.line for each in invocations if each.program not in ("test", "[", "[[", "echo"))
    used = dict.fromkeys(re.findall(r"\$\{?([A-Z][A-Z0-9_]+)(?![\w:-])", unquoted))
    is_assigned = {name: re.search(rf"(?<![$\w{{]){name}\b", command) for name in used}
    return tuple(
        name
        for name in used
        if name in arguments and name not in env and name not in _SET_BY_BASH and not is_assigned[name]
    )
