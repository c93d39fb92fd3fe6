import json

from tests.project.apps import server
from tests.support.repository import CONFIG, free_port


def project(answer="pass"):
    port = json.dumps({"server": {"port": free_port()}})
    return {"Procfile": "web: python3 app.py\n", "app.py": server(answer), CONFIG: port}


def test_doctor_starts_and_opens_the_app_and_prints_its_config(job):
    outcome = job.local(project("return 200, '<h1>Home</h1>'")).call("doctor")
    assert outcome.code == 0, outcome.stdout
    assert "✓ Start web: http://localhost:" in outcome.stdout and "✓ Open /" in outcome.stdout
    assert "server:\n  command: python3 app.py\n" in outcome.stdout


def test_doctor_says_what_is_wrong_and_what_mends_it(job):
    outcome = job.local(project() | {"app.py": "import os; os.environ['MAPS_KEY']"}).call("doctor")
    assert outcome.code == 1
    assert "✗ Start web" in outcome.stdout and "→ Add `env: {MAPS_KEY: placeholder}`" in outcome.stdout


MEMBERS_ONLY = """\
import os, urllib.parse
from wsgiref.simple_server import make_server

FORM = b"<form method=post><input name=email><input type=password name=password><button>Sign in</button>"

def app(request, start):
    posted = urllib.parse.parse_qs(request["wsgi.input"].read(int(request["CONTENT_LENGTH"] or 0)).decode())
    if posted.get("password") == ["right-password"]:
        start("303 See Other", [("Location", "/"), ("Set-Cookie", "member=1")])
        return [b""]
    start("401 Unauthorized" if posted else "200 OK", [("Content-Type", "text/html")])
    return [b"<p role=alert>Wrong password</p>" * bool(posted), FORM if request["PATH_INFO"] == "/login" else b"Home"]

make_server("127.0.0.1", int(os.environ["PORT"]), app).serve_forever()
"""


def test_doctor_signs_each_user_in_and_names_the_one_that_is_refused(job):
    admin = {"email_env": "QA_EMAIL", "password_env": "ADMIN_PASSWORD"}
    login = {"url": "/login", "email_env": "QA_EMAIL", "password_env": "QA_PASSWORD", "users": {"admin": admin}}
    job.env |= {"QA_EMAIL": "qa@example.com", "QA_PASSWORD": "right-password", "ADMIN_PASSWORD": "stale-password"}
    config = json.dumps({"server": {"port": free_port()}, "login": login})
    outcome = job.local(project() | {"app.py": MEMBERS_ONLY, CONFIG: config}).call("doctor")
    assert outcome.code == 1
    assert "✓ Sign in (" in outcome.stdout and "✗ Sign in as admin" in outcome.stdout, outcome.log
    assert "Wrong password" in outcome.stdout and "-password" not in outcome.log
