import re
import shlex
from pathlib import Path

import click
import pytest
import yaml
from markdown_it import MarkdownIt

from runner.cli import cli
from runner.config import Config, config_schema, parse_config
from runner.scenario.check_fence import read_check
from scripts import reference
from tests.support.repository import CONFIG

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def fences(*languages, pages=PAGES):
    tokens = (token for page in pages for token in MarkdownIt().parse(page.read_text()))
    return [token.content for token in tokens if token.type == "fence" and token.info in languages]


def test_the_reference_is_current():
    assert (ROOT / "docs/configuration.md").read_text() == reference.page()
    assert (ROOT / "docs/config.schema.json").read_text() == config_schema()
    assert (ROOT / "docs/checks.md").read_text() == reference.checks_page()
    assert (ROOT / "docs/wording.md").read_text() == reference.wording_page()


def test_the_example_of_a_check_is_valid():
    assert read_check(fences("check", pages=[ROOT / "docs/checks.md"])[0], "checks.md", 1).claims


def test_yaml_examples_are_valid_configs_or_use_real_inputs():
    inputs = yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
    configs = steps = 0
    for text in fences("yaml"):
        document = yaml.safe_load(text)
        if isinstance(document, dict) and document.keys() & Config.model_fields.keys():
            configs += parse_config(text, "example") != Config()
        for step in re.findall(r"(?m)^( *)- uses: org/pr-test-runner@v1\n((?:\1  .*\n)+)", text):
            steps += 1
            assert yaml.safe_load(step[1]).get("with", {}).keys() <= inputs.keys()
    assert configs > 3 and steps > 0


COMMANDS = [line for text in fences("sh", "bash") for line in text.splitlines() if line.startswith("pr-test-runner ")]


@pytest.mark.parametrize("line", COMMANDS)
def test_command_examples_parse(line):
    words, command = shlex.split(line.partition(" > ")[0], comments=True)[1:], cli
    while isinstance(command, click.Group):
        command = command.commands[words.pop(0)]
    command.make_parser(click.Context(command)).parse_args(words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_the_example_plans_run_as_shown(job):
    readme, manual = (fences("markdown", pages=[ROOT / name])[0] for name in ("README.md", "docs/plans.md"))
    cart = """<p id=n>0 items</p><button disabled>Pay</button><button onclick="n.innerText='1 item'">Add</button>"""
    files = {
        "Makefile": "test:\n\tpython3 -m unittest\nbuild:\n\tmkdir -p dist; echo app > dist/app.js\n",
        "test_a.py": "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n",
        "cart/index.html": cart,
        CONFIG: "server: {command: python3 -m http.server -b 127.0.0.1 $PORT, on_busy_port: move}",
        "plan.md": f"{readme}\n{manual}",
    }
    statuses = job.local(files).run("--plan", "plan.md").statuses
    assert statuses == ["pass", "pass", "skip", "skip", "pass", "skip", "pass", "pass", "skip"]
