"""Tests, test files and scenarios that the item names."""

import re

from runner.checks.actions import Run
from runner.checks.assertions import ExpectScenario, ExpectTests
from runner.rules import spans
from runner.rules.parse_state import LISTING, ParseState, Phrasing, SourcedStep, Table, Topic
from runner.rules.patterns import Captures
from runner.rules.phrasings.tasks import ALL

_DESCRIBING = re.compile(r"(?:verifies|covers|checks|asserts|tests|confirms|ensures|validates|proves|pins) ")
_NO_DESCRIPTION = re.compile(
    r"\b(?:fail(?:s|ed|ing)? (?:on|before|without)|skipped|todo|flaky|manual|updated|added|in a row"
    r"|test (?:is |was )?(?:removed|deleted|renamed|to be))\b"
)
_STEP_HEADING = re.compile(r"(?im)^#+ +(?:steps?\b|case\b|setup\b|\d+\. )")


def _test(draft: ParseState, found: Captures) -> ParseState | None:
    name = (found.get("code") or found["word"]).removesuffix("()")
    is_a_test = (
        spans.lists_test_files(name)
        or spans.is_test_name(name)
        or (spans.is_test_file(name.partition("::")[0]) and " " not in name)
    )
    may_be_one = "code" in found and ("noun" in found or re.fullmatch(r"(?:\w+::)*\w+_\w+", name))
    run = _run(draft, name) if is_a_test or may_be_one else None
    if not (run or is_a_test) or found.get("n") != found.get("total", found.get("n")):
        return None
    subject = Topic("command", (SourcedStep(run),) if run else (), test=name, offered=True)
    subject = subject.but(missing="" if run else f"the test {name} was not found")
    if joined := _sharing_a_count(draft, name, found):
        return joined
    is_labelled = draft.link == ":" and not draft.last.judged
    narrows = "including" not in found and (draft.last.missing or spans.is_test_file(name) or is_labelled)
    if draft.aside and "test" in draft.last.purposes and draft.last.task and narrows:
        # "Parser tests pass (`test_parser.py`)" is about that file alone.
        named = draft.last
        subject = subject.but(steps=(*subject.steps, *(said for said in named.steps if said.step.do != "run")))
        draft, subject = draft.dropping(1), subject.but(judged=named.judged, offered=named.offered or named.narrow)
    subject = subject.then(ExpectTests(passed=found["n"])) if found.get("n") else subject
    return draft.add(subject.but(counted_ahead=any(said.step.do == "expect_tests" for said in subject.steps)))


def _sharing_a_count(draft: ParseState, name: str, found: Captures) -> ParseState | None:
    last, files = draft.last, f"{draft.last.test} {name}"
    if not last.counted_ahead or "n" in found or draft.link not in LISTING or not spans.lists_test_files(files):
        return None
    run = _run(draft, files)
    return (
        draft.amend(last.but(steps=(SourcedStep(run), *last.steps[1:]), test=files))
        if run and not last.missing
        else None
    )


def _run(draft: ParseState, name: str) -> Run | None:
    if spans.lists_test_files(name) or ("::" not in name and " " not in name and spans.is_test_file(name)):
        return draft.project.tests_in([path.removeprefix("./").rstrip("/") for path in name.split()])
    return draft.project.test_named(name)


def as_one_run(draft: ParseState) -> ParseState:
    """A count after a list of test files is of them all."""
    files = draft.listed()
    name = " ".join(file.test for file in files)
    if len(files) < 2 or not all(file.test and len(file.steps) == 1 for file in files):
        return draft
    run = _run(draft, name) if spans.lists_test_files(name) else None
    return draft.dropping(len(files) - 1).amend(files[0].but(steps=(SourcedStep(run),), test=name)) if run else draft


def _gloss(draft: ParseState, found: Captures) -> ParseState | None:
    """Words after a test's name describe that test, if they say so or are recognisably about the same thing."""
    name, prose = draft.last.test.rpartition("::")[2], found["prose"]
    if not name or spans.is_test_file(name) or _NO_DESCRIPTION.search(prose):
        return None
    follows_the_name = draft.link in ("—", ":", "(", "→")
    if _DESCRIBING.match(prose):
        return draft if follows_the_name or not (draft.link or draft.last.judged) else None
    shared = set(spans.stems(prose)) & set(spans.stems(name))
    # After a verdict, words in brackets are as often a second claim, so they need more in common with the name.
    is_next = follows_the_name and not draft.last.judged
    return draft if (is_next and shared) or (draft.aside and draft.link and len(shared) > 1) else None


def _scenario(draft: ParseState, found: Captures) -> ParseState | None:
    name = found["path"]
    if not name.endswith(".md"):
        return None
    paths = draft.project.find(name)
    paths = [name] if name in paths else paths
    if len(paths) != 1:
        missing = Topic("scenario", missing=f"the scenario {name} was not found")
        return draft.add(missing) if "scenario" in name else None
    if not _STEP_HEADING.search(draft.project.read(paths[0]) or ""):
        return None
    return draft.add(Topic("scenario", (SourcedStep(ExpectScenario(path=paths[0])),), offered=draft.told_to_run))


TABLE = Table(
    "Tests and scenarios by name",
    "A test is looked up in the tree and run with the project's runner. One that cannot be found is not ticked.",
    (
        Phrasing(
            f"[<including>] {ALL} [new] [<noun=test_noun> [in | from]] (<code> | <word>) [<noun=test_noun>]"
            " | [the] [new | existing] <noun=test_noun> [:] <code=literal>",
            _test,
            "All 2 tests in `test_prices.py` pass",
            place="start",
        ),
        Phrasing("<prose>", _gloss, "`test_rounds` — prices are rounded to the cent", after=("command",)),
        Phrasing("[the] [scenario] <path> [scenario]", _scenario, "Run `scenarios/checkout.md`", place="start"),
        Phrasing(
            "[<adverb>]* [<be>] <passes>",
            lambda draft, _: draft.expect(),
            "`scenarios/checkout.md` passes",
            after=("scenario",),
        ),
    ),
)
