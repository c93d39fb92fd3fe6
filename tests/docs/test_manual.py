import ast
import json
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
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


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


def column(page, heading, number):
    """Of the tables whose first column has that heading."""
    tables = re.findall(rf"(?m)^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", (ROOT / page).read_text())
    return [row[2:-2].split(" | ")[number] for table in tables for row in table.splitlines()]


def texts_in(node):
    """The strings of a module but its docstrings, with `…` for what is filled in."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "…" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from texts_in(child)


def test_troubleshooting_quotes_real_messages():
    texts = [text for path in (ROOT / "runner").rglob("*.py") for text in texts_in(ast.parse(path.read_text()))]
    source = "\n".join([*texts, *(path.read_text() for path in (ROOT / "templates").rglob("*.j2"))])
    cells = MarkdownIt().parseInline(" ".join(column("docs/troubleshooting.md", "message", 0)))[0].children
    messages = [token.content for token in cells if token.type == "code_inline"]
    assert len(messages) > 30
    assert [message for message in messages if message not in source] == []


def test_rules_read_the_wordings_that_the_guide_advises(job):
    *items, manual = column("docs/writing-items.md", "to check", 1)
    files = {
        "plan.md": "".join(f"- [ ] {item}\n" for item in [*items, manual]),
        "web/package.json": '{"scripts": {"test": "node --test"}}',
        "test_a.py": "def test_rejects_blank_title(): pass\n",
        CONFIG: "login: {users: {admin: {email_env: A, password_env: B}}}",
    }
    read = json.loads(job.local(files).call("explain", "--plan", "plan.md", "--json").log)["items"]
    assert [(item["text"], item["classification"]) for item in read if not item["complete"]] == [(manual, "manual")]


def test_the_example_plans_run_as_shown(job):
    readme, manual = (fences("markdown", pages=[ROOT / name])[0] for name in ("README.md", "docs/writing-items.md"))
    cart = """<p id=n>0 items</p><button disabled>Pay</button><button onclick="n.innerText='1 item'">Add</button>"""
    files = {
        "Makefile": "test:\n\tpython3 -m unittest\nbuild:\n\tmkdir -p dist; echo app > dist/app.js\n",
        "test_a.py": "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n",
        "cart/index.html": cart,
        CONFIG: "server: {command: python3 -m http.server -b 127.0.0.1 $PORT, on_busy_port: move}",
        "plan.md": f"{readme}\n{manual}",
    }
    statuses = job.local(files).run("--plan", "plan.md").statuses
    assert statuses == ["pass", "pass", "skip", "skip", "skip", "pass", "pass", "skip"]
