"""A command that starts a server and never exits: it has succeeded once it listens."""

import asyncio
import secrets
import time
from collections.abc import Mapping
from pathlib import Path

from runner.checks.outcome import StepFailed
from runner.config import Config
from runner.errors import EnvironmentFault
from runner.system import ports
from runner.system.processes import Child, Completed, Processes, kill_marked

_MARK = "SERVING_ITEM_ID"
_POLL = 0.05
_QUIET, _LONGEST_GREETING = 1.5, 4.0
_PORT_TAKEN = ("eaddrinuse", "already in use")


async def serve(script: str, cwd: Path, env: Mapping[str, str], processes: Processes, config: Config) -> Completed:
    began, mark = time.monotonic(), secrets.token_hex(8)
    earlier = ports.ports_of_user(processes.account.uid) if processes.account else set()
    port = {"PORT": str(config.server.port)} if config.server.port else {}
    # Some dev servers exit when their input ends, so it stays open.
    child = await processes.start(script, cwd=cwd, env={**port, **env, _MARK: mark})
    try:
        listens = await _listens(processes, child, earlier, config.timeouts.server)
        if listens:
            await _greeting(child)
        code = child.code
    finally:
        await child.stop()
        kill_marked(_MARK, mark)
    last_lines = child.output.last_lines()
    if code and any(sign in last_lines.lower() for sign in _PORT_TAKEN):
        raise EnvironmentFault(f"its port is taken by another process\n{last_lines}", "Stop what holds the port.")
    if not listens and not code:
        how = f"within {config.timeouts.server:g} s" if code is None else "before it ended"
        raise StepFailed("unproven", f"it did not listen on a port {how}\n{last_lines}".strip())
    return Completed(code or 0, False, child.stdout, child.stderr, child.output, time.monotonic() - began)


async def _listens(processes: Processes, child: Child, earlier: set[int], timeout: float) -> bool:
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        has_ended = await child.wait(_POLL)
        if processes.account:
            found = ports.ports_of_user(processes.account.uid) - earlier
        else:
            found = await asyncio.to_thread(lambda: ports.ports_of(ports.descendants(child.pid)))
        if found or has_ended:
            return bool(found)
    return False


async def _greeting(child: Child) -> None:
    """Servers print that they are ready, or crash on a database or a queue, soon after they begin to listen."""
    deadline, size = time.monotonic() + _LONGEST_GREETING, -1
    while child.code is None and size != child.output.size and time.monotonic() < deadline:
        size = child.output.size
        await child.wait(_QUIET)
