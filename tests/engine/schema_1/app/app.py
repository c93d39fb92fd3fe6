import os
from http.server import HTTPServer, SimpleHTTPRequestHandler


class Handler(SimpleHTTPRequestHandler):
    def do_POST(self):
        self.send_error(409)


HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
