"""Whether a piece of an item is a command, a route, a path or a test."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from runner.project.detect.facts import Project
from runner.rules.programs import ALONE, ENGLISH, KEYWORDS, SUBCOMMANDS, TASK_NAMES, TOOLS, UTILITIES, names
from runner.rules.tokens import Token
from runner.system.shell_syntax import simple_commands

_SCRIPT = re.compile(r"\.{1,2}/[\w./-]+|(?:[\w.-]+/)*(?:\.?bin|scripts?)/[\w./-]+|[\w./-]+\.(?:sh|bash)")
_NOT_EXECUTABLE = re.compile(r".*(?:/|\.(?:md|json|ya?ml|toml|txt|lock|html|css|tsx|jsx|go|rs|java|env|cfg|ini))")
_VERSIONED = re.compile(r"(?:python|pip|node|ruby|php|gcc|clang|clang-format)-?\d[\d.]*")
_PLAIN_NAME = re.compile(r"[a-z][a-z0-9]*(?:[-_][a-z0-9]+)*")
_SYSTEM_PATH = re.compile(r"/(?:etc|tmp|usr|var|opt|proc|sys|dev|bin|Users|mnt|root|home)/")
_ROUTE = re.compile(r"(?:https?://|(?=localhost\b|127\.0\.0\.1)|(?=/))[^\s<>{}\[\]*…$|]+")
_PATH = re.compile(r"(?!\.\./|/|~)[\w.@+\[\]()/-]+")
_FILE_NAME = re.compile(r".*(?:\.[A-Za-z]\w{0,9}|/.*|file|LICENSE|README|CODEOWNERS)")
_TEST_FILE = re.compile(
    r"(?:.*/)?(?:test(?:s|_[^/]*)\.py|[^/]*_(?:test|spec)\.\w+|[^/]*\.(?:test|spec|cy)\.\w+|[^/]*Tests?\.\w+|[^/]*\.bats)"
    r"|(?:.*/)?(?:tests?|specs?|__tests__|e2e)/.*"
)
_TEST_NAME = re.compile(
    r"(?:\w+(?:::|\.|#))*(?:test_\w+|[tT]est[A-Z]\w*|\w+(?:Tests?|Spec|_tests?))(?:(?:::|[./#])\w+)*\*?"
)
_ARGUMENT = re.compile(r"-{1,2}\w.*|--|\.|\./.*|.*\w[/:=.]\w.*|[\w.-]+/|@[\w/-]+")
_PROSE_WITH_MARKS = re.compile(r"v?\d[\d./]*\w?|e\.g\.?|and/or|(?:lint|test|build|check|format|fmt)/[a-z/-]+")
_AFTER_A_COMMAND = frozenset({"passes", "pass", "passed", "clean", "succeeds", "is", "green", "and", "on", "with"})
_AFTER_A_TOOL = frozenset({"is", "passes", "passed", "clean", "+", "/"})
_EMPTY_WORDS = frozenset({"test", "tests", "the", "and", "with", "for", "are", "not", "when", "spec", "run"}) | names(
    "that this its from into has have was were all any each both one only still than then also via but does correctly"
)
_CODE_OR_LOG = re.compile(
    r"[\w.]+ (?:[=:]=?|[<>!]=|=>|->|[<>](?= \d)) |\S+:(?: |$)|[\w.]+ ?\("  # an assignment, a key, a call
    r"|npm (?:ERR|WARN|notice|error|warn)\b|[\w .:-]+ [/+] [a-z]"  # a log line, two commands in one span
)
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|#.*""")
_PROSE = names("a an the is are was be not on of to when with without should must does cannot has have found")
_TAKES_A_NAME = frozenset({"run", "exec", "-m", "-p", "-k", "-C", "--filter", "--package", "--features", "-run", "-D"})


def as_command(text: str) -> str:
    return text.removeprefix("$ ").strip()


def program_of(command: str) -> str:
    """The program that does the work: that of the first command which is not a change of folder or variables."""
    commands = [words for words in simple_commands(command) or [] if words]
    working = [words for words in commands if words[0] not in ("cd", "export", "source", ".", "set")]
    return (working or commands or [[""]])[0][0]


def likelihood(command: str, project: Project, folder: str) -> Literal["", "maybe", "surely"]:
    """`maybe` has the shape of a command, of a program that nothing here knows."""
    program, alone = program_of(command), len(command.split()) == 1
    if not program or _CODE_OR_LOG.match(command) or "(...)" in command:
        return ""
    prose = _PROSE.intersection(_QUOTED.sub("", command).split())
    if "/" in program or _SCRIPT.fullmatch(program):
        if _NOT_EXECUTABLE.fullmatch(program) or (program.startswith("/") and not _SYSTEM_PATH.match(program)):
            return ""
        if project.is_program(program, folder) or (_SCRIPT.fullmatch(program) and not program.endswith("...")):
            return "surely"
        return "" if alone or prose or lists_test_files(command) else "maybe"
    if alone:
        return "surely" if program in ALONE else "maybe" if _runs_alone(program, project, folder) else ""
    if program in KEYWORDS or (len(prose) > 1 and program not in UTILITIES):
        return ""
    if program in TOOLS or program in UTILITIES or _VERSIONED.fullmatch(program) or project.is_program(program, folder):
        return "surely"
    is_a_sentence = prose - {"a"} or re.fullmatch(r"(?:[a-z][a-z:-]* ){5,}[a-z-]+", command)
    return "maybe" if (_PLAIN_NAME.fullmatch(program) or program.endswith(".py")) and not is_a_sentence else ""


