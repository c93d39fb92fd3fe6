"""An Expect as assertions. Every word of it is read, or is a known remark, or is left for a model."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from runner.checks.actions import Request
from runner.checks.assertion import Assertion
from runner.checks.assertions import Comparison, ExpectExit, ExpectOutput, ExpectResponse, ExpectTests
from runner.checks.check import Step
from runner.checks.matchers.includes import parse_json
from runner.checks.matching import tidy
from runner.checks.sources.output import Output
from runner.checks.values import Expect
from runner.rules.expectations import read_expectation
from runner.scenario.samples import LineCount, literal_parts
from runner.shell.result import CommandResult

_QUOTED = r"`[^`\n]+`|\"[^\"\n]+\""
_LINK = re.compile(rf"{_QUOTED}|(?P<link>[,;](?=\s)|\.(?=\s|$)|\n|[()—+]|\s(?:-|and|plus)\s)")
_MOST_CLAUSES, _LONGEST_RUN = 40, 6
# After these, the words before them may not be what is expected.
_HEDGE = re.compile(r"(?i)\b(?:if|unless|or|when|whenever|except|otherwise|else|either|only|may|might|depending)\b|=")
_REMARK = re.compile(
    r"(?i)(?:(?:it|this|that|everything|all|(?:the )?(?:output|result)) )?(?:should )?(?:looks?|seems?) "
    r"(?:fine|good|ok|okay|right|reasonable|normal|sane)(?: to me)?|as (?:expected|above|before)|n/?a|all good"
    r"|informational(?: only)?|or SKIP (?:when|if) [^`\"]+"
    r"|(?:record|note|save|keep) (?:the|this|its) [^`\"]+ for [\w ]+"
    r"|(?:this |which )?(?:proves|means|because|since|so that) [^`\"\d]+|exit code 0 means [a-z ]+"
)
_SUBJECT = re.compile(r"(?i)^(?:the )?(?:script|command|step|program|tool|cli) (?=exits|prints|outputs|fails|succeeds)")
_PRINTED = r"(?: (?:line )?(?:are |is )?printed)?"
_NUMBERS = {"a": None, "one": 1, "two": 2, "both": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_BOUNDS = {">": ("greater", False), "<": ("less", False), ">=": ("less", True), "<=": ("greater", True)}
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_OWN_PATH = re.compile(r"(?<=`)(?:\$\{?\w+\}?|~|/tmp)/[^`\s]*(?=`)")


@dataclass
class Expected:
    assertions: list[Assertion] = field(default_factory=list)
    """About the command that ran, and the files that it left."""
    line_counts: list[LineCount] = field(default_factory=list)
    visits: list[str] = field(default_factory=list)
    """Clauses about a page or a request that they name themselves."""
    unread: list[str] = field(default_factory=list)


def is_remark(text: str) -> bool:
    """Whether it claims nothing."""
    return all(_REMARK.fullmatch(text[start:end].strip(" *_!")) for start, end in _clauses(text))


def variables_in(statements: Sequence[str]) -> list[str]:
    names = (plain or braced for text in statements for plain, braced in _VARIABLE.findall(text))
    return [
        name for name in dict.fromkeys([*names, *(["HOME"] * ("`~/" in "".join(statements)))]) if name.isidentifier()
    ]


def read_statements(statements: Sequence[str], ran: CommandResult, variables: Mapping[str, str]) -> Expected:
    """The longest run of clauses that can be read goes first. All after one that cannot be read is unread too."""
    expected = Expected()
    for statement in statements:
        text = re.sub(r"^\[[ xX]\] +", "", statement.translate({0xA0: " ", 0x201C: '"', 0x201D: '"'}))
        clauses, read, at = _clauses(text), list[tuple[str, Sequence[Step | LineCount]]](), 0
        while at < len(clauses) <= _MOST_CLAUSES:
            for end in range(min(len(clauses), at + _LONGEST_RUN), at, -1):
                words = _balanced(text, clauses[at][0], clauses[end - 1][1])
                if (steps := _read(words, ran, variables)) is not None:
                    read.append((words, steps))
                    at = end
                    break
            else:
                break
        if at < len(clauses):
            rest = text[clauses[at][0] :]
            is_hedged = _HEDGE.search(re.sub(_QUOTED, "", rest))
            expected.unread.append(" ".join((text if is_hedged else rest).split()))
            read = [] if is_hedged else read
        for words, steps in read:
            if all(isinstance(step, Assertion | LineCount) for step in steps):
                expected.assertions += [step.replace(claim=0) for step in steps if isinstance(step, Assertion)]
                expected.line_counts += [step for step in steps if isinstance(step, LineCount)]
            else:
                expected.visits.append(_filled(words, variables))
    return expected


def _clauses(text: str) -> list[tuple[int, int]]:
    links = [found.span() for found in _LINK.finditer(text) if found["link"]]
    edges = zip([0, *(end for _, end in links)], [*(start for start, _ in links), len(text)], strict=True)
    return [(start, end) for start, end in edges if text[start:end].strip(" *_\t") not in ("", "and")]


def _balanced(text: str, start: int, end: int) -> str:
    closes = text[end : end + 1] == ")" and "(" in text[start:end]
    return " ".join(text[start : end + closes].split()).removeprefix("and ")


def _read(words: str, ran: CommandResult, variables: Mapping[str, str]) -> Sequence[Step | LineCount] | None:
    if _REMARK.fullmatch(words.strip(" *_!")):
        return []
    # The rules would take an absolute path for a route.
    paths = {f"path{number}/file.txt": path for number, path in enumerate(_OWN_PATH.findall(words))}
    paths = {name: path for name, path in paths.items() if "BASE_URL" not in path}
    plain = _SUBJECT.sub("", words)
    for name, path in paths.items():
        plain = plain.replace(f"`{path}`", f"`{name}`")
    plain = _filled(plain, variables)
    steps = _short_form(plain, ran)
    if steps is None:
        steps = _by_rules(plain, ran)
    if steps is None:
        is_printed = tidy(words).rstrip(".") in (" ".join(tidy(line).split()).rstrip(".") for line in _lines(ran))
        return [ExpectOutput(text=Comparison(contains=words))] if is_printed else None
    filled = {name: _filled(re.sub("^~", "$HOME", path), variables) for name, path in paths.items()}
    if any("$" in path for path in filled.values()):
        return None
    return [
        step if isinstance(step, LineCount) else _loosened(step.map_text(lambda text: filled.get(text, text)), ran)
        for step in steps
    ]


def _short_form(words: str, ran: CommandResult) -> Sequence[Step | LineCount] | None:
    """What only an Expect says, since there the subject goes without saying."""
    if re.fullmatch(r"(?i)(?:a )?non-?zero (?:exit|return)(?: code| status)?", words):
        return [ExpectExit(outcome="failure")]
    if re.fullmatch(r"(?i)all (?:\w+ )?(?:assertions|checks) pass", words):
        return [ExpectExit()]
    if ran.responses and re.fullmatch(r"[1-5]\d\d", words):
        return [ExpectResponse(status=int(words))]
    shown = rf"(?:(?i:prints|outputs) )?({_QUOTED}|[A-Z][A-Z\d_]+|-?\d+(?:\.\d+)?){_PRINTED}"
    if found := re.fullmatch(shown, words):
        text = found[1][1:-1] if found[1][0] in '`"' else found[1]
        is_request = re.match(r"(?:GET|HEAD|POST|PUT|PATCH|DELETE) /", text)
        return None if is_request else [ExpectOutput(text=Comparison(contains=text))]
    if found := re.fullmatch(rf"(?i)(\d{{1,4}}|{'|'.join(_NUMBERS)}) ({_QUOTED}) lines?{_PRINTED}", words):
        return [LineCount(found[2][1:-1], int(found[1]) if found[1].isdigit() else _NUMBERS[found[1].lower()])]
    if found := re.fullmatch(rf"({_QUOTED}) ?([<>]=?|[≤≥]) ?(-?\d+(?:\.\d+)?)", words):
        matcher, negated = _BOUNDS[found[2].replace("≤", "<=").replace("≥", ">=")]
        value = Output(pattern=rf"(?<!\w){re.escape(found[1][1:-1])}\W*?(-?\d+(?:\.\d+)?)")
        return [Expect(value=value, matcher=matcher, negated=negated, expected=float(found[3]))]
    return None


def _by_rules(words: str, ran: CommandResult) -> Sequence[Step] | None:
    command = "curl step" if ran.responses else ran.command.strip().rpartition("\n")[2].strip()
    steps = read_expectation(words, command)
    if steps and isinstance(request := steps[0], Request):
        # It describes the step's own request. Sent again, it would lack that one's headers, or write twice.
        if ran.responses and ran.responses[-1].url.rstrip("/").endswith(request.url.rstrip("/")):
            steps = steps[1:]
        elif request.method not in ("GET", "HEAD"):
            return None
    is_about_tests = re.search(r"(?i)\btests?\b", re.sub(_QUOTED, "", words))
    if steps and is_about_tests and all(step == ExpectExit(claim=0) for step in steps):
        return [ExpectTests()]
    return steps


def _loosened(step: Step, ran: CommandResult) -> Step:
    """A quotation that is not printed as it stands may hold placeholders, or be JSON that is spaced otherwise."""
    if not (isinstance(step, ExpectOutput) and (text := step.text.contains)) or text in ran.done.output.raw:
        return step
    if text[0] in "{[" and _is_json(text) and _is_json(ran.done.stdout.raw):
        return step.replace(text=Comparison(json_subset=json.loads(text)))
    parts = literal_parts(text)
    if len(parts) == 1:
        return step
    # Atomic groups, so that a long line cannot make the search explode.
    literals = [r"\s+".join(map(re.escape, re.split(r"\s+", part))) for part in parts]
    pattern = literals[0] + "".join(f"(?>.+?{part})" if part else "." for part in literals[1:])
    return step.replace(text=Comparison(matches=pattern if literals[0] else f"^{pattern}"))


def _filled(text: str, variables: Mapping[str, str]) -> str:
    text = re.sub(r"\$\{?BASE_URL\}?(?=/)", "", text)
    return _VARIABLE.sub(lambda found: variables.get(found[1] or found[2]) or found[0], text)


def _lines(ran: CommandResult) -> list[str]:
    return [line for line in ran.done.output.raw.split("\n") if len(line) < 1000]


def _is_json(text: str) -> bool:
    try:
        parse_json(text)
    except ValueError:
        return False
    return True
