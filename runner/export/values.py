"""The sources and matchers of `read` and `expect` as expressions."""

from pydantic import JsonValue

from runner.checks.assertion import Assertion
from runner.checks.source import Source
from runner.checks.sources.attribute import Attribute
from runner.checks.sources.box import Box
from runner.checks.sources.console import Console
from runner.checks.sources.contrast import Contrast
from runner.checks.sources.count import Count
from runner.checks.sources.download import Download
from runner.checks.sources.focus import Focus
from runner.checks.sources.kept import Kept
from runner.checks.sources.page_loads import PageLoads
from runner.checks.sources.requests import Requests
from runner.checks.sources.response import Response
from runner.checks.sources.script import Script as PageScript
from runner.checks.sources.storage import Storage
from runner.checks.sources.style import Style
from runner.checks.sources.text import Text
from runner.checks.sources.title import Title
from runner.checks.sources.url import Url
from runner.checks.sources.value import Value as FieldValue
from runner.checks.target import Target
from runner.checks.values import Expect
from runner.export.actions import request_pattern
from runner.export.code import Code, Inexpressible, call, form, in_page, literal, name, regex, variable_in
from runner.export.locators import FIRST, Purpose, locator, visible
from runner.export.script import Kind, Script, Value


def read(script: Script, step: Assertion, source: Source, matched: Target | None = None) -> Value:
    value = _whole(script, step, source, matched)
    # The run fails where no element matches, though an empty list would do.
    if getattr(source, "all", False) and (not isinstance(step, Expect) or step.is_absence or step.matcher == "differs"):
        value = Value(call("some", value.code), "list")
    if source.csv:
        value = Value(call("rows", value.code), "list")
    if source.path:
        from runner.export.json_paths import at_path  # Its library is slow to load.

        value = at_path(value, source.path)
    if source.pattern:
        kind: Kind = "list" if value.kind == "list" else "text"
        value = Value(call("extract", value.code, regex(source.pattern)), kind)
    code = value.code.operand
    match source.take:
        case "number":
            return Value(call("number", value.code), "list" if value.kind == "list" else "number")
        case "length":
            js = "Object.keys({}).length" if value.kind == "json" else "{}.length"
            return Value(form(js, "len({})", code), "number")
        case "sum":
            return Value(call("sum_of", value.code), "number")
        case "first" | "last":
            return Value(call("pick", value.code, [0 if source.take == "first" else -1]), "json")
    return value


def _whole(script: Script, step: Assertion, source: Source, matched: Target | None) -> Value:
    if isinstance(source, Kept) and source.name in script.kept:
        return script.kept[source.name]
    if isinstance(source, Response) and script.response:
        method = {"body": Code("text()", "text()"), "headers": Code("headers()", "headers")}
        code = script.response.then(method.get(source.part, Code("status()", "status")))
        return Value(code.awaited, "text") if source.part == "body" else Value(code, "json")
    if source.medium != "browser":
        raise Inexpressible("it reads what is outside the browser")
    page, seen = script.page(step), script.seen(step)
    everything = True if getattr(source, "since", "") == "start" else None
    match source:
        case Text(target=None):
            return Value(page.call("locator", "body").call("inner_text").awaited, "text")
        case Text() | FieldValue() | Attribute() | Style():
            assert source.target
            purpose: Purpose = "field" if isinstance(source, FieldValue) else "any"
            return _of_elements(
                visible(locator(page, source.target, purpose, matched)), source, getattr(step, "expected", None)
            )
        case Box() | Contrast():
            return _computed(visible(locator(page, source.target, "any", matched)), source)
        case Focus():
            return Value(page.call("evaluate", name("FOCUSED")).awaited, "text")
        case PageLoads():
            loads = seen.call("events", "page load", everything=everything)
            return Value(call("pick_all", loads.awaited, ["*", "name"]), "list")
        case Count():
            return Value(visible(locator(page, source.target)).call("count").awaited, "number")
        case Url():
            return Value(page.call("evaluate", "location.pathname + location.search + location.hash").awaited, "text")
        case Title():
            return Value(page.call("title").awaited, "text")
        case Storage():
            return Value(call("stored", page, source.area, *filter(None, [source.key])).awaited, "json")
        case PageScript():
            return Value(page.call("evaluate", f"({source.script.strip().removesuffix(';')}\n)()").awaited, "json")
        case Requests():
            sent = seen.call("events", "request", name=request_pattern(source.request), everything=everything)
            return Value(sent.awaited, "list")
        case Console():
            lines = seen.call("events", "console line", level=source.level or None, everything=everything)
            return Value(call("pick_all", lines.awaited, ["*", "name"]), "list")
        case Download():
            files = seen.call("events", "download", everything=everything)
            return Value(call("pick", files.awaited, [-1, source.part]), "text")
    raise Inexpressible(f"Playwright has no equivalent of the source `{getattr(source, 'of', '')}`")