def _runs_alone(program: str, project: Project, folder: str) -> bool:
    known = program in TOOLS or program in UTILITIES or program in KEYWORDS
    return program in ("true", "false") or (not known and project.is_program(program, folder))


def unquoted_commands(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, str]]:
    """Commands written without backticks: a known tool, then only what looks like its arguments."""
    chunks = list(_chunks(tokens, at))
    if not chunks or not (chunks[0][1].lower() in TOOLS | set(ALONE) or re.match(r"\./|[\w/-]+\.sh$", chunks[0][1])):
        return
    words = [chunks[0][1] if "/" in chunks[0][1] else chunks[0][1].lower()]
    is_a_tool = words[0] not in ENGLISH or (words[0] == "black" and chunks[1:] and chunks[1][1] in _AFTER_A_TOOL)
    ends = [(chunks[0][0], words[0])] if is_a_tool else []
    for end, word in chunks[1:]:
        named = words[-1] in _TAKES_A_NAME or (words[-1] in ("npx", "bunx", "uvx", "pnpm", "yarn") and word in TOOLS)
        tool = next(each for each in reversed(words) if each in TOOLS or each == words[0] or each.endswith(".py"))
        subcommands = TASK_NAMES if "/" in tool or tool.endswith(".py") else SUBCOMMANDS.get(tool, ())
        is_argument = _ARGUMENT.fullmatch(word) and not _PROSE_WITH_MARKS.fullmatch(word)
        if not ((named and word not in _AFTER_A_COMMAND) or word in subcommands or is_argument) or word == "tests":
            break
        words.append(word)
        if words[-1] not in _TAKES_A_NAME or words[0] in ALONE:
            ends.append((end, " ".join(words)))
    yield from ends[-1:]


def _chunks(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, str]]:
    """Stretches without a space, as a shell would split them, up to the first punctuation of the sentence."""
    text = ""
    for index in range(at, min(at + 40, len(tokens))):
        token = tokens[index]
        joined = index + 1 < len(tokens) and tokens[index + 1].start == token.end
        ends_sentence = token.key in (".", ":") and text and not joined and not text.endswith((".", "/"))
        if token.kind in ("code", "quote") or token.key in (",", ";", "(", ")", "→") or ends_sentence:
            break
        if text and token.key == "—":
            break
        text += token.text
        if not joined:
            yield index + 1, text
            text = ""
    else:
        return
    if text:
        yield index, text


def route_in(token: Token) -> str | None:
    text = token.text
    if token.kind in ("word", "number") or not _ROUTE.fullmatch(text) or _SYSTEM_PATH.match(text):
        return None
    if "/:" in text or "..." in text or text.startswith("//"):
        return None
    return text if text.startswith(("/", "http")) else f"http://{text}"


def path_in(token: Token) -> str | None:
    text = token.text.removeprefix("./")
    if token.kind not in ("code", "word") or not _PATH.fullmatch(text) or ".." in text:
        return None
    return text if _FILE_NAME.fullmatch(text) else None


def is_test_file(path: str) -> bool:
    return _TEST_FILE.fullmatch(path) is not None


def lists_test_files(text: str) -> bool:
    """Several paths in one span, which would be a command only if the first were a program."""
    paths = text.split()
    return len(paths) > 1 and all(_PATH.fullmatch(path) and is_test_file(path) for path in paths)


def selects_tests(command: str) -> bool:
    selection = r" (?:-k|-p|-run|-t|--filter|--grep|--test|--) |\w/\w|[._](?:test|spec)\.|test_\w"
    return re.search(selection, command) is not None


def is_test_name(text: str) -> bool:
    return _TEST_NAME.fullmatch(text) is not None and text.lower() not in TOOLS


def has_placeholder(text: str) -> bool:
    """An expected text that stands for many: it cannot be compared as it is."""
    return re.search(r"<[\w -]+>|(?<!ing)(?:\.\.\.|…)|\{\w+\}|\b[NXY]\b(?!-)|\bX{2,}\b|\*", text) is not None


def stems(text: str) -> list[str]:
    """Enough of each telling word to know it again in another form, or inside an identifier."""
    words = (word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text))
    return [word.rstrip("s")[:5] for word in words if len(word) > 2 and word not in _EMPTY_WORDS]
