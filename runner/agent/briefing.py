"""The first request about a plan: all that a model is likely to need, so that it seldom has to ask."""

import json
import posixpath
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from pydantic import BaseModel

from runner.agent.answers import RULES_ONLY, Task
from runner.agent.change_info import ChangeInfo
from runner.agent.checkout import Checkout, fit, is_generated, is_secret
from runner.agent.messages import clip
from runner.agent.relevance import most_relevant
from runner.agent.validate.wording import all_text_of, words_of
from runner.checks.check import LOGIN_EMAIL
from runner.checks.source import Source
from runner.checks.vocabulary import vocabulary
from runner.plan.item import Item
from runner.project.detect.facts import Project
from runner.report.templates import render
from runner.system.redaction import Redactor

# In characters. Together they keep a first request under 25,000 tokens.
_DESCRIPTION = 2_500
_DIFF = 12_000
_FILE_LIST = 4_000
_MANIFESTS = 4_000
_SOURCES = 26_000
_README = 3_500
PAGE_CHARACTERS = 12_000
_ITEM = 3_000
_NEIGHBOURS = 3

_ROUTE = re.compile(r"(?<![\w/.~<])/(?:[\w-]+/?)+(?![\w.:{<\[/])")


def instructions() -> str:
    left_out = {*RULES_ONLY, "claims", "steps", "guessed", "on_base", "expect_ci", "expect_scenario"}
    return render("prompts/planner.md.j2", vocabulary=vocabulary(without=left_out))


def as_json(data: BaseModel) -> str:
    """As a model would write it."""
    return json.dumps(_written(data), ensure_ascii=False)


def _written(value: object) -> object:
    if not isinstance(value, BaseModel):
        return value
    tag = "of" if isinstance(value, Source) else "do"
    fields = type(value).model_fields
    given = {name: part for name, part in value if name == tag or (part != fields[name].default and name != "guessed")}
    return {name: _written(given[name]) for name in sorted(given, key=lambda name: name != tag)}


def describe(item: Item, redact: Redactor) -> str:
    lines = [
        f"Item {item.index + 1}: {item.text}",
        *(f"  - {detail}" for detail in item.details),
        *(f"  code under it ({block.language}):\n{block.code}" for block in item.blocks),
        *(f"  (it stands under: {above})" for above in (*item.labels, *item.context)),
    ]
    return clip(redact("\n".join(lines)), _ITEM)


def purpose_of(change: ChangeInfo, redact: Redactor) -> str:
    """The pull request's title and description, less its checklists."""
    return f"{change.title}\n{clip(redact(_without_boxes(change.description)), _DESCRIPTION)}".strip()


def routes_named_by(tasks: Sequence[Task]) -> list[str]:
    """None if no item seems to be about a page."""
    texts = [all_text_of(task.item) for task in tasks if task.reading.classification != "cli"]
    return list(dict.fromkeys(["/", *(route for text in texts for route in _ROUTE.findall(text))]))[: 4 * bool(texts)]


class Briefing:
    def __init__(self, change: ChangeInfo, project: Project, checkout: Checkout, redact: Redactor) -> None:
        self._change, self._project, self._checkout, self._redact = change, project, checkout, redact

    def write(
        self,
        tasks: Sequence[Task],
        plan: Sequence[Item],
        diff: Mapping[str, str],
        pages: Sequence[str],
        coming: Sequence[str] = (),
        *,
        drafting: bool,
    ) -> str:
        asked = {task.item.index for task in tasks}
        nearby = [item for item in plan if any(0 < index - item.index <= _NEIGHBOURS for index in asked)]
        words = {word[:6] for task in tasks for word in words_of(all_text_of(task.item)) if len(word) > 3}
        files = {path: text for path, text in self._checkout.sources.items() if path not in self._project.manifests}
        sources = most_relevant(files, diff, words, _SOURCES)
        readme = [path for path in self._checkout.files if re.fullmatch(r"(?i)readme(\.\w+)?", path)][:1]
        login = self._project.config.login
        return render(
            "prompts/draft.md.j2",
            purpose=purpose_of(self._change, self._redact),
            diff=self._diff(diff, sources),
            files=clip(self._redact(self._file_list(diff)), _FILE_LIST),
            readme=fit(self._show(readme), _README),
            manifests=fit(self._show(self._project.manifests), _MANIFESTS),
            sources="\n\n".join(self._show(sources)),
            commands={
                name: run for name in ("test", "lint", "typecheck", "build") if (run := self._project.task(name))
            },
            pages=fit(pages, PAGE_CHARACTERS),
            coming=coming,
            login=login,
            emails=[f"{{{{{name}}}}}" for name in login.email_variables(LOGIN_EMAIL)] if login else [],
            services=list(self._project.config.services),
            attempt_manual=self._project.config.manual == "attempt",
            others=[clip(describe(item, self._redact), 300) for item in nearby if item.index not in asked],
            tasks=[(describe(task.item, self._redact), _ruled(task)) for task in tasks] if drafting else [],
        )

    def _show(self, paths: Sequence[str]) -> list[str]:
        return [f"## file {path}\n{text}" for path in paths if (text := self._checkout.text(path))]

    def _diff(self, diff: Mapping[str, str], shown: Sequence[str]) -> str:
        sections = []
        for path, patch in list(diff.items())[:60]:
            if is_secret(path) or is_generated(path):
                patch = "(not shown)"
            elif path in shown and "@@ -0,0 " in patch[:400]:
                patch = "(a new file, shown below)"
            sections.append(self._redact(f"## diff {path}\n{patch}"))
        return fit(sections, _DIFF)

    def _file_list(self, diff: Mapping[str, str]) -> str:
        """By folder; first the folders that the change touches, then the shallow ones."""
        names: dict[str, list[str]] = {}
        for parent, name in map(posixpath.split, self._checkout.files):
            names.setdefault(parent, []).append(name)
        folders = {PurePosixPath(parent): held for parent, held in names.items()}
        touched = {PurePosixPath(path).parent for path in diff}
        ordered = sorted(folders, key=lambda folder: (folder not in touched, len(folder.parts), folder))
        return "\n".join(f"{folder}/: {clip(' '.join(folders[folder]), 500)}" for folder in ordered[:300])


def _ruled(task: Task) -> str:
    check = task.reading.check
    return "; ".join(map(str, (*check.prelude, *check.steps))) if check else ""


def _without_boxes(description: str) -> str:
    return re.sub(r"(?m)^[ \t]*(?:[-*+]|\d+[.)]) \[[ xX]\].*\n?", "", description).strip()
