"""What code demands of a Check that it did not write: a model's, or an entry of the cache."""

import re
from collections.abc import Iterator, Sequence

from runner.agent.answers import MAX_STEPS, Task
from runner.agent.validate import scripts, stand_ins, wording
from runner.agent.validate.steps import first_use, injects_fault, proofs_of, source_of, values_in
from runner.agent.validate.trivial import why_trivial
from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks import conditions
from runner.checks.assertion import Assertion
from runner.checks.check import FRESH, LOGIN_EMAIL, Check, Step
from runner.checks.sources.download import Download
from runner.checks.sources.storage import Storage
from runner.checks.sources.value import Value
from runner.checks.values import Expect, Read
from runner.project.detect.facts import Project

_REGEX_CLASS = re.compile(r"\\[bsdwSW]")


def objections(check: Check, task: Task, project: Project, base_url: str | None) -> list[str]:
    """Why the Check may not run."""
    found = [*to_claim_texts(check, task), *_to_claims(check), *_to_setting(check, task, project)]
    for number, step in enumerate(check.steps, 1):
        if why := _to_step(step, check) or scripts.why_refused(step, project, base_url):
            found.append(f"step {number} ({step.do}): {why}")
    if not found:
        found += _to_literals(check, task)
        found += scripts.hollow_proofs(check, project, wording.all_text_of(task.item), acted=task.follows_command)
        found += [*stand_ins.objections(check, task), *_to_kept_values(check)]
        found += _to_flow(check, task) if check.uses("browser") else ()
    return list(dict.fromkeys(found))


def only_shows(steps: Sequence[Step], project: Project, base_url: str | None) -> bool:
    """Whether the steps do no more than lead to a page of the app."""
    return len(steps) <= MAX_STEPS and all(
        isinstance(step, act.Action) and step.medium == "browser" and not scripts.why_refused(step, project, base_url)
        for step in steps
    )


def to_claim_texts(check: Check, task: Task) -> Iterator[str]:
    if not check.claims:
        yield "it has no claims"
    for index, claim in enumerate(check.claims):
        if not wording.is_span(claim, task.item):
            yield f"claim {index} is not a word-for-word piece of the item"


def _to_claims(check: Check) -> Iterator[str]:
    for index, claim in enumerate(check.claims):
        proofs = proofs_of(check, index).values()
        if not proofs:
            yield f'no assertion has "claim": {index}'
        elif all(isinstance(step, expect.ExpectLoaded) for step in proofs) and not wording.is_about_loading(claim.text):
            yield f"claim {index} says more than that the page loads"


