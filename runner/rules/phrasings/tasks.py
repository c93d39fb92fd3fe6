"""Tasks, tests and scenarios that the item names without giving a command."""

import re

from runner.checks.actions import Run
from runner.checks.assertions import ExpectScenario, ExpectTests
from runner.rules import spans
from runner.rules.draft import Draft, Meaning, Phrasing, Said, Subject, Table
from runner.rules.patterns import Captures
from runner.rules.programs import purposes

_ALIASES = {"type-check": "typecheck", "tests": "test", "fmt": "format"}


def _subject(run: Run | None, missing: str, **traits: str | bool) -> Subject:
    return Subject("command", (Said(run),) if run else (), missing="" if run else missing).but(**traits)


def _refers_back(draft: Draft, task: str) -> bool:
    """In "`npm test` — all tests pass", the tests are that command."""
    last = draft.last
    if last.kind != "command" or last.task:
        return False
    does = purposes(last.command) | ({"test"} if last.test else set())
    if not does:
        return draft.aside or (not last.judged and draft.told_to_run)
    if "build" in does and task == "typecheck" and draft.aside:
        return True
    return bool(does & purposes(task)) and (draft.aside or not last.judged or does == {task})


def _task(name: str) -> Meaning:
    def meaning(draft: Draft, found: Captures) -> Draft | None:
        if _refers_back(draft, name):
            named = draft
        else:
            run = draft.project.task(name, draft.folder)
            run = run or (draft.project.task("test", draft.folder) if name == "unit" else None)
            named = draft.add(_subject(run, f"no {name} task was found", task=name, offered=draft.told_to_run))
        if count := found.get("n"):
            if count != found.get("total", count):
                return None
            named = named.amend(named.last.then(ExpectTests(passed=count)))
        return named

    return meaning


def _script(draft: Draft, found: Captures) -> Draft | None:
    name = found["code"]
    if not re.fullmatch(r"[a-z][\w:-]*", name) or spans.is_test_name(name):
        return None
    run = draft.project.task(_ALIASES.get(name, name), draft.folder)
    if not run and not purposes(name):
        return None
    return draft.add(_subject(run, f"no {name} task was found", task=name, offered=draft.told_to_run))


def _topic(draft: Draft, found: Captures) -> Draft | None:
    """Which tests "the parser tests" are takes judgement, unless a command says."""
    if draft.last.kind == "command" and not draft.last.task and (draft.aside or not draft.last.judged):
        if not set(_stems(found["about"])) <= set(_stems(draft.last.command)):
            return None
        named = draft
    else:
        named = draft.add(_subject(None, f'no command is given for "{found["about"]}"', task="topic"))
    return named.amend(named.last.then(ExpectTests(passed=found["n"]))) if found.get("n") else named


def _test(draft: Draft, found: Captures) -> Draft | None:
    name = (found.get("code") or found["word"]).removesuffix("()")
    path, _, case = name.partition("::")
    if spans.is_test_file(path) and " " not in name:
        paths = _unique(draft, path.rstrip("/"))
        run = draft.project.tests_in(paths) if paths else None
        run = run and draft.project.test_named(case.rpartition("::")[2]) if case else run
    elif spans.is_test_name(name) or ("code" in found and "noun" in found) or re.fullmatch(r"\w+(_\w+){2,}", name):
        run = draft.project.test_named(name)
        if not run and not spans.is_test_name(name):
            return None
    else:
        return None
    if draft.aside and draft.last.task:
        draft = draft.but(subjects=draft.subjects[:-1]) if draft.last.task in ("test", "unit", "topic") else draft
    subject = _subject(run, f"the test {name} was not found", test=name, offered=True)
    return draft.add(subject.then(ExpectTests(passed=found["n"])) if found.get("n") else subject)


def _unique(draft: Draft, name: str) -> list[str]:
    paths = draft.project.find(name.removeprefix("./"))
    return [name] if name in paths else paths if len(paths) == 1 else []


def _stems(text: str) -> list[str]:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)
    return [word.lower().rstrip("s")[:5] for word in words if len(word) > 2 and word.lower() not in _EMPTY_WORDS]


_EMPTY_WORDS = frozenset({"test", "tests", "the", "and", "with", "for", "are", "not", "when", "spec"})


