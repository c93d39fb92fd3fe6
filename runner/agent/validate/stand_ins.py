"""A claim is proved on the real thing: no stub or script may give the very answer that is then asserted."""

from collections.abc import Iterator

from runner.agent.answers import Task
from runner.agent.validate import wording
from runner.agent.validate.scripts import replaces_the_app
from runner.agent.validate.steps import expected_by, proofs_of, source_of
from runner.checks.actions import Action, Open
from runner.checks.assertion import Assertion
from runner.checks.check import Check
from runner.checks.conditions import Stub, is_request
from runner.checks.sources.requests import Requests


def objections(check: Check, task: Task) -> Iterator[str]:
    stubs = {at: step for at, step in enumerate(check.steps) if isinstance(step, Stub)}
    for stub in stubs.values():
        pages = (step.url for step in check.steps if isinstance(step, Open))
        if stub.status < 400 and any(is_request(stub.request, "GET", url) for url in pages):
            yield f"the stub of {stub.request} replaces the page itself"
    prescribed = wording.prescribes_answer(wording.said_by(task.item))
    for index in range(len(check.claims)):
        proofs = proofs_of(check, index)
        if all(any(_answers(stubs[s], step, prescribed) for s in stubs if s < at) for at, step in proofs.items()):
            yield f"claim {index} is only shown by what a stub answers; let the app's own server answer"
        if task.reading.classification == "browser" and all(_is_of_stand_in(check, at) for at in proofs):
            yield f"claim {index} is about the page, so prove it in the browser, not with a test client or a mock"


def _answers(stub: Stub, step: Assertion, prescribed: bool) -> bool:
    """An error's own words may be expected on the page, and so may an answer that the item spells out."""
    source = source_of(step)
    if isinstance(source, Requests) and source.request == stub.request:
        return "status" in source.path or "response" in source.path
    expected = expected_by(step)
    is_echoed = bool(expected) and not step.is_absence and all(value in stub.body for value in expected)
    return is_echoed and stub.status < 400 and not prescribed


def _is_of_stand_in(check: Check, position: int) -> bool:
    actions = [step for step in check.steps[:position] if isinstance(step, Action)]
    used_browser = any(step.medium == "browser" for step in actions)
    return not used_browser and any(map(replaces_the_app, actions))
