import re

from runner.openspec.knowledge import with_findings, with_lessons
from runner.openspec.results import CaseResult, Diagnosis, Finding


def failed(case, seen="30 is not 33", lesson="Mind the tax."):
    diagnosis = Diagnosis(classification="product_bug", evidence="", lesson=lesson)
    return CaseResult(case=case, title="合计", status="fail", step=f"{case}.1", reason=seen, diagnosis=diagnosis)


def other(case, status):
    return CaseResult(case=case, title="合计", status=status)


def entries(text):
    return re.findall(r"(?m)^- \[(.)\] (\S+)", text)


def test_only_cases_that_failed_are_kept_in_order_with_their_latest_status():
    assert with_lessons("# Notes", [other("1.1", "pass")]) == "# Notes"
    text = with_lessons("# Notes", [failed("1.10"), other("1.1", "pass"), failed("1.9"), failed("2.1")])
    text = with_lessons(text, [other("1.10", "pass"), other("2.1", "skip"), failed("1.2")])
    assert text.startswith("# Notes\n\n# 测试运行\n\n")
    assert entries(text) == [("✗", "1.2"), ("✗", "1.9"), ("✓", "1.10"), ("✗", "2.1")]
    assert with_lessons(text, [other("1.10", "pass"), failed("1.2", lesson="In other words.")]) == text


def test_the_runners_lessons_are_replaced_and_peoples_are_kept():
    before, after = "# Notes\r\n```\r\n# 测试运行\r\n```\r\n\r\n# 测试运行\r\n", "# Appendix\r\n- [ ] 1.1 not an entry"
    theirs = (
        "\r\n- [✓] 1.1 their title\r\n  - 经验沉淀: theirs\r\n  - [✓] 1.1.1 a step\r\n- [✓] 1.1 again\r\n  - more\r\n"
    )
    text = with_lessons(before + theirs + after, [failed("1.1", "old")])
    text = with_lessons(text, [failed("1.1", "new\n# 测试运行")])
    assert text.startswith(before) and text.endswith(after) and "\n" not in text.replace("\r\n", "")
    assert entries(text.removesuffix(after)) == [("✗", "1.1")] and "1.1 their title" in text
    assert "old" not in text and text.count("失败标号: 1.1.1") == 1
    assert "  - 经验沉淀: theirs\r\n  - [✓] 1.1.1 a step\r\n  - more\r\n" in text


def test_a_finding_is_written_once():
    text = with_findings("", [Finding(title="The build failed", detail="line 1\nline 2", advice="Mend it.")])
    assert text == "# Test Experience\n\n## The build failed\n\n- `line 1 line 2`\n- Mend it.\n"
    assert with_findings(text, [Finding(title="The build failed", detail="otherwise", advice="")]) == text
