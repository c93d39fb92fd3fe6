"""What rules cannot read of a scenario goes to a model, whose Check the runner evaluates."""

import re

from tests.scenario.samples import fence, results, run, scenario
from tests.support.model import ScriptedModel, answer, approve

CLAIM = "the order is given a numeric id"
HAS_ID = {"do": "expect_output", "text": {"matches": r"id=\d+"}, "claim": 0}


def drafting(claim, *steps):
    def draft(request):
        number = int(re.findall(r"Item (\d+)", request)[-1])
        return answer(items=[{"item": number, "claims": [{"text": claim}], "steps": list(steps)}])

    return draft


def test_an_expect_in_prose_is_asserted_on_the_command_that_ran(job):
    step = fence("echo once >>runs; echo id=7") + f"**Expect**: Exit code 0, {CLAIM}"
    with ScriptedModel(drafting(CLAIM, HAS_ID), approve) as model:
        outcome, evidence = run(job.local({}), scenario(step), *model.options)
    assert results(evidence) == ["PASS"], outcome.log
    assert (job.dir / "runs").read_text() == "once\n" and "id=\\d+" in evidence["steps"][0]["asserted"][-1]


def test_a_step_in_prose_is_run(job):
    prose = "Order something with the order script, and see that it gives a numeric id."
    with ScriptedModel(drafting(prose, {"do": "run", "command": "python3 order.py"}, HAS_ID), approve) as model:
        text = f"## Step 1: Order\n{prose}\n"
        outcome, evidence = run(job.local({"order.py": "print(f'id={3 + 4}')"}), text, *model.options)
    assert results(evidence) == ["PASS"], outcome.log


def test_a_scenario_that_an_item_names_is_counted_and_cached_with_the_plan(job):
    step = fence("echo id=7") + f"**Expect**: {CLAIM}"
    job.local({"order.md": scenario(step), "plan.md": "- [ ] Scenario `order.md` passes\n"})
    arguments = ("--plan", "plan.md", "--cache-dir", job.root / "cache")
    with ScriptedModel(drafting(CLAIM, HAS_ID), approve) as model:
        first = job.run(*arguments, *model.options)
    assert (first.statuses, first.results["usage"]["calls"]) == (["pass"], 2), first.log
    assert job.run(*arguments).statuses == ["pass"]
