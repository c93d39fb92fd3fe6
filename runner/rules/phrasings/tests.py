"""Tests, test files and scenarios that the item names."""

import re

from runner.checks.actions import Run
from runner.checks.assertions import ExpectScenario, ExpectTests
from runner.rules import spans
from runner.rules.jobs import check_named
from runner.rules.parse_state import LISTING, ParseState, Phrasing, SourcedStep, Table, Topic
from runner.rules.patterns import Captures
from runner.rules.phrasings import ci
from runner.rules.phrasings.commands import script_named
from runner.rules.phrasings.outcomes import succeeds
from runner.rules.phrasings.tasks import ALL
from runner.rules.programs import purposes
from runner.rules.qualifiers import unexplained

_IDENTIFIER = re.compile(r"(?:\w+::)*\w+_\w+|[a-z]+(?:[A-Z][a-z0-9]*){3,}")
_STEP_HEADING = re.compile(r"(?im)^#+ +(?:steps?\b|case\b|setup\b|\d+\. )")


def _test(state: ParseState, found: Captures) -> ParseState | None:
    name = (found.get("code") or found["word"]).removesuffix("()")
    is_a_test = (
        spans.lists_test_files(name)
        or spans.is_test_name(name)
        or (spans.is_test_file(name.partition("::")[0]) and " " not in name)
    )
    follows_tests = (state.aside and "test" in purposes(state.last.task)) or (state.link in LISTING and state.last.test)
    is_announced = "noun" in found or "added" in found or follows_tests
    may_be_one = "code" in found and (is_announced or name.endswith("/**") or _IDENTIFIER.fullmatch(name))
    run = _run(state, name) if is_a_test or may_be_one else None
    # `parse_date` is a function, and only "the `parse_date` tests" are `test_parse_date.py`.
    is_a_stem = re.fullmatch(r"[\w-]+", name) and ("noun" in found or "test" in name) and not state.project.find(name)
    is_a_name = "code" in found or re.search(r"[a-z][A-Z]|\w_\w", name)
    run = run or (state.project.tests_in([name]) if (is_a_stem and is_a_name) or is_a_test else None)
    if not (run or is_a_test) or script_named(state, name) or found.get("n") != found.get("total", found.get("n")):
        return None
    if not run and "n" not in found and (job := check_named(state.project, name)):
        return state.add(ci.checks(job))
    topic = Topic("command", (SourcedStep(run),) if run else (), test=name, offered=True)
    topic = topic.but(missing="" if run else f"the test {name} was not found")
    if "language" in found and unexplained(found["language"], [topic], state, "condition"):
        return None
    if joined := _sharing_a_count(state, name, found):
        return joined
    is_a_suite = spans.is_test_file(name) or name.endswith(("Test", "Tests"))
    is_labelled = state.link == ":" and not state.last.judged
    narrows = "covering" not in found and (state.last.missing or is_a_suite or is_labelled)
    if state.aside and state.link not in LISTING and "test" in purposes(state.last.task) and narrows:
        # "Parser tests pass (`test_parser.py`)" is about that file alone.
        named = state.last
        if run and unexplained(named.about, [topic], state, "subject"):
            return None
        topic = topic.but(steps=(*topic.steps, *(entry for entry in named.steps if entry.step.do != "run")))
        state, topic = (
            state.dropping(1),
            topic.but(judged=named.judged, offered=named.offered or named.narrow or is_labelled),
        )
    topic = topic.then(ExpectTests(passed=found["n"])) if found.get("n") else topic
    return state.add(topic.but(counted_ahead=any(entry.step.do == "expect_tests" for entry in topic.steps)))


def _sharing_a_count(state: ParseState, name: str, found: Captures) -> ParseState | None:
    last, files = state.last, f"{state.last.test} {name}"
    if not last.counted_ahead or "n" in found or state.link not in LISTING or not spans.lists_test_files(files):
        return None
    run = _run(state, files)
    return (
        state.amend(last.but(steps=(SourcedStep(run), *last.steps[1:]), test=files))
        if run and not last.missing
        else None
    )


