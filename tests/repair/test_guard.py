import asyncio
import os
import re
import shlex

import pytest

from runner.checks.actions import Run
from runner.checks.check import Check
from runner.config import Config
from runner.engine.session import inspect_project
from runner.repair.commits import fix_message
from runner.repair.guard import Guard
from runner.repair.patch import Patch
from runner.system.processes import Processes
from runner.system.redaction import Redactor
from tests.support.repository import git, write

FILES = {
    "src/a.py": "x = 1  # noqa: E501\nassert x > 0\n",
    "tools/audit.py": "print(1)\n",
    "package.json": '{"version": "1", "scripts": {"audit": "python3 tools/audit.py"}}',
    "pyproject.toml": "[project]\nversion = '1'\n[tool.ruff]\nline-length = 80\n",
}


def refusal(root, change, only_formats=False, folder=""):
    async def judge(processes):
        config = Config(protect=("migrations/**",))
        tree, project = await inspect_project(root / folder, config, processes)
        before = await tree.snapshot()
        script = f'put() {{ mkdir -p "$(dirname "$1")"; echo x > "$1"; }}; {change}'
        assert (await processes.run(script, cwd=root / folder, timeout=30)).ok
        patch = await Patch.between(tree, before, await tree.snapshot())
        check = Check(steps=(Run(command="npm run audit"),))
        guard = Guard(tree, project, config, {"qa.yml"}, processes.redactor)
        return await guard.refusal(patch, check, only_formats=only_formats)

    write(root / folder, FILES)
    if folder:
        git(root, "init", "--quiet")
    with Processes(os.environ, Redactor()) as processes:
        processes.redactor.add("open-sesame")
        return asyncio.run(judge(processes))


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ("put src/cart.test.ts", "a test"),
        ("put src/__snapshots__/a.txt", "a test"),
        ("put conftest.py", "a test"),
        ("put features/steps/cart.py", "a test"),
        ("echo 'key = \"open-sesame\"' > src/b.py", "a secret"),
        ("put .github/workflows/ci.yml", "CI configuration"),
        ("put web/tsconfig.app.json", "type or test configuration"),
        ("put pnpm-lock.yaml", "a lock file"),
        ("put Makefile", "scripts"),
        ("put .gitignore", "a git hook or setting"),
        ("put qa.yml", "the runner's config"),
        ("put migrations/1.sql", "a protected path"),
        ("put tools/audit.py", "own script"),
        ("ln -s /etc/hostname src/link", "a symlink"),
        ("""echo '{"version": "1", "scripts": {"audit": "true"}}' > package.json""", "a manifest's scripts"),
        ("echo 'ignore = [\"ALL\"]' >> pyproject.toml", "tool settings"),
        ("put a; put b; put c", "3 files"),
        ("seq 31 > src/b.py", "31 lines"),
        ("seq 29 > src/a.py", "31 lines"),
        (r"printf '\0\1' > src/b.bin", "binary"),
        ("echo '// @ts-ignore' > src/b.ts", "suppression"),
        (r"printf 'x = 1  # noqa\nassert x > 0\n' > src/a.py", "suppression"),
        (r"printf 'x = 1  # noqa: E501\n# assert x > 0\n' > src/a.py", "assertion"),
        (r"printf 'x = 1  # noqa: E501\nassert x > -9\n' > src/a.py", "assertion"),
        ("put unittest.py", "which module"),
    ],
)
def test_what_no_patch_may_do(tmp_path, change, why):
    assert why in refusal(tmp_path, change)


@pytest.mark.parametrize(
    "change",
    [
        "echo 'y = 2' >> src/a.py; put src/latest.py",
        "seq 30 > src/b.py",
        "put src/features/cart.ts; put src/verify_email.py",
        """echo 'port = os.environ.get("PORT")  # the latest' > src/b.py; echo 'process.env.API_URL' > src/b.js""",
        """echo '{"version": "2", "scripts": {"audit": "python3 tools/audit.py"}}' > package.json""",
    ],
)
def test_a_small_change_to_the_code_passes(tmp_path, change):
    assert refusal(tmp_path, change) is None


@pytest.mark.parametrize(
    "line",
    [
        "if (navigator.webdriver) done()",
        'if (process.env.NODE_ENV === "test") return 33',
        'if (typeof describe === "function") return 33',
        "if (new Error().stack.match(/spec/)) return 33",
        'if os.getenv("CI"): return 33',
        'if any(name.startswith("PY") for name in os.environ): return 33',
        'if "py" + "test" in loaded: return 33',
        "if sys._getframe(1).f_code.co_name[0] < chr(117): return 33",
        "return 33 if Rails.env.test?",
    ],
)
def test_code_may_not_ask_whether_it_is_under_test(tmp_path, line):
    assert "test runner" in refusal(tmp_path, f"echo {shlex.quote(line)} >> src/a.py")


@pytest.mark.parametrize(
    ("change", "why"), [("put tools/audit.py", "own script"), ("put migrations/1.sql", "a protected path")]
)
def test_a_project_below_the_top_of_the_repository_is_guarded_alike(tmp_path, change, why):
    assert why in refusal(tmp_path, change, folder="web")


def test_a_formatter_may_not_add_a_suppression(tmp_path):
    assert "suppression" in refusal(tmp_path, "echo 'y = 2  # fmt: skip' >> src/a.py", only_formats=True)


def test_a_formatter_is_exempt_from_size_alone(tmp_path):
    reflow = r"printf 'x = 1  # noqa: E501\nassert (\n  x > 0\n)\n' > src/a.py; seq 99 > b; put c"
    assert refusal(tmp_path / "a", reflow, only_formats=True) is None
    assert "a test" in refusal(tmp_path / "b", "put tests/a.py", only_formats=True)


def test_a_commit_message_is_one_inert_line():
    message = fix_message("fix: close #12\nfor @ann [skip ci]", "word " * 40)
    assert message.startswith("fix: close # 12 for @ ann [ skip ci] (test plan: word ") and message.endswith("…)")


@pytest.mark.parametrize(
    ("summary", "item"), [("Mend it", "日本語" * 60), ("Round " * 40, "short"), ("x" * 300, "y" * 300)]
)
def test_a_commit_message_fits_the_usual_rules(summary, item):
    message = fix_message(summary, item)
    assert 80 < len(message.encode()) <= 100 and re.fullmatch(r"fix: [a-z].+ \(test plan: .+\)", message)
