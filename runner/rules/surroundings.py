"""Reads an item together with what stands around it: headings, parent bullets, sub-bullets and fenced code."""

import re
from dataclasses import replace

from runner.checks.check import Check
from runner.plan.item import Block, Item
from runner.project.detect.facts import Project
from runner.rules import spans
from runner.rules.parse_state import ParseState, Qualifier, SourcedStep, Topic
from runner.rules.parser import MAX_TOKENS, parse
from runner.rules.phrasings.commands import add_command
from runner.rules.phrasings.folders import run_here
from runner.rules.phrasings.labels import under_name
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
    text = _MANUAL_MARK.sub("", item.text) if project.config.manual == "attempt" else item.text
    if item.blocks:
        text = _without_introduction(text)
    above, boxes = (*item.labels, *item.context), _boxes_above(item)
    state = ParseState(project).continuing(page)
    for heading, below in zip(above, (*above[1:], text), strict=False):
        state = _under(heading.rstrip(": "), below, state, is_box=heading in boxes)
    state = _continued(text, state)
    for block in item.blocks:
        state = _with_block(block, state)
    for detail in item.details:
        state = parse(detail, state)
    return state


def _without_introduction(text: str) -> str:
    """Drops the words that only point to the code below, as at the end of "From `web/`, run:"."""
    text = tidy(text)
    tokens = tokenise(text)[:MAX_TOKENS]
    starts = [0, *(at for at in range(1, len(tokens)) if tokens[at - 1].key in (",", "then", "."))]
    start = next((at for at in starts if tokens[at:] and VOCABULARY.covers(_INTRODUCES_CODE, tokens[at:])), None)
    return text if start is None else text[: tokens[start].start]


def _continued(text: str, state: ParseState) -> ParseState:
    """Under a command, "12 tests pass" is about that command."""
    return parse(f": {text}" if state.last.kind == "command" and not state.last.named else text, state)


def _boxes_above(item: Item) -> set[str]:
    return {item.parent.text, *_boxes_above(item.parent)} if item.parent else set()


def _under(heading: str, below: str, state: ParseState, *, is_box: bool) -> ParseState:
    """Reads a heading or a parent: as steps or claims that the text `below` goes on from, or else as a name."""
    read = _continued(f"{heading}:", state)
    added = read.topics[len(state.topics) :]
    is_unread = any(topic.kind in ("unread", "label", "ci") or topic.missing for topic in added)
    if is_unread or any(topic.named and not topic.judged for topic in added):
        return _as_a_name(heading, state)
    read = read.but(qualifiers=tuple(replace(each, is_heading=True) for each in read.qualifiers))
    if not is_box:
        return read
    alone = read.but(topics=state.topics, on_base=state.on_base, again=None)
    alone = alone.but(qualifiers=tuple(replace(q, start=min(q.start, len(state.topics))) for q in alone.qualifiers))
    if any(topic.uses_a_page for topic in added):
        # A box is an item of its own, whose steps come with the page that it leaves. Only a page goes on from it.
        steps = Qualifier(heading, heading, "" if state.earlier_steps else heading, len(state.topics), is_heading=True)
        return alone.but(qualifiers=(*alone.qualifiers, steps))
    if not added or not all(topic.judged and topic.purposes - {"install"} for topic in added):
        return read
    both = _continued(below, read)
    if both.topics[: len(read.topics)] != read.topics:
        return read
    # Under "`make test-postgres` passes", a test that is only named is meant to pass in that run.
    is_our_choice = any(topic.named or topic.test for topic in both.topics[len(read.topics) :])
    has_conditions = any("=" in topic.command or (is_our_choice and not topic.named) for topic in added)
    return _as_a_name(heading, state) if has_conditions else alone


def _as_a_name(heading: str, state: ParseState) -> ParseState:
    words = tidy(heading).replace("**", "")
    return under_name(state, tokenise(words)[:MAX_TOKENS], words, is_heading=True)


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
        run = run_here(state, f"set -e\n{script}" if "\n" in script else script)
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
