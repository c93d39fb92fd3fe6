"""A project in which every wording has something to refer to, and short ways to write the steps that are expected."""

import json

from runner.checks.actions import Run
from runner.checks.assertion import Assertion
from runner.checks.assertions import Comparison, ExpectExit, ExpectOutput
from runner.config import Config
from runner.plan.parsing import parse_plan
from runner.project.detect.facts import load_project
from runner.rules.reading import read_plan

TASKS = ("test", "test-integration", "e2e", "lint", "typecheck", "build", "format-check", "docs", "unit", "check")
FILES = {
    "Makefile": "".join(f"{task}:\n\t./tools/{task}\n" for task in TASKS)
    + "vet:\n\tgo vet -tags all ./...\nship:\n\tgit push origin main\n",
    ".pre-commit-config.yaml": "repos: []\n",
    "package.json": json.dumps({"name": "corner-shop", "scripts": {"dev": "vite"}}),
    "web/package.json": json.dumps({"scripts": {"test": "vitest run", "lint": "eslint ."}}),
    "pytest.ini": "[pytest]\n",
    "tests/test_prices.py": "def test_rounds():\n    pass\n\n\ndef test_rejects_blank_title():\n    pass\n",
    "src/prices.py": "RATE = 0.2\n",
    "src/a/util.py": "",
    "src/b/util.py": "",
    ".github/workflows/size.yml": "name: Bundle Size\non: push\njobs:\n  msrv:\n    name: MSRV\n"
    "    steps: [run: make msrv]\n",
    "ruff.toml": "",
    "mobile/package.json": json.dumps({"scripts": {"test": "jest"}}),
    "scenarios/checkout.md": "## Steps\n### Step 1: Pay\n```bash\n./pay\n```\n",
}


def make_project(root, files=FILES, **config):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return load_project(root, sorted(files), Config.model_validate(config), "")


def read_markdown(markdown, project, base_url=None):
    return read_plan(parse_plan(markdown, whole_if_unheaded=True).items, project, base_url)


def read(text, project):
    (reading,) = read_markdown(f"- [ ] {text}\n", project)
    return reading


def steps(reading):
    """Without the numbers of their claims."""
    found = reading.check.steps if reading.check else ()
    return [step.replace(claim=None) if isinstance(step, Assertion) else step for step in found]


def succeeds(command, **fields):
    return [Run(command=command, **fields), ExpectExit()]


def output(**comparison):
    return ExpectOutput(text=Comparison(**comparison))
