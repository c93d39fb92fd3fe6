"""Markdown to a Scenario."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it.tree import SyntaxTreeNode

from runner.errors import RunnerError
from runner.scenario.check_fence import read_check
from runner.scenario.document import MOST_STEPS, Block, Header, Scenario, ScenarioStep
from runner.scenario.fences import command_language
from runner.scenario.front_matter import split_front_matter
from runner.scenario.headings import (
    is_remark,
    lists_steps,
    may_group_steps,
    role_of,
    says_step,
    states_expectation,
    step_heading,
)
from runner.scenario.markdown import read_markdown
from runner.scenario.step_body import block_of, fill_step
from runner.system.files import read_document


@dataclass
class _Section:
    level: int
    title: str
    nodes: list[SyntaxTreeNode] = field(default_factory=list)

    @property
    def blocks(self) -> list[Block]:
        return list(filter(None, (block_of(fence) for node in self.nodes for fence in node.walk())))


def read_scenario(path: Path, shown: str = "") -> Scenario:
    return parse_scenario(read_document(path), path, shown)


def parse_scenario(text: str, path: Path, shown: str = "") -> Scenario:
    """`shown` is how errors name the file."""
    file = shown or str(path)
    header, lines = split_front_matter(re.split(r"\r\n?|\n", text), file)
    scenario = Scenario(path, header or Header(), header is not None)
    sections = _sections(read_markdown(lines, file))
    _distribute(sections, scenario)
    if not scenario.steps:
        scenario.steps = _unheaded_steps(sections)
    if len(scenario.steps) > MOST_STEPS:
        raise RunnerError(f"{file} has more than {MOST_STEPS:,} steps, which is the limit. Split it.")
    scenario.strays = _strays(sections, scenario)
    for block in scenario.blocks:
        if block.language == "check":
            read_check(block.code, file, block.line)
    return scenario


def _sections(document: SyntaxTreeNode) -> list[_Section]:
    sections = [_Section(1, "")]
    for node in document.children:
        # A paragraph above a rule is a heading to Markdown, but hardly ever to its author.
        if node.type == "heading" and (node.markup.startswith("#") or _is_underlined_step(node)):
            sections.append(_Section(int(node.tag[1]), _plain(node.children[0].content)))
        else:
            sections[-1].nodes.append(node)
    return sections


def _is_underlined_step(node: SyntaxTreeNode) -> bool:
    return re.match(r"(?i)step \d+\w?\s*[:—–-].*\Z", node.children[0].content) is not None


def _plain(title: str) -> str:
    return " ".join(title.replace("**", "").split())


def _distribute(sections: Sequence[_Section], scenario: Scenario) -> None:
    """Gives each section to the step, Setup or Cleanup that it begins or stands under."""
    owner: ScenarioStep | list[Block] | None = None
    top, listing = sections[0], None
    for position, section in enumerate(sections):
        title, begins = section.title, step_heading(section.title, section.level)
        if listing is None or section.level <= listing.level:
            listing = section if lists_steps(title) else None
        is_among_steps = bool(listing and scenario.steps and section.level > listing.level)
        role = role_of(title, among_steps=is_among_steps) if section.level > 1 else "test"
        is_its_expectation = (
            isinstance(owner, ScenarioStep) and section.level == top.level and states_expectation(title)
        )
        if section.level <= top.level and not is_its_expectation:
            owner = None
        if begins and isinstance(owner, ScenarioStep):
            is_group = may_group_steps(top.title) and not owner.blocks
            begins = begins if is_group or says_step(title) else None
            if begins and not owner.blocks:
                scenario.steps.pop()
        elif begins and owner is not None and (scenario.steps or _steps_follow(sections[position:], top)):
            begins = None  # It is a numbered part of Setup or Cleanup.
        starts = None
        if begins:
            starts = ScenarioStep(begins["label"], begins["title"] or title)
        elif owner is None and role != "test":
            owner, top = scenario.setup if role == "setup" else scenario.cleanup, section
        elif owner is None and is_among_steps and section.blocks and not is_remark(title):
            starts = ScenarioStep(str(len(scenario.steps) + 1), title)
        if starts:
            owner, top = starts, section
            scenario.steps.append(starts)
        if isinstance(owner, ScenarioStep):
            fill_step(owner, section.nodes, "" if starts else title)
        elif owner is not None:
            owner += section.blocks


def _strays(sections: Sequence[_Section], scenario: Scenario) -> list[Block]:
    placed = {block.line for block in scenario.blocks} | {each.line for step in scenario.steps for each in step.samples}
    strays, notes = list[Block](), None
    for section in sections:
        if notes is None or section.level <= notes.level:
            notes = section if section.level > 1 and is_remark(section.title) else None
        for fence in (inner for node in section.nodes for inner in node.walk() if inner.type == "fence"):
            line = fence.map[0] + 1 if fence.map else 0
            if (
                line not in placed
                and not notes
                and (language := command_language(fence.info))
                and fence.content.strip()
            ):
                strays.append(Block(language, fence.content, line))
    return strays


def _steps_follow(sections: Sequence[_Section], setup: _Section) -> bool:
    peers = (each for each in sections if each.level <= setup.level)
    return any(lists_steps(each.title) or step_heading(each.title, each.level) for each in peers)


def _unheaded_steps(sections: Sequence[_Section]) -> list[ScenarioStep]:
    """Under `## Steps`: its plain sub-headings, else the entries of its numbered list, else the section itself."""
    start = next((n for n, section in enumerate(sections) if lists_steps(section.title)), None)
    if start is None:
        return []
    top, steps = sections[start], list[ScenarioStep]()
    for section in sections[start + 1 :]:
        if section.level <= top.level:
            break
        if begins := section.level == top.level + 1 or not steps:
            steps.append(ScenarioStep(str(len(steps) + 1), section.title))
        fill_step(steps[-1], section.nodes, "" if begins else section.title)
    if steps:
        return steps
    whole = ScenarioStep("1", top.title)
    for node in top.nodes:
        for entry in node.children if node.type == "ordered_list" else ():
            steps.append(ScenarioStep(str(len(steps) + 1), _plain(_prose(entry).partition("\n")[0]).rstrip(":")))
            fill_step(steps[-1], entry.children)
        if node.type != "ordered_list":
            fill_step(steps[-1] if steps else whole, [node])
    return steps or ([whole] if whole.blocks else [])


def _prose(node: SyntaxTreeNode) -> str:
    return "\n".join(inner.content.strip() for inner in node.walk() if inner.type == "inline")