def _gloss(draft: Draft, found: Captures) -> Draft | None:
    """Words after a test's name describe that test, if they are recognisably about the same thing."""
    last = draft.last
    if not spans.is_test_name(last.test.rpartition("::")[2]) or spans.is_test_file(last.test.rpartition("::")[2]):
        return None
    if draft.link not in ("—", ":", "(", "→") and not re.match(r"(verifies|covers|checks|asserts) ", found["prose"]):
        return None
    if re.search(r"\b(fail(s|ed|ing)? (on|before|without)|skipped|todo|flaky|manual)", found["prose"]):
        return None
    return draft if set(_stems(found["prose"])) & set(_stems(last.test)) else None


def _scenario(draft: Draft, found: Captures) -> Draft | None:
    name = found["path"]
    if not name.endswith(".md"):
        return None
    paths = _unique(draft, name)
    if not paths:
        missing = Subject("scenario", missing=f"the scenario {name} was not found")
        return draft.add(missing) if "scenario" in name else None
    if not re.search(r"(?im)^#+ +(steps?|case|setup)\b|^#+ +\d+\. ", draft.project.read(paths[0]) or ""):
        return None
    return draft.add(Subject("scenario", (Said(ExpectScenario(path=paths[0])),), offered=draft.told_to_run))


def _row(pattern: str, meaning: Meaning, example: str) -> Phrasing:
    return Phrasing(pattern, meaning, example, place="start")


_ALL = "[all] [of] [the] [<n> [+] [/ <total=n>]] [full | whole | entire | complete | existing | other | current | local | automated | <old> | project | repo | workspace]*"  # noqa: E501
_SUITE = "(tests | test suite | test suites | suite | suites | specs | test cases | test run | test)"
_THE = "[all] [the] [full | local]"
_CHECK = "[check | checks | step]"

TABLE = Table(
    "Tasks and tests by name",
    "A task is what `commands` in the config says, or else what the manifests do. A test is looked up in the tree "
    "and run with the project's runner. What cannot be found is not ticked.",
    (
        _row(f"{_ALL} [regression] {_SUITE}", _task("test"), "All 88 existing tests pass"),
        _row(f"{_ALL} unit {_SUITE}", _task("unit"), "Unit tests pass"),
        _row(f"{_ALL} integration {_SUITE}", _task("integration"), "The integration suite is green"),
        _row(f"{_ALL} (e2e | end-to-end) [{_SUITE}]", _task("e2e"), "E2E tests pass"),
        _row(f"{_THE} (lint | linter | linters | linting | lints) {_CHECK}", _task("lint"), "Lint is clean"),
        _row(
            f"{_THE} ([typescript | ts] (typecheck | type-check | typechecks | typechecking | type-checking | types"
            f" | type (check | checks | checking | checker)) | (typescript | ts) [compilation | strict | strict mode]) {_CHECK}",  # noqa: E501
            _task("typecheck"),
            "Type check passes",
        ),
        _row(
            f"{_THE} ([production | prod | project | app] (build | builds | compilation) {_CHECK}"
            " | (project | app | code | package | crate | workspace | everything) <building>)",
            _task("build"),
            "The production build succeeds",
        ),
        _row(f"{_THE} [code] (format | formatting | formatter | fmt) {_CHECK}", _task("format"), "Formatting is clean"),
        _row(f"{_THE} (docs | documentation) [site] (build | <building>)", _task("docs"), "Docs build without errors"),
        _row(f"{_THE} (pre-commit | precommit) (hooks | hook | checks)", _task("pre-commit"), "Pre-commit hooks pass"),
        _row(
            "[the] [new] [<n>] [<noun=test_noun>] (<code> | <word>) [<noun=test_noun>]",
            _test,
            "`tests/test_prices.py` passes",
        ),
        Phrasing("<prose>", _gloss, "`test_rounds` — prices are rounded to the cent", after=("command",)),
        _row("[the] <code> [script | task | target]", _script, "`lint` passes"),
        _row(
            f"{_ALL} [new] <about=topics> ({_SUITE} | build | builds | lint | typecheck | check | checks)",
            _topic,
            "Parser tests pass (`pytest tests/parser`)",
        ),
        _row("[the] [scenario] <path> [scenario]", _scenario, "`scenarios/checkout.md` passes"),
        Phrasing(
            "[<adverb>]* [<be>] <passes>",
            lambda draft, _: draft.expect(),
            "The scenario `checkout.md` is green",
            after=("scenario",),
        ),
    ),
)
