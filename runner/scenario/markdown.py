"""The Markdown of a scenario file as a tree. A step or a fence that strict Markdown would lose could not fail."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from runner.errors import RunnerError
from runner.scenario.fences import LineIndex, keep_heredocs_whole, language_of
from runner.scenario.headings import role_of, step_heading
from runner.system.capture import plain

_MOST_LINES, _MOST_CHARACTERS, _MOST_MENDINGS = 20_000, 1_000_000, 10
_DEEPEST = 42
"""In the parser's levels, of which a list takes two."""
_FENCE = re.compile(r"(?P<indent>\s*)(?P<marker>`{3,}|~{3,})(?P<info>[^`]*)")
_HEADING = re.compile(r"\s*(?P<marks>#{2,6})\s*(?P<title>[^#\s](?:.*\S)?)\s*")


def read_markdown(lines: Sequence[str], file: str) -> SyntaxTreeNode:
    if len(lines) > _MOST_LINES or sum(map(len, lines)) > _MOST_CHARACTERS:
        limit = f"{_MOST_LINES:,} lines or {_MOST_CHARACTERS:,} characters"
        raise RunnerError(f"{file} is longer than {limit}, which is the limit. Split it.")
    mended = keep_heredocs_whole([_tidy(line) for line in lines])
    tokens = _parse(mended)
    for _ in range(_MOST_MENDINGS):  # One mending may bring to light another thing to mend.
        if (aligned := _aligned(mended, tokens)) == mended:
            break
        mended, tokens = aligned, _parse(aligned)
    else:
        raise RunnerError(f"{file}: its fences are indented too unevenly to be read. Begin each at the margin.")
    for token in tokens:
        if token.map and token.level >= _DEEPEST - 1:  # The parser drops what is deeper, without a word.
            raise RunnerError(f"{file}, line {token.map[0] + 1}: lists or quotes are nested too deeply. Flatten them.")
        if token.map and _is_left_open(token):
            what = "fence" if token.type == "fence" else "comment"
            raise RunnerError(f"{file}, line {token.map[0] + 1}: this {what} is never closed.")
    return SyntaxTreeNode(tokens)


def _tidy(line: str) -> str:
    """Markdown does not take a no-break or ideographic space for a space, nor look past a pasted colour code."""
    is_markup = re.match(r"\s*(#{2,6}\s|```|~~~)", plain(line))
    return re.sub(r"[\u00a0\u3000]", " ", plain(line)) if is_markup else line


def _parse(lines: Sequence[str]) -> list[Token]:
    parser = MarkdownIt(options_update={"maxNesting": _DEEPEST}).disable("inline")
    parser.block.ruler.at("html_block", _html, {"alt": ["paragraph", "reference", "blockquote"]})
    return parser.parse("\n".join(lines) + "\n")


def _html(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Only a comment hides the lines after it. To Markdown, `<br>` or `<details>` does too, up to a blank line."""
    is_comment = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
    return html_block(state, start, end if is_comment else start + 1, silent)


def _aligned(lines: Sequence[str], tokens: Sequence[Token]) -> list[str]:
    """Mends the headings of steps and the fences to run that were taken for text: indented too far, or `###Step`."""
    taken = {
        number
        for token in tokens
        if token.map and token.type in ("fence", "html_block", "heading_open")
        for number in range(*token.map)
    }
    aligned, number, index = list(lines), 0, LineIndex(lines)
    while number < len(lines):
        line, end = lines[number], number + 1
        if number in taken:
            pass
        elif (heading := _HEADING.fullmatch(line)) and _begins_a_section(line):
            aligned[number] = f"{heading['marks']} {heading['title']}"
        elif (fence := _FENCE.fullmatch(line)) and fence["indent"]:
            end = (index.next(fence["marker"], number) or number) + 1
            aligned[number:end] = [each.removeprefix(fence["indent"]) for each in lines[number:end]]
        number = end
    return aligned


def _begins_a_section(line: str) -> bool:
    heading = _HEADING.fullmatch(line)
    if not heading:
        return False
    title = heading["title"]
    return bool(step_heading(title, len(heading["marks"]))) or role_of(title, among_steps=True) != "test"


def _is_left_open(token: Token) -> bool:
    """It swallows the steps that follow it: up to the end of the file, or of the next step's fence."""
    lines = token.content.split("\n")
    if token.type == "html_block":
        return token.content.lstrip().startswith("<!--") and "-->" not in token.content
    if token.type != "fence" or not token.map:
        return False
    if token.level == 0 and token.map[1] - token.map[0] == len(lines):
        return bool(language_of(token.info)) or any(map(_begins_a_section, lines))
    if token.info.strip().lower() in ("markdown", "md"):
        return False
    heading = next((n for n, line in enumerate(lines) if _begins_a_section(line)), len(lines))
    openings = filter(None, map(_FENCE.fullmatch, lines[heading:]))
    peers = (each for each in openings if len(each["indent"]) < 4 and each["marker"].startswith(token.markup))
    return any(language_of(each["info"]) for each in peers)
