"""Markdown to a Scenario."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from runner.errors import RunnerError
from runner.scenario.check_fence import read_check
from runner.scenario.document import Block, Header, Scenario, ScenarioStep
from runner.scenario.fences import keep_heredocs_whole, runnable
from runner.scenario.front_matter import split_front_matter
from runner.system.files import read_document

_LABEL = r"(?P<label>\d+(?:\.\d+)*[a-z]?)"
_NAMED_STEP = re.compile(
    rf"(?:step|(?:test )?case|test|tc|check|scenario|phase|theme|步骤)[ #-]*{_LABEL}(?![a-z\d])"
    r"\s*(?:[:：.)]|[—–-]+\s)?\s*(?P<title>.*)",
    re.IGNORECASE,
)
_NUMBERED_STEP = re.compile(rf"{_LABEL}(?:[.):：、]|\s[—–-]|(?<=\.\d)\s)\s*(?P<title>.*)")
_GROUP = re.compile(r"scenario|phase|theme", re.IGNORECASE)
_SETUP = re.compile(r"(set[ -]?up|helpers?)\b", re.IGNORECASE)
_CLEANUP = re.compile(r"(clean[ -]?up|tear[ -]?down)\b", re.IGNORECASE)
_STEPS = re.compile(r"(test )?(steps|cases)\b", re.IGNORECASE)
_EXPECT = re.compile(
    r"^[*_]*Expect(?:ed|s)?(?: (?:output|stdout|results?))?[*_]*\s*[:：](?:\*\*|__)?\s*(.*)",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)


@dataclass
class _Section:
    level: int
    title: str
    nodes: list[SyntaxTreeNode] = field(default_factory=list)


def read_scenario(path: Path, shown: str = "") -> Scenario:
    return parse_scenario(read_document(path), path, shown)


def parse_scenario(text: str, path: Path, shown: str = "") -> Scenario:
    """`shown` is how errors name the file."""
    file = shown or str(path)
    header, lines = split_front_matter(re.split(r"\r\n?|\n", text), file)
    lines = keep_heredocs_whole([_tidy(line) for line in lines])
    scenario = Scenario(path, header or Header(), header is not None)
    document = SyntaxTreeNode(MarkdownIt().parse("\n".join(lines) + "\n"))
    _refuse_open_fence(document, file)
    sections = _sections(document)
    _distribute(sections, scenario)
    if not scenario.steps:
        scenario.steps = _unheaded_steps(sections)
    for block in scenario.blocks:
        if block.language == "check":
            read_check(block.code, file, block.line)
    return scenario


def _tidy(line: str) -> str:
    """Markdown does not take a no-break or ideographic space for a space."""
    return re.sub(r"[\u00a0\u3000]", " ", line) if re.match(r"\s*(#{2,6}\s|```|~~~)", line) else line


def _refuse_open_fence(document: SyntaxTreeNode, file: str) -> None:
    """It would swallow the steps that follow it, and run them as one script."""
    for node in document.children:
        if node.type == "fence" and node.map and runnable(node.info, node.content, 0):
            start, end = node.map
            if end - start == node.content.count("\n") + 1:
                raise RunnerError(f"{file}, line {start + 1}: this fence is never closed.")


def _sections(document: SyntaxTreeNode) -> list[_Section]:
    sections = [_Section(1, "")]
    for node in document.children:
        # A paragraph above a rule is a heading to Markdown, but hardly ever to its author.
        if node.type == "heading" and node.markup.startswith("#"):
            sections.append(_Section(int(node.tag[1]), _plain(node.children[0].content)))
        else:
            sections[-1].nodes.append(node)
    return sections


def _plain(title: str) -> str:
    return " ".join(title.replace("**", "").split())


def _distribute(sections: Sequence[_Section], scenario: Scenario) -> None:
    """Gives each section to the step, Setup or Cleanup that it begins or stands under."""
    owner: ScenarioStep | list[Block] | None = None
    top = sections[0]
    for position, section in enumerate(sections):
        if section.level <= top.level:
            owner = None
        title, begins = section.title, _step_heading(section)
        if begins and isinstance(owner, ScenarioStep):
            is_group = _GROUP.match(top.title) and not owner.blocks
            begins = begins if is_group or title.lower().startswith("step") else None
            if begins and not owner.blocks:
                scenario.steps.pop()
        elif begins and owner is not None and (scenario.steps or _steps_follow(sections[position:], top)):
            begins = None  # It is a numbered part of Setup or Cleanup.
        if begins:
            owner, top = ScenarioStep(begins["label"], begins["title"] or title), section
            scenario.steps.append(owner)
        elif owner is None and section.level > 1 and (_SETUP.match(title) or _CLEANUP.match(title)):
            owner, top = scenario.setup if _SETUP.match(title) else scenario.cleanup, section
        if isinstance(owner, ScenarioStep):
            _fill(owner, section.nodes, "" if begins else title)
        elif owner is not None:
            owner += filter(None, (_block(fence) for node in section.nodes for fence in node.walk()))


def _step_heading(section: _Section) -> re.Match[str] | None:
    """A file's title, such as "Test 3: Checkout", is none."""
    named = _NAMED_STEP.fullmatch(section.title)
    if section.level == 1:
        return named if section.title.lower().startswith("step") else None
    return named or (_NUMBERED_STEP.fullmatch(section.title) if section.level <= 3 else None)


