"""examples/change, with the real Vitest and Playwright Test."""

import re
import shutil
from pathlib import Path

from tests.support.node import provide_modules
from tests.support.repository import git, write

EXAMPLE = Path(__file__).parents[2] / "examples/change"
CHANGE = "openspec/changes/cart-total"
FAULTY_CASES = """
- [ ] 4.1 ambiguous
  - [ ] 4.1.1 open
  - [ ] 4.1.2 click
- [ ] 4.2 no browser
- [ ] 4.3 not imported
- [ ] 4.4 found in another number
  - [ ] 4.4.1 count #期望: ["0 items"]
- [ ] 4.5 found as a whole
  - [ ] 4.5.1 count #期望: ["0 items"]
"""
FAULTY_TESTS = {
    "tests/unit/cart-total/parts.spec.js": """
        import { expect, it } from "vitest";
        const label = (count) => `Cart: ${count} items`;
        it("4.4 found in another number", () => expect(label(30)).toContain("0 items"));
        it("4.5 found as a whole", () => expect(label(0)).toContain("0 items"));
    """,
    "tests/unit/cart-total/unloadable.spec.js": "import './no-such-helper.js';",
    "tests/e2e/cart-total/unloadable.spec.js": "test('4.3 not imported', () => {});",
    "tests/e2e/cart-total/faulty.spec.js": """
        import { test } from "@playwright/test";
        test("4.2 no browser", async ({ playwright }) => {
          await playwright.chromium.launch({ executablePath: "/no/such/browser" });
        });
        test("4.1 ambiguous", async ({ page }) => {
          await page.setContent("<p>a</p><p>b</p>");
          // 4.1.2 click
          await page.locator("p").click();
        });
    """,
}


def marks(path):
    return {task: mark for mark, task in re.findall(r"- \[(.)\] ([\d.]+)", path.read_text())}


def test_from_failing_to_passing(job):
    project = job.dir
    shutil.copytree(EXAMPLE, project, ignore=shutil.ignore_patterns("node_modules", "dist", "pr-test-results"))
    provide_modules(project)
    tasks, knowledge = project / CHANGE / "test_tasks.md", project / CHANGE / "knowledge.md"
    experience = project / "openspec/test_experience.md"
    notes, lessons = knowledge.read_text(), experience.read_text()

    write(job.local({}).dir, FAULTY_TESTS)
    tasks.write_text(tasks.read_text() + FAULTY_CASES)
    outcome = job.call("change", "run", "ct")
    assert outcome.results["counts"] == {"pass": 4, "fail": 5, "skip": 3, "test_defect": 3, "product_bug": 2}
    failed, blank = ([task for task, mark in marks(tasks).items() if mark == wanted] for wanted in "✗ ")
    assert failed == ["1.1", "1.1.2", "1.1.2.2", "3.1", "3.1.3", "4.1", "4.1.2"]
    assert blank == ["1.1.3", "4.2", "4.3", "4.4", "4.4.1"]
    assert [applied["batch"] for applied in outcome.results["applied"]] == ["state", "transition", "rest"]
    assert outcome.code == 1 and "tentative" not in outcome.stdout and "Reproduce: npx vitest run" in outcome.stdout
    assert marks(knowledge) == {"1.1": "✗", "3.1": "✗", "4.1": "✗"}
    assert 'Received: "12"' in knowledge.read_text() and "several elements" in knowledge.read_text()

    git(project, "clean", "--force", "tests")
    # Without their labels, the cases are one batch, and Playwright starts once.
    tasks.write_text(re.sub(r"(\] 2\.\d) \w+:", r"\1", tasks.read_text().partition("- [✗] 4.1")[0]))
    source = project / "src/cart.js"
    source.write_text(source.read_text().replace("= 20", "= 10"))
    assert job.call("change", "run", "ct").code == 0
    assert set(marks(tasks).values()) == {"✓"} and marks(knowledge) == {"1.1": "✓", "3.1": "✓", "4.1": "✗"}
    assert knowledge.read_text().startswith(notes) and knowledge.read_text().count("失败标号: 1.1.2.2") == 1
    assert experience.read_text().startswith(lessons) and experience.read_text().count("## The browser is missing") == 1
