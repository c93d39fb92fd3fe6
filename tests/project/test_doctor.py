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
    assert "✗ Start web" in outcome.stdout and "→ Add `env: {MAPS_KEY: VALUE}`" in outcome.stdout
