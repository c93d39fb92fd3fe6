"""Git over HTTP for the stand-in, by way of `git http-backend`."""

import base64
import os
import re
import subprocess

from tests.support.repository import git


def service(github, url):
    """Whether a URL is a git "fetch" or "push" for the repository; None if it is neither."""
    if not re.fullmatch(rf"/{github.repo}(\.git)?/(info/refs|git-\w+-pack)", url.path):
        return None
    return "push" if "git-receive-pack" in url.geturl() else "fetch"


def answer(github, method, url, headers, payload):
    pushing = service(github, url) == "push"
    credentials = headers.get_all("Authorization", [])
    if len(credentials) > 1:
        return 400, {}, b"Duplicate header: Authorization"
    if (pushing or github.private) and _password(credentials) != github.token:
        return 401, {"WWW-Authenticate": 'Basic realm="GitHub"'}, b"Authentication failed"
    if pushing and github.read_only:
        return 403, {"Content-Type": "text/plain"}, b"Write access to repository not granted."
    git(github.bare, "update-ref", f"refs/pull/{github.number}/head", f"refs/heads/{github.branch}")
    return _backend(github, method, url, headers, payload)


def _password(credentials):
    scheme, _, encoded = "".join(credentials).partition(" ")
    return base64.b64decode(encoded).decode().partition(":")[2] if scheme.lower() == "basic" else None


def _backend(github, method, url, headers, payload):
    settings = ["http.receivePack=true", "uploadpack.allowAnySHA1InWant=true", "uploadpack.allowFilter=true"]
    settings += ["receive.hideRefs=refs/pull", "receive.autogc=false"]
    if github.fork:
        settings.append(f"transfer.hideRefs=refs/heads/{github.branch}")  # that branch lives in the fork
    variables = {
        "PATH": os.environ["PATH"],
        "GIT_HTTP_EXPORT_ALL": "1",
        "PATH_TRANSLATED": f"{github.bare}/{url.path.split('/', 3)[3]}",
        "REQUEST_METHOD": method,
        "QUERY_STRING": url.query,
        "CONTENT_LENGTH": str(len(payload)),
        "CONTENT_TYPE": headers.get("Content-Type", ""),
        "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
        "HTTP_GIT_PROTOCOL": headers.get("Git-Protocol", ""),
    }
    command = ["git", *(part for setting in settings for part in ("-c", setting)), "http-backend"]
    output = subprocess.run(command, input=payload, env=variables, capture_output=True).stdout
    preamble, content = output.split(b"\r\n\r\n", 1)
    reply_headers = dict(line.split(": ", 1) for line in preamble.decode().split("\r\n"))
    return int(reply_headers.pop("Status", "200").split()[0]), reply_headers, content
