"""Scenario files for tests, and their evidence."""

import json
from pathlib import Path

from tests.support.repository import CONFIG, free_port

EXAMPLES = Path(__file__).parents[2] / "examples"


def fence(code, language="bash"):
    return f"```{language}\n{code}\n```\n"


def scenario(*steps, name="sample", front="", setup="", cleanup=""):
    """A step is shell code, or Markdown that holds a fence."""
    bodies = (step if "```" in step else fence(step) for step in steps)
    return "".join(
        [
            f"---\nname: {name}\n{front}---\n",
            f"## Setup\n{fence(setup)}" if setup else "",
            *(f"### Step {number}: Number {number}\n{body}\n" for number, body in enumerate(bodies, 1)),
            f"## Cleanup\n{fence(cleanup)}" if cleanup else "",
        ]
    )


def demo_app():
    server = {"command": "python3 app.py", "port": free_port(), "on_busy_port": "move"}
    config = {"server": server, "timeouts": {"expect": 1}}
    return {name: (EXAMPLES / "demo" / name).read_bytes() for name in ("app.py", "index.html")} | {
        CONFIG: json.dumps(config)
    }


def evidence_in(folder):
    """evidence.json, with the step files under `steps`."""
    evidence = json.loads((folder / "evidence.json").read_text())
    return evidence | {"steps": [json.loads((folder / name).read_text()) for name in evidence["step_files"]]}


def run(job, text, *options):
    """Runs one scenario in the job's checkout."""
    (job.dir / "s.md").write_text(text)
    outcome = job.call("scenario", "run", "s.md", "--run-id", "r", *options)
    return outcome, evidence_in(job.dir / ".wicked-testing/evidence/r")


def results(evidence):
    return [step["result"] for step in evidence["steps"]]
