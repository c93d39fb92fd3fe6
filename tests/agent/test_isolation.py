"""One item's data, and what exploring left, do not decide another item."""

import pytest

from tests.agent.drafts import entry, step
from tests.support.model import ScriptedModel, answer, approve, call
from tests.support.repository import write

SERVER = """
import http.server, os, pathlib
class Stock(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path in ("/", "/stock") else 404)
        self.end_headers()
        self.wfile.write(b"sold out" if pathlib.Path("private.txt").exists() else b"1 left")
    def do_POST(self):
        pathlib.Path("private.txt").touch()
        self.do_GET()
http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Stock).serve_forever()
"""
BUYS, SHOWS = "A purchase takes the last one", "One is in stock"
BUY, ASK = step("request", method="POST", url="/stock"), step("request", url="/stock")
ONE_LEFT = step("expect_response", text={"equals": "1 left"}, claim=0)
BUYING = entry(1, BUYS, ASK, ONE_LEFT, BUY, step("expect_response", text={"equals": "sold out"}, claim=0), writes=True)
SHOWING = entry(2, SHOWS, ASK, ONE_LEFT)


@pytest.fixture
def shop(notes):
    write(notes.root, {"shop.py": SERVER})
    notes.server = {"command": "python shop.py"}
    return notes


def test_without_a_reset_what_changes_data_runs_last_and_so_does_its_replay(shop):
    with ScriptedModel(answer(items=[BUYING, SHOWING]), approve) as model:
        assert shop.run([BUYS, SHOWS], model).statuses == ["pass", "pass"]
    (shop.root / "private.txt").unlink()
    assert shop.run([BUYS, SHOWS]).statuses == ["pass", "pass"]


def test_without_a_reset_what_changes_data_waits_for_an_item_that_is_explored(shop):
    drafts = answer(items=[BUYING, entry(2, SHOWS, explore="1 left")])
    with ScriptedModel(drafts, answer(items=[SHOWING]), approve) as model:
        assert shop.run([BUYS, SHOWS], model).statuses == ["pass", "pass"]


def test_with_a_reset_each_check_starts_from_the_first_data(shop):
    shop.server["reset"] = "rm -f private.txt"
    drafts = answer(items=[BUYING, entry(2, SHOWS, explore="1 left")])
    with ScriptedModel(drafts, approve, call("try", steps=[ASK, BUY]), answer(items=[SHOWING]), approve) as model:
        assert shop.run([BUYS, SHOWS], model).statuses == ["pass", "pass"]
    assert model.texts[3].rindex("1 left") < model.texts[3].rindex("sold out")
