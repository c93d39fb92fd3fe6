"""Runs exported files in the real test runners. Each returns whether a test passed, by app and then in order."""

import json
import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

from filelock import FileLock

from tests.support.node import provide_modules
from tests.support.openapi import TOOLS

CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
# Apart from the project's environment, where pytest would load the plugins into every run.
PYTEST_PLUGINS = ("pytest-playwright==0.10.0", "pytest-base-url==2.1.0", "python-slugify", "text-unidecode")
# A failure that it did not expect makes the runner start another worker and browser.
NO_RESTART = "\ntest.afterEach(() => { test.info().expectedStatus = test.info().status; });\n"
CONFTEST = """
import pytest

@pytest.fixture(scope="session")
def browser_type_launch_args():
    return {{"executable_path": {chromium!r}}}

@pytest.fixture(scope="session", params={urls!r})
def base_url(request):
    return request.param
"""


def in_playwright_test(folder, source, urls, environ=()):
    manifest = {"private": True, "type": "module", "devDependencies": {"@playwright/test": "1.66.1"}}
    config = {
        "use": {"launchOptions": {"executablePath": CHROMIUM} if CHROMIUM else {}},
        "projects": [{"name": url, "use": {"baseURL": url}} for url in urls],
        "workers": len(urls),
    }
    (folder / "package.json").write_text(json.dumps(manifest))
    (folder / "playwright.config.js").write_text(f"export default {json.dumps(config)}")
    (folder / "plan.spec.js").write_text(source + NO_RESTART)
    provide_modules(folder)
    done = _run(["node_modules/.bin/playwright", "test", "--reporter=json"], folder, environ)
    report = json.loads(done.stdout)
    assert not report["errors"], report["errors"]
    tests = [test for spec in report["suites"][0]["specs"] for test in spec["tests"]]
    return [[_outcome(test["results"][0]) for test in tests if test["projectName"] == url] for url in urls]


def in_pytest(folder, source, urls, environ=()):
    plugins = TOOLS / PYTEST_PLUGINS[0]
    with FileLock(f"{plugins}.lock"):
        if not plugins.exists():
            uv = shutil.which("uv") or TOOLS / "bin/uv"
            subprocess.run([uv, "pip", "install", "--no-deps", "--target", plugins, *PYTEST_PLUGINS], check=True)
    (folder / "conftest.py").write_text(CONFTEST.format(chromium=CHROMIUM, urls=list(urls)))
    (folder / "test_plan.py").write_text(source)
    only = ["-p", "pytest_base_url.plugin", "-p", "pytest_playwright.pytest_playwright", "--disable-plugin-autoload"]
    command = [sys.executable, "-m", "pytest", *only, "--junitxml=junit.xml", "--tb=line"]
    done = _run(command, folder, {"PYTHONPATH": str(plugins), **dict(environ)})
    assert done.returncode in (0, 1), done.stdout + done.stderr
    cases = list(ElementTree.parse(folder / "junit.xml").iter("testcase"))
    words = {"failure": "failed", "error": "error", "skipped": "skipped"}
    outcomes = [
        (case.get("name"), f"{words[case[0].tag]}: {case[0].text}" if len(case) else "passed") for case in cases
    ]
    return [[outcome for name, outcome in outcomes if url in name] for url in urls]


def _outcome(result):
    return f"{result['status']}: {result['error']['message']}" if "error" in result else result["status"]


def _run(command, folder, environ):
    env = os.environ | dict(environ)
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=900)
