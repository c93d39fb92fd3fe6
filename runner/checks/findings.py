"""What a tool's output has that an earlier output of it lacks, line by line."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

_LONGEST_LINE = 2000
_PROBLEM = re.compile(
    r"(?i:error|fail|not ok)|[✗✖✕×●]|^\S+:\d+|^\d+:\d+\s|^[A-Z]+\d+\s|^\S+\(\d+,\d+\)",
)
_WARNING = re.compile(r"\bwarn(?:ing)?\b|\bnote:", re.IGNORECASE)
# What differs between two runs of the same code: places in a file, times, addresses, and folders outside the checkout.
_VOLATILE = re.compile(
    r"(?<![\w.])/(?:[\w.@+-]+/)+|0x[0-9a-f]+|:\d+|^\d+(?=[:)])|\(\d+,\d+\)|\bline \d+|(?<![\w.])\d[\d.]* ?m?s\b"
    r"|(?<=not ok )\d+|(?<=duration_ms:) \S+|[=_-]{3,}|\s+"
)
# What says nothing new by itself: a test that passed, progress, and source that a finding quotes.
_ROUTINE = re.compile(
    r"(?:[✓✔√] |PASS |ok \d|ok +\t|--- PASS: |=== (?:RUN|PAUSE|CONT) |# Subtest: |>? *\d* *\|(?: |$)|rootdir: "
    r"|(?:Compiling|Checking|Finished) ).*|.* (?:PASSED|\.\.\. ok)(?: +\[ *\d+%\])?"
    r"|(?:\S+\.py )?[.sxXFE]+(?: +\[ *\d+%\])?|[\W\d]*|duration_ms: .*|type: '(?:suite|test)'"
)
_TALLY_WORDS = """
    found errors? problems? warnings? fail(?:s|ed|ing|ures?)? pass(?:ed|ing)? skipped pending todo cancelled
    deselected x(?:failed|passed) ignored measured filtered out finished tests? suites? snapshots? total files?
    source checked collected items? ran running result in and of at time start duration transform setup collect
    environment prepare import estimated potentially fixable with the fix option m?s
"""
_TALLY_WORD = re.compile("|".join(_TALLY_WORDS.split()), re.IGNORECASE)
_BAD = r"(error|problem|warning|fail)(?:s|ed|ing|ures?)?\b"
_BAD_COUNT = re.compile(rf"\b(\d{{1,9}}) {_BAD}|(?:^[#ℹ] |[(,] ?){_BAD}[ =](\d{{1,9}})", re.IGNORECASE)
_PLACE_IN_A_FILE = re.compile(r"\d+:\d+\s")


@dataclass(frozen=True)
class Line:
    text: str
    """With the file's name, where a heading above the line gives it."""
    key: str
    """Equal for the same finding in two runs."""

    @property
    def is_problem(self) -> bool:
        return _PROBLEM.search(self.text) is not None

    @property
    def is_warning(self) -> bool:
        return _WARNING.search(self.text) is not None and "error" not in self.text.lower()


@dataclass(frozen=True)
class Findings:
    lines: tuple[Line, ...]
    """All but routine ones and tallies."""
    tallies: Counter[str]
    """How many errors, problems, warnings and failures it says that it found."""

    @classmethod
    def of(cls, output: str) -> "Findings":
        lines, tallies, heading = [], Counter[str](), ""
        for text in filter(None, map(str.strip, output.splitlines())):
            if len(text) > _LONGEST_LINE:
                lines.append(Line(text[:_LONGEST_LINE].rpartition(" ")[0], text))
            elif re.search(r"\d", text) and all(map(_TALLY_WORD.fullmatch, re.findall(r"[^\W\d_ℹ]+", text))):
                for before, kind, other_kind, after in _BAD_COUNT.findall(text):
                    tallies[(kind or other_kind).lower()] += int(before or after)
            elif not _ROUTINE.fullmatch(text):
                heading = text if " " not in text else heading
                key = _VOLATILE.sub(" ", text)
                is_under_heading = heading and _PLACE_IN_A_FILE.match(text)
                lines.append(Line(f"{heading}:{text}", heading + key) if is_under_heading else Line(text, key))
        return cls(tuple(lines), tallies)

    def new_since(self, earlier: "Findings") -> Iterator[Line]:
        """A finding that occurs more often than it did is new too."""
        known = Counter(line.key for line in earlier.lines)
        for line in self.lines:
            known[line.key] -= 1
            if known[line.key] < 0:
                yield line
