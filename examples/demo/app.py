"""A reading list, with one bug left in for the test plan to find: the count on /stats is off by one."""

import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

BOOKS = ["Middlemarch", "Moby-Dick", "Persuasion"]


def count_label(count: int) -> str:
    return f"{count} book" if count == 1 else f"{count} books"


class Pages(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path == "/":
            self.reply("text/html", Path(__file__).with_name("index.html").read_text(encoding="utf-8"))
        elif self.path == "/stats":
            self.reply("text/html", f"<title>Statistics</title><h1>Statistics</h1><p>{count_label(len(BOOKS) - 1)}")
        elif self.path == "/api/books":
            self.reply("application/json", json.dumps({"count": len(BOOKS), "titles": BOOKS}))
        else:
            self.send_error(404)

    def reply(self, content_type: str, text: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "8000"))), Pages).serve_forever()
