"""The machine-readable reports of Vitest, Playwright Test and pytest, as one kind of record."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote
from xml.etree import ElementTree

from runner.system.capture import plain
from runner.system.files import read_inside

_JS_FRAME = re.compile(r"^\s+at (?:.*? \()?(?:async )?((?:file://)?/.+?):(\d+):\d+\)?$", re.MULTILINE)
_PYTHON_FRAME = re.compile(r'^(?:E?\s*)File "(.+)", line (\d+)', re.MULTILINE)
_PYTEST_FRAME = re.compile(r"^(\S[^:\n]*\.py):(\d+): in ", re.MULTILINE)
_TITLE_ID = re.compile(r"\s*(?:bug(?:-?fix)?-\S*\s+)?(\d+\.\d+(?:\.\d+)*)(?!\d)", re.IGNORECASE)
_FAILS = re.compile(r"""\.fails\(\s*(["'`])(.+?)\1""")
_VITEST_TIMEOUT = "Error: STACK_TRACE_ERROR"
"""With the stack of the test's definition, which is not where it hung."""
PYTEST_ID = re.compile(r"test_?(?:bug(?:_?fix)?_)?(\d+)_(\d+)(?!\d)", re.IGNORECASE)


@dataclass(frozen=True)
class Frame:
    file: Path
    line: int


@dataclass(frozen=True)
class Find:
    """An assertion that a text has a part."""

    stack: tuple[Frame, ...]
    part: str
    around: str
    """Each place in which it does, on a line."""


@dataclass(frozen=True)
class Outcome:
    """Of one test; or, if it is `broken`, of a file that could not be loaded or a run that could not start."""

    title: str
    file: Path | None
    status: Literal["passed", "failed", "skipped", "broken"]
    task: str = ""
    """The id with which its title, or else that of its group, begins."""
    message: str = ""
    frames: tuple[Frame, ...] = ()
    """Innermost first."""
    stacks: tuple[tuple[Frame, ...], ...] = ()
    """From pytest: each line of test code that it reached, with the lines that called it."""
    finds: tuple[Find, ...] = ()
    equal: tuple[tuple[tuple[Frame, ...], str], ...] = ()
    """From pytest: where it found two plain values equal, and that value as a literal."""
    empty: tuple[tuple[Frame, ...], ...] = ()
    """From pytest: where `all` never had an item."""
    in_fixture: bool = False
    passed_on_retry: bool = False
    page: str = ""
    """Playwright's description of the page as it was: in a report its path, and from the Tester its text."""


def read_vitest(report: str, root: Path) -> Iterator[Outcome]:
    for file in json.loads(report)["testResults"]:
        path, tests = root / file["name"], file["assertionResults"]
        # The report calls a test that is expected to fail, and does, a pass.
        expected_to_fail = _FAILS.findall(read_inside(root, path) or "")
        if file["status"] == "failed" and not any(test["status"] == "failed" for test in tests):
            yield Outcome(
                path.name, path, "broken", "", *_js_error([file.get("message") or "a hook of the file failed"])
            )
        for test in tests:
            errors = test.get("failureMessages") or []
            task = task_in([test["title"], *reversed(test["ancestorTitles"])])
            title = " › ".join([*test["ancestorTitles"], test["title"]])
            if test["status"] == "failed" or (test["status"] == "passed" and errors):
                message, frames = _js_error(errors)
                if message == _VITEST_TIMEOUT:
                    message, frames = "the test or its hook timed out", ()
                yield Outcome(title, path, "failed", task, message, frames, passed_on_retry=test["status"] == "passed")
            else:
                passed = test["status"] == "passed" and all(test["title"] != said for _, said in expected_to_fail)
                yield Outcome(title, path, "passed" if passed else "skipped", task)


def with_finds(outcomes: Sequence[Outcome], recorded: str) -> list[Outcome]:
    """`recorded` has a line of JSON for each, from `vitest_hook.cjs`."""
    finds = defaultdict(list)
    for file, title, part, around in map(json.loads, filter(None, recorded.split("\n"))):
        finds[Path(file), title].append(Find((), part, around))
    return [
        replace(each, finds=(*each.finds, *finds[each.file, each.title.rpartition(" › ")[2]])) if each.file else each
        for each in outcomes
    ]


def read_playwright(report: str, root: Path) -> Iterator[Outcome]:
    data = json.loads(report)
    folder = root / data["config"].get("rootDir", "")
    for error in data["errors"]:
        if "No tests found" not in error.get("message", ""):
            path = Path(error["location"]["file"]) if error.get("location") else None
            yield Outcome(path.name if path else "", path, "broken", "", *_js_error([_playwright_text(error)]))
    for file in data["suites"]:
        yield from _playwright_suite(file, folder / file["file"], [])


def _playwright_suite(suite: dict[str, Any], path: Path, groups: list[str]) -> Iterator[Outcome]:
    for spec in suite.get("specs", ()):
        title, task = " › ".join([*groups, spec["title"]]), task_in([spec["title"], *reversed(groups)])
        for test in spec["tests"]:
            if test["status"] in ("unexpected", "flaky"):
                first = test["results"][0]
                message, frames = _js_error([_playwright_text(error) for error in first["errors"]])
                pages = (each.get("path", "") for each in first["attachments"] if each["name"] == "error-context")
                flaky = test["status"] == "flaky"
                yield Outcome(title, path, "failed", task, message, frames, passed_on_retry=flaky, page=next(pages, ""))
            else:  # A test that is expected to fail, and does, proves nothing.
                passed = test["status"] == "expected" and test["expectedStatus"] == "passed" and test["results"]
                yield Outcome(title, path, "passed" if passed else "skipped", task)
    for inner in suite.get("suites", ()):
        yield from _playwright_suite(inner, path, [*groups, inner["title"]])


def _playwright_text(error: dict[str, Any]) -> str:
    place = error.get("location")
    text = error.get("stack") or error.get("message") or error.get("value") or ""
    return f"{text}\n    at {place['file']}:{place['line']}:1" if place and not _JS_FRAME.search(text) else text


def _js_error(errors: Sequence[str]) -> tuple[str, tuple[Frame, ...]]:
    """The first error with a stack: a timeout is reported without one, and then again with the call that hung."""
    texts = [plain(error) for error in errors] or ["the test failed without a message"]
    text = next((text for text in texts if _JS_FRAME.search(text)), texts[0])
    frames = (
        Frame(Path(unquote(file[7:]) if file.startswith("file://") else file), int(line))
        for file, line in _JS_FRAME.findall(text)
    )
    return re.split(r"(?m)^\s+at |^[> ]\s*\d+ \|", text)[0].strip(), tuple(frames)


def task_in(titles: Sequence[str]) -> str:
    return next((found[1] for title in titles if (found := _TITLE_ID.match(title))), "")


def pytest_case(names: Sequence[str]) -> str:
    """Of a test, given the names of its classes and its own."""
    return next((f"{found[1]}.{found[2]}" for name in reversed(names) if (found := PYTEST_ID.match(name))), "")


def deselected(collected: str, outcomes: Sequence[Outcome], root: Path) -> Iterator[Outcome]:
    """The tests that pytest collected and did not run. `collected` has the id of each, as a line of JSON."""
    ran = {(each.file, each.title) for each in outcomes}
    for line in dict.fromkeys(collected.splitlines()):
        path, title, case = _identified(json.loads(line), root)
        if (path, title) not in ran:
            yield Outcome(title, path, "skipped", case, f"the runner left out {title}")


def _identified(test_id: str, root: Path) -> tuple[Path, str, str]:
    """The file, title and case of a test such as `test_cart.py::TestTax::test_1_1[a]`."""
    file, _, rest = test_id.partition("::")
    test, bracket, parameters = rest.partition("[")
    return root / file, test.replace("::", ".") + bracket + parameters, pytest_case(test.split("::"))


def read_pytest(report: str, root: Path) -> Iterator[Outcome]:
    """JUnit XML of the family `xunit1`, with `--tb=native` and the properties that `pytest_plugin` adds."""
    for test in ElementTree.fromstring(report).iter("testcase"):
        properties = {each.get("name"): each.get("value", "") for each in test.iter("property")}
        test_id = json.loads(properties["id"]) if "id" in properties else f"{test.get('file')}::{test.get('name')}"
        path, name, task = _identified(test_id, root)
        stacks = tuple(map(_frames, json.loads(properties.get("stacks", "[]"))))
        finds = tuple(Find(_frames(stack), *texts) for stack, *texts in json.loads(properties.get("finds", "[]")))
        equal = tuple((_frames(stack), value) for stack, value in json.loads(properties.get("equal", "[]")))
        empty = tuple(map(_frames, json.loads(properties.get("empty", "[]"))))
        passed = Outcome(name, path, "passed", task, stacks=stacks, finds=finds, equal=equal, empty=empty)
        problem = next((child for child in test if child.tag in ("failure", "error")), None)
        if problem is None:
            yield passed if test.find("skipped") is None else replace(passed, status="skipped")
            continue
        summary, trace = plain(problem.get("message", "")), plain(problem.text or "")
        # Of chained exceptions, the last is the one that ended the test.
        last = trace.rpartition("Traceback (most recent call last)")[2]
        places = [*_PYTEST_FRAME.findall(trace), *_PYTHON_FRAME.findall(last)]
        frames = tuple(Frame(root / file, int(line)) for file, line in reversed(places))
        if summary == "collection failure":
            yield Outcome(path.name, path, "broken", "", _raised(trace), frames)
        else:
            message = _raised(trace) if problem.tag == "error" else summary
            yield replace(passed, status="failed", message=message, frames=frames, in_fixture=problem.tag == "error")


def _frames(stack: list[tuple[str, int]]) -> tuple[Frame, ...]:
    return tuple(Frame(Path(file), line) for file, line in stack)


def _raised(trace: str) -> str:
    flagged: list[str] = re.findall(r"(?m)^E\s+(.+)$", trace)
    return (flagged or re.findall(r"(?m)^[\w.]+: .+$", trace) or [trace.strip().rpartition("\n")[2]])[-1]
