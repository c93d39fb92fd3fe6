"""Assertions as statements: Playwright's own where it has one, else a value that is polled."""

from pydantic import JsonValue

from runner.checks import assertions as expect
from runner.checks.assertion import Assertion
from runner.checks.source import Source
from runner.checks.sources.count import Count
from runner.checks.sources.response import Response
from runner.checks.sources.storage import Storage
from runner.checks.sources.text import Text
from runner.checks.sources.url import Url
from runner.checks.sources.value import Value as FieldValue
from runner.checks.target import Target
from runner.checks.values import Expect, Read
from runner.export.code import Code, Inexpressible, call, escape, form, in_page, regex
from runner.export.locators import FIRST, Purpose, locator, visible
from runner.export.script import Script, Value
from runner.export.values import pattern_of, read, write_expect

_STATES = {
    "enabled": "to_be_enabled",
    "disabled": "to_be_disabled",
    "checked": "to_be_checked",
    "unchecked": "not_to_be_checked",
    "focused": "to_be_focused",
    "in the viewport": "to_be_in_viewport",
}
_INVALID = "one => one.matches(':invalid, [aria-invalid=true]')"


def write_assertion(script: Script, step: Assertion, matched: Target | None) -> None:
    holds_early = step.is_absence or isinstance(step, Read) or script.check.kind_of(step) == "kept"
    # What a page shows before the server answers, it may take back.
    must_last = step.claim is not None and step.lasting and not (step.transient or step.for_seconds)
    if (holds_early or must_last) and step.medium == "browser" and not step.within_seconds:
        script.settle(step)
    _write_once(script, step, matched)
    if step.for_seconds and not isinstance(step, Read):
        if step.medium != "browser":
            raise Inexpressible("it watches what is outside the browser")
        with script.repeating(step, step.for_seconds):
            _write_once(script, step, matched)


def _write_once(script: Script, step: Assertion, matched: Target | None) -> None:
    match step:
        case Read():
            value = read(script, step, step.value, matched)
            script.kept[step.name] = Value(script.declare(step.name, value.code), value.kind)
        case Expect():
            write_expect(script, step, read(script, step, step.value, matched))
        case expect.ExpectResponse():
            _write_response(script, step)
        case _ if step.medium != "browser":
            raise Inexpressible("it is about a command, a file or CI")
        case _:
            _write_page_assertion(script, step, matched)


def _write_page_assertion(script: Script, step: Assertion, matched: Target | None) -> None:
    page = script.page(step)
    match step:
        case expect.ExpectText():
            scope = locator(page, step.within, "container") if step.within else page
            if step.shown:
                shown = call("visible_text", scope, step.text, match_case=step.match_case or None)
                _write_visible(script, step, shown)
            else:
                _write_witness(script, step, step.within)
                found = call("mentions", scope, step.text, match_case=step.match_case or None)
                _assert(script, step, found, "to_have_count", 0)
        case expect.ExpectElement():
            _write_state(script, step, matched)
        case expect.ExpectProperty():
            _write_property(script, step, matched)
        case expect.ExpectCount(how="exactly"):
            _assert(script, step, visible(locator(page, step.target)), "to_have_count", step.count)
        case expect.ExpectCount(how="at least" | "at most"):
            matcher = "less" if step.how == "at least" else "greater"
            _compare(script, step, Count(target=step.target), matcher, step.count, negated=True)
        case expect.ExpectOrder():
            if step.texts:
                phrases = [call("phrase", text) for text in step.texts]
                found = visible(locator(page, step.target))
                _assert(script, step, found, "to_contain_text", phrases, use_inner_text=True)
            if step.sorted:
                _compare(script, step, Text(target=step.target, all=True), "sorted", step.sorted)
        case expect.ExpectPage(of="url" | "title"):
            for matcher, expected, negated in _parts(step.text):
                # Playwright would match the pattern against the whole URL, where it is meant for the path on.
                if (step.of, matcher) == ("url", "matches") and "://" not in str(expected):
                    _compare(script, step, Url(), matcher, expected)
                    continue
                wanted = (
                    call("address", expected)
                    if (step.of, matcher) == ("url", "equals")
                    else _wanted(step, matcher, expected)
                )
                _assert(script, step, page, f"{'not_' * negated}to_have_{step.of}", wanted)
        case expect.ExpectPage(of="localStorage" | "sessionStorage" | "cookie" as area):
            for matcher, expected, negated in _parts(step.text):
                _compare(script, step, Storage(area=area, key=step.key), matcher, expected, negated=negated)
        case expect.ExpectLoaded():
            _write_witness(script, step, None)
        case expect.ExpectFits():
            found = visible(locator(page, step.target)) if step.target else page.call("locator", "html")
            _is(script, step, call("fits", found).awaited, True)
        case expect.ExpectEvent():
            _write_event(script, step)
        case _:
            raise Inexpressible("Playwright has no such assertion")


def _assert(
    script: Script, step: Assertion, subject: Code, matcher: str, *arguments: object, **options: object
) -> None:
    asserted = call(matcher.removeprefix("not_"), *arguments, **options, timeout=script.timeout(step))
    if matcher.startswith("not_"):
        asserted = Code(f"not.{asserted.js}", f"not_{asserted.py}")
    script.do(call("expect", subject).then(asserted))


def _general(step: Assertion, source: Source, matcher: str, expected: JsonValue, negated: bool = False) -> Expect:
    shared = step.model_dump(include=set(Assertion.model_fields))
    return Expect(value=source, matcher=matcher, expected=expected, negated=negated, **shared)


