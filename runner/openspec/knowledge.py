"""The `# 测试运行` chapter of `knowledge.md`, and the findings in `test_experience.md`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from runner.openspec.markdown import BOX, by_number, lines_of, live_lines, newline_of
from runner.openspec.results import CaseResult, Finding
from runner.openspec.tasks import FAILED, PASSED
from runner.report.markdown import as_code

_HEADING = "# 测试运行"
_ENTRY = re.compile(rf" ?{BOX}(?P<id>\d{{1,9}}\.\d{{1,9}})(?!\.?\d)")
# People use the same labels, so the runner signs its lines. The signature does not show on the rendered page.
_SIGNATURE = "<!-- pr-test-runner -->"
_SEEN, _SINCE_PASSED = "运行现象: ", "运行现象: passes now; it last failed with "


@dataclass
class _Entry:
    case: str
    head: str
    body: list[str] = field(default_factory=list)


@dataclass
class _Group:
    """What precedes a run of entries, such as a sub-heading, and these entries."""

    lead: list[str] = field(default_factory=list)
    entries: list[_Entry] = field(default_factory=list)


def with_lessons(text: str, results: Sequence[CaseResult]) -> str:
    """Failed cases get an entry, and entries get the latest status. What people wrote is kept."""
    newline, lines = newline_of(text), lines_of(text)
    live = dict(live_lines(text))
    start = next((n for n, line in live.items() if re.fullmatch(r"\s*#\s+测试运行[\s#]*", line)), len(lines))
    end = next((n for n, line in live.items() if n > start and re.match(r" {0,3}#\s", line)), len(lines))
    groups = _groups([(line.rstrip("\r\n"), n in live) for n, line in enumerate(lines) if start < n < end])
    original = _lines(groups)
    _update(groups, results)
    if (chapter := _lines(groups)) == original:
        return text
    before = "".join(lines[: start + 1]) if start < len(lines) else _with_gap(text) + _HEADING
    written = ["", *chapter, *([""] if end < len(lines) else [])]
    ending = "" if before.endswith(("\n", "\r")) else newline
    return before + ending + "".join(line + newline for line in written) + "".join(lines[end:])


def _groups(lines: Sequence[tuple[str, bool]]) -> list[_Group]:
    groups = [_Group()]
    for line, live in lines:
        group = groups[-1]
        if live and (found := _ENTRY.match(line)):
            group.entries.append(_Entry(found["id"], line))
        elif live and re.match(r"#+\s", line):
            groups.append(_Group([line]))
        else:
            (group.entries[-1].body if group.entries else group.lead).append(line)
    return groups


def _update(groups: list[_Group], results: Sequence[CaseResult]) -> None:
    entries: dict[str, _Entry] = {}
    for group in groups:
        for entry in list(group.entries):
            if (first := entries.setdefault(entry.case, entry)) is not entry:
                first.body = _trimmed(first.body) + [line for line in _trimmed(entry.body) if line not in first.body]
                group.entries[:] = [other for other in group.entries if other is not entry]
    home = next((group for group in groups if group.entries), groups[0])
    for result in results:
        if result.case and result.status == "fail" and result.case not in entries:
            entries[result.case] = _Entry(result.case, f"- [ ] {result.case} {result.title}".rstrip())
            home.entries.append(entries[result.case])
        if result.status != "skip" and result.case in entries:
            _record(entries[result.case], result)
    for group in groups:
        group.entries.sort(key=lambda entry: by_number(entry.case))


def _record(entry: _Entry, result: CaseResult) -> None:
    entry.head = re.sub(r"\[[^\]]*\]", f"[{FAILED if result.diagnosis else PASSED}]", entry.head, count=1)
    if not result.diagnosis:
        stale = (_SIGNATURE in line and _SINCE_PASSED not in line for line in entry.body)
        entry.body = [
            line.replace(_SEEN, _SINCE_PASSED, 1) if change else line
            for line, change in zip(entry.body, stale, strict=True)
        ]
        return
    lessons = (
        f"失败标号: {result.step or 'none'}",
        f"{_SEEN}{as_code(_one_line(result.reason))}",
        f"经验沉淀: {result.diagnosis.label}: {_inert(result.diagnosis.lesson)}",
    )
    ours = "\n".join(line for line in entry.body if _SIGNATURE in line)
    # A model words the same lesson anew each time, which would be a commit for every run.
    if all(part in ours for part in (f"{lessons[0]} ", lessons[1], f"经验沉淀: {result.diagnosis.label}:")):
        return
    theirs = [line for line in entry.body if _SIGNATURE not in line]
    entry.body = [*(f"  - {lesson} {_SIGNATURE}" for lesson in lessons), *theirs]


def _lines(groups: Sequence[_Group]) -> list[str]:
    lines: list[str] = []
    for group in groups:
        for part in (group.lead, *([entry.head, *entry.body] for entry in group.entries)):
            if kept := _trimmed(part):
                lines += ["", *kept]
    return lines[1:]


def _trimmed(lines: list[str]) -> list[str]:
    written = [n for n, line in enumerate(lines) if line.strip()]
    return lines[written[0] : written[-1] + 1] if written else []


def with_findings(text: str, findings: Sequence[Finding]) -> str:
    """Adds a section for each finding whose heading is not there yet."""
    newline = newline_of(text)
    for finding in findings:
        heading = f"## {_one_line(finding.title)}"
        if heading not in map(_one_line, lines_of(text)):
            section = [heading, "", f"- {as_code(_one_line(finding.detail))}", f"- {_one_line(finding.advice)}", ""]
            text = _with_gap(text or "# Test Experience") + newline.join(section)
    return text


def _with_gap(text: str) -> str:
    """Ending in a blank line, unless it is empty."""
    newline = newline_of(text)
    while text and not text.endswith(newline * 2):
        text += newline
    return text


def _inert(text: str) -> str:
    """No HTML, image or link. Other brackets are left, since tasks state their values in them."""
    return _one_line(text).replace("<", "&lt;").replace("](", "]\\(")


def _one_line(text: str) -> str:
    return " ".join(text.split())
