"""examples/change, with the real Vitest and Playwright Test."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.repository import write

EXAMPLE = Path(__file__).parents[2] / "examples/change"
CHANGE = "openspec/changes/cart-total"


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("npm")
    shutil.copy(EXAMPLE / "package.json", folder)
    subprocess.run(["npm", "install", "--prefer-offline", "--no-audit", "--no-fund"], cwd=folder, check=True)
    return folder / "node_modules"


@pytest.fixture
def project(job, modules):
    shutil.copytree(EXAMPLE, job.dir, ignore=shutil.ignore_patterns("node_modules", "dist", "pr-test-results"))
    job.local({})
    modules.rename(job.dir / "node_modules")
    yield job.dir
    (job.dir / "node_modules").rename(modules)


def marks(path):
    return {task: mark for mark, task in re.findall(r"- \[(.)\] ([\d.]+)", path.read_text())}


def replace(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_from_failing_to_passing(job, project):
    tasks, knowledge = project / CHANGE / "test_tasks.md", project / CHANGE / "knowledge.md"
    experience = project / "openspec/test_experience.md"
    notes, lessons = knowledge.read_text(), experience.read_text()

    replace(project / "build.js", "src/cart.js", "src/moved.js")
    assert job.call("change", "run", "ct").code == 1
    assert [marks(tasks)[case] for case in ("1.1", "1.2", "2.1", "3.1")] == ["✗", "✓", " ", " "]

    replace(project / "build.js", "src/moved.js", "src/cart.js")
    outcome = job.call("change", "run", "ct")
    unpassed = {task: mark for task, mark in marks(tasks).items() if mark != "✓"}
    assert unpassed == {"1.1": "✗", "1.1.2": "✗", "1.1.2.2": "✗", "1.1.3": " ", "3.1": "✗", "3.1.3": "✗"}
    assert [applied["batch"] for applied in outcome.results["applied"]] == ["state", "transition", "rest"]
    assert (outcome.code, outcome.results["counts"]["product_bug"]) == (1, 2) and "tentative" not in outcome.stdout
    assert marks(knowledge) == {"1.1": "✗", "3.1": "✗"} and 'Received: "12"' in knowledge.read_text()

    replace(project / "src/cart.js", "= 20", "= 10")
    assert job.call("change", "run", "ct").code == 0
    assert set(marks(tasks).values()) == {"✓"} and marks(knowledge) == {"1.1": "✓", "3.1": "✓"}
    assert knowledge.read_text().startswith(notes) and knowledge.read_text().count("失败标号: 1.1.2.2") == 1
    assert experience.read_text().startswith(lessons) and experience.read_text().count("## The build failed") == 1


def test_defects_of_tests_and_a_missing_browser(job, project):
    spec = """
        import { test } from "@playwright/test";
        test("3.1 ambiguous", async ({ page }) => {
          await page.setContent("<p>a</p><p>b</p>");
          // 3.1.2 click
          await page.locator("p").click();
        });
        test("3.2 no browser", async ({ playwright }) => {
          await playwright.chromium.launch({ executablePath: "/no/such/browser" });
        });
    """
    files = {
        f"{CHANGE}/test_tasks.md": "- [ ] 3.1 a\n  - [ ] 3.1.1 b\n  - [ ] 3.1.2 c\n- [x] 3.2 d\n- [x] 3.3 e\n",
        "tests/unit/cart-total/cart.spec.js": "import './no-such-helper.js';",
        "tests/e2e/cart-total/cart.spec.js": spec,
        "tests/e2e/cart-total/unloadable.spec.js": "test('3.3 e', () => {});",
    }
    write(project, files)
    outcome = job.call("change", "run", "ct")
    assert list(marks(project / CHANGE / "test_tasks.md").values()) == ["✗", "✓", "✗", "x", "x"]
    assert outcome.results["counts"] == {"pass": 0, "fail": 3, "skip": 2, "test_defect": 3, "product_bug": 0}
    assert "## The browser is missing" in (project / "openspec/test_experience.md").read_text()
