"""Who listens on a port of this machine. Other users' processes may be impossible to inspect."""

import asyncio
import contextlib
import errno
import os
import socket
import time
from collections.abc import Iterable
from pathlib import Path

import psutil

_LOOPBACK = ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1"))
_EVERYWHERE = ((socket.AF_INET, "0.0.0.0"), (socket.AF_INET6, "::"))
_PATIENCE = 3.0
_POLL = 0.02


def free_port() -> int:
    while True:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port: int = probe.getsockname()[1]
        if not is_busy(port):
            return port


def is_busy(port: int) -> bool:
    """Asks by binding, so that whatever holds the port is not disturbed."""
    for family, address in (*_LOOPBACK, *_EVERYWHERE):
        try:
            with socket.socket(family) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((address, port))
        except PermissionError:
            return accepts(port)
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return True
    return False


def accepts(port: int) -> bool:
    """On either loopback family: `localhost` may mean only one of them to a server."""
    for family, address in _LOOPBACK:
        with contextlib.suppress(OSError), socket.socket(family) as probe:
            probe.settimeout(0.1)
            probe.connect((address, port))
            return True
    return False


def ports_of(processes: Iterable[psutil.Process]) -> set[int]:
    ports = set()
    for process in processes:
        with contextlib.suppress(psutil.Error):
            ports |= {c.laddr.port for c in process.net_connections("tcp") if c.status == psutil.CONN_LISTEN}
    return ports


def ports_of_user(uid: int) -> set[int]:
    """Linux tells a socket's user even where it hides the process, as it does from root in a container."""
    rows = (line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()[1:])
    return {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == "0A" and int(row[7]) == uid}


def holders(port: int) -> list[psutil.Process]:
    """Those of the port's listeners that can be seen."""
    try:
        listening = (c for c in psutil.net_connections("tcp") if c.status == psutil.CONN_LISTEN)
        pids = {c.pid for c in listening if c.laddr and c.laddr.port == port}
    except psutil.AccessDenied:  # macOS shows the whole table only to root
        return [process for process in psutil.process_iter() if port in ports_of([process])]
    return [process for process in psutil.process_iter() if process.pid in pids]


def descendants(pid: int) -> list[psutil.Process]:
    """The members of a leader's session, and its children wherever they have moved."""
    found = session(pid)
    with contextlib.suppress(psutil.Error):
        found += psutil.Process(pid).children(recursive=True)
    return list(dict.fromkeys(found))


def session(leader: int) -> list[psutil.Process]:
    members = []
    for pid in filter(None, psutil.pids()):
        with contextlib.suppress(OSError, psutil.Error):
            members += [psutil.Process(pid)] if os.getsid(pid) == leader else []
    return members


def works_in(process: psutil.Process, root: Path) -> bool:
    """Whether its folder belongs to this checkout, and not to another that is nested in it."""
    try:
        folder = Path(process.cwd())
    except psutil.Error:
        return False
    root = root.resolve()
    between = (place for place in (folder, *folder.parents) if place != root and place.is_relative_to(root))
    return folder.is_relative_to(root) and not any((place / ".git").exists() for place in between)


def describe(processes: Iterable[psutil.Process]) -> str:
    described = []
    for process in processes:
        with contextlib.suppress(psutil.Error):
            described.append(f"{process.name()} (pid {process.pid}, in {process.cwd()})")
    return ", ".join(described) or "a process that the runner cannot inspect"


def kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


async def freed(port: int, patience: float = _PATIENCE) -> bool:
    deadline = time.monotonic() + patience
    while is_busy(port):
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(_POLL)
    return True


async def reclaim(port: int) -> bool:
    """Ends the port's listeners, politely at first. False if it stays busy."""
    runner = psutil.Process()
    spared = {runner, *runner.parents()}
    # Workers share their parent's socket, so one round may not reach every holder.
    for end in (psutil.Process.terminate, psutil.Process.kill, psutil.Process.kill):
        targets = [process for process in holders(port) if process not in spared]
        for process in targets:
            with contextlib.suppress(psutil.Error):
                end(process)
        if await freed(port, _PATIENCE if targets else 0):
            return True
    return False
