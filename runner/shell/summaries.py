"""How many tests ran, as the runners' own summaries tell."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

_KINDS = {
    **dict.fromkeys(("passed", "passing", "pass", "passes", "xpassed", "flaky"), "passed"),
    **dict.fromkeys(("failed", "failing", "fail", "failure", "failures", "error", "errors", "cancelled"), "failed"),
    **dict.fromkeys(
        ("skipped", "skip", "skips", "pending", "ignored", "todo", "xfailed", "excluded", "incomplete"), "skipped"
    ),
}
_COUNT_FIRST = re.compile(r"(?P<count>\d{1,9}) (?P<word>[a-z]+)")
_WORD_FIRST = re.compile(r"(?P<word>[A-Za-z]+)[:= ] {0,9}(?P<count>\d{1,9})")
_AVA_COUNT = re.compile(r"(?P<count>\d{1,9}) tests? (?P<word>[a-z]+)")
# What monorepo tools, Docker and Maven put before each line of a child's output.
_PREFIX = re.compile(
    r"^(?:[@\w./-]+:[\w:-]+: |[@\w./-]+ test[\w:-]*: |@[\w./-]+: |[\w.-]+-\d+ +\| |\[[@\w./:-]+\]:? "
    r"|#\d+ [\d.]+ )",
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
    ("AVA", r"  \d+ tests? (?:passed|failed|skipped|todo)(?:\n  \d+ (?:tests? \w+|known failures?))*", _AVA_COUNT),
    ("Jasmine", r"\d+ specs?, \d+ failures?.*", _COUNT_FIRST),
    ("ExUnit", r"(?:\d+ (?:doctests?|propert\w+), )*\d+ tests?, \d+ failures?.*", _COUNT_FIRST),
    ("Deno", r"(?:ok|FAILED) \| \d+ passed.*", _COUNT_FIRST),
    (".NET", r"(?:Passed|Failed|Skipped)! +- Failed: +\d+, Passed: +\d+, Skipped: +\d+.*", _WORD_FIRST),
    ("PHPUnit", r"OK \(\d+ tests?, \d+ assertions?\)|Tests: \d+, Assertions: \d+.*", _WORD_FIRST),
    ("Bun", r" +\d+ pass(?:\n +\d+ (?:skip|todo|fail))+", _COUNT_FIRST),
)
_UNITTEST = re.compile(r"^Ran (\d{1,9}) tests? in [\d.]+s\n+(?:OK|FAILED|NO TESTS RAN)(.*)", re.MULTILINE)
_BROKEN_FILES = (
    # A file that does not load has no tests to count.
    ("Jest", re.compile(r"^Test Suites: (\d{1,9}) failed", re.MULTILINE)),
    ("Vitest", re.compile(r"^ *(?:Test Files  +(?=\d+ failed)|Errors  +)(\d{1,9}) ", re.MULTILINE)),
)
_ESCAPED_IN_VITEST = re.compile(r"⎯ (?:Unhandled (?:Rejection|Error)|Uncaught Exception) ⎯+\n(.+)")
_NONE_FOUND = (
    ("Jest", r"No tests found(?:, exiting with code \d| related to files changed.*)"),
    ("Vitest", r"No test files found.*"),
    ("Playwright", r"Error: No tests found.*"),
    ("Maven", r"No tests to run\.|Tests are skipped\."),
    ("Gradle", r"> Task \S*:test (?:NO-SOURCE|SKIPPED)"),
    ("go", r"\?\s+\S+\s+\[no test files\]|ok\s+\S+\s.*\[no tests to run\]"),
    ("PHPUnit", r"No tests executed!"),
    ("CTest", r"No tests were found!!!"),
    ("unittest", r"Found 0 test\(s\)\."),
    ("the test script", r"(?i:(?:error: |warning: )?no tests?(?: (?:specified|yet|configured|defined|found))?\.?)"),
)
_WITHOUT_COUNTS = (
    ("go", r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run).*"),
    ("Gradle", r"> Task \S*:\w*[tT]est(?: UP-TO-DATE| FROM-CACHE)?"),
)
_STARTS_WITH_TOTAL = ("RSpec", "Minitest", "Maven", "Gradle", "Jasmine", "ExUnit", "PHPUnit")
_BEGINNINGS = (("pytest", r"=+ test session starts =+"), ("cargo", r"running \d+ tests?"), ("Vitest", r" RUN  v\S+ .*"))
_PYTEST_STOPPED = r"!{3,} (?:\S*Exit|Interrupted|KeyboardInterrupt|stopping after|xdist\S*Interrupted)\b.*"
# The tests of a plugin run pytest in a temporary folder, and may print all that it said.
_QUOTED_PYTEST = re.compile(r"(?<!=)=+ test session starts =+\n(?:(?!rootdir).*\n){0,4}rootdir: .*/pytest-of-")
_PYTEST_EDGE = re.compile(r"= test session starts =|^(?P<report>=+ .* in [\d.]+ ?s.*\n?)", re.MULTILINE)
_PYTEST_MARKS = {".": "passed", "X": "passed", "s": "skipped", "x": "skipped", "F": "failed", "E": "failed"}
_PYTEST_PROGRESS = re.compile(r"^([.sxXFE]+) *\[ *(\d+)%\]$", re.MULTILINE)
_GO_TEST = re.compile(
    r"^ *--- (?P<plain>PASS|FAIL|SKIP): (?P<name>\S+)|^(?P<package>(?:ok  |FAIL)\t\S.*)"
    r'|"Action":"(?P<json>pass|fail|skip)","Package":"[^"]*","Test":"(?P<test>[^"]*)"',
    re.MULTILINE,
)
_TAP_PLAN = re.compile(r"^1\.\.(\d{1,9})(?: #.*)?$", re.MULTILINE)
_TAP_TEST = re.compile(r"^(not )?ok \d+\b(?:.*?# *((?i:skip|todo)))?", re.MULTILINE)
_CTEST = re.compile(r"^\d+% tests passed, (\d{1,9}) tests failed out of (\d{1,9})$", re.MULTILINE)
_JSON_COUNTS = {
    "Jest": re.compile(r'"num(?P<word>Passed|Failed|Pending|Todo)Tests": ?(?P<count>\d{1,9})'),
    "Mocha": re.compile(r'^    "(?P<word>passes|pending|failures)": (?P<count>\d{1,9}),$', re.MULTILINE),
}
_JUNIT_COUNT = re.compile(r'\b(?P<word>failures|errors|skipped)="(?P<count>\d{1,9})"')
_JUNIT_SUITE = re.compile(r"^ *<testsuite [^>\n]*\btests=.*", re.MULTILINE)


@dataclass(frozen=True)
class Summary:
    """All that one runner reported in an output."""

    runner: str
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    counted: bool = True
    """False where tests passed and the runner does not say how many."""
    reports: int = field(default=1, compare=False)
    empty_reports: int = field(default=0, compare=False)
    is_unfinished: bool = False
    """A run began and gave no report, or says that it stopped early."""
    escaped_error: str = field(default="", compare=False)
    """One outside any test, such as that of an assertion which nothing awaited."""

    @property
    def is_empty(self) -> bool:
        return self.counted and not self.passed and not self.failed

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(
            self.runner,
            self.passed + other.passed,
            self.failed + other.failed,
            self.skipped + other.skipped,
            reports=self.reports + other.reports,
            empty_reports=self.empty_reports + other.empty_reports,
            is_unfinished=self.is_unfinished or other.is_unfinished,
        )


def summaries_in(output: str, *, one_pytest: bool = False) -> list[Summary]:
    """One for each runner. Several reports of the same runner, as from a workspace, add up.

    With `one_pytest`, the last report is its own. It may quote other runs: those of a plugin's tests, say.
    """
    text = _PREFIX.sub("", "\n".join(line[:_LONGEST_LINE].rstrip() for line in output.splitlines()))
    text = _without_quoted_runs(text)
    reports = list(_reports(text)) or list(_machine_reports(output, text))
    if one_pytest and (own := [each for each in reports if each.runner == "pytest"]):
        return [replace(own[-1], is_unfinished=bool(_lines(_PYTEST_STOPPED, text[-1000:])))]

    found: dict[str, Summary] = {}
    for report in reports:
        found[report.runner] = found[report.runner] + report if report.runner in found else report
    for runner, broken in _BROKEN_FILES:
        if runner in found and not found[runner].failed:
            found[runner] = replace(found[runner], failed=sum(map(int, broken.findall(text))))
    for runner, line in _WITHOUT_COUNTS:
        if runner not in found and (count := len(_lines(line, text))):
            found[runner] = Summary(runner, counted=False, reports=count)
    for runner, line in _NONE_FOUND:
        # Jest and Vitest say it in place of a report. Others say it beside one, or of each package.
        for _ in _lines(line, text):
            if runner not in found:
                found[runner] = _summary(runner, Counter())
            elif runner in ("Jest", "Vitest"):
                found[runner] += _summary(runner, Counter())
    for runner, line in _BEGINNINGS:
        # Other tools than cargo say "running 3 tests" too.
        summary = found.get(runner, Summary(runner, reports=0) if runner != "cargo" else None)
        if summary and len(_lines(line, text)) > summary.reports:
            found[runner] = replace(summary, is_unfinished=True)
    if "pytest" in found and _lines(_PYTEST_STOPPED, text):
        found["pytest"] = replace(found["pytest"], is_unfinished=True)
    if "Vitest" in found and (escaped := _ESCAPED_IN_VITEST.search(text)):
        found["Vitest"] = replace(found["Vitest"], escaped_error=escaped[1])
    return list(found.values())


def _without_quoted_runs(text: str) -> str:
    """Each ends with its report. One that was killed has none, and the last report is that of the real run."""
    last = max((edge.start() for edge in _PYTEST_EDGE.finditer(text) if edge["report"]), default=0)
    kept, done = [], 0
    for quoted in _QUOTED_PYTEST.finditer(text):
        edge = _PYTEST_EDGE.search(text, quoted.end())
        has_report = edge and edge["report"] and edge.start() < last
        kept.append(text[done : quoted.start()])
        done = edge.end() if edge and has_report else quoted.end()
    return "\n".join([*kept, text[done:]])


def _reports(text: str) -> Iterator[Summary]:
    has_pytest_summary = False
    for runner, summary, count in _SUMMARIES:
        for line in _lines(summary, text):
            counts = _counts(line, count)
            total = int(re.findall(r"\d{1,9}", line)[0]) if runner in _STARTS_WITH_TOTAL else None
            # Other tools also say how much they did in how many seconds.
            if runner != "pytest" or counts or re.search(r"no tests ran|deselected|collected|^=.* warning", line):
                has_pytest_summary |= runner == "pytest"
                yield _summary(runner, counts, total)
    # With -qq, which -q in the config and on the command line add up to, pytest prints only its progress.
    progress: Counter[str] = Counter()
    for marks, percent in () if has_pytest_summary else _PYTEST_PROGRESS.findall(text):
        progress.update(_PYTEST_MARKS[mark] for mark in marks)
        if percent == "100":
            yield _summary("pytest", progress)
            progress = Counter()
    for ran, details in _UNITTEST.findall(text):
        counts = _counts(details.replace("expected failures", "skipped").replace("successes", "failed"), _WORD_FIRST)
        yield _summary("unittest", counts, int(ran))
    for failed, ran in _CTEST.findall(text):
        yield _summary("CTest", Counter(failed=int(failed)), int(ran))
    yield from (_summary("go", counts) for counts in _go_packages(text))


def _machine_reports(output: str, text: str) -> Iterator[Summary]:
    """TAP, JSON and JUnit XML, which a runner prints in place of its own summary."""
    plans, tests = list(map(int, _TAP_PLAN.findall(text))), _TAP_TEST.findall(text)
    if plans and (tests or not any(plans)):
        counts = Counter("skipped" if directive else "failed" if no else "passed" for no, directive in tests)
        yield replace(_summary("TAP", counts), reports=len(plans), is_unfinished=len(tests) < sum(plans))
    for runner, figure in _JSON_COUNTS.items():
        if counts := _counts(output, figure):
            yield _summary(runner, counts)
    if suites := "\n".join(_JUNIT_SUITE.findall(output)):
        total = sum(map(int, re.findall(r'\btests="(\d{1,9})"', suites)))
        yield _summary("JUnit", _counts(suites, _JUNIT_COUNT), total)


def _go_packages(text: str) -> Iterator[Counter[str]]:
    """Go says PASS of a test whose subtests were all skipped, or all filtered out."""
    tests: list[tuple[str, str]] = []
    for found in (*_GO_TEST.finditer(text), None):
        if found and not found["package"]:
            tests.append((found["name"] or found["test"], _KINDS[(found["plain"] or found["json"]).lower()]))
            continue
        ending = found["package"] if found else ""
        parents = {
            kind: {name.rpartition("/")[0] for name, its in tests if its == kind} for kind in ("passed", "skipped")
        }
        hollow = parents["skipped"] - parents["passed"]
        counts = Counter(kind for name, kind in tests if not (kind == "passed" and name in hollow))
        if "[no tests to run]" in ending:
            del counts["passed"]
        if ending.startswith("FAIL") and not counts["failed"]:
            counts["failed"] = 1
        if tests or counts:
            yield counts
        tests = []


def _lines(pattern: str, text: str) -> list[str]:
    return re.findall(rf"^(?:{pattern})$", text, re.MULTILINE)


def _counts(line: str, count: re.Pattern[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for found in count.finditer(line):
        if kind := _KINDS.get(found["word"].lower()):
            counts[kind] += int(found["count"])
    return counts


def _summary(runner: str, counts: Counter[str], total: int | None = None) -> Summary:
    """Of one report. Some give a total in place of the number that passed."""
    passed = counts["passed"] if total is None else max(0, total - counts["failed"] - counts["skipped"])
    is_empty = not (passed or counts["failed"])
    return Summary(runner, passed, counts["failed"], counts["skipped"], empty_reports=int(is_empty))
