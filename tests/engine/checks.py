"""Checks written as they are in a `check` fence."""

import yaml

from runner.checks.check import Check
from runner.plan.item import Item


def run(rig, steps, kind="state", text="it works", **fields):
    """Every `expect…` step proves the one claim."""
    steps = [{"claim": 0} | step if step["do"].startswith("expect") else step for step in yaml.safe_load(steps)]
    check = Check.model_validate({"claims": [{"text": text, "kind": kind}], "steps": steps, "literal": True} | fields)
    return rig.wait(rig.session.run(Item(text=text, index=0), check, "rules"))


def on_page(rig, html, steps, **options):
    rig.app.pages["/"] = html
    return run(rig, "- {do: open}\n" + "\n".join(line.strip() for line in steps.splitlines()), **options)
