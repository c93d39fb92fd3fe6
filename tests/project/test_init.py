import json
import shutil
import subprocess

import jsonschema
import pytest
import yaml

from runner.config import parse_config
from tests.support.job import PROGRAMS
from tests.support.repository import CONFIG

WORKFLOW = ".github/workflows/test-plan.yml"
VITE = {"package.json": json.dumps({"scripts": {"dev": "vite", "test": "vitest"}})}
COMPOSED = {"compose.yaml": "services: {db: {ports: ['5432:5432']}, web: {build: ., ports: ['8080:80']}}"}
WITH_DATABASE = {"my app/manage.py": "", "my app/compose.yaml": "services: {db: {image: postgres}}"}


@pytest.mark.parametrize(
    ("files", "folder", "step", "server"),
    [
        (VITE, ".", "uses: org/pr-test-runner@v1", 5173),
        (COMPOSED, ".", "run: pr-test-runner run", 8080),
        (WITH_DATABASE, "my app", "run: docker compose up --wait db", 8000),
    ],
)
def test_init_writes_a_sound_workflow_and_config(job, files, folder, step, server):
    assert job.local(files).call("init", "-C", folder).code == 0
    assert step in (job.dir / WORKFLOW).read_text()
    linters = [[PROGRAMS / "zizmor", "--offline", "--config", job.root / "zizmor.yml"]]
    (job.root / "zizmor.yml").write_text("rules: {unpinned-uses: {config: {policies: {'*': ref-pin}}}}")
    for linter in linters + ([["actionlint"]] if shutil.which("actionlint") else []):
        done = subprocess.run([*linter, WORKFLOW], cwd=job.dir, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    text = (job.dir / folder / CONFIG).read_text()
    assert parse_config(text, CONFIG).server.port == server
    schema = json.loads((job.dir / folder / ".github" / text.split("$schema=")[1].split()[0]).read_text())
    jsonschema.validate(yaml.safe_load(text), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"server": {"prot": 1}}, schema)


def test_init_overwrites_nothing(job):
    mine = {CONFIG: "setup: mine\n", ".github/workflows/qa.yaml": "steps:\n- uses: org/pr-test-runner@v1\n"}
    outcome = job.local(VITE | mine).call("init")
    assert {name: (job.dir / name).read_text() for name in mine} == mine
    assert not (job.dir / WORKFLOW).exists()
    assert f"Kept {CONFIG}" in outcome.stdout
    assert "npm run dev, on port 5173" in outcome.stdout


def test_the_agents_that_are_named_are_trusted(job):
    job.local({"README.md": ""}).call("init", "--trusted-authors", "Claude, devin my-agent[bot]")
    workflow = yaml.safe_load((job.dir / ".github/workflows/test-plan.yml").read_text())
    (inputs,) = [step["with"] for step in workflow["jobs"]["test-plan"]["steps"] if "pr-test-runner@" in step["uses"]]
    assert inputs["trusted-authors"] == "claude[bot],devin-ai-integration[bot],my-agent[bot]"
