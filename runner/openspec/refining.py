"""A model's second opinion on a failure. It can change a class and a lesson, and never a mark."""

import difflib
import re
from collections import Counter

from pydantic import BaseModel, Field

from runner.agent.checkout import Checkout
from runner.agent.client import ModelClient, ModelUnavailable
from runner.openspec.results import Diagnosis, Kind
from runner.openspec.running import ChangeRun, Failure
from runner.report.templates import render
from runner.system.files import MAX_FILE_BYTES
from runner.system.links import read_unlinked, rewrite_unlinked

_MOST_FAILURES = 10
_MOST_CHARACTERS = 12_000
_ASSERTS = re.compile(r"\b(?:assert\w*|expect)\b|\.to[A-Z]\w+")
_EVADES = re.compile(r"\b(?:skip\w*|fixme|xfail|fails?|todo|only|not|try|catch|except|return|if|or)\b|\|\||//|#\s|/\*")


class Edit(BaseModel):
    file: str
    old: str = Field(description="Text that occurs exactly once in the file.")
    new: str


class Opinion(BaseModel):
    classification: Kind
    evidence: str = Field(description="One sentence: what shows that it is of this class.")
    lesson: str = Field(description="One sentence for whoever meets this case next, in the language of its task.")
    edit: Edit | None = Field(default=None, description="For a test_defect: a small change to a test that mends it.")


async def refine(run: ChangeRun, client: ModelClient) -> None:
    workspace = run.workspace
    checkout = Checkout(workspace.root, workspace.project.files, workspace.processes.redactor)
    try:
        for failure in run.failures[:_MOST_FAILURES]:
            question = _question(run, failure)
            opinion = await client.ask(render("change/instructions.md.j2"), question, Opinion, [checkout.tool])
            patch = await _verified_patch(run, failure, opinion)
            if by_rules := failure.result.diagnosis:
                failure.result = failure.result.replace(diagnosis=_refined(by_rules, opinion, patch))
    except ModelUnavailable as error:
        run.tester.notes[f"Failures are classified by rules alone: {error}."] = None


def _question(run: ChangeRun, failure: Failure) -> str:
    outcome, sources, case = failure.test.outcome, run.triage.sources, failure.result.case
    redact = run.workspace.processes.redactor
    excerpts = {}
    for frame in sources.own_frames(outcome)[:4]:
        lines = redact(sources.text(frame.file)).split("\n")[max(0, frame.line - 40) : frame.line + 15]
        excerpts[f"{sources.relative(frame.file)}, around line {frame.line}"] = "\n".join(lines)[:_MOST_CHARACTERS]
    return render(
        "change/question.md.j2",
        result=failure.result,
        tasks=[task for step in ([case, *run.tree.steps(case)] if case else []) for task in run.tree.tasks[step]],
        message=outcome.message[:_MOST_CHARACTERS],
        page=outcome.page[:_MOST_CHARACTERS],
        excerpts=excerpts,
    )


def _refined(by_rules: Diagnosis, opinion: Opinion, patch: str) -> Diagnosis:
    """What rules were sure of gives way only to a patch with which the test passed."""
    lesson = opinion.lesson[:400].strip() or by_rules.lesson
    if opinion.classification == by_rules.classification:
        return by_rules.replace(lesson=lesson, patch=patch)
    if not (patch or by_rules.tentative):
        return by_rules
    return Diagnosis(
        classification=opinion.classification,
        tentative=not patch,
        evidence=opinion.evidence[:400],
        lesson=lesson,
        classified_by="model",
        patch=patch,
    )


async def _verified_patch(run: ChangeRun, failure: Failure, opinion: Opinion) -> str:
    """The test is put back as it was, whatever happens."""
    edit, sources = opinion.edit, run.triage.sources
    if not (edit and opinion.classification == "test_defect" and failure.result.case):
        return ""
    file = sources.relative(sources.root / edit.file.replace("\0", ""))
    if not file or not file.startswith("tests/"):
        return ""
    path, before = sources.root / file, sources.text(sources.root / file)
    if not edit.old or before.count(edit.old) != 1 or not _keeps_its_teeth(edit, run, failure):
        return ""
    original, after = read_unlinked(path, MAX_FILE_BYTES), before.replace(edit.old, edit.new)
    if original is None:
        return ""
    try:
        is_patched = rewrite_unlinked(path, after.encode(errors="replace"))
        passed = is_patched and await run.passes_now(failure.test, f"{failure.result.case} with a suggested patch")
    finally:
        rewrite_unlinked(path, original)
    lines = (text.splitlines(keepends=True) for text in (before, after))
    return "".join(difflib.unified_diff(next(lines), next(lines), f"a/{file}", f"b/{file}")) if passed else ""


def _keeps_its_teeth(edit: Edit, run: ChangeRun, failure: Failure) -> bool:
    """Any test passes once it asserts less, or expects what the product gives in place of what the task states."""
    tasks = (task for step in run.tree.steps(failure.result.case) for task in run.tree.tasks[step])
    stated = {word for task in tasks for word in re.findall(r"\w+", task.expectation)}

    def kept(text: str) -> Counter[str]:
        return Counter([*_ASSERTS.findall(text), *(word for word in re.findall(r"\w+", text) if word in stated)])

    is_small = len(edit.old.splitlines()) + len(edit.new.splitlines()) <= run.workspace.config.fix_limits.lines
    evasions = [Counter(_EVADES.findall(text)) for text in (edit.old, edit.new)]
    return is_small and kept(edit.old) <= kept(edit.new) and evasions[1] <= evasions[0]
