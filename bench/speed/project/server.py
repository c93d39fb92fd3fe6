"""A bookshop with just enough pages for the timed flows."""

import html
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

HEAD = '<!doctype html><meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
PAGES = {
    "/": """<style>@media (min-width: 600px) { button { display: none } }</style>
        <h1>Quayside Books</h1><a href="/basket">Basket</a><button>Browse</button>""",
    "/basket": """<h1>Your basket</h1><output>0 books</output><button disabled>Check out</button>
        <button onclick="document.querySelector('output').value = '1 book'">Add</button>""",
    "/club": """<form action="/joined"><label>Name <input name="name"></label>
        <label>Shelf <select name="shelf"><option>Crime<option>Poetry</select></label>
        <label><input type="checkbox" required> Send me post</label><button>Join</button></form>""",
    "/joined": "<h1>Hello {name} of {shelf}</h1>",
    "/search": '<form action="/found"><label>Title <input name="title"></label><button>Find</button></form>',
    "/found": "<h1>Results for {title}</h1>",
    "/account": """<button onclick="fetch('/').then(() => note.append('Stored'))">Store</button><p id="note">""",
    "/book": "<h1>Book {number}</h1>",
}


class Bookshop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        page = PAGES.get(url.path, "Not found")
        for name, values in parse_qs(url.query).items():
            page = page.replace(f"{{{name}}}", html.escape(values[0]))
        self.send_response(200 if url.path in PAGES else 404)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write((HEAD + page).encode())


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Bookshop).serve_forever()
