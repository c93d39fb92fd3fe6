"""The first request about a plan: all that a model is likely to need, so that it seldom has to ask."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from pydantic import BaseModel

from runner.agent.answers import Task
from runner.agent.change_info import ChangeInfo
from runner.agent.checkout import Checkout, fit, is_generated, is_secret
from runner.agent.messages import clip
from runner.agent.validate.wording import all_text_of, words_of
from runner.plan.item import Item
from runner.project.detect.facts import Project
from runner.report.templates import render
from runner.system.redaction import Redactor

# In characters. Together they keep a first request under 20,000 tokens.
_DESCRIPTION = 2_500
_DIFF = 12_000
_FILE_LIST = 4_000
_MANIFESTS = 4_000
_SOURCES = 26_000
_LARGEST_SOURCE = 14_000
_PAGES = 9_000
_ITEM = 3_000
_NEIGHBOURS = 3

_CODE = re.compile(r"\.(py|[cm]?[jt]sx?|vue|svelte|astro|html?|j2|jinja2?|erb|ejs|hbs|css|rb|go|rs|php|java|kt|cs|sh)$")
_ROUTE = re.compile(r"(?<![\w/.~<])/(?:[\w-]+/?)+(?![\w.:{<\[/])")


def as_json(data: BaseModel) -> str:
    """As a model would write it."""
    fields = data.model_dump(mode="json", exclude_defaults=True)
    return json.dumps({"do": data.do, **fields} if hasattr(data, "do") else fields, ensure_ascii=False)


def describe(item: Item, redact: Redactor) -> str:
    lines = [
        f"Item {item.index + 1}: {item.text}",
        *(f"  - {detail}" for detail in item.details),
        *(f"  code under it ({block.language}):\n{block.code}" for block in item.blocks),
        *(f"  (it stands under: {above})" for above in (*item.labels, *item.context)),
    ]
    return clip(redact("\n".join(lines)), _ITEM)


def purpose_of(subject: ChangeInfo, redact: Redactor) -> str:
    """The pull request's title and description, less its checklists."""
    return f"{subject.title}\n{clip(redact(_without_boxes(subject.description)), _DESCRIPTION)}".strip()


def routes_named_by(tasks: Sequence[Task]) -> list[str]:
    texts = (all_text_of(task.item) for task in tasks if task.reading.classification != "cli")
    return list(dict.fromkeys(["/", *(route for text in texts for route in _ROUTE.findall(text))]))[:4]


class Briefing:
    def __init__(self, subject: ChangeInfo, project: Project, checkout: Checkout, redact: Redactor) -> None:
        self._subject, self._project, self._checkout, self._redact = subject, project, checkout, redact

    def write(self, tasks: Sequence[Task], plan: Sequence[Item], diff: Mapping[str, str], pages: Sequence[str]) -> str:
        asked = {task.item.index for task in tasks}
        nearby = [item for item in plan if any(0 < index - item.index <= _NEIGHBOURS for index in asked)]
        sources = self._sources(tasks, diff)
        login = self._project.config.login
        return render(
            "prompts/draft.md.j2",
            purpose=purpose_of(self._subject, self._redact),
            diff=self._diff(diff, sources),
            files=clip(self._redact(self._file_list(diff)), _FILE_LIST),
            manifests=fit(self._show(self._project.manifests), _MANIFESTS),
            sources="\n\n".join(self._show(sources)),
            commands={
                name: run for name in ("test", "lint", "typecheck", "build") if (run := self._project.task(name))
            },
            pages=fit(pages, _PAGES),
            login=login,
            attempt_manual=self._project.config.manual == "attempt",
            others=[clip(describe(item, self._redact), 300) for item in nearby if item.index not in asked],
            tasks=[(describe(task.item, self._redact), _ruled(task), task.setback) for task in tasks],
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
        folders: dict[PurePosixPath, list[str]] = {}
        for path in map(PurePosixPath, self._checkout.files):
            folders.setdefault(path.parent, []).append(path.name)
        touched = {PurePosixPath(path).parent for path in diff}
        ordered = sorted(folders, key=lambda folder: (folder not in touched, len(folder.parts), folder))
        return "\n".join(f"{folder}/: {clip(' '.join(folders[folder]), 500)}" for folder in ordered[:300])

    def _sources(self, tasks: Sequence[Task], diff: Mapping[str, str]) -> list[str]:
        """Whole files, while there is room: changed ones, those beside them, and those with the items' rarer words."""
        words = {word[:6] for task in tasks for word in words_of(all_text_of(task.item)) if len(word) > 3}
        texts = {
            path: text
            for path, text in self._checkout.sources.items()
            if _CODE.search(path) and len(text) <= _LARGEST_SOURCE and path not in self._project.manifests
        }
        small_project = sum(map(len, texts.values())) <= 3 * _SOURCES

        touched = {PurePosixPath(path).parent for path in diff}
        found = {path: _words_in(f"{path} {text}", words) for path, text in texts.items()}
        spread = Counter(word for present in found.values() for word in present)

        def relevance(path: str) -> float:
            in_name = _words_in(path, words)
            shared = sum((1 + 2 * (word in in_name)) * math.log(len(texts) / spread[word]) for word in found[path])
            # Per page of text, since a long file has most words somewhere.
            density = shared / math.sqrt(1 + len(texts[path]) / 2000)
            return 1000 * (path in diff) + 10 * (PurePosixPath(path).parent in touched) + density

        scores = {path: relevance(path) for path in texts}
        chosen, room = [], _SOURCES
        for path in sorted(texts, key=lambda path: (-scores[path], len(texts[path]))):
            if len(texts[path]) <= room and (scores[path] or small_project):
                chosen.append(path)
                room -= len(texts[path]) + len(path) + 10
        return chosen


def _words_in(text: str, words: set[str]) -> set[str]:
    lowered = text.lower()
    return {word for word in words if word in lowered}


def _ruled(task: Task) -> str:
    check = task.reading.check
    return "; ".join(map(str, (*check.prelude, *check.steps))) if check else ""


def _without_boxes(description: str) -> str:
    return re.sub(r"(?m)^[ \t]*(?:[-*+]|\d+[.)]) \[[ xX]\].*\n?", "", description).strip()
