"""Records the real responses behind `curl` and HTTPie, through stand-ins that come first on the PATH."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from runner.app.app import App
from runner.app.hosts import is_loopback, origin_of
from runner.http.responses import BODY_LIMIT, Response
from runner.shell.invocations import Invocation
from runner.shell.safety.addresses import curl_addresses, curl_options, web_addresses
from runner.shell.tools import HTTP_CLIENTS
from runner.system.files import inside
from runner.system.links import read_unlinked
from runner.system.redaction import Redactor

_MOST_RECORDS = 200
_START = """#!/usr/bin/env bash
record={records}/$$
echo $$ >>{records}/order
printf '%s\\0' "${{0##*/}}" "$@" >"$record.words"
"""
# A later `--dump-header` of the command's own takes precedence, so its meaning is kept.
_CURL = """{program} --no-progress-meter --dump-header "$record.headers" {options} "$@" | tee "$record.body"
exit "${{PIPESTATUS[0]}}"
"""
# HTTPie tells the class of an error status only through its exit status, and only on request.
_HTTPIE = """[ -p /dev/stdin ] || [ -f /dev/stdin ] || set -- --ignore-stdin "$@"
{program} --check-status "$@"
status=$?
case $status in
  0) echo 'HTTP/1.1 2xx' >"$record.headers" ;;
  3|4|5) echo "HTTP/1.1 ${{status}}xx" >"$record.headers"; [[ " $* " = *" --check-status "* ]] || status=0 ;;
esac
exit $status
"""
_HEADER_BLOCK = re.compile(rb"HTTP/[\d.]+ (\d[\dx]{2})[^\n]*\n((?:[^\r\n]+\r?\n)*)(?:\r?\n)?")


def are_used(invocations: Sequence[Invocation]) -> bool:
    return any(each.program in HTTP_CLIENTS and each.origin != "script" for each in invocations)


def install(records: Path, invocations: Sequence[Invocation], app: App, origin: str, path: str) -> str:
    """Returns the PATH on which the stand-ins come first."""
    calls = [each for each in invocations if each.program in HTTP_CLIENTS]
    words = []
    if origin and all(_stays_at(origin, each) for each in calls):
        words = [word for name, value in app.headers.items() for word in ("--header", f"{name}: {value}")]
        if origin.startswith("https:") and is_loopback(origin_of(origin)[1]):
            words.append("--insecure")  # The certificate of a dev server is self-signed.
    options = shlex.join(words)
    for name in {each.program for each in calls}:
        if program := shutil.which(name, path=path):
            script = _START + (_CURL if name == "curl" else _HTTPIE)
            values = {"records": shlex.quote(str(records)), "program": shlex.quote(program), "options": options}
            with (records / name).open("x") as file:
                file.write(script.format(**values))
                os.fchmod(file.fileno(), 0o755)
    return f"{records}{os.pathsep}{path}"


def recorded(records: Path, cwd: Path, redact: Redactor, login_url: str) -> tuple[Response, ...]:
    order = _read(records, "order").decode(errors="replace").split()[-_MOST_RECORDS:]
    responses = (response for name in order for response in _responses(records, name, cwd))
    return tuple(replace(each, redact=redact, login_url=login_url) for each in responses)


def _stays_at(origin: str, invocation: Invocation) -> bool:
    """curl sends custom headers on to wherever it is redirected."""
    starts = (f"{origin}/", f"{origin.removeprefix('http://')}/", "$BASE_URL/", "${BASE_URL}/")
    follows = {"-L", "--location", "--location-trusted"} & set(curl_options(invocation.words))
    addresses = web_addresses(invocation)
    return bool(addresses) and not follows and all(f"{address}/".startswith(starts) for address in addresses)


def _responses(records: Path, name: str, cwd: Path) -> list[Response]:
    words = _read(records, f"{name}.words").decode(errors="replace").split("\0")[:-1]
    is_curl = words[:1] == ["curl"]
    options = curl_options(words) if is_curl else {}
    printed, dump = _read(records, f"{name}.body"), options.get("-D") or options.get("--dump-header")
    raw = printed if dump in ("-", "/dev/stdout") else _read(cwd, dump) if dump else _read(records, f"{name}.headers")
    blocks, at = [], 0
    while block := _HEADER_BLOCK.match(raw, at):
        blocks.append(block)
        at = block.end()
    body: bytes | None = printed.removeprefix(raw[:at]) if is_curl else None
    if target := options.get("-o") or options.get("--output"):
        body = body if target == "-" else _read(cwd, target) or None
    elif {"-O", "--remote-name", "-I", "--head"} & set(options):
        body = None
    elif body is not None and (written := options.get("-w") or options.get("--write-out")):
        body = _without_write_out(body, written, blocks[-1][2] if blocks else b"")
    addresses = curl_addresses(words) if is_curl else [word for word in words[1:] if "/" in word or ":" in word][:1]
    answers = [block for block in blocks if not block[1].startswith(b"1")]
    # With one URL, what precedes the last answer is a redirect, a retry or a challenge.
    finals = answers[-1:] if len(addresses) < 2 else answers
    return [
        _response(block, answers, " ".join(addresses), body if len(finals) == 1 else None, words) for block in finals
    ]


def _response(
    block: re.Match[bytes], chain: Sequence[re.Match[bytes]], url: str, body: bytes | None, words: Sequence[str]
) -> Response:
    locations = (_headers(each[2]).get("location") for each in chain if each[1].startswith(b"3"))
    return Response(
        url=url,
        status=int(block[1].replace(b"x", b"0")),
        is_exact=b"x" not in block[1],
        headers=_headers(block[2]),
        body=None if body is None else body[:BODY_LIMIT].decode("utf-8-sig", errors="replace"),
        whole=body is None or len(body) <= BODY_LIMIT,
        redirects=tuple(filter(None, locations)),
        sent=_sent_headers(words),
        has_credentials=any(
            re.match(r"-[ub]$|--(user|cookie|oauth2|auth)|(?i:authorization|cookie|x-api)", w) for w in words
        ),
    )


def _sent_headers(words: Sequence[str]) -> dict[str, str]:
    lines = (line for option, line in pairwise(words) if option in ("-H", "--header"))
    return _headers("\n".join(lines).encode())


def _headers(block: bytes) -> dict[str, str]:
    headers: dict[str, str] = {}
    for line in block.decode(errors="replace").splitlines():
        name, _, value = line.partition(":")
        name = name.lower()
        headers[name] = f"{headers[name]}, {value.strip()}" if name in headers else value.strip()
    return headers


def _without_write_out(body: bytes, template: str, header_block: bytes) -> bytes | None:
    """`--write-out` prints after the body."""
    headers = _headers(header_block)
    if headers.get("content-length", "").isdigit() and "content-encoding" not in headers:
        return body[: int(headers["content-length"])]
    parts = re.split(r"%\{\w+\}", template.replace("\\n", "\n").replace("\\t", "\t"))
    pattern = r"(?:\d{3}|\d+\.\d+|\d+?)".join(map(re.escape, parts)).encode() + rb"\Z"
    suffix = re.search(pattern, body[-500:])
    return body.removesuffix(suffix[0]) if suffix else None


def _read(folder: Path, name: str) -> bytes:
    path = inside(folder, name)
    return (path and read_unlinked(path, BODY_LIMIT + 65536)) or b""
