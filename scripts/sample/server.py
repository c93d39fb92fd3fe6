"""A bookshop. Its pull request has two bugs: the orders are miscounted, and a gift note crashes the server."""

import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

BOOKS = {"Middlemarch": 12, "Moby-Dick": 9, "Persuasion": 7}
ORDERS = ["A-101", "A-102", "A-103"]


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/api/books":
            self.reply(200, "application/json", json.dumps({"count": len(BOOKS), "prices": BOOKS}))
        elif self.path == "/api/orders":
            self.reply(200, "application/json", json.dumps(ORDERS[1:]))
        elif self.path in ("/", "/orders", "/checkout"):
            self.reply(200, "text/html", Path("index.html").read_text(encoding="utf-8"))
        else:
            self.send_error(404)

    def do_POST(self):
        order = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if order["gift"] and "note" not in order:
            self.log_message("ERROR in checkout: KeyError: 'note'")
            self.send_error(500)
        else:
            self.reply(200, "application/json", "{}")

    def reply(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Shop).serve_forever()
