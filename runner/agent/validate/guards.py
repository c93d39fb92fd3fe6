"""What code demands of a Check that it did not write: a model's draft or correction, or an entry of the cache."""

import re
from collections.abc import Iterator

from runner.agent.answers import MAX_STEPS, Task
from runner.agent.validate import scripts, wording
from runner.agent.validate.steps import first_use, has_refs, proofs_of, values_in
from runner.agent.validate.trivial import why_trivial
from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks.assertion import Assertion
from runner.checks.check import FRESH, Check, Step
from runner.project.detect.facts import Project

_REGEX_CLASS = re.compile(r"\\[bsdwSW]")


def objections(check: Check, task: Task, project: Project, base_url: str | None, *, refs: bool = False) -> list[str]:
    """Why the Check may not run. With `refs`, its actions may point into the snapshot of a page that is open."""
    found = [*_to_claims(check, task), *_to_setting(check, task, project)]
    for number, step in enumerate(check.steps, 1):
        if why := _to_step(step, check, refs) or scripts.why_refused(step, project, base_url):
            found.append(f"step {number} ({step.do}): {why}")
    if not found:
        found += _to_literals(check, task)
        found += scripts.hollow_proofs(check, project, wording.all_text_of(task.item))
        found += _to_flow(check, task) if check.uses("browser") else ()
    return list(dict.fromkeys(found))


def _to_claims(check: Check, task: Task) -> Iterator[str]:
    if not check.claims:
        yield "it has no claims"
    for index, claim in enumerate(check.claims):
        proofs = proofs_of(check, index).values()
        if not wording.is_span(claim, task.item):
            yield f"claim {index} is not a word-for-word piece of the item"
        elif not proofs:
            yield f'no assertion has "claim": {index}'
        elif all(isinstance(step, expect.ExpectLoaded) for step in proofs) and not wording.is_about_loading(claim.text):
            yield f"claim {index} says more than that the page loads"


def _to_setting(check: Check, task: Task, project: Project) -> Iterator[str]:
    if check.literal or check.prelude or check.builds_on is not None:
        yield "only the rules may set `literal`, `prelude` or `builds_on`"
    if len(check.steps) > 2 * MAX_STEPS:
        yield "it has too many steps"
    if check.user not in ("", task.user, *(project.config.login.users if project.config.login else ())):
        yield f'there is no user "{check.user}" in login.users'
    preparation = act.Emulate | act.AnswerDialogs
    first = next((step for step in check.steps if step.medium == "browser" and not isinstance(step, preparation)), None)
    if first and not isinstance(first, act.Open):
        yield "its first step in the browser must be `open`"


def _to_step(step: Step, check: Check, refs: bool) -> str:
    if step.medium in ("ci", "scenario"):
        return "only the rules may use this step"
    if has_refs(step) and not (refs and isinstance(step, act.Action)):
        return "a ref is only for an action on a page that is open; name the element by role, name or css"
    if not isinstance(step, Assertion):
        return ""
    if step.claim is not None and not 0 <= step.claim < len(check.claims):
        return f"there is no claim {step.claim}"
    why = why_trivial(step) if step.claim is not None or "invalid" in why_trivial(step) else ""
    return f"it proves nothing, since {why}" if why else ""


def _to_literals(check: Check, task: Task) -> Iterator[str]:
    covered = "\n".join(claim.text for claim in check.claims) if check.unchecked else wording.said_by(task.item)
    for quote in wording.quotes_in(covered):
        steps = proofs_of(check).values() if quote.expected else check.steps
        given = " ".join(value for step in steps for value in values_in(step))
        if not {*quote.words} <= {*wording.words_of(f"{given} {_REGEX_CLASS.sub(' ', given)}")}:
            yield f'the item says "{quote.text}", which occurs in no {"assertion" if quote.expected else "step"}'
    ran = "\n".join([*check.commands, *(step.script for step in check.steps if isinstance(step, act.Probe))])
    for command in task.reading.check.commands if task.reading.check else ():
        if f"`{command}`" in task.item.text and command not in ran:
            yield f"the item's own command `{command}` is not run"


def _to_flow(check: Check, task: Task) -> Iterator[str]:
    said = wording.said_by(task.item)
    if wording.interacts(said) and not check.unchecked and max(proofs_of(check)) < first_use(check):
        yield "the item is about what an action does, but no assertion of a claim follows an action"
    for index, claim in enumerate(check.claims):
        proofs = proofs_of(check, index)
        if wording.needs_fresh_load(claim.text) and not any(_reads_storage(check, at) for at in proofs):
            yield f"claim {index} says that something is stored: make the change, reload, and then assert it"
        if all(_echoes_input(check, at) for at in proofs) and not wording.is_about_input(claim.text):
            yield f"claim {index} is only shown by the value that was just typed"
    if wording.creates(said) and (value := _stale_value(check, wording.all_text_of(task.item))):
        yield f'data left by an earlier run could pass for "{value}"; put {FRESH} in it'


def _reads_storage(check: Check, position: int) -> bool:
    step = check.steps[position]
    if step.medium == "command" or (isinstance(step, expect.ExpectPage) and step.of not in ("url", "title")):
        return True
    opened = next(at for at, earlier in enumerate(check.steps) if isinstance(earlier, act.Open))
    acted = first_use(check) if first_use(check) < len(check.steps) else opened
    return any(
        isinstance(earlier, act.Open) or (isinstance(earlier, act.Navigate) and earlier.to in ("reload", "new_visitor"))
        for earlier in check.steps[acted + 1 : position]
    )


def _echoes_input(check: Check, position: int) -> bool:
    step = check.steps[position]
    action = next((earlier for earlier in reversed(check.steps[:position]) if isinstance(earlier, act.Action)), None)
    if not (isinstance(step, expect.ExpectProperty) and step.of == "value" and isinstance(action, act.Fill)):
        return False
    return step.target == action.target and action.value in (step.text.equals, step.text.contains)


def _stale_value(check: Check, item_text: str) -> str:
    """A text of the model's choosing that is typed and then expected, in a Check that makes nothing unique."""
    typed = [step.value for step in check.steps if isinstance(step, act.Fill)]
    if any(FRESH in value for step in check.steps for value in values_in(step)):
        return ""
    shown = [step.text for step in proofs_of(check).values() if isinstance(step, expect.ExpectText) and step.shown]
    chosen = (value for value in typed if sum(map(str.isalpha, value)) > 2 and value[0] != "$")
    return next((v for v in chosen if v.strip() not in item_text and any(v.strip() in text for text in shown)), "")
