"""An offline stand-in for `git-lfs filter-process`, for a checkout that uses Git LFS where that program is absent.

That is so in the container after `lfs: true`, and without a filter git cannot even tell which files changed.
The protocol: https://git-scm.com/docs/gitattributes#_long_running_filter_process
"""

import hashlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

VERSION_LINE = b"version https://git-lfs.github.com/spec/v1\n"
_POINTER = re.compile(re.escape(VERSION_LINE) + rb"oid sha256:([0-9a-f]{64})\nsize \d+\n")
_PACKET = 65516


def main() -> None:
    store = Path(subprocess.check_output(["git", "rev-parse", "--git-common-dir"], text=True).strip(), "lfs/objects")
    store.mkdir(parents=True, exist_ok=True)
    list(_receive())
    _send([b"git-filter-server\n", b"version=2\n"])
    list(_receive())
    _send([b"capability=clean\n", b"capability=smudge\n"])
    while request := list(_receive()):
        answer = _clean(store) if b"command=clean\n" in request else _smudge(store, list(_receive()))
        _send([b"status=success\n"])
        _send(answer)
        _send([])


def _clean(store: Path) -> list[bytes]:
    """Stores the content, and gives its pointer. What is a pointer already, or empty, stays as it is."""
    digest, start = hashlib.sha256(), b""
    with tempfile.NamedTemporaryFile(dir=store) as content:
        for packet in _receive():
            digest.update(packet)
            content.write(packet)
            start = (start + packet)[:1024]
        if not start or _POINTER.fullmatch(start):
            return [start] if start else []
        content.flush()
        if not (path := _object(store, digest.hexdigest())).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.hardlink_to(content.name)
        return [VERSION_LINE + f"oid sha256:{digest.hexdigest()}\nsize {content.tell()}\n".encode()]


def _smudge(store: Path, packets: list[bytes]) -> Iterator[bytes]:
    """The content that a pointer names. If that was never downloaded, the pointer stays."""
    pointer = _POINTER.fullmatch(b"".join(packets))
    if pointer and (path := _object(store, pointer[1].decode())).exists():
        with path.open("rb") as content:
            yield from iter(lambda: content.read(_PACKET), b"")
    else:
        yield from packets


def _object(store: Path, digest: str) -> Path:
    return store / digest[:2] / digest[2:4] / digest


def _receive() -> Iterator[bytes]:
    while length := int(sys.stdin.buffer.read(4) or b"0", 16):
        yield sys.stdin.buffer.read(length - 4)


def _send(packets: Iterable[bytes]) -> None:
    for packet in packets:
        sys.stdout.buffer.write(b"%04x%s" % (len(packet) + 4, packet))
    sys.stdout.buffer.write(b"0000")
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
