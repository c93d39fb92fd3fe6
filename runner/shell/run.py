"""Runs one command in bash, and gathers what is needed to judge it."""

import re
from collections.abc import Mapping, Sequence

from runner.checks.actions import Run
from runner.checks.outcome import StepOutcome, unproven
from runner.shell import curl
from runner.shell.changes import Changes
from runner.shell.instrument import NO_INPUT, instrumented, recorded_failures
from runner.shell.invocations import Invocation, flattened, unfold
from runner.shell.result import CommandResult
from runner.shell.safety.addresses import WEB_CLIENTS, web_addresses
from runner.shell.servers import serve
from runner.shell.tools import is_test_runner
from runner.system.files import inside
from runner.workspace import Workspace

OUTPUT_LIMIT = 1024 * 1024
"""Bytes of each stream that assertions see: the beginning and the end."""

_SET_BY_BASH = {"PWD", "OLDPWD", "RANDOM", "PIPESTATUS", "SECONDS", "UID", "EUID", "PPID", "HOSTNAME", "OSTYPE", "IFS"}


async def run_command(site: Workspace, changes: Changes, step: Run) -> CommandResult | StepOutcome:
    """A StepOutcome says why it could not run, or why its run shows nothing."""
    cwd = inside(site.tree.root, site.root / step.folder)
    if cwd is None or not cwd.is_dir():
        return unproven(f"the checkout has no folder `{step.folder}`")
    env = await site.environment.ready(step.command, step.folder)
    command, origin = step.command, ""
    if step.needs_server and not step.serves:
        origin = await site.app.url()
        command = site.app.rewrite(command)
        env |= {"BASE_URL": origin, "PORT": str(site.app.port)}
    invocations = unfold(command, site.project, step.folder)
    everything = list(flattened(invocations))
    if why := _stranger(site, invocations):
        return unproven(why)
    env |= _for_test_runners(everything, site.processes.env | env)
    uses_clients = curl.are_used(everything)
    records = site.processes.scratch_folder() if uses_clients or len(invocations) > 1 else None
    if records and uses_clients:
        env["PATH"] = curl.install(site, records, everything, origin, (site.processes.env | env).get("PATH", ""))
    script, before = instrumented(command, records), await changes.mark()
    if step.serves:
        done = await serve(site, script, cwd, env)
    else:
        timeout = site.config.timeouts.command
        done = await site.processes.run(NO_INPUT + script, cwd=cwd, env=env, timeout=timeout, limit=OUTPUT_LIMIT)
    if isinstance(done, StepOutcome):
        return done
    return CommandResult(
        command=step.command,
        invocations=invocations,
        done=done,
        before=before,
        failures=recorded_failures(records),
        responses=curl.recorded(records, cwd) if records and uses_clients else (),
        unset=_unset_variables(command, invocations, site.processes.env | env),
        has_server=bool(origin),
    )


def _stranger(site: Workspace, invocations: Sequence[Invocation]) -> str | None:
    addresses = (address for each in invocations if each.program in WEB_CLIENTS for address in web_addresses(each))
    return next(filter(None, map(site.app.stranger, addresses)), None)


def _for_test_runners(invocations: Sequence[Invocation], env: Mapping[str, str]) -> dict[str, str]:
    runners = [each for each in invocations if is_test_runner(each)]
    added = {}
    if any(each.program in ("react-scripts", "vitest") for each in runners):
        added["CI"] = env.get("CI") or "true"  # Or they wait for changes.
    if any(each.program == "go" for each in runners):
        # Without it, Go prints no counts, and `ok` even where every test was skipped.
        added["GOFLAGS"] = f"{env.get('GOFLAGS', '')} -v".strip()
    return added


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
