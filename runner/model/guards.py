"""What code demands of a Check that it did not write: a model's draft or correction, or an entry of the cache."""

import json
from collections.abc import Iterator, Sequence

from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks.assertions import Assertion
from runner.checks.check import FRESH, Check, Step
from runner.model import scripts, wording
from runner.model.answers import MAX_STEPS, Task
from runner.model.trivial import targets_of, why_trivial
from runner.project.facts import Project


def settle(check: Check, task: Task) -> Check:
    """The Check with all that code can put right without asking."""
    ruled = task.reading.check or Check()
    return check.replace(
        claims=tuple(
            claim.replace(kind="change") if index in _changes(check, task) else claim
            for index, claim in enumerate(check.claims)
        ),
        steps=with_probes_watched(check.steps),
        unchecked=tuple(dict.fromkeys([*check.unchecked, *wording.uncovered(check.claims, task.item)])),
        user=ruled.user or check.user,
        signed_out=ruled.signed_out or check.signed_out,
        on_base=ruled.on_base or check.on_base,
    )


def with_probes_watched(steps: Sequence[Step]) -> tuple[Step, ...]:
    """A probe that crashes is more often the model's mistake than the project's, so its status is a precondition."""
    watched: list[Step] = []
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        watched.append(step)
        if isinstance(step, act.Probe) and not isinstance(following, expect.ExpectExit):
            watched.append(expect.ExpectExit(outcome=0))
    return tuple(watched)


def objections(check: Check, task: Task, project: Project, base_url: str | None, *, refs: bool = False) -> list[str]:
    """Why the Check may not run. With `refs`, its actions may point into the snapshot of a page that is open."""
    found = [*_to_claims(check, task), *_to_setting(check, project)]
    for number, step in enumerate(check.steps, 1):
        if why := _to_step(step, check, refs) or scripts.why_refused(step, project, base_url):
            found.append(f"step {number} ({step.do}): {why}")
    if not found:
        found += _to_literals(check, task)
        found += scripts.hollow_proofs(check, project, wording.all_text_of(task.item))
        found += _to_flow(check, task) if check.uses("browser") else ()
    return list(dict.fromkeys(found))


def text_in(step: Step) -> str:
    """Every value that the step holds."""
    values = step.model_dump(mode="json", exclude_defaults=True, exclude={"claim", "guessed"})
    return json.dumps(values, ensure_ascii=False).replace("\\\\b", " ").replace("\\\\s", " ").replace("\\n", " ")


def _is_use(step: Step) -> bool:
    """It does what a user does with a page."""
    arranges = not isinstance(step, act.Action) or step.navigates or isinstance(step, act.Emulate)
    return step.medium == "browser" and not arranges


def _proofs(check: Check, claim: int | None = None) -> list[tuple[int, Step]]:
    steps = enumerate(check.steps)
    return [(at, s) for at, s in steps if isinstance(s, Assertion) and s.claim is not None and claim in (None, s.claim)]


def _changes(check: Check, task: Task) -> set[int]:
    """The claims that must be seen to become true, whatever kind the model gave them."""
    first_use = next((at for at, step in enumerate(check.steps) if _is_use(step)), len(check.steps))
    caused = [n for n in range(len(check.claims)) if any(at > first_use for at, _ in _proofs(check, n))]
    # One that is only sampled around a reload would pass for "kept" if the action had changed nothing.
    stored = {n for n in caused if _is_stored_value(check, n, first_use)}
    found = stored | {n for n in caused if wording.changes(check.claims[n].text)}
    said = wording.said_by(task.item)
    if wording.interacts(said) and not wording.stays(said) and not found and not _has_change(check):
        return set(caused[-1:])
    return found


def _is_stored_value(check: Check, claim: int, first_use: int) -> bool:
    """Its first assertion after the action is in the same run of steps, so that a sample precedes that action."""
    if len(check.claims) > 1 or not wording.needs_fresh_load(check.claims[claim].text):
        return False
    return not any(isinstance(s, Assertion) and s.claim is None for s in check.steps[first_use:])


