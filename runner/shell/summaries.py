"""How many tests ran, as the runners' own summaries tell."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

_KINDS = {
    **dict.fromkeys(("passed", "passing", "pass", "xpassed", "flaky"), "passed"),
    **dict.fromkeys(("failed", "failing", "fail", "failure", "failures", "error", "errors", "cancelled"), "failed"),
    **dict.fromkeys(("skipped", "skip", "skips", "pending", "ignored", "todo", "xfailed"), "skipped"),
}
_COUNT_FIRST = re.compile(r"(?P<count>\d{1,9}) (?P<word>[a-z]+)")
_WORD_FIRST = re.compile(r"(?P<word>[A-Za-z]+)[:= ] ?(?P<count>\d{1,9})")
# What monorepo tools, Docker and Maven put before each line of a child's output.
_PREFIX = re.compile(
    r"^(?:[@\w./-]+:[\w:-]+: |[@\w./-]+ test[\w:-]*: |[\w.-]+-\d+ +\| |\[(?:INFO|ERROR|WARNING|\d+)\] |#\d+ [\d.]+ )",
    re.MULTILINE,
)
_LONGEST_LINE = 300

_SUMMARIES = (
    # The runner, its summary, and how a count is written there.
    ("pytest", r"(?:=+ )?(?:(?:\d+ [a-z]+(?: [a-z]+)?(?:, )?)+|no tests ran) in [\d.]+ ?s.*", _COUNT_FIRST),
    ("Jest", r"Tests: +(?:\d+ \w+, )*\d+ total", _COUNT_FIRST),
    ("Vitest", r" *Tests  +(?:no tests|\d+ \w+.* \(\d+\))", _COUNT_FIRST),
    ("Mocha", r" +\d+ passing(?: \(\w+\))?(?:\n +\d+ (?:pending|failing))*", _COUNT_FIRST),
    ("node:test", r"[#ℹ] pass \d+(?:\n[#ℹ] (?:fail|cancelled|skipped|todo) \d+)+", _WORD_FIRST),
    ("Playwright", r"  \d+ (?:passed \([\d.]+\w+\)|failed|flaky|skipped)", _COUNT_FIRST),
    ("cargo", r"test result: \w+\. \d+ passed;.*", _COUNT_FIRST),
    ("nextest", r" +Summary \[.*\] .* tests? run: .*", _COUNT_FIRST),
    ("RSpec", r"\d+ examples?, \d+ failures?.*", _COUNT_FIRST),
    ("Minitest", r"\d+ runs, \d+ assertions, .*", _COUNT_FIRST),
    ("Maven", r"Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?", _WORD_FIRST),
    ("Gradle", r"\d+ tests? completed, \d+ .*", _COUNT_FIRST),
    ("Bun", r" +\d+ pass(?:\n +\d+ (?:skip|todo|fail))+", _COUNT_FIRST),
)
_UNITTEST = re.compile(r"^Ran (\d{1,9}) tests? in [\d.]+s\n+(?:OK|FAILED|NO TESTS RAN)(.*)", re.MULTILINE)
_BROKEN_FILES = (
    # A file that does not load has no tests to count.
    ("Jest", re.compile(r"^Test Suites: (\d{1,9}) failed", re.MULTILINE)),
    ("Vitest", re.compile(r"^ *(?:Test Files  +(?=\d+ failed)|Errors  +)(\d{1,9}) ", re.MULTILINE)),
)
_NONE_FOUND = (
    ("Jest", r"No tests found(?:, exiting with code \d| related to files changed.*)"),
    ("Vitest", r"No test files found.*"),
    ("Playwright", r"Error: No tests found.*"),
    ("Maven", r"No tests to run\.|Tests are skipped\."),
    ("Gradle", r"> Task \S*:test (?:NO-SOURCE|SKIPPED)"),
    ("go", r"\?\s+\S+\s+\[no test files\]|ok\s+\S+\s.*\[no tests to run\]"),
    ("unittest", r"Found 0 test\(s\)\."),
    ("the test script", r"(?i:(?:error: |warning: )?no tests?(?: (?:specified|yet|configured|defined|found))?\.?)"),
)
_WITHOUT_COUNTS = (
    ("go", r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run).*"),
    ("Gradle", r"> Task \S*:\w*[tT]est(?: UP-TO-DATE| FROM-CACHE)?"),
)
_GO_TEST = re.compile(r'^ *--- (PASS|FAIL|SKIP): |"Action":"(pass|fail|skip)","Package":"[^"]*","Test"', re.MULTILINE)
_GO_PACKAGE_FAILED = re.compile(r"^FAIL\t\S+", re.MULTILINE)


@dataclass(frozen=True)
class Summary:
    """All that one runner reported in an output."""

    runner: str
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    counted: bool = True
    """False where tests passed and the runner does not say how many."""

    @property
    def is_empty(self) -> bool:
        return self.counted and not self.passed and not self.failed


def summaries_in(output: str) -> list[Summary]:
    """One for each runner. Several reports of the same runner, as from a workspace, add up."""
    text = _PREFIX.sub("", "\n".join(line[:_LONGEST_LINE].rstrip() for line in output.splitlines()))
    totals: dict[str, Counter[str]] = {}
    for runner, counts in _reports(text):
        totals.setdefault(runner, Counter()).update(counts)
    for runner, pattern in _BROKEN_FILES:
        if runner in totals and not totals[runner]["failed"]:
            totals[runner]["failed"] = sum(map(int, pattern.findall(text)))
    found = {runner: Summary(runner, n["passed"], n["failed"], n["skipped"]) for runner, n in totals.items()}
    for runner, line in _WITHOUT_COUNTS:
        if runner not in found and _lines(line, text):
            found[runner] = Summary(runner, counted=False)
    for runner, line in _NONE_FOUND:
        if runner not in found and _lines(line, text):
            found[runner] = Summary(runner)
    return list(found.values())


def _reports(text: str) -> Iterator[tuple[str, Counter[str]]]:
    for runner, summary, count in _SUMMARIES:
        for line in _lines(summary, text):
            counts = _counts(line, count)
            if runner in ("RSpec", "Minitest", "Maven", "Gradle"):
                total = int(re.findall(r"\d{1,9}", line)[0])
                counts["passed"] = max(0, total - counts["failed"] - counts["skipped"])
            # Other tools also say how much they did in how many seconds.
            if runner != "pytest" or counts or re.search(r"no tests ran|deselected|^=.* warning", line):
                yield runner, counts
    for total, details in _UNITTEST.findall(text):
        counts = _counts(details.replace("expected failures", "skipped").replace("successes", "failed"), _WORD_FIRST)
        counts["passed"] = max(0, int(total) - counts["failed"] - counts["skipped"])
        yield "unittest", counts
    if go := Counter(_KINDS[(plain or in_json).lower()] for plain, in_json in _GO_TEST.findall(text)):
        yield "go", go
    if not go["failed"] and (packages := len(_GO_PACKAGE_FAILED.findall(text))):
        yield "go", Counter(failed=packages)


def _lines(pattern: str, text: str) -> list[str]:
    return re.findall(rf"^(?:{pattern})$", text, re.MULTILINE)


def _counts(line: str, count: re.Pattern[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for found in count.finditer(line):
        if kind := _KINDS.get(found["word"].lower()):
            counts[kind] += int(found["count"])
    return counts
