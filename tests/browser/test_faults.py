"""A browser, a server or a page that gives out costs one item, and never ticks it."""

import contextlib
import os
import subprocess
import sys

import psutil

from runner.checks.check import Check
from tests.browser.harness import click, lacks, open_rig, shows, verdict, visit
from tests.support.repository import free_port


def started_since(earlier):
    """Other browsers of this test run keep starting processes, so only new families count."""
    heads = [process for process in psutil.Process().children() if process not in earlier]
    return [process for head in heads for process in (head, *head.children(recursive=True))]


def test_a_page_stuck_in_a_loop_times_out(rig):
    rig.configure(timeouts={"expect": 0.7, "navigation": 2})
    result = rig.on("<button onclick='setTimeout(() => { for (;;); })'>Go</button>", click("Go"), lacks("Error"))
    assert (result.status, result.cause) == ("fail", "timeout")
    rig.configure()
    assert verdict(rig.on("Fine", shows("Fine"))) == "pass"


def test_chromium_gets_no_credentials_and_is_relaunched_after_it_dies(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "t0ken-of-the-job")
    earlier = started_since([])
    with open_rig(tmp_path) as rig:
        rig.app.pages["/"] = "Fine"
        rig.expect(3)  # The contexts that are opened ahead die too.
        tab = rig.wait(rig.session.browser.new_session(Check(), "tab"))
        assert rig.wait(tab.perform(visit("/"))).ok
        driver, *chromium = started_since(earlier)
        assert not [one for one in (driver, *chromium[:2]) if "t0ken-of-the-job" in one.environ().values()]
        for process in chromium:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        assert rig.wait(tab.perform(lacks("Error"))).outcome == "environment"
        assert verdict(rig.run(visit("/"), shows("Fine"))) == "pass"
    assert not [one for one in started_since(earlier) if one.status() != psutil.STATUS_ZOMBIE]
    assert "PLAYWRIGHT_NODEJS_PATH" not in os.environ


def test_a_server_that_dies_is_blamed_and_started_again(tmp_path):
    (tmp_path / "app.py").write_text("""
import os
from http.server import ThreadingHTTPServer, SimpleHTTPRequestHandler
SimpleHTTPRequestHandler.do_POST = lambda request: os._exit(7)
ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), SimpleHTTPRequestHandler).serve_forever()
""")
    (tmp_path / "index.html").write_text("<form method=post><button>Save</button></form>")
    server = {"command": f"{sys.executable} app.py", "port": free_port(), "on_busy_port": "move"}
    with open_rig(tmp_path, serves=False, server=server) as rig:
        result = rig.run(visit("/"), click("Save"), lacks("Error"))
        assert (result.status, result.cause) == ("fail", "environment") and "status 7" in result.reason
        assert verdict(rig.run(visit("/"), shows("Save"))) == "pass"


def test_a_missing_browser_says_how_to_install_one(tmp_path, monkeypatch):
    monkeypatch.setenv("PR_TEST_RUNNER_CHROMIUM", str(tmp_path / "chromium"))
    with open_rig(tmp_path) as rig:
        result = rig.run(visit("/"), shows("Fine"))
    assert result.cause == "environment" and "playwright install" in result.advice


def test_a_dev_server_may_have_a_self_signed_certificate(tmp_path):
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout key.pem"
    subprocess.run([*certify.split(), "-out", "cert.pem"], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "app.py").write_text("""
import os, ssl
from http.server import ThreadingHTTPServer, SimpleHTTPRequestHandler
server = ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), SimpleHTTPRequestHandler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("cert.pem", "key.pem")
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
""")
    (tmp_path / "index.html").write_text("Welcome")
    server = {"command": f"{sys.executable} app.py", "port": free_port(), "on_busy_port": "move"}
    with open_rig(tmp_path, serves=False, server=server) as rig:
        assert verdict(rig.run(visit("/"), shows("Welcome"))) == "pass"
