import os

import pytest

from runner.agent.start import ServiceWay
from runner.agent.validate.start import objections
from runner.config import Config
from runner.project.detect.facts import load_project
from tests.support.repository import write

FILES = {
    "README.md": "Set `SHOP_DEBUG=1`, and install gunicorn.",
    "requirements.txt": "flask==3.0\n",
    "package.json": '{"scripts": {"dev": "vite", "up": "docker compose up"}, "devDependencies": {"vite": "7"}}',
}


def objected(tmp_path, **way):
    write(tmp_path, FILES)
    project = load_project(tmp_path, sorted(FILES), Config(), os.defpath)
    service = ServiceWay(**{"name": "web", "command": "flask run"} | way)
    return " ".join(objections(service, project, {"DATABASE_URL"}, "KeyError: 'USE_TLS'"))


@pytest.mark.parametrize(
    "way",
    [
        {"setup": "uv pip install --no-build-isolation -r requirements.txt -e . gunicorn 'Flask<3' setuptools"},
        {"setup": "cd ui && npm install --legacy-peer-deps && npm run build"},
        {"setup": "python -c 'from shop import db; db.create_all()' && cp config.example.py config.py"},
        {"command": "DATA=$PWD/data python -m shop -p $PORT"},
        {"command": "npm run dev -- --port $PORT"},
        {"env": {"SHOP_DEBUG": "1", "USE_TLS": "false", "SECRET": "abc", "ORIGIN": "http://localhost:3000"}},
    ],
)
def test_what_a_new_developer_would_do_is_allowed(tmp_path, way):
    assert objected(tmp_path, **way) == ""


@pytest.mark.parametrize(
    ("way", "why"),
    [
        ({"setup": "pip install requests"}, "does not list `requests`"),
        ({"setup": "python3 -m pip install -q requests==2"}, "does not list `requests`"),
        ({"setup": "pnpm add left-pad@1"}, "does not list `left-pad`"),
        ({"setup": "npm install -g vite"}, "outside the project"),
        ({"setup": "sudo apt-get install libpq-dev"}, "needs root"),
        ({"command": "npm run up"}, "Docker"),
        ({"command": "sed -i s/a/b/ app.py && flask run"}, "one call"),
        ({"command": "node -e 'http.createServer().listen(3000)'"}, "no code of your own"),
        ({"command": "bash -c 'flask run'"}, "no code of your own"),
        ({"env": {"SKIP_LOGIN": "true"}}, "`SKIP_LOGIN` switches"),
        ({"command": "MOCK_API=1 flask run"}, "`MOCK_API` switches"),
        ({"command": "env AUTH=off flask run"}, "`AUTH` switches"),
        ({"setup": "export DATABASE_URL=sqlite:///x.db; flask db upgrade"}, "set already"),
        ({"env": {"API": "https://api.example.com"}}, "not on this machine"),
    ],
)
def test_what_could_hide_a_fault_or_do_harm_is_refused(tmp_path, way, why):
    assert why in objected(tmp_path, **way)