def _compare(
    script: Script, step: Assertion, source: Source, matcher: str, expected: JsonValue, *, negated: bool = False
) -> None:
    general = _general(step, source, matcher, expected, negated)
    write_expect(script, general, read(script, general, source))


def _is(script: Script, step: Assertion, test: Code, expected: bool) -> None:
    write_expect(script, _general(step, Text(), "equals", expected), Value(test, "json"))


def _write_visible(script: Script, step: Assertion, found: Code) -> None:
    if step.claim is None:
        _assert(script, step, found, "to_be_visible")
    else:
        script.do(call("expect_shown", found, timeout=script.timeout(step)))


def _write_witness(script: Script, step: Assertion, container: Target | None) -> None:
    """Nothing is shown on a blank page, or in a container that is not there."""
    page = script.page(step)
    if container:
        _assert(script, step, visible(locator(page, container, "container")).then(FIRST), "to_be_visible")
    else:
        _assert(script, step, page.call("locator", "body"), "to_contain_text", regex(r"\S"), use_inner_text=True)


def _write_state(script: Script, step: expect.ExpectElement, matched: Target | None) -> None:
    purpose: Purpose = "field" if step.state in ("checked", "unchecked", "invalid") else "any"
    found = locator(script.page(step), step.target, purpose, matched)
    if step.state == "hidden":
        _write_witness(script, step, step.target.within)
        _assert(script, step, visible(found), "to_have_count", 0)
    elif step.state == "visible":
        _write_visible(script, step, visible(found) if matched else visible(found).then(FIRST))
    elif step.state == "invalid":
        _is(script, step, found.call("evaluate", in_page(_INVALID)).awaited, True)
    else:
        _assert(script, step, found, _STATES[step.state])


def _write_property(script: Script, step: expect.ExpectProperty, matched: Target | None) -> None:
    found = visible(locator(script.page(step), step.target, "field" if step.of == "value" else "any", matched))
    found = found if matched else found.then(FIRST)
    for matcher, expected, negated in _parts(step.text):
        wanted = _wanted(step, matcher, expected)
        if step.of == "text":
            method = "to_have_text" if matcher == "equals" else "to_contain_text"
            # The inner text has nothing that is hidden, but its letter case is that of the style.
            is_inner = matcher == "contains" and not step.match_case
            _assert(script, step, found, "not_" * negated + method, wanted, use_inner_text=is_inner or None)
        elif step.of == "value" and (matched or step.target).role in ("combobox", "listbox"):
            _compare(script, step, FieldValue(target=step.target), matcher, expected, negated=negated)
        elif step.of == "value":
            _assert(script, step, found, "not_" * negated + "to_have_value", wanted)
        elif step.of == "attribute":
            _assert(script, step, found, "not_" * negated + "to_have_attribute", step.name, wanted)
        else:
            wanted = _as_computed(wanted) if isinstance(wanted, str) and "color" in step.name else wanted
            _assert(script, step, found, "not_" * negated + "to_have_css", step.name, wanted)


def _write_response(script: Script, step: expect.ExpectResponse) -> None:
    if not script.response:
        raise Inexpressible("it is about the response to a command")
    if step.status:
        script.add(form("expect({}.status()).toBe({})", "assert {}.status == {}", script.response, step.status))
    elif not step.header:
        script.do(call("expect", script.response).then(Code("toBeOK()", "to_be_ok()")))
    header = form("({}.headers()[{}] ?? null)", "{}.headers.get({})", script.response, step.header.lower())
    value = Value(header, "json") if step.header else read(script, step, Response())
    for matcher, expected, negated in _parts(step.text) if step.text else [("equals", None, True)] * bool(step.header):
        write_expect(script, _general(step, Response(), matcher, expected, negated), value)


def _write_event(script: Script, step: expect.ExpectEvent) -> None:
    if step.event == "clipboard write":
        raise Inexpressible("Playwright reports no writes to the clipboard")
    wanted: dict[str, object] = {"status": step.status}
    for field, comparison in (("name", step.name), ("content", step.content)):
        for matcher, expected, negated in _parts(comparison) if comparison else ():
            key = "json" if matcher == "includes" else field
            if negated or key in wanted:
                raise Inexpressible(f"it has several conditions on the {field}, or a negative one")
            if matcher == "equals":
                matcher, expected = "matches", f"^{escape(str(expected))}$"
            wanted[key] = expected if key == "json" else pattern_of(matcher, expected)
    events = script.seen(step).call("events", step.event, **wanted).awaited
    count = Value(form("{}.length", "len({})", events.operand), "number")
    write_expect(script, _general(step, Text(), "greater" if step.happened else "equals", 0), count)


def _parts(wanted: expect.Comparison) -> list[tuple[str, JsonValue, bool]]:
    """Each condition as a matcher, what it expects, and whether it is negated."""
    parts: list[tuple[str, JsonValue, bool]] = [
        ("equals", wanted.equals, False),
        ("contains", wanted.contains, False),
        ("contains", wanted.lacks, True),
        ("matches", wanted.matches, False),
        ("includes", wanted.json_subset, False),
    ]
    return [part for part in parts if part[1] is not None]


def _wanted(step: Assertion, matcher: str, expected: JsonValue) -> object:
    if matcher == "includes":
        raise Inexpressible("it reads JSON from the page's text")
    return expected if matcher == "equals" else pattern_of(matcher, expected, step.match_case)


def _as_computed(colour: str) -> str:
    """Playwright compares with the computed style, which spells every colour as `rgb()`."""
    from PIL import ImageColor

    try:
        return colour if "(" in colour else "rgb({}, {}, {})".format(*ImageColor.getrgb(colour))
    except ValueError:
        return colour