def _run(state: ParseState, name: str) -> Run | None:
    is_a_path = spans.is_test_file(name) or name.endswith(("/**", "/..."))
    if spans.lists_test_files(name) or ("::" not in name and " " not in name and is_a_path):
        return state.project.tests_in([path.removeprefix("./").rstrip("/") for path in name.split()])
    return state.project.test_named(name)


def as_one_run(state: ParseState) -> ParseState:
    """A count after a list of test files is of them all."""
    files = state.listed()
    name = " ".join(file.test for file in files)
    if len(files) < 2 or not all(file.test and len(file.steps) == 1 for file in files):
        return state
    run = _run(state, name) if spans.lists_test_files(name) else None
    return state.dropping(len(files) - 1).amend(files[0].but(steps=(SourcedStep(run),), test=name)) if run else state


def _with_its_cases(state: ParseState, found: Captures) -> ParseState | None:
    """That a test was added shows only where it is named; one that was updated only has to pass."""
    last = state.last
    is_meant = last.test or ("test" in last.purposes and "adding" not in found)
    return succeeds(state, found) if is_meant and ("passes" in found or last.judged) else None


def _in_file(state: ParseState, found: Captures) -> ParseState | None:
    paths = state.project.find(found["path"])
    last, name = state.last, state.last.test
    if last.task in ("test", "unit") and len(paths) == 1 and spans.is_test_file(paths[0]) and state.awaiting() == 1:
        narrowed = last.running(state.project.tests_in(paths)).but(task="", about="", test=paths[0])
        is_meant = narrowed.run and not unexplained(last.about, [narrowed], state, "subject")
        return state.amend(narrowed) if is_meant else None
    run = state.project.test_named(f"{paths[0]}::{name}") if len(paths) == 1 and name and " " not in name else None
    return state.amend(state.last.running(run)) if run else None


def _scenario(state: ParseState, found: Captures) -> ParseState | None:
    name = found["path"]
    if not name.endswith(".md"):
        return None
    paths = state.project.find(name)
    paths = [name] if name in paths else paths
    if len(paths) != 1:
        missing = Topic("scenario", missing=f"the scenario {name} was not found")
        return state.add(missing) if "scenario" in name else None
    if not _STEP_HEADING.search(state.project.read(paths[0]) or ""):
        return None
    return state.add(Topic("scenario", (SourcedStep(ExpectScenario(path=paths[0])),), offered=state.told_to_run))


TABLE = Table(
    "Tests and scenarios by name",
    "A test is looked up in the tree and run with the project's runner. One that cannot be found is not ticked.",
    (
        Phrasing(
            f"[<covering> | <added=adding>] [a] {ALL} [new | updated] [parametrized | parameterized]"
            " [<noun=test_noun> [in | from]] (<code> | <word>) [[<language>] <noun=test_noun>]"
            " | [added] [the | a] [new | existing] <noun=test_noun> [:] <code=literal>",
            _test,
            "All 2 tests in `test_prices.py` pass",
            place="start",
        ),
        Phrasing("in <path>", _in_file, "Added `test_rounds` in `test_prices.py`", after=("command",)),
        Phrasing(
            "[<be>] (updated | <adding>) and [still] <passes> | with all [<whole>] (subtests | cases | variants)",
            _with_its_cases,
            "`test_rounds` updated and passing",
            after=("command",),
        ),
        Phrasing("[the] [scenario] <path> [scenario]", _scenario, "Run `scenarios/checkout.md`", place="start"),
        Phrasing(
            "[<adverb>]* [<be>] <passes>",
            lambda state, _: state.expect(),
            "`scenarios/checkout.md` passes",
            after=("scenario",),
        ),
    ),
)
