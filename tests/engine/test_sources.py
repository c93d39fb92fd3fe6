"""Each source reads the real thing: the true value passes, and a value next to it fails."""

import json

import pytest

from tests.browser.harness import open_rig
from tests.engine.checks import on_page, run
from tests.support.repository import free_port

PAGE = """<title>Shop</title><h1 style="color: #777">Prices</h1>
<div style="background: rgb(0 0 0 / 50%)"><p id=faint style="color: white; opacity: .5">Faint</p></div>
<p id=hero style="background: linear-gradient(red, blue)">Hero</p>
<ul><li>$9</li><li>$10</li><li hidden>$1</li></ul><label>Code <input value=A1 maxlength=4></label>
<button onclick="localStorage.seen = 'yes'; console.warn('old API'); fetch('/api/201', {method: 'POST', body: 'n=1'});
  Object.assign(document.createElement('a'), {download: 'a.csv', href: 'data:,n,city%0A1,Oslo'}).click()">Go</button>"""

READINGS = [
    ("{of: text, target: {role: listitem}, all: true}", ["$9", "$10"]),
    ("{of: value, target: {name: Code}}", "A1"),
    ("{of: attribute, target: {name: Code}, name: maxlength}", 4),
    ("{of: style, target: {name: Prices}, name: font-size}", "32px"),
    ("{of: contrast, target: {name: Prices}}", 4.47),
    ("{of: count, target: {role: listitem}}", 2),
    ("{of: url}", "/"),
    ("{of: title}", "Shop"),
    ("{of: storage, key: seen}", "yes"),
    ("{of: focus}", "Go"),
    ("{of: requests, request: POST /api/*, path: '$[*].status'}", [201]),
    ("{of: console, level: warning}", ["old API"]),
    ("{of: download, csv: true, path: '$[0].city'}", "Oslo"),
]


def equals(source, expected):
    return f"- {{do: expect, value: {source}, expected: {json.dumps(expected)}}}\n"


def test_the_sources_of_a_page(rig):
    result = on_page(rig, PAGE, "- {do: click, target: {name: Go}}\n" + "".join(equals(*pair) for pair in READINGS))
    assert result.status == "pass", result.reason


def test_a_failure_says_what_was_read(rig):
    result = on_page(
        rig, PAGE, "- {do: expect, value: {of: contrast, target: {css: '#faint'}}, matcher: greater, expected: 3}"
    )
    assert result.status == "fail" and "is 2.1" in result.reason


def test_no_contrast_is_given_over_a_gradient(rig):
    result = on_page(
        rig, PAGE, "- {do: expect, value: {of: contrast, target: {css: '#hero'}}, matcher: greater, expected: 1}"
    )
    assert result.status == "skip"


LAYOUT = """<body style="margin: 0"><div style="display: flex; height: 40px">
<p id=menu style="margin: 0; width: 100.5px">Menu</p><p id=main style="margin: 0; width: 300px">Main</p></div>
<button id=end style="position: absolute; left: 10px; top: 3000px; width: 80px; height: 30px">End</button>
<iframe srcdoc="<p>Inner</p>"></iframe>"""


@pytest.mark.parametrize(
    ("one", "its", "comparison", "other", "others"),
    [
        ("menu", "right", "greater, negated: true", "main", "left"),
        ("menu", "bottom", "less", "end", "top"),
        ("main", "width", "greater", "menu", "width"),
    ],
    ids=["left of", "above", "wider than"],
)
def test_a_box_is_compared_with_another(rig, one, its, comparison, other, others):
    def status(first, second):
        steps = f"""- {{do: read, name: it, value: {{of: box, target: {{css: '#{second}'}}, path: $.{others}}}}}
        - {{do: expect, value: {{of: box, target: {{css: '#{first}'}}, path: $.{its}}}, matcher: {comparison}, """
        return on_page(rig, LAYOUT, steps + "expected: '{{it}}'}").status

    assert (status(one, other), status(other, one)) == ("pass", "fail")


def test_a_box_does_not_move_when_the_page_scrolls(rig):
    box = {"left": 10, "top": 3000, "right": 90, "bottom": 3030, "width": 80, "height": 30}
    steps = "- {do: click, target: {name: End}, how: scroll to}\n" + equals("{of: box, target: {name: End}}", box)
    assert (result := on_page(rig, LAYOUT, steps)).status == "pass", result.reason


def test_no_box_is_given_in_a_frame(rig):
    result = on_page(rig, LAYOUT, equals("{of: box, target: {name: Inner, frame: iframe}, path: $.left}", 8))
    assert result.status == "skip" and "in a frame" in result.reason


def test_the_sources_of_the_shell(rig):
    steps = (
        '- {do: run, command: "echo 7 | tee seven.txt"}\n'
        + equals("{of: output}", 7)
        + equals("{of: file, file: seven.txt}", "7")
        + "- {do: expect, value: {of: duration}, matcher: less, expected: 600}\n- {do: request, url: /api/202}\n"
        + equals("{of: response, part: status}", 202)
    )
    assert (result := run(rig, steps)).status == "pass", result.reason


MAILER = """
import os, smtplib
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/forgot":
            print("reset requested", flush=True)
            with smtplib.SMTP(os.environ["SMTP_HOST"], int(os.environ["SMTP_PORT"])) as smtp:
                link = f"http://localhost:{os.environ['PORT']}/reset?t=42"
                smtp.sendmail("shop@example.com", "ada@example.com", f"Subject: Reset\\n\\nGo to {link}.")
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"at {self.path}".encode())

HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""


@pytest.fixture(scope="module")
def mailer(tmp_path_factory):
    root = tmp_path_factory.mktemp("mailer")
    (root / "app.py").write_text(MAILER)
    with open_rig(root, serves=False, server={"command": "python3 app.py", "port": free_port()}) as rig:
        yield rig


def test_the_link_in_a_mail_can_be_followed(mailer):
    steps = """
- {do: request, url: /forgot}
- {do: read, name: link, value: {of: mail, to: ada@example.com, path: "$[0].links[0]"}}
- {do: request, url: "{{link}}"}
- {do: expect_response, text: {equals: "at /reset?t=42"}}"""
    assert (result := run(mailer, steps)).status == "pass", result.reason


@pytest.mark.parametrize(("route", "status"), [("/forgot", "fail"), ("/", "pass")])
@pytest.mark.parametrize(
    "absence", ["{of: mail}, expected: []", "{of: log}, matcher: contains, expected: requested, negated: true"]
)
def test_only_what_the_last_action_sent_or_logged_counts(mailer, absence, route, status):
    steps = f"- {{do: request, url: /forgot}}\n- {{do: request, url: {route}}}\n- {{do: expect, value: {absence}}}"
    assert run(mailer, steps).status == status


def test_the_log_of_an_app_that_the_runner_did_not_start_proves_no_absence(rig):
    steps = "- {do: request, url: /api/200}\n- {do: expect, value: {of: log}, expected: ''}"
    assert run(rig, steps).status == "skip"


@pytest.mark.parametrize(("handler", "status"), [("fetch(`/`); return false", "pass"), ("", "fail")])
def test_an_update_in_place_is_told_from_a_page_load(rig, handler, status):
    form = f"<form onsubmit='{handler}'><button>Update</button></form><iframe src=about:blank></iframe>"
    steps = "- {do: click, target: {name: Update}}\n" + equals("{of: page_loads}", [])
    assert on_page(rig, form, steps).status == status
