"""A small app with the answers that fool a careless check."""

import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = int(os.environ["PORT"])
REDIRECTS = {
    "/old": "/health",
    "/account": "/login?next=/account",
    "/away": "http://elsewhere.invalid/",
    "/loop": "/loop",
    "/internal": "http://internal.invalid:8080/health",
}


class App(BaseHTTPRequestHandler):
    def answer(self, status, body="", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode() if self.command != "HEAD" else b"")

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        match self.path.partition("?")[0]:
            case path if path in REDIRECTS:
                self.answer(302, Location=REDIRECTS[path])
            case "/" | "/health":
                self.answer(200, '{"status": "ok", "n": 1}', Content_Type="application/json; charset=utf-8")
            case "/login":
                self.answer(200, "Sign in", Set_Cookie="visit=1")
            case "/echo":
                self.answer(200, json.dumps({"body": sent, **{k.lower(): v for k, v in self.headers.items()}}))
            case "/nan":
                self.answer(200, '{"mean": NaN}', Content_Type="application/json")
            case path if path.startswith("/users/"):
                self.answer(200, "{}", Content_Type="application/json")
            case path if path.startswith("/spa/"):
                self.answer(200, f"<title>orders</title><script nonce={os.urandom(12).hex()}>route('{path}')</script>")
            case "/private":
                self.answer(401, "Who are you?")
            case "/boom":
                self.answer(500, "Internal error")
            case "/huge":
                self.answer(200, "word " + "-" * 2_200_000)
            case "/die":
                os._exit(9)
            case _:
                self.answer(404, f"Cannot GET {self.path}")

    do_POST = do_HEAD = do_GET


server = ThreadingHTTPServer(("127.0.0.1", PORT), App)
print("Listening", flush=True)
server.serve_forever()
