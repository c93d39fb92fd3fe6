import pytest

from runner.config import Config
from runner.project.detect.facts import load_project
from runner.repair.fixers import fixing_forms
from tests.support.repository import write

FILES = {
    "package.json": '{"scripts": {"lint": "prettier --check \'**/*.js\' && eslint .", "prettier": "prettier -c ."}}',
    "Makefile": "PY = python3\nlint:\n\t$(PY) -m black --check src\n",
}


@pytest.mark.parametrize(
    ("checking", "fixing"),
    [
        ("npm run lint", ["eslint --fix .", "prettier --write '**/*.js'"]),
        ("make lint", ["python3 -m black src"]),
        ("uvx ruff@0.6 check .", ["uvx ruff@0.6 check --fix ."]),
        ("uv run python -m isort -c .", ["uv run python -m isort ."]),
        ("npx prettier -l *.md", ["npx prettier --write *.md"]),
        ("yarn eslint src", ["yarn eslint --fix src"]),
        ("yarn prettier", ["prettier --write ."]),
        ('test -z "$(gofmt -l .)"', ["gofmt -w ."]),
        ("npx biome ci .", ["npx biome check --write --formatter-enabled=false .", "npx biome check --write ."]),
        ("python3 -m pytest black", []),
    ],
)
def test_the_fixing_form_of_a_failed_command(tmp_path, checking, fixing):
    write(tmp_path, FILES)
    scripts = load_project(tmp_path, list(FILES), Config(), "").scripts
    assert [command for _, command, _ in fixing_forms(scripts, checking, "")] == fixing
