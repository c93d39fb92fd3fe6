"""The pull request that most of these tests open: the demo app, with a command item and a browser item."""

import json

from tests.action.step import PROJECT
from tests.support.repository import CONFIG, free_port

COMMAND = "`python3 -m unittest` passes"
BROWSER = 'On `/`, fill "Title" with "Ulysses", click "Add" → "Ulysses" is shown'
FALSE = 'Open `/stats` and verify the page shows "3 books"'


def demo_files(**config):
    files = {name: (PROJECT / "examples/demo" / name).read_bytes() for name in ("app.py", "index.html", "test_app.py")}
    # These containers share the machine's network, so a port that someone else took is never reclaimed.
    server = {"command": "python3 app.py", "port": free_port(), "on_busy_port": "move"} | config.pop("server", {})
    settings = {"server": server, "timeouts": {"expect": 3}} | config
    return files | {CONFIG: json.dumps(settings), ".gitignore": "__pycache__/\nnotes/\n"}
