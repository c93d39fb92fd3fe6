"""The test file: a test for each item, with its browsers, its sign-in and its steps in order."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from runner.browser.assertions import as_text_step
from runner.browser.page_errors import NOTICES, UNASKED, WARNING
from runner.browser.profile import DEVICES, Profile
from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks import conditions
from runner.checks.assertion import Assertion
from runner.checks.check import FRESH, LOGIN_EMAIL, Actor, Check, Step
from runner.checks.observation import Observation
from runner.checks.results import Result, RunResults
from runner.checks.sources.box import BOX, Box
from runner.checks.sources.contrast import LOWEST_RATIO
from runner.checks.sources.focus import FOCUSED
from runner.checks.values import Expect, Read
from runner.config import Config, Login
from runner.export.actions import write_action
from runner.export.assertions import write_assertion
from runner.export.code import Code, Inexpressible, call, comment, form, literal, name, placeholder, regex
from runner.export.script import Script
from runner.report.templates import render
from runner.system.redaction import MASK

Language = Literal["javascript", "python"]


@dataclass(frozen=True)
class Test:
    title: str
    lines: Sequence[Code]
    gaps: Sequence[str]
    """The steps that it cannot express, each with the reason. With any, the test is marked as unfinished."""


def as_test(item: Result, config: Config) -> Test:
    title = " ".join(item.text.split())
    check = item.check or Check()
    if not (check.steps and check.claims):
        return _unfinished(title, "the item has no assertion of its own")
    if not all(seen.ok for seen in item.observations):
        return _unfinished(title, "the item passed by comparison with the base")
    script, gaps = Script(check), []

    @contextmanager
    def naming_gaps(what: str) -> Iterator[None]:
        written = len(script.lines)
        try:
            yield
        except Inexpressible as why:
            gaps.append(f"{what} ({why})")
            script.lines[written:] = [_failure(gaps[-1])]

    steps = _with_controls(check, item.observations)
    if any(FRESH in repr(step) for step, _ in steps):
        script.add(
            Code("const fresh = `x${Math.random().toString(16).slice(2, 8)}`", 'fresh = f"x{secrets.token_hex(3)}"')
        )
    for stand_in, variable in (config.login or Login()).email_variables(LOGIN_EMAIL).items():
        if any(f"{{{{{stand_in}}}}}" in repr(step) for step, _ in steps):
            script.variables[stand_in] = script.declare(stand_in, _from_environment(variable)).js
    _open_pages(script, [step for step, _ in steps])
    for actor in script.tabs:
        with naming_gaps("sign in"):
            _sign_in(script, actor, item.observations, config.login)
    for position, (step, seen) in enumerate(steps):
        later = [one for one, _ in steps[position + 1 :]]
        with naming_gaps(str(step)):
            _write_step(script, step, seen, later, config.login)
    for _, watcher in script.tabs.values() if check.uses("browser") else ():
        script.do(watcher.call("expect_no_errors"))
    # pytest-playwright closes the contexts that it made.
    script.lines += [
        Code(f"await {page.js}.context().close();", "") for page, _ in script.tabs.values() if page.js != "page"
    ]
    return Test(title, script.lines, gaps)


def as_file(results: RunResults, tests: Sequence[Test], config: Config, language: Language) -> str:
    source = f"pull request {results.pr}" if results.pr else "a test plan"
    origin = comment(f"What {source} proved{f' at {results.head_sha[:7]}' if results.head_sha else ''}.")
    code = "\n".join(line.py for test in tests for line in test.lines)
    titles = _distinct([test.title for test in tests], " ({})")
    functions = _distinct(["_".join(re.findall("[a-z0-9]+", title.lower())[:10]) or "item" for title in titles], "_{}")
    return render(
        f"export/{language}/file.j2",
        origin=origin,
        tests=list(zip(tests, titles, functions, strict=True)),
        config=config,
        code=code,
        uses=lambda *helpers: re.search(rf"(?<![\w.])({'|'.join(helpers)})\(", code) is not None,
        page_functions={
            constant: source
            for constant, source in {"BOX": BOX, "CONTRAST": LOWEST_RATIO, "FOCUSED": FOCUSED}.items()
            if f".evaluate({constant})" in code
        },
        warning=WARNING,
        notices=[regex(notice) for notice in NOTICES],
        unasked=regex(UNASKED.pattern),
        resets=[service.reset for service in (config.server, *config.services.values()) if service.reset],
        literal=literal,
        comment=comment,
    )


def _unfinished(title: str, why: str) -> Test:
    return Test(title, [_failure(why)], [why])


def _failure(gap: str) -> Code:
    return form("throw new Error({});", "raise NotImplementedError({})", f"Not exported: {gap}")


def _distinct(names: Sequence[str], suffix: str) -> list[str]:
    """Playwright refuses two tests of one title, and in Python the second would replace the first."""
    distinct: list[str] = []
    for wanted in names:
        candidates = (wanted + suffix.format(count) * (count > 1) for count in range(1, len(names) + 1))
        distinct.append(next(one for one in candidates if one not in distinct))
    return distinct


def _with_controls(check: Check, observations: Sequence[Observation]) -> list[tuple[Step, Observation | None]]:
    """The steps, with what the run sampled before an action written out as steps of their own."""
    steps: list[tuple[Step, Observation | None]] = [(step, None) for step in check.prelude]
    for position, step in enumerate(check.steps):
        seen = observations[position] if position < len(observations) else None
        seen = seen if seen and seen.step.do == step.do else None
        actions = [at for at, (one, _) in enumerate(steps) if isinstance(one, act.Action) and one.medium == "browser"]
        if isinstance(step, Assertion) and len(actions) > 1:
            causes = [at for at in actions if not getattr(steps[at][0], "arranges", False)]
            kind = check.kind_of(step)
            at = actions[-1] if kind == "kept" or not causes else causes[-1]
            if relative := _as_relative(step, f"before{position}"):
                steps.insert(at, (relative[0], None))
                step = relative[1]
            elif seen and (control := _control(step, kind, seen, steps[at][0])):
                steps.insert(at, (control, seen))
        at = len(steps)
        if seen and seen.passing and isinstance(step, Assertion):
            step = _as_dialog(step) if seen.passing == "dialog" else step.replace(transient=True)
            # The other assertions about its action wait for the network, and would outlast it.
            while at and isinstance(steps[at - 1][0], Assertion) and not _must_precede(*steps[at - 1]):
                at -= 1
        steps.insert(at, (step, seen))
    return steps


def _as_dialog(step: Assertion) -> expect.ExpectEvent:
    said = as_text_step(step)
    shared = step.model_dump(include={"actor", "claim", "match_case", "within_seconds"})
    return expect.ExpectEvent(event="dialog", name=said and expect.Comparison(contains=said.text), **shared)


def _must_precede(step: Step, seen: Observation | None) -> bool:
    """A later step may use the value that it keeps, or be a message that takes its place."""
    return isinstance(step, Read) or bool(seen and seen.passing) or getattr(step, "transient", False)


def _as_relative(step: Assertion, variable: str) -> tuple[Read, Expect] | None:
    if not (isinstance(step, expect.Relative) and step.earlier):
        return None
    kept = f"{{{{{variable}}}}}"
    if isinstance(step, expect.ExpectCount):
        offset = step.count * (1 if step.how == "more" else -1)
        shared = step.model_dump(include=set(Assertion.model_fields))
        after = Expect(value=step.earlier, expected=kept, offset=offset, **shared)
    elif isinstance(step, expect.ExpectShift):
        after = step.against(kept)
    else:
        return None
    return Read(value=step.earlier, name=variable, actor=step.actor), after


def _control(step: Step, kind: str, seen: Observation, action: Step) -> Step | None:
    """What must be so before the action, where Playwright can ask it of a page that may lack the element."""
    plain = {"within_seconds": None, "for_seconds": None}
    if kind == "kept" and step.medium == "browser" and getattr(step, "lasting", False):
        stays_on_page = action == act.Navigate(to="reload", actor=action.actor) or seen.before == "true"
        return step.replace(**plain) if stays_on_page and not isinstance(action, act.Open) else None
    if kind != "change" or seen.before != "false":
        return None
    match step:
        case expect.ExpectText(within=None):
            return step.replace(shown=not step.shown, claim=None, **plain)
        case expect.ExpectElement(state="visible" | "hidden") if not step.target.within:
            return step.replace(state="hidden" if step.state == "visible" else "visible", claim=None, **plain)
    return None


def _open_pages(script: Script, steps: Sequence[Step]) -> None:
    check = script.check
    if not any(step.medium == "browser" for step in steps):
        return
    for actor_name, actor in (check.actors or {"": Actor()}).items():
        own = [step for step in steps if check.actor_of(step) == actor_name]
        device = next((step.device for step in own if isinstance(step, act.Emulate) and step.device), actor.device)
        size = Profile(device=device).viewport
        options = call(
            "", viewport=size if device else None, locale=actor.locale or None, timezone_id=actor.timezone or None
        )
        if device:
            preset = form("...devices[{}]", "playwright.devices[{}]", DEVICES[device][0])
            options = Code(f"({{ {preset.js}, {options.js[3:-3]} }})", f"(**{preset.py} | dict{options.py})")
        page = name("page")
        if script.tabs or options.py != "()":
            opened = Code(
                f"await (await browser.newContext{options.js}).newPage()", f"new_context{options.py}.new_page()"
            )
            page = script.declare(actor_name or device or "visitor", opened, changes=True)
        statuses = {*check.allow_status, *check.error_pages, *[401, 403] * (check.signed_out or actor.signed_out)}
        unrelated = [part for part in check.unrelated_errors if part.strip()]
        is_about_errors = any(isinstance(step, expect.ExpectLoaded) for step in own)
        given = {"allowed_statuses": sorted(statuses), "unrelated": unrelated, "warnings_fail": is_about_errors}
        watching = call("watch", page, **{key: value or None for key, value in given.items()})
        script.tabs[actor_name] = (
            page,
            script.declare(f"{actor_name}_app" if len(check.actors) > 1 else "app", watching),
        )
        if not device and any(map(_depends_on_height, own)):
            script.do(page.call("set_viewport_size", size))
        if actor.clock or any(isinstance(step, conditions.AdvanceClock) for step in own):
            script.do(page.then(name("clock")).call("install", time=actor.clock or None))


def _depends_on_height(step: Step) -> bool:
    """Playwright's window is as wide as the run's, but lower."""
    return getattr(step, "state", "") == "in the viewport" or isinstance(getattr(step, "value", None), Box)


def _sign_in(script: Script, actor: str, observations: Sequence[Observation], login: Login | None) -> None:
    check = script.check.for_actor(actor)
    own = [seen for seen in observations if script.check.actor_of(seen.step) == actor]
    if check.signed_out or not (check.user or check.signed_in or any(seen.signed_in for seen in own)):
        return
    if not login or login.steps or (login.script and not check.user):
        raise Inexpressible("only a plain login form is exported")
    first = next((step.url for step in (*check.prelude, *check.steps) if isinstance(step, act.Open)), "/")
    credentials = [_credential(login, check.user, which) for which in ("$email", "$password")]
    script.do(call("sign_in", script.tabs[actor][0], login.url or first, *credentials))
    script.add(script.tabs[actor][1].call("forget_errors"))


def _credential(login: Login | None, user: str, which: str) -> Code:
    login = login or Login()
    account = {key.casefold(): one for key, one in login.users.items()}.get(user.casefold()) if user else login
    if not (user or login.password_env) and len(login.users) == 1:
        (account,) = login.users.values()
    if not (variable := account and (account.email_env if which == "$email" else account.password_env)):
        raise Inexpressible(f"the config names no variable for {which}")
    return _from_environment(variable)


def _from_environment(variable: str) -> Code:
    is_plain = variable.isascii() and variable.isidentifier()
    return form(f"process.env.{variable}" if is_plain else "process.env[{0}]", "os.environ[{0}]", variable)


def _write_step(
    script: Script, step: Step, seen: Observation | None, later: Sequence[Step], login: Login | None
) -> None:
    if MASK in repr(step):
        raise Inexpressible("a secret in it was masked")
    variables = script.variables | {kept: value.code.js for kept, value in script.kept.items()}

    def with_variables(text: str) -> str:
        return re.sub(
            r"\{\{(\w+)}}", lambda one: placeholder(variables[one[1]]) if one[1] in variables else one[0], text
        )

    step = step.map_text(with_variables)
    matched = seen.matched if seen else None
    if isinstance(step, Assertion):
        return write_assertion(script, step, matched)
    if isinstance(step, act.Fill) and step.value in ("$email", "$password"):
        user = script.check.for_actor(script.check.actor_of(step)).user
        step = step.replace(value=_credential(login, user, step.value))
    if step.medium == "browser":
        _mark_beginning(script, step, later)
    return write_action(script, step, matched)


def _mark_beginning(script: Script, action: Step, later: Sequence[Step]) -> None:
    """For the assertions that count time, or events, from when this action begins."""
    script.began = None
    in_browser = [step for step in later if step.medium == "browser"]
    own = [step for step in in_browser if script.check.actor_of(step) == script.check.actor_of(action)]
    following = takewhile(lambda step: isinstance(step, Assertion) or _goes_on(step), own)
    has_events = not _goes_on(action) and any(isinstance(step, Assertion) and not step.lasting for step in following)
    assertions = takewhile(lambda step: isinstance(step, Assertion), in_browser)
    is_timed = any(getattr(step, "within_seconds", None) for step in assertions)
    if has_events or (is_timed and not _goes_on(action)):
        script.settle(action)  # What the action before it set going is not this one's.
    if has_events:
        script.add(script.seen(action).call("forget_events"))
    if is_timed:
        script.began = script.declare("began", Code("Date.now()", "time.monotonic()"))


def _goes_on(step: Step) -> bool:
    """What happens during it is still the doing of the action before."""
    turns = isinstance(step, act.Navigate) and step.to in ("next_tab", "first_tab")
    return turns or isinstance(step, conditions.Wait | conditions.Release)