def _has_change(check: Check) -> bool:
    happens = any(step.medium == "browser" and not getattr(step, "lasting", True) for _, step in _proofs(check))
    return happens or any(claim.kind == "change" for claim in check.claims)


def _to_claims(check: Check, task: Task) -> Iterator[str]:
    if not check.claims:
        yield "it has no claims"
    for index, claim in enumerate(check.claims):
        proofs = [step for _, step in _proofs(check, index)]
        if not wording.is_span(claim, task.item):
            yield f"claim {index} is not a word-for-word piece of the item"
        elif not proofs:
            yield f'no assertion has "claim": {index}'
        elif all(isinstance(step, expect.ExpectLoaded) for step in proofs) and not wording.is_about_loading(claim.text):
            yield f"claim {index} says more than that the page loads"


def _to_setting(check: Check, project: Project) -> Iterator[str]:
    if check.literal or check.prelude or check.builds_on is not None:
        yield "only the rules may set `literal`, `prelude` or `builds_on`"
    if len(check.steps) > 2 * MAX_STEPS:
        yield "it has too many steps"
    if check.user and check.user not in (project.config.login.users if project.config.login else ()):
        yield f'there is no user "{check.user}" in login.users'
    preparation = act.Emulate | act.AnswerDialogs
    first = next((step for step in check.steps if step.medium == "browser" and not isinstance(step, preparation)), None)
    if first and not isinstance(first, act.Open):
        yield "its first step in the browser must be `open`"


def _to_step(step: Step, check: Check, refs: bool) -> str:
    if step.medium in ("ci", "scenario"):
        return "only the rules may use this step"
    if any(target.ref for target in targets_of(step)) and not (refs and isinstance(step, act.Action)):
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
        steps = [step for _, step in _proofs(check)] if quote.expected else check.steps
        if not {*quote.words} <= {word for step in steps for word in wording.words_of(text_in(step))}:
            yield f'the item says "{quote.text}", which occurs in no {"assertion" if quote.expected else "step"}'
    ran = "\n".join([*check.commands, *(step.script for step in check.steps if isinstance(step, act.Probe))])
    for command in task.reading.check.commands if task.reading.check else ():
        if f"`{command}`" in task.item.text and command not in ran:
            yield f"the item's own command `{command}` is not run"


def _to_flow(check: Check, task: Task) -> Iterator[str]:
    said = wording.said_by(task.item)
    first_use = next((at for at, step in enumerate(check.steps) if _is_use(step)), None)
    if wording.interacts(said) and not check.unchecked and (first_use is None or _proofs(check)[-1][0] < first_use):
        yield "the item is about what an action does, but no assertion of a claim follows an action"
    for index, claim in enumerate(check.claims):
        proofs = _proofs(check, index)
        if wording.needs_fresh_load(claim.text) and not any(_reads_storage(check, at) for at, _ in proofs):
            yield f"claim {index} says that something is stored: make the change, reload, and then assert it"
        if all(_echoes_input(check, at) for at, _ in proofs) and not wording.is_about_input(claim.text):
            yield f"claim {index} is only shown by the value that was just typed"
    if wording.creates(said) and (value := _stale_value(check, wording.all_text_of(task.item))):
        yield f'data left by an earlier run could pass for "{value}"; put {FRESH} in it'


def _reads_storage(check: Check, position: int) -> bool:
    step = check.steps[position]
    if step.medium == "command" or (isinstance(step, expect.ExpectPage) and step.of not in ("url", "title")):
        return True
    opened = next(at for at, earlier in enumerate(check.steps) if isinstance(earlier, act.Open))
    acted = next((at for at, earlier in enumerate(check.steps) if _is_use(earlier)), opened)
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
    if any(FRESH in text_in(step) for step in check.steps):
        return ""
    shown = [step.text for _, step in _proofs(check) if isinstance(step, expect.ExpectText) and step.shown]
    chosen = (value for value in typed if sum(map(str.isalpha, value)) > 2 and value[0] != "$")
    return next((v for v in chosen if v.strip() not in item_text and any(v.strip() in text for text in shown)), "")
