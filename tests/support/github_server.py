"""The stand-in's HTTP side: authentication, faults, pagination, and holding both sides to the description."""

import contextlib
import json
import threading
import traceback
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from tests.support import github_git, github_git_data, github_routes, openapi  # noqa: F401 - it adds routes
from tests.support.github_routes import Refusal

_PAGED_FIELDS = ("check_runs", "statuses", "workflow_runs", "jobs")


@dataclass
class Request:
    method: str  # an HTTP method, or "git" with the path "fetch" or "push"
    path: str
    query: dict = field(default_factory=dict)
    body: dict = field(default_factory=dict)
    authorization: str = ""

    def __str__(self):
        return f"{self.method} {self.path}"


def description():
    return openapi.load(tuple(github_routes.ROUTES))


def start(github):
    description()  # a first download must not happen inside a request
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.github, server.lock = github, threading.Lock()
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
    return server


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle_request(self):
        try:
            with contextlib.suppress(ConnectionError):  # a cancelled run hangs up
                self._serve(self.server.github)
        except Exception:
            self.server.github.violations.append(f"{self.command} {self.path}: {traceback.format_exc()}")

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = handle_request

    def _serve(self, github):
        url, payload = urlsplit(self.path), self._payload()
        authorization = self.headers.get("Authorization", "")
        if service := github_git.service(github, url):
            request = Request("git", service, authorization=authorization)
            github.git_requests.append(request)
            self._respond(request, lambda: github_git.answer(github, self.command, url, self.headers, payload))
        else:
            query, body = dict(parse_qsl(url.query)), json.loads(payload or "{}")
            request = Request(self.command, unquote(url.path), query, body, authorization)
            github.requests.append(request)
            self._respond(request, lambda: _answer(github, request))

    def _respond(self, request, answer):
        github = self.server.github
        with self.server.lock:
            actions = [action for rule, action in github.hooks if _applies(rule, request)]
            faults = [fault for fault in github.faults if _applies(fault, request)]
        for action in actions:
            action()
        if not faults:
            return self._send(*answer())
        fault = faults[0]
        if fault.applied:
            answer()
        if fault.hang is not None:
            return github.closing.wait(fault.hang)
        if fault.retry_after is not None:
            limit = {"message": "You have exceeded a secondary rate limit."}
            status = fault.status if fault.status == 429 else 403
            return self._send(*_json(status, limit, {"Retry-After": str(fault.retry_after)}))
        return self._send(*_json(fault.status, {"message": self.responses[fault.status][0]}))

    def _payload(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:size])
        self.rfile.readline()
        return b"".join(chunks)

    def _send(self, status, headers, payload):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(payload))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)


def _applies(rule, request):
    return rule.pattern.startswith("git") == (request.method == "git") and rule.selects(request)


def _json(status, value, headers=None):
    payload = b"" if value is None else json.dumps(value).encode()
    return status, {"Content-Type": "application/json; charset=utf-8"} | (headers or {}), payload


def _answer(github, request):
    template, parameters = github_routes.find(request.method, request.path)
    if template is None:
        github.violations.append(f"{request}: the stand-in has no such operation")
        return _json(404, {"message": "Not Found"})
    operation = description()[f"{request.method} {template}"]
    problems = openapi.request_violations(operation, request.query, request.body)
    github.violations += [f"request {request}: {problem}" for problem in problems]
    try:
        _admit(github, request, parameters)
        value = github_routes.ROUTES[request.method, template](github, request, **parameters)
    except Refusal as refusal:
        return _json(refusal.status, {"message": refusal.message, "documentation_url": "https://docs.github.com/rest"})
    status = {"POST": 201, "DELETE": 204}.get(request.method, 200)
    value, headers = _page(github, request, value)
    if schema := operation["replies"][str(status)]:
        value = openapi.complete(value, schema)
        # The description has no room for the null that GitHub sends in place of a deleted fork.
        problems = [p for p in openapi.violations(value, schema) if github.head_repo or ".head.repo: None" not in p]
        github.violations += [f"reply to {request}: {problem}" for problem in problems]
    return _json(status, value, headers)


def _admit(github, request, parameters):
    """Refuses what GitHub would, and removes the parameters that name the repository and the pull request."""
    if request.authorization.partition(" ")[2] != github.token:
        raise Refusal(401, "Bad credentials")
    owner, repo = github.repo.split("/")
    number = str(github.number)
    for name, expected in {"owner": owner, "repo": repo, "pull_number": number, "issue_number": number}.items():
        if parameters.pop(name, expected).lower() != expected:
            raise Refusal(404, "Not Found")
    if request.method != "GET" and github.read_only:
        raise Refusal(403, "Resource not accessible by integration")


def _page(github, request, value):
    key = next((name for name in _PAGED_FIELDS if isinstance(value, dict) and name in value), None)
    entries = value[key] if key else value
    if not isinstance(entries, list):
        return value, {}
    number, size = int(request.query.get("page", 1)), min(int(request.query.get("per_page", 30)), 100)
    last = -(-len(entries) // size)
    pages = ({"next": number + 1, "last": last} if number < last else {}) | (
        {"prev": number - 1, "first": 1} if number > 1 else {}
    )
    links = [
        f'<{github.url}{request.path}?{urlencode(request.query | {"page": page})}>; rel="{relation}"'
        for relation, page in pages.items()
    ]
    shown = entries[(number - 1) * size : number * size]
    return (value | {key: shown} if key else shown), {"Link": ", ".join(links)} if links else {}