def _to_setting(check: Check, task: Task, project: Project) -> Iterator[str]:
    if check.literal or check.prelude or check.builds_on is not None:
        yield "only the rules may set `literal`, `prelude` or `builds_on`"
    if len(check.steps) > 2 * MAX_STEPS:
        yield "it has too many steps"
    if check.on_base not in ("", "fails", task.reading.check.on_base if task.reading.check else ""):
        yield "only the rules may tolerate what fails on the base"
    for user in (check.user, *(actor.user for actor in check.actors.values())):
        if user not in ("", task.user, *(project.config.login.users if project.config.login else ())):
            yield f'there is no user "{user}" in login.users'
    if any(status // 100 != 4 for status in (*check.allow_status, *check.error_pages)):
        yield "`allow_status` and `error_pages` take only 4xx statuses"
    if any(len(wording.words_of(error)) < 2 for error in check.unrelated_errors):
        yield "each of `unrelated_errors` must name one error, such as by its method and path"
    preparation = act.Emulate | act.AnswerDialogs | conditions.Stub | conditions.FailRequests | conditions.Hold
    first = next((step for step in check.steps if step.medium == "browser" and not isinstance(step, preparation)), None)
    if first and not isinstance(first, act.Open):
        yield "its first step in the browser must be `open`"


def _to_step(step: Step, check: Check) -> str:
    if step.medium in ("ci", "scenario"):
        return "only the rules may use this step"
    if any(target.has_ref for target in step.targets()):
        return "a ref is only for `try`; name the element by role, name or css"
    if step.actor and step.actor not in check.actors:
        return f'there is no actor "{step.actor}" in `actors`'
    if not isinstance(step, Assertion):
        return ""
    if step.claim is not None and not 0 <= step.claim < len(check.claims):
        return f"there is no claim {step.claim}"
    why = why_trivial(step) if step.claim is not None or "invalid" in why_trivial(step) else ""
    return f"it proves nothing, since {why}" if why else ""


def _to_literals(check: Check, task: Task) -> Iterator[str]:
    covered = "\n".join(claim.text for claim in check.claims) if check.unchecked else wording.said_by(task.item)
    for quote in wording.quotes_in(covered):
        stubs = (step for step in check.steps if isinstance(step, conditions.Stub) and quote.text == str(step.status))
        steps = [*proofs_of(check).values(), *stubs] if quote.expected else check.steps
        given = " ".join(value for step in steps for value in values_in(step))
        if not {*quote.words} <= {*wording.words_of(f"{given} {_REGEX_CLASS.sub(' ', given)}")}:
            yield f'the item says "{quote.text}", which occurs in no {"assertion" if quote.expected else "step"}'
    ran = "\n".join([*check.commands, *(step.script for step in check.steps if isinstance(step, act.Probe))])
    for command in task.reading.check.commands if task.reading.check else ():
        if f"`{command}`" in task.item.text and command not in ran:
            yield f"the item's own command `{command}` is not run"


def _to_kept_values(check: Check) -> Iterator[str]:
    """A value that was only just read is equal to itself, whatever the app does."""
    read_at: dict[str, int] = {}
    for at, step in enumerate(check.steps):
        if isinstance(step, Read):
            read_at[step.name] = at
        elif isinstance(step, Expect) and (kept := re.fullmatch(r"\{\{(\w+)\}\}", str(step.expected))):
            if kept[0] == FRESH or kept[1].startswith(LOGIN_EMAIL):
                continue
            if kept[1] not in read_at:
                yield f"step {at + 1} (expect): no earlier `read` keeps {kept[0]}"
                continue
            read, *between = check.steps[read_at[kept[1]] : at]
            is_same = (source_of(read), check.actor_of(read)) == (step.value, check.actor_of(step))
            if is_same and not any(isinstance(one, act.Action) for one in between):
                yield f"step {at + 1} (expect): it compares a value with itself, since nothing is done in between"


def _to_flow(check: Check, task: Task) -> Iterator[str]:
    said = wording.said_by(task.item)
    if wording.interacts(said) and not check.unchecked and max(proofs_of(check)) < first_use(check):
        yield "the item is about what an action does, but no assertion of a claim follows an action"
    for index, claim in enumerate(check.claims):
        proofs = proofs_of(check, index)
        is_stored = wording.needs_fresh_load(claim.text) and not any(map(injects_fault, check.steps))
        if is_stored and not any(_reads_storage(check, at) for at in proofs):
            yield f"claim {index} says that something is stored: make the change, reload, and then assert it"
        if all(_echoes_input(check, at) for at in proofs) and not wording.is_about_input(claim.text):
            yield f"claim {index} is only shown by the value that was just typed"
    if wording.creates(said) and (value := _stale_value(check, wording.all_text_of(task.item))):
        yield f'data left by an earlier run could pass for "{value}"; put {FRESH} in it'


def _reads_storage(check: Check, position: int) -> bool:
    step = check.steps[position]
    if step.medium != "browser" or isinstance(source_of(step), Storage | Download):
        return True
    if isinstance(step, expect.ExpectPage) and step.of not in ("url", "title"):
        return True
    opened = next((at for at, earlier in enumerate(check.steps) if isinstance(earlier, act.Open)), 0)
    acted = first_use(check) if first_use(check) < len(check.steps) else opened
    return any(
        isinstance(earlier, act.Open) or (isinstance(earlier, act.Navigate) and earlier.to in ("reload", "new_visitor"))
        for earlier in check.steps[acted + 1 : position]
    )


def _echoes_input(check: Check, position: int) -> bool:
    step = check.steps[position]
    action = next((earlier for earlier in reversed(check.steps[:position]) if isinstance(earlier, act.Action)), None)
    of_value = isinstance(source_of(step), Value) or (isinstance(step, expect.ExpectProperty) and step.of == "value")
    if not (of_value and isinstance(action, act.Fill | act.Type) and check.actor_of(step) == check.actor_of(action)):
        return False
    return {*action.targets()} <= {*step.targets()} and action.value in values_in(step)


def _stale_value(check: Check, item_text: str) -> str:
    """A text of the model's choosing that is typed and then expected, in a Check that makes nothing unique."""
    typed = [step.value for step in check.steps if isinstance(step, act.Fill | act.Type)]
    if any(FRESH in value for step in check.steps for value in values_in(step)):
        return ""
    shown = [step.text for step in proofs_of(check).values() if isinstance(step, expect.ExpectText) and step.shown]
    chosen = (value for value in typed if sum(map(str.isalpha, value)) > 2 and value[0] != "$")
    return next((v for v in chosen if v.strip() not in item_text and any(v.strip() in text for text in shown)), "")
