"""Which files judge a failing command, and which are the code that a fix may change."""

import pytest

from runner.checks.actions import Run
from runner.checks.check import Check
from runner.config import Config
from runner.project.detect.facts import load_project
from runner.repair.judges import Judges
from tests.support.repository import write

CART = {"cart.py": "import json\nprices = json.load(open('prices.json'))\n", "prices.json": "{}"}


@pytest.mark.parametrize(
    ("command", "files", "judges"),
    [
        (
            "node sum.js | cmp - out/sum.txt",
            {"sum.js": "require('./lib')", "lib.js": "", "out/sum.txt": ""},
            "sum.js out/sum.txt",
        ),
        ("diff <(./app) <(sort names.txt)", {"names.txt": "", "app.c": ""}, "names.txt"),
        (
            "./verify.sh",
            {
                "verify.sh": '#!/bin/sh\n. "$(dirname "$0")/lib.sh"\n[ "$(go run .)" = "$(cat total)" ]\n',
                "lib.sh": "",
                "total": "",
                "main.go": "",
            },
            "verify.sh lib.sh total",
        ),
        (
            "./verify.sh",
            {"verify.sh": "#!/bin/sh\ngrep -q good a.txt && grep -q good b.txt\n", "a.txt": "", "b.txt": ""},
            "verify.sh",
        ),
        ("python3 check.py", {"check.py": "assert open('value.txt').read() == '2'", "value.txt": ""}, "check.py"),
        (
            "python3 check.py",
            CART
            | {"check.py": "import cart\nassert cart.total('prices.json') == open('sum.txt').read()", "sum.txt": ""},
            "check.py sum.txt",
        ),
        ("""python3 -c "import cart; assert cart.x == open('sum.txt').read()" """, CART | {"sum.txt": ""}, "sum.txt"),
        (
            "pytest",
            CART
            | {
                "tests/test_a.py": "from cart import total\nopen('data/sums.csv'); open('README.md')",
                "data/sums.csv": "",
                "README.md": "",
            },
            "data/sums.csv",
        ),
        (
            "cargo test",
            {"data/expected_output.json": "", "src/unexpected.rs": "", "docs/snapshots.md": ""},
            "data/expected_output.json",
        ),
        (
            "make lint",
            {
                "Makefile": "lint:\n\tpython3 run.py\n",
                "run.py": "from qa import (\n  rules,\n)",
                "qa/rules.py": "from . import limits",
                "qa/limits.py": "",
                "app.py": "",
            },
            "run.py qa/rules.py qa/limits.py",
        ),
        (
            "python3 check.py",
            {
                "check.py": "import glob, rules\nglob.glob('src/*'); open('banned.txt')",
                "rules.py": "",
                "banned.txt": "",
                "src/a.py": "",
            },
            "check.py rules.py banned.txt",
        ),
        (
            "node scripts/smoke.mjs",
            {
                "scripts/smoke.mjs": "import a from './same.js'\nimport b from '../src/b.js'",
                "scripts/same.ts": "",
                "src/b.js": "",
            },
            "scripts/smoke.mjs scripts/same.ts",
        ),
        ("node check.js", {"check.js": "const cart = require('./cart.js')", "cart.js": ""}, "check.js"),
        (
            "eslint src",
            {"eslint.config.js": "import r from './house/rules.js'", "house/rules.js": "", "src/a.js": ""},
            "house/rules.js",
        ),
        ("ajv validate --schema=shape.json -d data.json", {"shape.json": "", "data.json": ""}, "shape.json"),
        ("diff out.js want.js", {"want.js": "", "expected_ast.py": "", "gen.js": ""}, "want.js expected_ast.py"),
        (
            "python3 check.py app.py",
            {"check.py": "import house.rules", "house/rules.py": "", "app.py": ""},
            "check.py house/rules.py",
        ),
        ("python3 check.py fast", {"check.py": "import cart", "cart.py": ""}, "check.py"),
        (
            "python3 lint.py",
            {"lint.py": "from house import rules", "house/rules.py": "", "house/__init__.py": ""},
            "lint.py house/rules.py house/__init__.py",
        ),
        ("python3 same.py a.txt", {"same.py": "open('right.txt')", "right.txt": "", "a.txt": ""}, "same.py right.txt"),
        ("jest", {"a.test.js": "read('sums.json')", "sums.json": ""}, "sums.json"),
        ("python3 main.py", {"main.py": "import glob, helper", "helper.py": ""}, "main.py"),
    ],
)
def test_the_judges_of(tmp_path, command, files, judges):
    write(tmp_path, files)
    found = Judges(load_project(tmp_path, sorted(files), Config(), ""), Check(steps=(Run(command=command),)))
    assert {path for path in files if found.kind_of(path)} == set(judges.split())
