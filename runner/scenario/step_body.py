"""Sorts the paragraphs and fences under a step's heading into its blocks, its Expect, samples and prose."""

import re
from collections.abc import Sequence
from dataclasses import replace

from markdown_it.tree import SyntaxTreeNode

from runner.scenario.document import Block, Sample, ScenarioStep, Statement
from runner.scenario.fences import runnable
from runner.scenario.headings import is_remark, role_of

_OUTCOME = r"Expect(?:ed|s|ations?)?(?: [\w ]{1,30}?)?|(?:期望|预期)(?:结果|输出)?"
_CHECKING = r"Assert(?:ions?)?|Verify|(?:Pass|Success) criteri(?:a|on)"
# A bold label needs no colon, and may stand in the middle of a line.
_LABELLED = re.compile(
    rf"(?:^[^\w`\n]*_*(?:{_OUTCOME}|{_CHECKING})[*_]*\s*[:：](?:\*\*|__)?"
    rf"|\*\*(?:{_OUTCOME}|{_CHECKING}|Then)[:：]?\*\*\s*[:：—–-]?)\s*(?P<text>.*)",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_CLAIMS = re.compile(
    r"(?i)^(?![\W_]*(?:note|why|tip)\b).*\b(?:should|must)\b|^(?:verify|confirm|check|ensure) that\b|^\[ \]"
)
_COLONS = (":", "：")


def fill_step(step: ScenarioStep, nodes: Sequence[SyntaxTreeNode], subheading: str = "") -> None:
    role = role_of(subheading, among_steps=True)
    under_expected = subheading.lower().startswith("expect")
    is_aside = role != "test" or (is_remark(subheading) and not under_expected)
    is_expected = is_open = shows_outcome = under_expected  # `is_open`: an Expect has announced what comes next
    for node in nodes:
        is_list = node.type.endswith("_list")
        is_expected = is_open or (is_expected and is_list)
        # As in "output lacks:", which is said of each entry of the list below it.
        lead = _take_lead(step) if is_open and is_list else ""
        for leaf in (inner for inner in node.walk() if inner.type in ("inline", "fence", "code_block")):
            after = len(step.tests)
            if leaf.type == "inline":
                whole = leaf.content.replace("\u00a0", " ").strip()
                labelled = _LABELLED.search(whole)
                text = labelled["text"].strip() if labelled else whole
                if labelled:
                    step.prose.append(whole[: labelled.start()])
                    shows_outcome = re.search(f"(?i){_OUTCOME}", whole[: labelled.start("text")]) is not None
                # Before the first block, such words tell what the step is for.
                is_expected = is_expected or bool(labelled or (after and not is_aside and _CLAIMS.search(text)))
                is_open = under_expected or (is_expected and (not text or text.endswith(_COLONS)))
                if not is_expected:
                    step.prose.append(text)
                elif text:
                    step.expectations.append(Statement(f"{lead.rstrip(':：')} {text}".strip(), after))
                continue
            block = block_of(leaf, step.title)
            if block and not (is_open and shows_outcome and block.language not in ("bash", "browser", "check")):
                if is_open and not shows_outcome:  # "Verify that it is there:" says what the block does.
                    _take_lead(step)
                step.blocks.append(replace(block, role=role))
                step.expectations += [Statement(text, len(step.tests)) for text in block.expectations]
            elif leaf.content.strip() and not is_aside:
                line = leaf.map[0] + 1 if leaf.map else 0
                step.samples.append(Sample(leaf.content, line, after, _take_lead(step) if is_open else None))
            is_expected = is_open = shows_outcome = under_expected


def block_of(node: SyntaxTreeNode, title: str = "") -> Block | None:
    return runnable(node.info, node.content, node.map[0] + 1, title) if node.type == "fence" and node.map else None


def _take_lead(step: ScenarioStep) -> str:
    """The last statement, if it only announces what follows."""
    return step.expectations.pop().text if step.expectations and step.expectations[-1].text.endswith(_COLONS) else ""