def _steps_follow(sections: Sequence[_Section], setup: _Section) -> bool:
    return any(_STEPS.match(each.title) or _step_heading(each) for each in sections if each.level <= setup.level)


def _unheaded_steps(sections: Sequence[_Section]) -> list[ScenarioStep]:
    """Under `## Steps`: its plain sub-headings, else the entries of its numbered list, else the section itself."""
    start = next((n for n, section in enumerate(sections) if _STEPS.match(section.title)), None)
    if start is None:
        return []
    top, steps = sections[start], list[ScenarioStep]()
    for section in sections[start + 1 :]:
        if section.level <= top.level:
            break
        if begins := section.level == top.level + 1 or not steps:
            steps.append(ScenarioStep(str(len(steps) + 1), section.title))
        _fill(steps[-1], section.nodes, "" if begins else section.title)
    if steps:
        return steps
    whole = ScenarioStep("1", top.title)
    for node in top.nodes:
        for entry in node.children if node.type == "ordered_list" else ():
            steps.append(ScenarioStep(str(len(steps) + 1), _plain(_prose(entry).partition("\n")[0]).rstrip(":")))
            _fill(steps[-1], entry.children)
        if node.type != "ordered_list":
            _fill(steps[-1] if steps else whole, [node])
    return steps or ([whole] if whole.blocks else [])


def _fill(step: ScenarioStep, nodes: Sequence[SyntaxTreeNode], subheading: str = "") -> None:
    role = "setup" if _SETUP.match(subheading) else "cleanup" if _CLEANUP.match(subheading) else "test"
    under_expected = subheading.lower().startswith("expect")
    announced = under_expected
    for node in nodes:
        prose = _prose(node)
        if stated := _EXPECT.search(prose):
            step.expectations.append(stated[1])
        elif prose and announced:
            step.expectations.append(prose)
        for fence in (inner for inner in node.walk() if inner.type == "fence"):
            block = _block(fence, step.title)
            if block and not (announced and block.language != "bash"):
                step.blocks.append(replace(block, role=role))
                step.expectations += block.expectations
            elif announced or step.blocks:
                step.samples.append(fence.content)
        announced = under_expected or bool(stated and stated[1][-1:] in ("", ":", "："))


def _block(node: SyntaxTreeNode, title: str = "") -> Block | None:
    return runnable(node.info, node.content, node.map[0] + 1, title) if node.type == "fence" and node.map else None


def _prose(node: SyntaxTreeNode) -> str:
    return "\n".join(inner.content.strip() for inner in node.walk() if inner.type == "inline")
