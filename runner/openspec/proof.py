"""What tests that passed do not prove: because one of them did not run, none can fail, or a step is not asserted."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from runner.checks.matching import has_phrase, surely_has
from runner.openspec.expectations import admits_other_values, asserts_another_value, mentions_value
from runner.openspec.js_tests import JsTests, Span
from runner.openspec.python_tests import read_python
from runner.openspec.reports import Frame, Outcome
from runner.openspec.sources import Sources
from runner.openspec.tasks import Task, TaskTree, case_of, is_under

_DEEPEST_HELPER = 6
_JS_ENDINGS = ("", ".ts", ".js", ".tsx", ".jsx", ".mjs", "/index.ts", "/index.js")
_NAMED_AS_ASSERTION = re.compile(r"(?:assert|expect|verify)[A-Z_]\w*")


@dataclass(frozen=True)
class _Asserted:
    step: str
    """Empty if no step's comment precedes it."""
    statement: str
    code: str
    """Its own, that of its step, and the values that it was seen to compare."""


class Proof:
    def __init__(self, tree: TaskTree, sources: Sources) -> None:
        self._tree, self._sources = tree, sources
        self._python = functools.cache(lambda file: read_python(sources.text(file)))
        self._js = functools.cache(lambda file: JsTests(sources.text(file)))
        self._imported = functools.cache(self._test_code_imported_by)

    def absent(self, case: str, file: Path, outcomes: Sequence[Outcome]) -> list[Outcome]:
        """The case's tests in this file of which the runner said nothing: it left them out, or never saw them."""
        titles = [each.title for each in outcomes if each.file and each.file.resolve() == file.resolve()]
        if file.suffix == ".py":
            declared = Counter(title for its_case, title in self._python(file).tests if its_case == case)
            ran = {title.partition("[")[0] for title in titles}
            missing = [title for title, count in declared.items() if count > 1 or title not in ran]
        else:
            own = [test.title for test in self._js(file).tests if test.task and case_of(test.task) == case]
            ran = {title.rpartition(" › ")[2] for title in titles}
            missing = [title or file.name for title in own if (title not in ran if title else not titles)]
        return [
            Outcome(f"{title} (not run)", file, "skipped", case, f"the runner left out {title}") for title in missing
        ]

    def gap(self, case: str, outcomes: Sequence[Outcome]) -> str:
        """Why the case is not proved although all its tests passed; empty if it is."""
        if not any(any(self._assertions(outcome)) for outcome in outcomes):
            return "its tests reach no assertion that could fail"
        return next(iter(self.unproved_steps(case, outcomes).values()), "")

    def unproved_steps(self, case: str, outcomes: Sequence[Outcome]) -> dict[str, str]:
        """The steps whose code was not reached, or whose `#期望` is not asserted, each with why."""
        found = [each for outcome in outcomes if outcome.status != "skipped" for each in self._assertions(outcome)]
        unproved = {step: f"the code of {step} was not reached" for step in self._unreached(case, outcomes)}
        for step in self._tree.steps(case):
            lines = [task for task in self._tree.tasks[step] if task.expectation]
            if all(map(_is_before_fix, lines)):
                continue
            own = [each for each in found if each.step == step or is_under(each.step, step)]
            around = [each for each in found if not each.step or is_under(step, each.step)]
            if not own and not any(mentions_value(task.expectation, _code(_exact(task, around))) for task in lines):
                unproved[step] = f"no assertion that ran follows a comment with the id {step}"
            elif own and not any(_exact(task, own) for task in lines):
                unproved[step] = f"the test of {step} also passes without its #期望 {lines[-1].expectation}"
            elif own and all(asserts_another_value(task.expectation, _code(own)) for task in lines):
                unproved[step] = f"the test of {step} does not assert its #期望 {lines[-1].expectation}"
            elif part := next(filter(None, (self._found_only_as_part(task, step, outcomes) for task in lines)), None):
                unproved[step] = f'the test of {step} found "{part}" only inside other words or another number'
        return unproved

    def _found_only_as_part(self, task: Task, step: str, outcomes: Sequence[Outcome]) -> str | None:
        """As "0 items" is in "30 items". Playwright Test does not tell where a text was found."""
        for find in (find for outcome in outcomes for find in outcome.finds):
            place = self._sources.place_of(find.stack, step)
            is_own = not place or place.step == step or is_under(place.step, step) or is_under(step, place.step)
            is_stated = has_phrase(task.expectation, find.part) or mentions_value(task.expectation, find.part)
            if is_own and is_stated and not surely_has(find.around, find.part):
                return find.part
        return None

    def _unreached(self, case: str, outcomes: Sequence[Outcome]) -> list[str]:
        """Only pytest tells what was reached."""
        traced = [outcome for outcome in outcomes if outcome.stacks]
        places = (self._sources.place_of(stack, case) for outcome in traced for stack in outcome.stacks)
        reached = {place.step for place in places if place}
        written = {step for outcome in traced for step, code in self._sources.commented_steps(outcome).items() if code}
        steps = (step for step in self._tree.steps(case) if step in written - reached)
        return [step for step in steps if not all(map(_is_before_fix, self._tree.tasks[step]))]

    def _assertions(self, outcome: Outcome) -> Iterator[_Asserted]:
        is_python = outcome.file is not None and outcome.file.suffix == ".py"
        values: dict[Sequence[Frame], str] = defaultdict(str)
        for at, value in outcome.equal:
            values[at] += f"\n== {value}"
        for stack, code in self._reached_in_python(outcome) if is_python else self._reached_in_js(outcome):
            place = self._sources.place_of(stack, outcome.task)
            step = place.step if place else outcome.task if outcome.task.count(".") > 1 else ""
            yield _Asserted(step, code, f"{code}\n{place.code if place else ''}{values[stack]}")

    def _reached_in_python(self, outcome: Outcome) -> Iterator[tuple[Sequence[Frame], str]]:
        def code_at(stack: Sequence[Frame]) -> str:
            return self._python(stack[0].file).assertions.get(stack[0].line, "")

        vacuous = {code for stack in outcome.empty if stack and (code := code_at(stack)).startswith("all(")}
        for stack in outcome.stacks:
            code = "" if code_at(stack) in vacuous else code_at(stack)
            if code and not any(frame.line in self._python(frame.file).swallowed for frame in stack):
                yield stack, code

    def _reached_in_js(self, outcome: Outcome) -> Iterator[tuple[Sequence[Frame], str]]:
        if outcome.file:
            source, title = self._js(outcome.file), outcome.title.rpartition(" › ")[2]
            named = [test.body for test in source.tests if test.title == title and test.task == outcome.task]
            computed = [test.body for test in source.tests if not test.title and test.task in ("", outcome.task)]
            for body in named or computed or [source.whole]:
                yield from self._follow(outcome.file, body, (), set())

    def _follow(
        self, file: Path, body: Span, callers: tuple[Frame, ...], followed: set[tuple[str, tuple[Frame, ...]]]
    ) -> Iterator[tuple[Sequence[Frame], str]]:
        """Into the helpers that the code calls, each once for each line of the test."""
        for call in self._js(file).calls_in(body):
            stack = (Frame(file, call.line), *callers)
            if call.assertion:
                yield stack, call.assertion
            elif helper := self._helper(file, call.name):
                if len(stack) <= _DEEPEST_HELPER and (call.name, stack[-2:]) not in followed:
                    followed.add((call.name, stack[-2:]))
                    yield from self._follow(*helper, stack, followed)
            elif _NAMED_AS_ASSERTION.fullmatch(call.name):
                yield stack, call.name

    def _helper(self, file: Path, name: str) -> tuple[Path, Span] | None:
        """In the file, in the test code that it imports, or in what that imports."""
        files = [file, *self._imported(file)]
        files += [further for each in files[1:] for further in self._imported(each)]
        return next(
            ((each, self._js(each).functions[name]) for each in files if name in self._js(each).functions), None
        )

    def _test_code_imported_by(self, file: Path) -> list[Path]:
        bases = (re.sub(r"\.js$", "", name) for name in self._js(file).imports)
        paths = (file.parent / f"{base}{ending}" for base in bases for ending in _JS_ENDINGS)
        return [path.resolve() for path in paths if self._sources.is_test(path)]


def _exact(task: Task, found: Sequence[_Asserted]) -> list[_Asserted]:
    return [each for each in found if not admits_other_values(task.expectation, each.statement)]


def _code(found: Sequence[_Asserted]) -> str:
    return "\n".join(each.code for each in found)


def _is_before_fix(task: Task) -> bool:
    """What a bug's case expects before the fix is no longer true after it."""
    return "修复前" in task.text and "修复后" not in task.text
