"""Reads an item together with what stands around it: headings, parent bullets, sub-bullets and fenced code."""

import re

from runner.checks.actions import Run
from runner.checks.check import Check
from runner.plan.item import Block, Item
from runner.project.detect.facts import Project
from runner.rules import cues, spans
from runner.rules.parse_state import ParseState, SourcedStep, Topic
from runner.rules.parser import parse
from runner.rules.phrasings.commands import add_command
from runner.rules.terms import VOCABULARY
from runner.rules.tokens import tidy, tokenise
from runner.system.shell_syntax import simple_commands

_SHELLS = ("bash", "sh", "shell", "zsh", "console", "shell-session", "")
_MANUAL_MARK = re.compile(r"(?i)^\W{0,3}manual(?:ly)?(?: (?:test(?:ing)?|check|qa|verification))?[\s*:\])—–-]+")
_INTRODUCES_CODE = (
    "[<run> | <verify>] [the | this | these | following | it]* [command | commands | script | snippet] [below]"
    " [<passes> | locally] [:]"
)


def parse_item(item: Item, project: Project, page: Check | None) -> ParseState:
    state = ParseState(project)
    boxes = _boxes_above(item)
    for heading in (*item.labels, *item.context):
        state = _under(heading, state, is_box=heading in boxes)
    text = _MANUAL_MARK.sub("", item.text) if project.config.manual == "attempt" else item.text
    state = state.continuing(page)
    if not (item.blocks and VOCABULARY.covers(_INTRODUCES_CODE, tokenise(tidy(text)))):
        state = parse(text, state)
    for block in item.blocks:
        state = _with_block(block, state)
    for detail in item.details:
        state = parse(detail, state)
    return state


def _boxes_above(item: Item) -> set[str]:
    return {item.parent.text, *_boxes_above(item.parent)} if item.parent else set()


def _under(heading: str, state: ParseState, *, is_box: bool) -> ParseState:
    """A heading may give a folder, a user or a page. One that sets a condition which is not understood is unread."""
    read = parse(f"{heading.rstrip(': ')}:", state)
    added = read.topics[len(state.topics) :]
    if all(topic.kind == "page" for topic in added) and not any(topic.judged for topic in added):
        # A box's own steps come with the page that it leaves.
        is_run_already = is_box and any(topic.uses_a_page for topic in added)
        return read.but(topics=state.topics if is_run_already else read.topics, labelled=False)
    tokens = tuple(tokenise(tidy(heading)))
    harmless = VOCABULARY.covers("(before (merge | merging) | <here> | in ci) [:]", tokens)
    if cues.sets_a_scene(tokens) and not harmless:
        return state.add(Topic("unread", words=heading, tokens=tokens))
    return state


def _with_block(block: Block, state: ParseState) -> ParseState:
    if block.language == "browser":
        for line in filter(str.strip, block.code.splitlines()):
            state = parse(line, state)
        return state
    script = _script(block)
    known = block.language in _SHELLS and script and simple_commands(script)
    first = next((line for line in script.splitlines() if line.strip() and not line.lstrip().startswith("#")), "")
    if not known or (not block.language and spans.likelihood(first, state.project, state.folder) != "surely"):
        return state.add(Topic("unread", words="the code block"))
    if "\n" not in script and (added := add_command(state.but(link=":", told_to_run=True), script)):
        read = added
    else:
        # Without -e only the last line of the block could fail.
        run = Run(command=f"set -e\n{script}" if "\n" in script else script, folder=state.folder)
        named = state.but(topics=state.topics[:-1]) if state.last.task and len(state.last.steps) < 2 else state
        read = named.add(Topic("command", (SourcedStep(run),), offered=True))
    read = read.amend(read.last.but(words=read.last.words or "the commands under the item succeed"))
    if stated := _stated_output(block):
        return read.add(Topic("unread", words=stated))
    return read


def _script(block: Block) -> str:
    lines = block.code.strip().splitlines()
    prompted = [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]
    return "\n".join(prompted or lines)


def _stated_output(block: Block) -> str:
    """Output that the block shows, as a transcript or in a comment, is a claim of its own."""
    lines = [line for line in block.code.strip().splitlines() if line.strip()]
    if any(line.startswith("$ ") for line in lines):
        return next((line for line in lines if not line.startswith("$ ")), "")
    expectation = re.compile(
        r"(?i)(?:^|\s)# ?(?:=>|->|→|.{0,80}\b(?:should|expect\w*|prints?|returns?|output|verify)\b)"
    )
    return next((line.strip() for line in lines if expectation.search(line)), "")
