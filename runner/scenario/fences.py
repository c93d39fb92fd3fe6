"""Which fences of a scenario file are run, and what their authors meant by them."""

import bisect
import re
from collections.abc import Sequence

from runner.scenario.document import Block
from runner.system.shell_syntax import with_plain_spaces

_LANGUAGES = {
    **dict.fromkeys(("bash", "sh", "shell", "shellscript", "shell-script", "zsh"), "bash"),
    **dict.fromkeys(("python", "python3", "py"), "python"),
    **{name: name for name in ("hurl", "k6", "browser", "check")},
}
_FOR_A_PERSON = ("console", "shell-session", "shellsession", "terminal", "fish", "powershell", "pwsh", "cmd", "bat")
_OPENING = re.compile(r"(\s*)(`{3,})\s*(?:bash|sh|shell|zsh)\b[^`]*", re.IGNORECASE)
# Some authors write a fence as `Run: <command>` and `Assert: <prose>`.
_ASSERT_LABEL = re.compile(r"(?m)^Assert: +(.*\S).*$")
_EXPECT_COMMENT = re.compile(r"(?mi)^[ \t]*# *Expect(?:ed)?(?: output| result)?: +(.*\S)")
_HEREDOC = re.compile(r"(?<!<)<<-?\s*(?:(['\"])([\w-]+)\1|\\?([A-Z_][A-Z0-9_]*)\b)")


class LineIndex:
    """Finds the next line of some text without a search, which would be slow where many never come."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._numbers: dict[str, list[int]] = {}
        for number, line in enumerate(lines):
            self._numbers.setdefault(line.strip(), []).append(number)

    def next(self, text: str, after: int) -> int | None:
        numbers = self._numbers.get(text, [])
        return numbers[at] if (at := bisect.bisect_right(numbers, after)) < len(numbers) else None


def language_of(info: str) -> str | None:
    """What runs a fence that is labelled so."""
    return _LANGUAGES.get(_first_word(info))


def command_language(info: str) -> str | None:
    """That of a fence which someone is meant to run, whether or not the runner can."""
    return language_of(info) or (_first_word(info) if _first_word(info) in _FOR_A_PERSON else None)


def _first_word(info: str) -> str:
    return re.split(r"[\s{},]", info.lower().lstrip(" \t{."))[0]


def runnable(info: str, code: str, line: int, title: str = "") -> Block | None:
    """JavaScript is more often an illustration than a program, so it is run only where the title names its tool."""
    language = language_of(info)
    if _first_word(info) in ("js", "javascript") and (tool := re.search(r"\((k6|node)\)\s*$", title)):
        language = tool[1]
    if not language or not code.strip():
        return None
    if language != "bash":
        return Block(language, code, line, clean="clean" in info.lower().split())
    if not re.match(r"(\s*#.*\n)*\s*Run: ", code):
        return Block(language, _without_stray_spaces(code), line, expectations=tuple(_EXPECT_COMMENT.findall(code)))
    script = _ASSERT_LABEL.sub("", re.sub(r"(?m)^Run: +", "", code))
    return Block(language, _without_stray_spaces(script), line, expectations=tuple(_ASSERT_LABEL.findall(code)))


def _without_stray_spaces(script: str) -> str:
    """Only those that would break the script: elsewhere they may be data."""
    script = with_plain_spaces(script)
    terminators = {found[2] or found[3] for found in _HEREDOC.finditer(script)}
    lines = script.split("\n")
    return "\n".join(
        line.rstrip() if line.strip() in terminators or line.rstrip().endswith(" \\") else line for line in lines
    )


def keep_heredocs_whole(lines: list[str]) -> list[str]:
    """Lengthens each shell fence with a heredoc that holds fences, which Markdown would otherwise end early."""
    lines, n, index = list(lines), 0, LineIndex(lines)
    while n < len(lines):
        if opening := _OPENING.fullmatch(lines[n]):
            end, nested = _closing_line(lines, n + 1, opening[2], index)
            if nested and end < len(lines):
                for edge in (n, end):
                    lines[edge] = lines[edge].replace("```", "`" * 12, 1)
            n = end
        n += 1
    return lines


def _closing_line(lines: list[str], n: int, marker: str, index: LineIndex) -> tuple[int, bool]:
    nested = False
    while n < len(lines) and not re.fullmatch(rf"\s*{marker}`*\s*", lines[n]):
        if heredoc := _HEREDOC.search(lines[n]):
            word = heredoc[2] or heredoc[3]
            end = index.next(word, n) or n
            inner = [line.strip() for line in lines[n:end] if line.lstrip().startswith(marker)]
            # A terminator that was merely forgotten is followed by the fence's own end, and by the next step's fence.
            if len(inner) % 2 == 0 and not (inner and inner[0] == marker and inner[-1] != marker):
                nested, n = nested or bool(inner), end
        n += 1
    return n, nested
