"""An app whose pages a test writes, and one Chromium that performs steps on it."""

import asyncio
import base64
import contextlib
import hashlib
import os
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks.assertion import Assertion
from runner.checks.assertions import Comparison
from runner.checks.check import Check, Claim
from runner.checks.target import Target
from runner.config import Config
from runner.engine.session import open_session
from runner.plan.item import Item
from runner.settings import Settings
from runner.system.evidence import Evidence
from runner.system.processes import Processes
from runner.system.redaction import Redactor

TIMEOUTS = {"expect": 0.7, "navigation": 20}


class App(ThreadingHTTPServer):
    """`pages` maps a path to HTML, or to a function of the request. `/api/STATUS?wait=SECONDS` always exists."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Request)
        self.url = f"http://localhost:{self.server_port}"
        self.pages = {}
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A browser hangs up on requests that it no longer needs."""


class Request(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0)).decode(errors="replace")
        self.form = dict(parse_qsl(body or url.query))
        self.server.requests.append(self)
        page = self.server.pages.get(url.path)
        time.sleep(float(dict(parse_qsl(url.query)).get("wait", 0)))
        if callable(page):
            page(self)
        elif page is not None:
            self.send(200, page)
        elif url.path.startswith("/api/"):
            self.send(int(url.path.split("/")[2]), "{}", Content_Type="application/json", Cache_Control="no-store")
        else:
            self.send(404, "<h1>Not found</h1>")

    do_POST = do_GET

    def send(self, status, html="", **headers):
        self.send_response(status)
        for name, value in {"Content_Type": "text/html; charset=utf-8", **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write((html if "Content_Type" in headers else f"<!doctype html>{html}").encode())

    def accept_socket(self):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # RFC 6455
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest())
        head = b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n"
        self.wfile.write(head % accept)

    def push(self, text):
        self.wfile.write(bytes([0x81, len(text)]) + text.encode())

    def log_message(self, *arguments):
        pass


class Case:
    """A page, the steps after opening it, and how the verdict begins. " … " in that stands for anything."""

    def __init__(self, expected, html, *steps, first=(), **options):
        self.expected, self.html, self.steps, self.first, self.options = expected, html, steps, first, options


@dataclass
class Rig:
    app: App
    session: object
    wait: object

    def configure(self, **config):
        """Another config for the same Chromium, since a launch costs more than most tests."""
        self.wait(self.session.browser.forget_sessions())
        object.__setattr__(self.session.workspace, "config", Config.model_validate({"timeouts": TIMEOUTS} | config))

    def expect(self, count):
        async def announce():
            self.session.browser.expect([Check()] * count)

        self.wait(announce())

    def run(self, *steps, **options):
        return self.wait(self._result(steps, **options))

    async def _result(self, steps, kind="state", index=0, **options):
        """Of a Check in which every assertion proves the one claim."""
        steps = tuple(step.replace(claim=0) if isinstance(step, Assertion) else step for step in steps)
        check = Check(**{"claims": (Claim(text="it works", kind=kind),), "steps": steps, "literal": True} | options)
        return await self.session.run(Item(text="it works", index=index), check, "rules")

    def results(self, cases):
        """Each on a page of its own, and a few at a time, since most of a case is waiting."""
        turns = asyncio.Semaphore(3)

        async def result(number, case):
            self.app.pages[f"/{number}/page"] = case.html
            async with turns:
                return await self._result((*case.first, visit(f"/{number}/page"), *case.steps), **case.options)

        async def all_results():
            return await asyncio.gather(*map(result, range(len(cases)), cases))

        return self.wait(all_results())

    def misjudged(self, **cases):
        """The verdicts that are not as their cases expect."""
        verdicts = map(verdict, self.results(list(cases.values())))
        return {
            name: said
            for (name, case), said in zip(cases.items(), verdicts, strict=True)
            if not re.match(".*".join(map(re.escape, case.expected.split(" … "))), said, re.DOTALL)
        }

    def on(self, html, *steps, **options):
        self.app.pages["/page"] = html
        return self.run(act.Open(url="/page"), *steps, **options)

    @contextlib.contextmanager
    def tab(self, html, **options):
        self.app.pages["/page"] = html
        tab = self.wait(self.session.browser.new_session(Check(), "tab", **options))
        try:
            assert self.wait(tab.perform(act.Open(url="/page"))).ok
            yield tab
        finally:
            self.wait(tab.close())

    def evidence(self, result, suffix):
        folder = self.session.workspace.evidence.folder
        return [folder / path for path in result.evidence if path.endswith(suffix)]


@contextlib.contextmanager
def open_rig(root, environ=(), serves=True, **config):
    """With `serves`, the app is an `App`; without, it is whatever the config starts."""
    with App() as app, Processes(os.environ | dict(environ), Redactor()) as processes, asyncio.Runner() as loop:
        settings = Settings(working_directory=root, base_url=app.url if serves else None, pictures="failures")
        parsed = Config.model_validate({"timeouts": TIMEOUTS} | config)
        opening = open_session(root, settings, parsed, processes, Evidence(processes), repo="acme/shop")
        session = loop.run(opening.__aenter__())
        try:
            yield Rig(app, session, loop.run)
        finally:
            loop.run(opening.__aexit__(None, None, None))


def verdict(result):
    return f"{result.status}: {result.reason}" if result.reason else result.status


def the(name="", **fields):
    return Target(name=name, **fields)


def visit(url):
    return act.Open(url=url)


def click(name="", how="click", **fields):
    return act.Click(target=the(name, **fields), how=how)


def fill(name, value, **fields):
    return act.Fill(target=the(name, **fields), value=value)


def shows(text, **fields):
    return expect.ExpectText(text=text, **fields)


def lacks(text, **fields):
    return expect.ExpectText(text=text, shown=False, **fields)


def state(name, state="visible", **fields):
    return expect.ExpectElement(target=the(name, **fields), state=state)


def url_is(url):
    return expect.ExpectPage(of="url", text=Comparison(equals=url))


def button(script, name="Save"):
    """A page whose button runs the script. `say(text)` makes a callback that puts the text into `note`."""
    return f"""<h1>Stock</h1><p id=note></p><button id=save>{name}</button><script>
        const say = (text) => () => {{ note.textContent = text }};
        const post = (url) => fetch(url, {{method: 'POST'}});
        save.onclick = () => {{ {script} }}</script>"""


def on_load(script):
    return f"{button('')}<script>{script}</script>"
