"""Small servers for the tests of how an app is started."""

import asyncio
import textwrap

import httpx

_SERVER = """\
import os, ssl, subprocess, urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ASKED = []

def answer(path, headers):
{answer}

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        ASKED.append(self.path)
        status, body = answer(self.path, self.headers)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(str(body).encode())

server = ThreadingHTTPServer(("127.0.0.1", {port}), Handler)
{start}
server.serve_forever()
"""


def server(answer="return 200, 'Home'", port="int(os.environ['PORT'])", start=""):
    """The source of a server. `answer` is the body of a function that returns a status and a text."""
    return _SERVER.format(answer=textwrap.indent(textwrap.dedent(answer), "    "), port=port, start=start)


async def get(app, route):
    """In a thread, since the app's logs and mail are read by this event loop."""
    url = await app.url_for(route) + route
    return await asyncio.to_thread(httpx.get, url, verify=False, trust_env=False, timeout=30)


async def text(app, route="/"):
    return (await get(app, route)).text.strip()
