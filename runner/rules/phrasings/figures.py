"""Figures beside a result, and times. Each is asserted: none is taken for a remark."""

import re
from dataclasses import replace

from runner.checks.assertion import Assertion
from runner.checks.assertions import Comparison, ExpectOutput, ExpectResponse, ExpectTests
from runner.checks.sources.duration import Duration
from runner.checks.values import Expect
from runner.rules import spans
from runner.rules.parse_state import LISTING, ParseState, Phrasing, Table, Topic
from runner.rules.patterns import Captures

_SKIPPED = ("skipped", "skip", "skips", "ignored", "pending", "todo")
_SAME_NOUN = {"suite": "suite|file", "file": "suite|file"}
_STARTUP_SECONDS = 2


def with_test_figures(topic: Topic, **figures: int) -> Topic:
    """All figures of one test run are in one assertion."""
    for at, entry in reversed(list(enumerate(topic.steps))):
        if isinstance(entry.step, ExpectTests):
            changed = replace(entry, step=entry.step.replace(**figures))
            return topic.but(steps=(*topic.steps[:at], changed, *topic.steps[at + 1 :]))
    return topic.then(ExpectTests().replace(**figures))


def tally(state: ParseState, found: Captures) -> ParseState | None:
    last, count, noun = state.last, found.get("n", 0), found["tally"].split()[-1]
    if not (last.judged or state.aside) or count != found.get("total", count):
        return None
    if noun == "hooks":  # No report counts them, but the settings list them.
        return state if 0 < count <= len(re.findall(r"(?m)^\s*- id:", state.script(last))) else None
    are_tests = last.count is not None or "test" in last.purposes
    if are_tests and noun in _SKIPPED:
        # In "31 tests, 26 passed, 5 skipped" the first figure is the total.
        passed = [entry.step.passed for entry in last.steps if isinstance(entry.step, ExpectTests)]
        total = ExpectTests(passed=passed[-1] + count) if count and passed[1:] else None
        last = last.but(steps=tuple(entry for entry in last.steps if entry.step != total))
        return state.amend(with_test_figures(last, skipped=count))
    if are_tests and noun.startswith("warning"):
        return state.amend(with_test_figures(last, warnings=count))
    if not count:
        return None  # A report leaves out what there is none of.
    files = [word for word in last.command.split() if spans.is_test_file(word)]
    if (noun == "total" and count == last.count) or (noun in ("files", "suites") and count == len(files)):
        return state
    # Tools report their figures in many ways, so one that is not found is a doubt and no failure.
    stem = noun.removesuffix("s")
    line = rf"(?i)^(?=.*(?:{_SAME_NOUN.get(stem, stem)})).*(?<![\d.]){count}(?!\.?\d)"
    return state.amend(last.then(ExpectOutput(text=Comparison(matches=line), guessed=True)))


def _coverage(state: ParseState, found: Captures) -> ParseState | None:
    """The total is that figure, or a higher one. Reports vary, so one that does not show it is no failure."""
    settings = state.project.text(state.folder, "pyproject.toml", "pytest.ini", "setup.cfg")
    if "cov" not in state.script(state.last) and "--cov" not in settings:
        return None
    figure = found["percent"].removesuffix("%")
    higher = [rf"{whole}(?:\.\d+)?" for whole in range(int(float(figure)) + ("." in figure), 101)]
    total = rf"(?i)^(?:TOTAL\b|.*\btotal coverage\b).*[ \t](?:{'|'.join([re.escape(figure), *higher])})%"
    return state.expect(ExpectOutput(text=Comparison(matches=total), guessed=True))


def took(state: ParseState, found: Captures) -> ParseState | None:
    """A limit fails the item when it is missed. A time that the author reports was taken on another machine."""
    last, seconds = state.last, found["duration"]
    if "takes" not in found and not (last.judged or state.aside):
        return None
    if last.link in LISTING and state.topics[-2:-1] and state.topics[-2].kind == last.kind and state.link != "(":
        return None  # Of each command, or of them all?
    is_a_summary = last.count is not None or ("test" in last.purposes and "takes" not in found)
    is_a_limit = "limit" in found or not ("about" in found or state.aside or is_a_summary)
    if not is_a_limit and is_a_summary:
        seconds = 2 * seconds + _STARTUP_SECONDS  # A test runner's own figure leaves out its start.
    elif "about" in found:
        seconds *= 1.5
    if last.kind == "request" and not last.judged:
        state = state.expect(ExpectResponse())  # An error page is quick too.
    return state.expect(Expect(value=Duration(), matcher="less", expected=round(seconds, 3), guessed=not is_a_limit))


def _on_a_page(state: ParseState, found: Captures) -> ParseState | None:
    entry = state.last.steps[-1] if state.last.steps else None
    if state.link or not entry or not isinstance(entry.step, Assertion):
        return None
    field = "for_seconds" if "lasts" in found else "within_seconds"
    # In 'shows "A" and "B" within 2s' the time is that of both.
    steps = list(state.last.steps)
    for at in reversed(range(len(steps))):
        if type(steps[at].step) is not type(entry.step):
            break
        steps[at] = replace(steps[at], step=steps[at].step.replace(**{field: found["duration"]}))
    return state.amend(state.last.but(steps=tuple(steps)))


TABLE = Table(
    "Figures and times",
    "More skipped tests or warnings than stated is no tick. Any other figure must be in the output. A time limit that "
    "is missed fails the item; a time that is only reported, as in a test summary, is allowed some slack, and beyond "
    "that the item is skipped.",
    (
        Phrasing(
            "[with | across | in | of which] [the | all] (<n> [/ <total=n>] | no | none) [tests | turbo | nx]"
            " [<be>] <tally> [tests] [<passes> | inspected | checked]",
            tally,
            "`npm test` — 214 passed, 2 skipped",
            after=("command",),
        ),
        Phrasing(
            "[with] <percent> [total | overall | line] coverage | coverage [: | is | at] <percent>",
            _coverage,
            "`pytest --cov` — 88 passed, 94% coverage",
            after=("command",),
        ),
        Phrasing(
            "[[<adverb>]* <takes>] [in] [<limit>] [<about>] <duration>",
            took,
            "`./import.sh` completes in under 2s",
            after=("command", "request"),
        ),
        Phrasing(
            "(in | [in] <limit> | <lasts>) <duration>",
            _on_a_page,
            'On `/cart`, click "Add" → "1 item" appears within 500ms',
            after=("page",),
        ),
    ),
)