def _of_elements(found: Code, source: Text | FieldValue | Attribute | Style, expected: JsonValue) -> Value:
    if isinstance(source, Text) and source.all:
        return Value(found.call("all_inner_texts").awaited, "list")
    if isinstance(source, Text):
        return Value(found.then(FIRST).call("inner_text").awaited, "text")
    key = literal(getattr(source, "name", "")).js
    # A dropdown goes by what it shows, unless its option's own value is what is expected.
    shown = "[...one.selectedOptions].map(option => option.label).join(', ')"
    of_one = {
        "value": f"one.selectedOptions && ![wanted].flat().includes(one.value) ? {shown} : one.value",
        "attribute": f"one.getAttribute({key})",
        "style": f"getComputedStyle(one).getPropertyValue({key})",
    }[source.of]
    more, arguments = (", wanted", [expected]) if source.of == "value" else ("", [])
    if source.all:
        reading = found.call("evaluate_all", in_page(f"(all{more}) => all.map(one => {of_one})"), *arguments)
    else:
        reading = found.then(FIRST).call("evaluate", in_page(f"(one{more}) => {of_one}"), *arguments)
    return Value(reading.awaited, "list" if source.all else "text")


def _computed(found: Code, source: Box | Contrast) -> Value:
    """By the run's own function, which the file has as a constant."""
    function = name(source.of.upper())
    if not source.all:
        return Value(found.then(FIRST).call("evaluate", function).awaited, "json")
    js = "await Promise.all((await {0}.all()).map((one) => one.evaluate({1})))"
    return Value(form(js, "[one.evaluate({1}) for one in {0}.all()]", found, function), "list")


def write_expect(script: Script, step: Expect, value: Value) -> None:
    actual, matcher = _matcher(script, step, Value(name("entry"), "json") if step.each else value)
    negated = step.negated != (step.matcher == "differs")
    js = f"{'not.' * negated}{matcher.js}"

    def holds(of: str) -> str:
        return f"{'not ' * negated}{of} {matcher.py}".strip()

    if step.each:
        script.settle(step)
        entries = script.declare("entries", value.code)
        script.add(form("expect({}).not.toHaveLength(0)", "assert {}", entries))
        loop = f"for (const entry of {entries.js}) expect({actual.js}).{js}"
        script.add(Code(loop, f"assert all({holds(actual.py)} for entry in {entries.py})"))
    elif step.medium == "browser" and not script.is_repeating:
        attempt = Code(f"async () => expect({actual.js}).{js}", "")
        reader, test = Code("", f"lambda: {actual.py}"), Code("", f"lambda value: {holds('value')}")
        in_js = call("eventually", attempt, timeout=script.timeout(step))
        in_py = call("poll", script.page(step), reader, test, timeout=script.timeout(step))
        script.do(Code(in_js.js, in_py.py))
    else:
        script.add(Code(f"expect({actual.js}).{js}", f"assert {holds(actual.py)}"))


def _matcher(script: Script, step: Expect, value: Value) -> tuple[Code, Code]:
    """What is compared, and how: by a matcher of Jest's, or by the rest of a Python comparison."""
    expected = _expected(script, step.expected)
    is_equality = step.matcher in ("equals", "differs")
    if step.matcher in ("less", "greater", "near") or (
        is_equality and (step.offset or "number" in (value.kind, expected.kind))
    ):
        actual, wanted = (one.code if one.kind == "number" else call("number", one.code) for one in (value, expected))
        if is_equality and value.kind != "number":
            actual = call("just_number", value.code)
        if step.offset:
            plus = "{} + {}" if step.offset > 0 else "{} - {}"
            wanted = form(plus, plus, wanted, abs(step.offset))
        if step.matcher == "near":
            distance = form("Math.abs({} - ({}))", "abs({} - ({}))", actual, wanted)
            return distance, form("toBeLessThanOrEqual({})", "<= {}", step.tolerance)
        if is_equality and step.offset:  # A sum of prices is not exact in binary.
            return actual, form("toBeCloseTo({}, 6)", "== pytest.approx({}, abs=1e-6)", wanted)
        js, py = {"less": ("toBeLessThan", "<"), "greater": ("toBeGreaterThan", ">")}.get(step.matcher, ("toBe", "=="))
        return actual, form(js + "({})", py + " {}", wanted)
    if is_equality and step.expected and isinstance(step.expected, list) and all(map(_is_number, step.expected)):
        return call("just_number", value.code), form("toEqual({})", "== {}", expected.code)
    if is_equality:
        actual = value.code if isinstance(step.expected, bool | None) else call("tidy", value.code)
        wanted = call("tidy", expected.code) if variable_in(step.expected) else expected.code
        return actual, form("toEqual({})", "== {}", wanted)
    match step.matcher:
        case "matches" | "contains":
            pattern = pattern_of(step.matcher, step.expected, step.match_case)
            test = call("contains", value.code, pattern)
            if value.kind == "text":
                return Code(value.code.js, test.py), Code(f"toMatch({pattern.js})", "")
        case "includes":
            test = call("includes", value.code, expected.code)
        case "sorted":
            test = call("is_sorted", value.code, step.expected)
        case _:
            raise Inexpressible(f"Playwright has no equivalent of the matcher `{step.matcher}`")
    return test, Code("toBe(true)", "")


def pattern_of(matcher: str, expected: JsonValue, match_case: bool = False) -> Code:
    if isinstance(expected, dict | list):
        raise Inexpressible("it looks for an object in a list")
    if matcher == "matches":
        return regex(str(expected))
    return call("phrase", str(expected), match_case=match_case or None)


def _expected(script: Script, expected: JsonValue) -> Value:
    variable = variable_in(expected)
    if kept := next((one for one in script.kept.values() if one.code.js == variable), None):
        return kept
    if isinstance(expected, str):
        return Value(literal(" ".join(expected.split())), "text")
    return Value(literal(expected), "number" if _is_number(expected) else "json")


def _is_number(value: JsonValue) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
